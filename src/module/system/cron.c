#include "base/path.h"
#include "module/system/crontab.h"
#include "module/system/settings_file.h"

#define JOB_MARK "#Ansible: "

static const char *const special_times[] = {"reboot", "yearly", "annually", "monthly",
                                            "weekly", "daily",  "hourly",   NULL};

typedef struct {
    const char *name, *job, *user, *cron_file, *insertafter, *insertbefore;
    const char *minute, *hour, *day, *month, *weekday;
    int state, special_time;
    bool disabled, env, backup;
} Cron;

static Str calendar_fields(Arena *arena, const Cron *cron) {
    return str_format(arena, "%s %s %s %s %s", cron->minute, cron->hour, cron->day, cron->month,
                      cron->weekday);
}

static Str job_line(Arena *arena, const Cron *cron) {
    Buf line = {.arena = arena};
    buf_add_c(&line, cron->disabled ? "#" : "");
    if (cron->special_time == CHOICE_UNSET)
        buf_add(&line, calendar_fields(arena, cron));
    else
        buf_format(&line, "@%s", special_times[cron->special_time]);
    if (cron->cron_file)
        buf_format(&line, " %s", cron->user);
    buf_format(&line, " %.*s", STR_ARG(line_body(str_from(cron->job + strspn(cron->job, "\r\n")))));
    return buf_str(&line);
}

/* The same line without a mark is taken over, so that the job does not run twice. */
static size_t find_unmarked(StrList lines, Str job) {
    size_t at = 0;
    while (at < lines.count && !(str_equal(lines.items[at], job) &&
                                 !(at && str_starts_with(lines.items[at - 1], S(JOB_MARK)))))
        at++;
    return at;
}

static StrList with_line(Arena *arena, StrList lines, size_t at, Str line) {
    vec_push(arena, &lines, line);
    memmove(&lines.items[at + 1], &lines.items[at], (lines.count - 1 - at) * sizeof(Str));
    lines.items[at] = line;
    return lines;
}

static StrList edit_job(Arena *arena, const Cron *cron, StrList lines) {
    bool present = cron->state == STATE_PRESENT, found = false;
    Str mark = str_format(arena, JOB_MARK "%s", cron->name);
    Str job = present ? job_line(arena, cron) : (Str){0};
    StrList edited = {0};
    for (size_t i = 0; i < lines.count; i++) {
        bool is_mark = str_equal(lines.items[i], mark);
        if (present || !is_mark)
            vec_push(arena, &edited, lines.items[i]);
        if (present && is_mark)
            vec_push(arena, &edited, job);
        found |= is_mark;
        i += is_mark;
    }
    if (found || !present)
        return edited;
    size_t at = find_unmarked(edited, job);
    if (at == edited.count)
        vec_push(arena, &edited, job);
    return with_line(arena, edited, at, mark);
}

/* Absent if the line sets no variable. */
static Str variable_of(Str line) {
    Str word, name, value;
    bool sets = str_trim_start(line).len == line.len && str_next_word(&line, &word) &&
                str_cut(word, S("="), &name, &value) && name.len;
    return sets ? name : (Str){0};
}

static bool edit_variable(Arena *arena, const Cron *cron, StrList *lines, Error *err) {
    bool present = cron->state == STATE_PRESENT, found = false;
    Str assignment = present ? str_format(arena, "%s=\"%s\"", cron->name, cron->job) : (Str){0};
    StrList edited = {0};
    for (size_t i = 0; i < lines->count; i++) {
        bool is_it = str_is(variable_of(lines->items[i]), cron->name);
        if (present || !is_it)
            vec_push(arena, &edited, is_it ? assignment : lines->items[i]);
        found |= is_it;
    }
    *lines = edited;
    if (found || !present)
        return true;
    const char *neighbour = cron->insertafter ? cron->insertafter : cron->insertbefore;
    size_t at = 0;
    while (neighbour && at < edited.count && !str_is(variable_of(edited.items[at]), neighbour))
        at++;
    if (neighbour && at == edited.count)
        return fail(err, "Variable named '%s' not found.", neighbour);
    *lines = with_line(arena, edited, at + (cron->insertafter != NULL), assignment);
    return true;
}

static void list_names(Task *task, StrList lines) {
    StrList jobs = {0}, variables = {0};
    for (size_t i = 0; i < lines.count; i++) {
        Str line = lines.items[i], variable = variable_of(line);
        if (variable.ptr)
            vec_push(task->arena, &variables, variable);
        if (str_take_prefix(&line, S(JOB_MARK)))
            vec_push(task->arena, &jobs, line);
    }
    task_set(task, "jobs", list_of_strings(task->arena, jobs));
    task_set(task, "envs", list_of_strings(task->arena, variables));
}

