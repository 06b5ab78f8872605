#include "base/path.h"
#include "module/system/pam_rule.h"
#include "module/system/settings_file.h"

#include <time.h>

#define STAMP "# Updated by Ansible - "

enum { UPDATED, BEFORE, AFTER, ARGS_PRESENT, ARGS_ABSENT, ABSENT };

static const char *const states[] = {"updated",     "before", "after", "args_present",
                                     "args_absent", "absent", NULL};
static const char *const types[] = {"account",   "-account", "auth",     "-auth", "password",
                                    "-password", "session",  "-session", NULL};

typedef struct {
    const char *name, *path, *control, *module_path, *new_control, *new_module_path;
    int type, new_type, state;
    StrList module_arguments;
    bool backup;
} Pamd;

static bool is_same_rule(const PamLine *line, const PamLine *rule) {
    return line && !line->verbatim.ptr && str_equal(line->type, rule->type) &&
           str_equal(line->control, rule->control) && str_equal(line->module, rule->module);
}

/* The nearest line in the direction `step` that is not a comment or blank, or NULL. */
static const PamLine *neighbour(PamLineList lines, size_t at, int step) {
    while ((at += (size_t)step) < lines.count) {
        Str text = str_trim(lines.items[at].verbatim);
        if (!lines.items[at].verbatim.ptr || str_starts_with(text, S("@")))
            return &lines.items[at];
    }
    return NULL;
}

/* "retry=" of "retry=3", or all of a word with no value. */
static Str argument_key(Str argument) {
    size_t sign = str_find(argument, S("="));
    return sign == STR_NOT_FOUND ? argument : str_slice(argument, 0, sign + 1);
}

static StrList with_arguments(Arena *arena, StrList old, StrList added) {
    StrList all = {0};
    for (size_t i = 0; i < old.count; i++)
        vec_push(arena, &all, old.items[i]);
    for (size_t i = 0; i < added.count; i++) {
        size_t at = 0;
        while (at < all.count &&
               !str_equal(argument_key(all.items[at]), argument_key(added.items[i])))
            at++;
        if (at == all.count)
            vec_push(arena, &all, added.items[i]);
        all.items[at] = added.items[i];
    }
    return all;
}

static StrList without_arguments(Arena *arena, StrList old, StrList removed) {
    StrList kept = {0};
    for (size_t i = 0; i < old.count; i++)
        if (!strlist_has(removed, old.items[i]))
            vec_push(arena, &kept, old.items[i]);
    return kept;
}

static PamLine edited_rule(Arena *arena, const Pamd *pamd, PamLine rule, const PamLine *given) {
    if (pamd->state == ARGS_PRESENT)
        rule.arguments = with_arguments(arena, rule.arguments, given->arguments);
    if (pamd->state == ARGS_ABSENT)
        rule.arguments = without_arguments(arena, rule.arguments, given->arguments);
    if (pamd->state != UPDATED)
        return rule;
    return (PamLine){.type = given->type.len ? given->type : rule.type,
                     .control = given->control.len ? given->control : rule.control,
                     .module = given->module.len ? given->module : rule.module,
                     .arguments = pamd->module_arguments.count ? given->arguments : rule.arguments};
}

/* Adds the text of each line to `out`, and returns how many rules changed. */
static int64_t edit_rules(Arena *arena, const Pamd *pamd, const PamLine *given, PamLineList lines,
                          StrList *out) {
    PamLine sought = {.type = str_from(types[pamd->type]),
                      .control = pam_tidy_control(arena, str_from(pamd->control)),
                      .module = str_from(pamd->module_path)};
    int64_t changes = 0;
    for (size_t i = 0; i < lines.count; i++) {
        Str text = pam_line_text(arena, &lines.items[i]);
        if (!is_same_rule(&lines.items[i], &sought)) {
            vec_push(arena, out, text);
        } else if (pamd->state == ABSENT) {
            changes++;
        } else if (pamd->state == BEFORE || pamd->state == AFTER) {
            bool before = pamd->state == BEFORE;
            bool missing = !is_same_rule(neighbour(lines, i, before ? -1 : 1), given);
            if (missing)
                vec_push(arena, out, before ? pam_line_text(arena, given) : text);
            vec_push(arena, out, missing && !before ? pam_line_text(arena, given) : text);
            changes += missing;
        } else {
            PamLine rule = edited_rule(arena, pamd, lines.items[i], given);
            vec_push(arena, out, pam_line_text(arena, &rule));
            changes += !str_equal(out->items[out->count - 1], text);
        }
    }
    return changes;
}

