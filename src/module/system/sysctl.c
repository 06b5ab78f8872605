#include "base/argv.h"
#include "base/file.h"
#include "module/facts/facts.h"
#include "module/system/settings_file.h"
#include "value/convert.h"

typedef struct {
    const char *name, *value, *sysctl_file;
    int state;
    bool reload, sysctl_set, ignoreerrors;
} Sysctl;

/* Where a dot comes first, dots separate the parts and a slash stands for a dot. */
static const char *kernel_path(Arena *arena, Str name) {
    bool dotted = str_find(name, S(".")) < str_find(name, S("/"));
    Buf path = {.arena = arena};
    buf_add_c(&path, "/proc/sys/");
    while (name.len) {
        char byte = str_take_byte(&name);
        if (dotted && (byte == '.' || byte == '/'))
            byte = byte == '.' ? '/' : '.';
        buf_add_char(&path, byte);
    }
    return buf_str(&path).ptr;
}

static Str single_spaced(Arena *arena, Str text) {
    return str_join(arena, str_words(arena, text), S(" "));
}

static Str wanted_value(Arena *arena, const char *given) {
    bool flag;
    if (value_to_bool(value_c_string(arena, given), &flag))
        return flag ? S("1") : S("0");
    return str_copy(arena, str_trim(str_from(given)));
}

/* The file with one line for each key, and `name` set to `value`, or removed if that is absent.
 * `stored` is what `name` had. */
static Str rewrite(Arena *arena, Str text, Str name, Str value, Str *stored) {
    Buf out = {.arena = arena};
    Value *seen = map_new(arena);
    for (Str line, key, old; str_next_line(&text, &line);) {
        line = str_trim(line);
        if (str_starts_with(line, S("#")) || str_starts_with(line, S(";")) ||
            !str_cut(line, S("="), &key, &old)) {
            buf_format(&out, "%.*s\n", STR_ARG(line));
            continue;
        }
        key = str_trim(key);
        Str kept = str_trim(old);
        if (str_equal(key, name)) {
            *stored = kept;
            kept = value;
        }
        if (kept.ptr && !map_get_str(seen, key))
            buf_format(&out, "%.*s=%.*s\n", STR_ARG(key), STR_ARG(kept));
        map_set_str(arena, seen, key, &value_true);
    }
    if (value.ptr && !stored->ptr)
        buf_format(&out, "%.*s=%s\n", STR_ARG(name), value.ptr);
    return buf_str(&out);
}

/* Some versions of the tool exit with 0 after the kernel has refused a value. */
static bool kernel_refused(Str complaints) {
    for (Str line; str_next_line(&complaints, &line);)
        if (str_starts_with(line, S("sysctl: setting key ")) &&
            (str_ends_with(line, S(": Invalid argument")) ||
             str_ends_with(line, S(": Read-only file system"))))
            return true;
    return false;
}

static bool run_sysctl(Task *task, const Sysctl *wanted, const char *const *words,
                       const char *failure, Error *err) {
    if (task_in_check_mode(task))
        return true;
    Argv argv = argv_new(task->arena, "sysctl");
    argv_add_if(&argv, wanted->ignoreerrors, "-e");
    argv_add_words(&argv, words);
    Outcome ran;
    if (!task_try(task, (Program){.argv = argv.items, .env = WORDS("LC_ALL=C")}, &ran, err))
        return false;
    return (ran.status == 0 && !kernel_refused(ran.err)) ||
           fail(err, "%s: %s%s", failure, ran.out.ptr, ran.err.ptr);
}

static bool sysctl_apply(Task *task, const void *args, Error *err) {
    const Sysctl *wanted = args;
    Arena *arena = task->arena;
    bool present = wanted->state == STATE_PRESENT;
    if (present && !wanted->value)
        return fail(err, "state is present but all of the following are missing: value");
    Str name = str_copy(arena, str_trim(str_from(wanted->name))), stored = {0};
    Str value = present ? wanted_value(arena, wanted->value) : (Str){0};
    if (!name.len || (present && !*wanted->value))
        return fail(err, "%s cannot be blank", name.len ? "value" : "name");
    Edit edit;
    if (!require_one_line("name", name.ptr, err) || !require_one_line("value", value.ptr, err) ||
        !settings_open(task, wanted->sysctl_file, false, &edit, err))
        return false;

    Str text = rewrite(arena, edit.text, name, value, &stored);
    bool file_differs = present ? !stored.ptr || !str_equal(stored, value) : stored.ptr != NULL;
    Str running = file_read_optional(arena, kernel_path(arena, name));
    bool kernel_differs = present && (!running.ptr || !str_equal(single_spaced(arena, running),
                                                                 single_spaced(arena, value)));
    if (!file_differs && !(kernel_differs && (wanted->reload || wanted->sysctl_set)))
        return true;

    if (wanted->sysctl_set && kernel_differs &&
        !run_sysctl(task, wanted,
                    WORDS("-w", "--", str_format(arena, "%s=%s", name.ptr, value.ptr).ptr),
                    str_format(arena, "setting %s failed", name.ptr).ptr, err))
        return false;
    if (file_differs && !edit_write(&edit, text, err))
        return false;
    if (wanted->reload &&
        !run_sysctl(task, wanted, WORDS("-p", edit.file.real), "Failed to reload sysctl", err))
        return false;
    task_changed(task);
    return true;
}

MODULE(module_sysctl) = {
    .name = "ansible.posix.sysctl",
    .summary = "Sets a kernel parameter in a sysctl file, and in the running kernel.",
    .notes = "A file that changes is rewritten with one `key=value` line for each key.",
    .flags = MODULE_CHECK | MODULE_DIFF | MODULE_AHEAD,
    .args = ARGS(
        ARG_STR(Sysctl, name, .required = true, .aliases = WORDS("key"),
                .help = "The parameter, such as net.ipv4.ip_forward."),
        ARG_STR(Sysctl, value, .aliases = WORDS("val"), .help = "Its value; a boolean is 1 or 0."),
        ARG_PRESENCE(Sysctl, "Whether the file has the parameter."),
        ARG_PATH(Sysctl, sysctl_file, .fallback = "/etc/sysctl.conf", .help = "The file to edit."),
        ARG_BOOL(Sysctl, reload, .fallback = "yes",
                 .help = "Loads the whole file if it changed or the kernel has another value."),
        ARG_BOOL(Sysctl, sysctl_set, .fallback = "no",
                 .help = "Gives the running kernel this one value."),
        ARG_BOOL(Sysctl, ignoreerrors, .fallback = "no",
                 .help = "A parameter that the kernel lacks is no error.")),
    .args_size = sizeof(Sysctl),
    .apply = sysctl_apply,
};