static bool check_arguments(Task *task, const Cron *cron, Error *err) {
    bool present = cron->state == STATE_PRESENT;
    Str fields = calendar_fields(task->arena, cron);
    if (cron->special_time != CHOICE_UNSET && !str_is(fields, "* * * * *"))
        return fail(err, "You must specify time and date fields or special time.");
    if (present && cron->cron_file && !cron->user)
        return fail(err, "To use cron_file=... parameter you must specify user=... as well");
    if (present && !cron->job)
        return fail(err, "You must specify 'job' to install a new cron job or variable");
    if (present && !cron->env && (cron->insertafter || cron->insertbefore))
        return fail(err, "Insertafter and insertbefore parameters are valid only with env=yes");
    if (cron->env && (!*cron->name || strpbrk(cron->name, " \t=")))
        return fail(err, "Invalid name for environment variable");
    return require_one_line("name", cron->name, err) && require_one_line("user", cron->user, err) &&
           (!present ||
            require_one_line("job", cron->env ? cron->job : job_line(task->arena, cron).ptr, err));
}

static bool locate_file(Task *task, const char *given, const char **path, Error *err) {
    *path = path_join(task->arena, "/etc/cron.d", given);
    if (strcmp(path_normalize(task->arena, *path), "/etc/crontab") == 0)
        return fail(err, "Will not manage /etc/crontab via cron_file, see documentation.");
    const char *name = path_name(*path);
    if (name[strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-")])
        task_warn(task,
                  "cron may ignore the file \"%s\": use only letters, digits, underscores "
                  "and hyphens in its name",
                  name);
    task_set_string(task, "cron_file", given);
    return true;
}

static Str table_text(Arena *arena, StrList lines) {
    Str text = line_body(str_join(arena, lines, S("\n")));
    return text.len ? str_format(arena, "%.*s\n", STR_ARG(text)) : S("");
}

static const char *unless_empty(const char *text) {
    return text && *text ? text : NULL;
}

static bool cron_apply(Task *task, const void *args, Error *err) {
    Cron cron = *(const Cron *)args;
    cron.user = unless_empty(cron.user);
    cron.cron_file = unless_empty(cron.cron_file);
    Arena *arena = task->arena;
    const char *path = NULL;
    Crontab table;
    if ((cron.cron_file && !locate_file(task, cron.cron_file, &path, err)) ||
        !check_arguments(task, &cron, err) || !crontab_open(task, path, cron.user, &table, err))
        return false;

    StrList lines = {0};
    for (Str rest = table.text, line; str_next_line(&rest, &line);)
        vec_push(arena, &lines, line);
    Str before = table_text(arena, lines);
    if (!cron.env)
        lines = edit_job(arena, &cron, lines);
    else if (!edit_variable(arena, &cron, &lines, err))
        return false;
    list_names(task, lines);

    Str after = table_text(arena, lines);
    /* Cron ignores a last line that has no end. */
    bool ends_well = !table.text.len || str_ends_with(table.text, S("\n"));
    if (str_equal(before, after) && ends_well)
        return true;
    if (cron.backup && !crontab_back_up(&table, err))
        return false;
    if (path && !cron.env && !str_trim(after).len)
        return crontab_remove(&table, err);
    return crontab_write(&table, after, err);
}

MODULE(module_cron) = {
    .name = "cron",
    .summary = "Keeps a job or a variable in a user's crontab or in a file of /etc/cron.d.",
    .notes = "A job is known by the comment `#Ansible: NAME` above it. A file that loses its last "
             "job is removed. Cron reads `%` in a job as a line break: write `\\%`.",
    .flags = MODULE_CHECK | MODULE_DIFF | MODULE_AHEAD,
    .args = ARGS(ARG_STR(Cron, name, .required = true,
                         .help = "What the job or variable is called."),
                 ARG_STR(Cron, job, .aliases = WORDS("value"),
                         .help = "The command, or the variable's value."),
                 ARG_PRESENCE(Cron, "Whether the table has it."),
                 ARG_STR(Cron, user, .help = "Whose job it is; by default the user of the task."),
                 ARG_PATH(Cron, cron_file,
                          .help = "A file to use in place of the user's table; a relative "
                                  "one is in /etc/cron.d."),
                 ARG_STR(Cron, minute, .fallback = "*", .help = "The minutes at which it runs."),
                 ARG_STR(Cron, hour, .fallback = "*", .help = "The hours."),
                 ARG_STR(Cron, day, .fallback = "*", .aliases = WORDS("dom"),
                         .help = "The days of the month."),
                 ARG_STR(Cron, month, .fallback = "*", .help = "The months."),
                 ARG_STR(Cron, weekday, .fallback = "*", .aliases = WORDS("dow"),
                         .help = "The days of the week."),
                 ARG_CHOICE(Cron, special_time, .choices = special_times,
                            .help = "A schedule by name, in place of the five fields."),
                 ARG_BOOL(Cron, disabled, .fallback = "no", .help = "Keeps the job as a comment."),
                 ARG_BOOL(Cron, env, .fallback = "no", .help = "It is a variable, not a job."),
                 ARG_STR(Cron, insertafter, .excludes = WORDS("insertbefore"),
                         .help = "A new variable goes after this one, not at the top."),
                 ARG_STR(Cron, insertbefore, .help = "A new variable goes before this one."),
                 ARG_BOOL(Cron, backup, .fallback = "no",
                          .help = "Keeps a copy of the table among the temporary files.")),
    .args_size = sizeof(Cron),
    .apply = cron_apply,
};
