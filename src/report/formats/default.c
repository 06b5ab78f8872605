/* Ansible's usual output: a banner for each play and task, and a line for each host. */
#include "base/path.h"
#include "config/config.h"
#include "report/recap.h"
#include "report/result.h"
#include "value/convert.h"

enum { PATH_VERBOSITY = 2 };

#define SWITCH(id, variable, is_on, text)                                                          \
    SETTING(id) = {                                                                                \
        .name = #id,                                                                               \
        .plugin = "callback.default",                                                              \
        .type = SETTING_BOOL,                                                                      \
        .env = WORDS(variable),                                                                    \
        .ini = WORDS("defaults." #id),                                                             \
        .fallback = (is_on),                                                                       \
        .summary = (text),                                                                         \
    }

SWITCH(display_ok_hosts, "ANSIBLE_DISPLAY_OK_HOSTS", "true", "Show results without a change.");
SWITCH(display_skipped_hosts, "ANSIBLE_DISPLAY_SKIPPED_HOSTS", "true", "Show skipped tasks.");
SWITCH(display_failed_stderr, "ANSIBLE_DISPLAY_FAILED_STDERR", "false",
       "Write failures to standard error.");
SWITCH(check_mode_markers, "ANSIBLE_CHECK_MODE_MARKERS", "false",
       "Mark the plays and tasks that run in check mode.");
SWITCH(show_task_path_on_failure, "ANSIBLE_SHOW_TASK_PATH_ON_FAILURE", "false",
       "Show the file and line of a task that fails.");
SWITCH(show_per_host_start, "ANSIBLE_SHOW_PER_HOST_START", "false",
       "Show a line when a task starts on a host.");

/* The task whose banner was shown last. */
typedef struct {
    uint64_t id;
    Buf heading; /* with its position */
} Banner;

static const char *check_marker(bool check_mode) {
    return check_mode && config_bool(&check_mode_markers) ? " [CHECK MODE]" : "";
}

static const char *task_kind(const TaskInfo *task) {
    return task->is_handler ? "HANDLER" : "TASK";
}

static void show_task_path(const Reader *reader, const TaskInfo *task) {
    if (task->pos.file)
        display_line(
            DISPLAY_OUT, COLOR_DEBUG,
            str_format(reader->scratch, "task path: %s", pos_path(reader->scratch, task->pos).ptr));
}

/* Shows the task's banner, unless it is the last one shown. Hosts that run out of step start a
 * task one by one, and still share its banner. */
static void show_task_banner(const Reader *reader, const TaskInfo *task) {
    Banner *last = reader->state;
    if (last->heading.len && last->id == task->id)
        return;
    Str title =
        str_format(reader->scratch, "%s%s [%.*s]%s", task->is_handler ? "RUNNING " : "",
                   task_kind(task), STR_ARG(str_trim(task->name)), check_marker(task->check_mode));
    Str heading =
        str_format(reader->scratch, "%s %s", title.ptr, pos_path(reader->scratch, task->pos).ptr);
    last->id = task->id;
    last->heading.arena = reader->arena;
    if (task->out_of_step && str_equal(heading, buf_str(&last->heading)))
        return;
    last->heading.len = 0;
    buf_add(&last->heading, heading);
    display_banner(title);
    if (reader->options->verbosity >= PATH_VERBOSITY)
        show_task_path(reader, task);
}

static void show_dry_run(const Reader *reader) {
    if (reader->options->check_mode && config_bool(&check_mode_markers))
        display_banner(S("DRY RUN"));
}

static void show_playbook_start(const Reader *reader, const Event *event) {
    if (reader->options->verbosity >= PATH_VERBOSITY)
        display_banner(str_format(reader->scratch, "PLAYBOOK: %s",
                                  path_name(str_to_c(reader->scratch, event->text))));
    show_dry_run(reader);
}

static void show_play_start(const Reader *reader, const PlayInfo *play) {
    Str name = str_trim(play->name);
    const char *marker = check_marker(play->check_mode);
    ((Banner *)reader->state)->heading.len = 0;
    display_banner(name.len ? str_format(reader->scratch, "PLAY [%.*s]%s", STR_ARG(name), marker)
                            : str_format(reader->scratch, "PLAY%s", marker));
}

/* Where a task may show nothing, its banner waits for its first line. */
static void show_task_start(const Reader *reader, const Event *event) {
    const TaskInfo *task = event->task;
    if (!task->out_of_step && config_bool(&display_ok_hosts) && config_bool(&display_skipped_hosts))
        show_task_banner(reader, task);
    if (!config_bool(&show_per_host_start) || task_is_one_of(task, WORDS("meta")))
        return;
    for (size_t i = 0; i < list_count(event->hosts); i++)
        display_line(DISPLAY_OUT, COLOR_OK,
                     str_format(reader->scratch, " [started %s: %.*s on %s]", task_kind(task),
                                STR_ARG(task->name), value_text(event->hosts->items[i]).ptr));
}

static void write_host(Buf *out, const Event *event) {
    buf_add_char(out, '[');
    buf_add(out, event->host);
    if (event->delegate.len && !str_equal(event->delegate, event->host)) {
        buf_format(out, " -> %.*s", STR_ARG(event->delegate));
        if (event->delegate_address.len && !str_equal(event->delegate_address, event->delegate))
            buf_format(out, "(%.*s)", STR_ARG(event->delegate_address));
    }
    buf_add_char(out, ']');
}

static void write_item(Buf *out, const char *separator, const Value *label) {
    buf_format(out, "%s(item=", separator);
    value_write(out, label ? label : &value_null);
    buf_add_char(out, ')');
}

static void write_result(const Reader *reader, Buf *out, const Event *event) {
    Value *brief = result_brief(reader, event);
    if (event->looped)
        map_remove_c(brief, "results");
    bool indented = event->show_result && !event->looped && event->status != STATUS_SKIPPED;
    Layout layout = indented ? LAYOUT_INDENTED : LAYOUT_LINE;
    result_write(reader, out, brief, reader->variant ? *(const Layout *)reader->variant : layout);
}

/* Facts would bury everything else. */
static bool wants_result(const Reader *reader, const Event *event) {
    if (event->show_result && !event->looped && event->status != STATUS_SKIPPED)
        return true;
    return reader->options->verbosity > 0 &&
           !task_is_one_of(event->task, WORDS("gather_facts", "setup"));
}

static bool is_hidden(const Event *event) {
    if (event->status == STATUS_SKIPPED)
        return !config_bool(&display_skipped_hosts);
    return event->looped || (event->status == STATUS_OK && !config_bool(&display_ok_hosts)) ||
           task_is_one_of(event->task, WORDS("include_tasks", "include_role", "meta"));
}

static void show_success(const Reader *reader, const Event *event) {
    if (is_hidden(event))
        return;
    Buf line = {.arena = reader->scratch};
    buf_add_c(&line, event->status == STATUS_SKIPPED   ? "skipping: "
                     : event->status == STATUS_CHANGED ? "changed: "
                                                       : "ok: ");
    if (event->status == STATUS_SKIPPED)
        buf_format(&line, "[%.*s]", STR_ARG(event->host));
    else
        write_host(&line, event);
    if (event->kind == EVENT_ITEM_RESULT) {
        write_item(&line, " => ", event->label);
        buf_repeat(&line, ' ', event->status == STATUS_SKIPPED);
    }
    if (wants_result(reader, event)) {
        buf_add_c(&line, " => ");
        write_result(reader, &line, event);
    }
    show_task_banner(reader, event->task);
    display_line(DISPLAY_OUT, status_color(event->status), buf_str(&line));
}

static void show_failure(const Reader *reader, const Event *event) {
    DisplayStream stream = config_bool(&display_failed_stderr) ? DISPLAY_ERR : DISPLAY_OUT;
    bool is_item = event->kind == EVENT_ITEM_RESULT;
    show_task_banner(reader, event->task);
    result_show_error(reader, event, stream);

    Buf line = {.arena = reader->scratch};
    buf_add_c(&line, is_item ? "failed: " : "fatal: ");
    write_host(&line, event);
    if (is_item)
        write_item(&line, " ", event->label);
    else
        buf_add_c(&line, event->status == STATUS_FAILED ? ": FAILED!" : ": UNREACHABLE!");
    buf_add_c(&line, " => ");
    write_result(reader, &line, event);

    /* A loop's failed items have been shown. */
    if (!event->looped || event->status == STATUS_UNREACHABLE ||
        task_is_one_of(event->task, WORDS("debug"))) {
        if (!is_item && config_bool(&show_task_path_on_failure) &&
            reader->options->verbosity < PATH_VERBOSITY)
            show_task_path(reader, event->task);
        display_line(stream, status_color(event->status), buf_str(&line));
    }
    if (event->ignored && !is_item)
        display_line(DISPLAY_OUT, COLOR_SKIP, S("...ignoring"));
}

static void show_result(const Reader *reader, const Event *event) {
    if (result_has_diff(event)) {
        show_task_banner(reader, event->task);
        result_show_diff(reader, event);
    }
    if (event_is_failure(event))
        show_failure(reader, event);
    else
        show_success(reader, event);
}

static void show_retry(const Reader *reader, const Event *event) {
    Buf line = {.arena = reader->scratch};
    buf_add_c(&line, "FAILED - RETRYING: ");
    write_host(&line, event);
    buf_format(&line, ": %.*s (%lld retries left).", STR_ARG(event->task->name),
               (long long)event->retries_left);
    if (reader->options->verbosity > PATH_VERBOSITY) {
        buf_add_c(&line, "Result was: ");
        write_result(reader, &line, event);
    }
    display_line(DISPLAY_OUT, COLOR_DEBUG, buf_str(&line));
}

static void show_async_poll(const Reader *reader, const Event *event) {
    const Value *job = map_get(event->result, "ansible_job_id");
    bool failed = value_truthy(map_get(event->result, "failed"));
    bool ended = failed || value_truthy(map_get(event->result, "finished"));
    const char *state = failed ? "FAILED" : "OK";
    display_line(DISPLAY_OUT, COLOR_DEBUG,
                 str_format(reader->scratch, "ASYNC %s on %.*s: jid=%.*s%s", ended ? state : "POLL",
                            STR_ARG(event->host), STR_ARG(value_text(job)),
                            ended ? "" : " started=True finished=False"));
}

static void show_included(const Reader *reader, const Event *event) {
    Buf line = {.arena = reader->scratch};
    buf_format(&line, "included: %.*s for ", STR_ARG(event->text));
    for (size_t i = 0; i < list_count(event->hosts); i++) {
        buf_add_c(&line, i ? ", " : "");
        value_write(&line, event->hosts->items[i]);
    }
    if (event->label)
        write_item(&line, " => ", event->label);
    show_task_banner(reader, event->task);
    display_line(DISPLAY_OUT, COLOR_INCLUDED, buf_str(&line));
}

static void show_recap(const Reader *reader, const Event *event) {
    recap_show(reader->scratch, event);
    recap_show_rollout(reader->scratch, event);
    if (recap_wants_custom_stats())
        recap_show_custom_stats(reader->scratch, event);
    show_dry_run(reader);
}

static void default_read(Reader *reader, const Event *event) {
    switch (event->kind) {
    case EVENT_PLAYBOOK_START:
        show_playbook_start(reader, event);
        break;
    case EVENT_PLAY_START:
        show_play_start(reader, event->play);
        break;
    case EVENT_NO_HOSTS_MATCHED:
        display_line(DISPLAY_OUT, COLOR_SKIP, S("skipping: no hosts matched"));
        break;
    case EVENT_NO_HOSTS_LEFT:
        display_banner(S("NO MORE HOSTS LEFT"));
        break;
    case EVENT_TASK_START:
        show_task_start(reader, event);
        break;
    case EVENT_ITEM_RESULT:
    case EVENT_RESULT:
        show_result(reader, event);
        break;
    case EVENT_RETRY:
        show_retry(reader, event);
        break;
    case EVENT_ASYNC_POLL:
        show_async_poll(reader, event);
        break;
    case EVENT_INCLUDED:
        show_included(reader, event);
        break;
    case EVENT_NOTIFIED:
        display_verbose(reader->options->verbosity, PATH_VERBOSITY,
                        str_format(reader->scratch, "NOTIFIED HANDLER %.*s for %.*s",
                                   STR_ARG(event->task->name), STR_ARG(event->host)));
        break;
    case EVENT_RECAP:
        show_recap(reader, event);
        break;
    default:
        break;
    }
}

FORMAT(format_default) = {
    .name = "default",
    .summary = "A banner for each play and task, a line for each host, and a recap.",
    .state_size = sizeof(Banner),
    .read = default_read,
};

FORMAT(format_yaml) = {
    .name = "yaml",
    .aliases = WORDS("community.general.yaml"),
    .summary = "The default format, with results in YAML.",
    .state_size = sizeof(Banner),
    .variant = &(const Layout){LAYOUT_YAML},
    .read = default_read,
};
