#include "base/argv.h"
#include "module/system/settings_file.h"

typedef struct {
    const char *name, *identifier;
    int state;
    bool force, ignore_configcheck, warn_mpm_absent;
} Apache2Module;

/* `kind` is "available" or "enabled". */
static Str load_file(Arena *arena, const char *kind, const char *name) {
    return file_read_optional(arena,
                              str_format(arena, "/etc/apache2/mods-%s/%s.load", kind, name).ptr);
}

/* What Apache calls the module: the word after LoadModule, or by custom NAME_module. */
static Str identifier_of(Arena *arena, const Apache2Module *wanted) {
    if (wanted->identifier)
        return str_from(wanted->identifier);
    for (Str rest = load_file(arena, "available", wanted->name), line;
         str_next_line(&rest, &line);) {
        StrList words = uncommented_words(arena, line);
        if (words.count > 1 && str_equal_folded(words.items[0], S("LoadModule")))
            return words.items[1];
    }
    return str_format(arena, "%s_module", wanted->name);
}

/* `enabled` stays unset if the configuration is broken and that is to be ignored. */
static bool ask_apache(Task *task, const Apache2Module *wanted, Maybe *enabled, Error *err) {
    Arena *arena = task->arena;
    const char *tool = process_find(arena, "apache2ctl") ? "apache2ctl" : "apachectl";
    Outcome listed;
    if (!task_try(task, (Program){.argv = WORDS(tool, "-M")}, &listed, err))
        return false;
    *enabled = MAYBE_UNSET;
    if (listed.status == 0) {
        Str entry = str_format(arena, " %.*s ", STR_ARG(identifier_of(arena, wanted)));
        *enabled = str_contains(listed.out, entry) ? MAYBE_YES : MAYBE_NO;
    } else if (!wanted->ignore_configcheck) {
        return fail(err, "Error executing %s: %s", tool, listed.err.ptr);
    } else if (!str_contains(listed.err, S("AH00534")) || !strstr(wanted->name, "mpm_")) {
        task_warn(task, "Error executing %s: %s", tool, listed.err.ptr);
    } else if (wanted->warn_mpm_absent) {
        task_warn(task, "No MPM module loaded! Apache cannot start until one is enabled.");
    }
    return true;
}

/* Debian's links say it. Only Apache knows of built-in modules, and of those on other systems. */
static bool observe(Task *task, const Apache2Module *wanted, Maybe *enabled, Error *err) {
    if (!load_file(task->arena, "available", wanted->name).ptr)
        return ask_apache(task, wanted, enabled, err);
    *enabled = load_file(task->arena, "enabled", wanted->name).ptr ? MAYBE_YES : MAYBE_NO;
    return true;
}

static bool switch_module(Task *task, const Apache2Module *wanted, const char *word, Error *err) {
    Arena *arena = task->arena;
    const char *name = wanted->name;
    bool present = wanted->state == STATE_PRESENT;
    Maybe enabled;
    /* A configuration that is broken already is not blamed on this change. */
    if (!wanted->ignore_configcheck && !ask_apache(task, wanted, &enabled, err))
        return false;
    task_diff_field(task, name, value_c_string(arena, present ? "disabled" : "enabled"),
                    value_c_string(arena, word));
    Argv argv = argv_new(arena, present ? "a2enmod" : "a2dismod");
    argv_add_if(&argv, wanted->force && !present, "-f");
    argv_add(&argv, name);
    if (!task_change_by(task, &(Program){.argv = argv.items}, err))
        return fail_context(err, "Failed to set module %s to %s", name, word);
    if (task_in_check_mode(task))
        return true;
    if (!ask_apache(task, wanted, &enabled, err))
        return false;
    return enabled != (present ? MAYBE_NO : MAYBE_YES) ||
           fail(err, "Failed to set module %s to %s: Apache %s %.*s; is that its identifier?", name,
                word, present ? "does not list" : "still lists",
                STR_ARG(identifier_of(arena, wanted)));
}

static bool apache2_module_apply(Task *task, const void *args, Error *err) {
    const Apache2Module *wanted = args;
    Arena *arena = task->arena;
    bool present = wanted->state == STATE_PRESENT;
    const char *name = wanted->name, *word = present ? "enabled" : "disabled";
    if (present && strcmp(name, "cgi") == 0 &&
        (load_file(arena, "enabled", "mpm_event").ptr ||
         load_file(arena, "enabled", "mpm_worker").ptr))
        return fail(err, "Your MPM seems to be threaded, therefore enabling cgi module is not "
                         "allowed.");
    Maybe enabled;
    if (!require_plain_name("module name", name, err) || !observe(task, wanted, &enabled, err))
        return false;
    if ((enabled == MAYBE_YES) != present && !switch_module(task, wanted, word, err))
        return false;
    task_set(task, "result", value_format(arena, "Module %s %s", name, word));
    return true;
}

MODULE(module_apache2_module) = {
    .name = "community.general.apache2_module",
    .summary = "Enables or disables a module of Apache, where a2enmod exists.",
    .notes =
        "Apache's configuration is checked before and after a change. The server is not restarted.",
    .flags = MODULE_CHECK | MODULE_DIFF,
    .args = ARGS(
        ARG_STR(Apache2Module, name, .required = true, .help = "The name that a2enmod takes."),
        ARG_PRESENCE(Apache2Module, "Whether it is enabled."),
        ARG_STR(Apache2Module, identifier,
                .help = "Its name in `apache2ctl -M`; found out by default."),
        ARG_BOOL(Apache2Module, force, .fallback = "no",
                 .help = "Disables even a module that Debian holds to be essential."),
        ARG_BOOL(Apache2Module, ignore_configcheck, .fallback = "no",
                 .help = "A broken configuration is only a warning, as while changing the MPM."),
        ARG_BOOL(Apache2Module, warn_mpm_absent, .fallback = "yes",
                 .help = "Warns when no MPM is left.")),
    .args_size = sizeof(Apache2Module),
    .apply = apache2_module_apply,
};