static bool read_given(Arena *arena, const Pamd *pamd, PamLine *given, Error *err) {
    *given =
        (PamLine){.type = str_from(pamd->new_type == CHOICE_UNSET ? NULL : types[pamd->new_type]),
                  .control = pam_tidy_control(arena, str_from(pamd->new_control)),
                  .module = str_from(pamd->new_module_path)};
    for (size_t i = 0; i < pamd->module_arguments.count; i++)
        pam_split_arguments(arena, pamd->module_arguments.items[i], &given->arguments);
    const char *missing = NULL;
    if (pamd->state == BEFORE || pamd->state == AFTER)
        missing = !given->control.len  ? "new_control"
                  : !given->type.len   ? "new_type"
                  : !given->module.len ? "new_module_path"
                                       : NULL;
    if ((pamd->state == ARGS_PRESENT || pamd->state == ARGS_ABSENT) &&
        !pamd->module_arguments.items)
        missing = "module_arguments";
    if (missing)
        return fail(err, "state is %s but all of the following are missing: %s",
                    states[pamd->state], missing);
    return require_one_line("a rule", pam_line_text(arena, given).ptr, err) &&
           (!given->control.len || pam_check_control(arena, given->control, err));
}

static Str joined(Arena *arena, StrList lines) {
    return str_format(arena, "%s\n", str_join(arena, lines, S("\n")).ptr);
}

/* The second line says when the file was last changed. */
static Str stamped(Arena *arena, StrList lines) {
    struct timespec now;
    struct tm local;
    char time_text[sizeof "YYYY-MM-DDTHH:MM:SS"];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(time_text, sizeof time_text, "%FT%T", localtime_r(&now.tv_sec, &local));
    size_t above = lines.count > 1 ? 1 : 0;
    size_t below = above + (above && str_starts_with(lines.items[1], S(STAMP)));
    Buf text = {.arena = arena};
    buf_format(&text, "%.*s\n" STAMP "%s.%06ld\n", STR_ARG(above ? lines.items[0] : S("")),
               time_text, now.tv_nsec / 1000);
    for (size_t i = below; i < lines.count; i++)
        buf_format(&text, "%.*s\n", STR_ARG(lines.items[i]));
    return buf_str(&text);
}

static bool pamd_apply(Task *task, const void *args, Error *err) {
    const Pamd *pamd = args;
    Arena *arena = task->arena;
    const char *path = path_join(arena, pamd->path, pamd->name);
    PamLine given;
    PamLineList lines = {0};
    Edit edit;
    if (!read_given(arena, pamd, &given, err) ||
        !settings_open(task, path, pamd->backup, &edit, err) ||
        !pam_parse(arena, path, edit.text, &lines, err))
        return false;
    if (!edit.file.exists)
        return fail(err, "Unable to open/read PAM module file %s: it does not exist", path);

    StrList edited = {0};
    int64_t changes = edit_rules(arena, pamd, &given, lines, &edited);
    task_set_int(task, "change_count", changes);
    task_set_string(task, "backupdest", "");
    if (!changes)
        return true;
    task_diff_text(task, path, edit.text, joined(arena, edited));
    if (!file_replace(task, &edit.file,
                      &(Content){.text = stamped(arena, edited), .basis = edit.stored},
                      edit.options, err))
        return false;
    task_set_text(task, "backupdest", value_text(map_remove_c(task->result, "backup_file")));
    return true;
}

MODULE(module_pamd) = {
    .name = "community.general.pamd",
    .summary = "Changes, adds or removes rules of a PAM service.",
    .notes = "It acts on every rule that has the given type, control and module. A file that "
             "changes is laid out anew and gets the time in its second line, which the diff omits.",
    .flags = MODULE_CHECK | MODULE_DIFF | MODULE_AHEAD,
    .args = ARGS(
        ARG_STR(Pamd, name, .required = true, .help = "The service's file."),
        ARG_PATH(Pamd, path, .fallback = "/etc/pam.d", .help = "The folder that holds it."),
        ARG_CHOICE(Pamd, type, .required = true, .choices = types, .help = "The rule's type."),
        ARG_STR(Pamd, control, .required = true, .help = "The rule's control."),
        ARG_STR(Pamd, module_path, .required = true, .help = "The rule's module."),
        ARG_CHOICE(Pamd, state, .choices = states, .fallback = "updated",
                   .help = "What to do; before and after add a rule beside it."),
        ARG_CHOICE(Pamd, new_type, .choices = types, .help = "The new or updated rule's type."),
        ARG_STR(Pamd, new_control, .help = "Its control."),
        ARG_STR(Pamd, new_module_path, .help = "Its module."),
        ARG_STRINGS(Pamd, module_arguments, .help = "The arguments to set, add or remove."),
        ARG_BOOL(Pamd, backup, .fallback = "no", .help = "Keeps a dated copy of the file.")),
    .args_size = sizeof(Pamd),
    .apply = pamd_apply,
};
