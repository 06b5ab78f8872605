#include "module/system/settings_file.h"

static const char *const limit_types[] = {"soft", "hard", "-", NULL};
static const char *const limit_items[] = {
    "core",       "data",     "fsize", "memlock",   "nofile",       "rss",      "stack",
    "cpu",        "nproc",    "as",    "maxlogins", "maxsyslogins", "priority", "locks",
    "sigpending", "msgqueue", "nice",  "rtprio",    "chroot",       NULL};

enum { DOMAIN, TYPE, ITEM, LIMIT, COLUMNS };

typedef struct {
    const char *domain, *value, *dest, *comment;
    int limit_type, limit_item;
    bool use_max, use_min, backup;
} PamLimits;

/* The value as a number that can be compared. */
static bool read_limit(const char *item, Str value, int64_t *limit, Error *err) {
    enum { LEAST_NICE = -20, MOST_NICE = 19 };
    if (str_is_one_of(str_from(item), WORDS("nice", "priority")))
        return (str_to_int(value, 10, limit) && *limit >= LEAST_NICE && *limit <= MOST_NICE) ||
               fail(err,
                    "Value of '%.*s' for item '%s' is invalid. Value must be a number in the "
                    "range -20 to 19 inclusive.",
                    STR_ARG(value), item);
    *limit = INT64_MAX;
    return str_is_one_of(value, WORDS("unlimited", "infinity", "-1")) ||
           (str_to_int(value, 10, limit) && *limit >= 0) ||
           fail(err,
                "Value of '%.*s' for item '%s' is invalid. Value must either be 'unlimited', "
                "'infinity' or -1, all of which indicate no limit, or a limit of 0 or larger.",
                STR_ARG(value), item);
}

static bool is_satisfied(const PamLimits *wanted, int64_t limit, Str value, bool *satisfied,
                         Error *err) {
    *satisfied = str_is(value, wanted->value);
    if (*satisfied || !(wanted->use_max || wanted->use_min))
        return true;
    int64_t stored;
    if (!read_limit(limit_items[wanted->limit_item], value, &stored, err))
        return fail_context(err, "%s", wanted->dest);
    *satisfied = wanted->use_max ? stored >= limit : stored <= limit;
    return true;
}

/* Without a comment of its own, it keeps that of the line that it replaces, with its line end:
 * Ansible leaves a blank line there too. */
static Str limit_line(Arena *arena, const PamLimits *wanted, Str old_line) {
    Str comment = str_from(wanted->comment), setting;
    if (!comment.len)
        str_cut(old_line, S("#"), &setting, &comment);
    return str_format(arena, "%s\t%s\t%s\t%s%s%.*s\n", wanted->domain,
                      limit_types[wanted->limit_type], limit_items[wanted->limit_item],
                      wanted->value, comment.len ? "\t#" : "", STR_ARG(comment));
}

static bool pam_limits_apply(Task *task, const void *args, Error *err) {
    const PamLimits *wanted = args;
    Arena *arena = task->arena;
    const char *item = limit_items[wanted->limit_item];
    if (wanted->use_max && wanted->use_min)
        return fail(err, "Cannot use use_min and use_max at the same time.");
    if (!*wanted->domain || strpbrk(wanted->domain, " \t\r\n#"))
        return fail(err, "'%s' is not a valid domain", wanted->domain);
    int64_t limit;
    Edit edit;
    if (!read_limit(item, str_from(wanted->value), &limit, err) ||
        !require_one_line("comment", wanted->comment, err) ||
        !settings_open(task, wanted->dest, wanted->backup, &edit, err))
        return false;

    StrList lines = lines_split(arena, edit.text);
    Str result = {0};
    for (size_t i = 0; i < lines.count; i++) {
        StrList words = uncommented_words(arena, lines.items[i]);
        if (words.count != COLUMNS || !str_is(words.items[DOMAIN], wanted->domain) ||
            !str_is(words.items[TYPE], limit_types[wanted->limit_type]) ||
            !str_is(words.items[ITEM], item))
            continue;
        bool satisfied;
        if (!is_satisfied(wanted, limit, words.items[LIMIT], &satisfied, err))
            return false;
        if (!satisfied)
            lines.items[i] = limit_line(arena, wanted, lines.items[i]);
        result = lines.items[i];
    }
    if (!result.ptr) {
        result = limit_line(arena, wanted, S(""));
        vec_push(arena, &lines, result);
    }
    task_set_text(task, "msg", result);
    Str text = lines_join(arena, lines);
    return str_equal(text, edit.text) || edit_write(&edit, text, err);
}

MODULE(module_pam_limits) = {
    .name = "community.general.pam_limits",
    .summary = "Sets a resource limit for login sessions.",
    .flags = MODULE_CHECK | MODULE_DIFF | MODULE_AHEAD,
    .args = ARGS(
        ARG_STR(PamLimits, domain, .required = true,
                .help = "Whom it binds: a user, @group, * or a range of ids."),
        ARG_CHOICE(PamLimits, limit_type, .required = true, .choices = limit_types,
                   .help = "The soft limit, the hard one, or both."),
        ARG_CHOICE(PamLimits, limit_item, .required = true, .choices = limit_items,
                   .help = "The resource."),
        ARG_STR(PamLimits, value, .required = true, .help = "A number, or unlimited."),
        ARG_BOOL(PamLimits, use_max, .fallback = "no", .help = "A higher limit in the file stays."),
        ARG_BOOL(PamLimits, use_min, .fallback = "no", .help = "A lower limit in the file stays."),
        ARG_STR(PamLimits, dest, .fallback = "/etc/security/limits.conf",
                .help = "The file to edit or create."),
        ARG_STR(PamLimits, comment, .help = "Goes at the end of a line that is written."),
        ARG_BOOL(PamLimits, backup, .fallback = "no", .help = "Keeps a dated copy of the file.")),
    .args_size = sizeof(PamLimits),
    .apply = pam_limits_apply,
};
