#include "report/report.h"

#include "base/builtin.h"
#include "base/suggest.h"
#include "config/config.h"
#include "report/format.h"
#include "value/convert.h"

#include <pthread.h>
#include <time.h>

RECORD_TABLE(formats, Format);

/* How long output may wait to share a write with what follows it. */
enum { TICK_NANOSECONDS = 40 * 1000 * 1000, NANOSECONDS = 1000 * 1000 * 1000 };

#define NO_PYTHON "(callback plugins in Python need Ansible's own executor)"

SETTING(stdout_callback) = {
    .name = "DEFAULT_STDOUT_CALLBACK",
    .env = WORDS("ANSIBLE_STDOUT_CALLBACK"),
    .ini = WORDS("defaults.stdout_callback"),
    .fallback = "default",
    .summary = "The format of standard output, unless --output names one.",
};

SETTING(callbacks_enabled) = {
    .name = "CALLBACKS_ENABLED",
    .type = SETTING_LIST,
    .env = WORDS("ANSIBLE_CALLBACKS_ENABLED"),
    .ini = WORDS("defaults.callbacks_enabled"),
    .fallback = "",
    .summary = "Formats to write as well, such as junit.",
};

SETTING(adhoc_callbacks) = {
    .name = "DEFAULT_LOAD_CALLBACK_PLUGINS",
    .type = SETTING_BOOL,
    .env = WORDS("ANSIBLE_LOAD_CALLBACK_PLUGINS"),
    .ini = WORDS("defaults.bin_ansible_callbacks"),
    .fallback = "false",
    .summary = "Use the configured formats for `muster adhoc` too.",
};

typedef struct {
    const Format *format;
    Reader reader;
} Active;

struct Report {
    Arena *arena, *scratch;
    ReportOptions options;
    VEC(Active) active; /* the first owns standard output */
    pthread_mutex_t lock;
    pthread_cond_t closing;
    pthread_t ticker;
    bool closed;
};

size_t format_count(void) {
    return RECORD_COUNT(formats);
}

const Format *format_at(size_t index) {
    return RECORD_AT(formats, index);
}

static const Format *format_find(Str name, Suggestion *near) {
    name = builtin_name(name);
    *near = (Suggestion){.typed = name};
    for (size_t i = 0; i < format_count(); i++) {
        const Format *format = format_at(i);
        if (!format->name)
            continue;
        if (str_is(name, format->name) || (format->aliases && str_is_one_of(name, format->aliases)))
            return format;
        suggestion_offer(near, str_from(format->name));
    }
    return NULL;
}

static void activate(Report *report, const Format *format) {
    for (size_t i = 0; i < report->active.count; i++)
        if (report->active.items[i].format == format)
            return;
    Reader reader = {report->arena, report->scratch, &report->options, format->variant,
                     arena_alloc(report->arena, 1, format->state_size)};
    vec_push(report->arena, &report->active, (Active){format, reader});
}

static bool obeys_settings(const ReportOptions *options) {
    return !options->adhoc || config_bool(&adhoc_callbacks);
}

/* A configured format that is missing changes no result, so the run goes on without it. */
static bool choose_main_format(Report *report, Error *err) {
    const ReportOptions *options = &report->options;
    const char *name = options->format;
    if (!name)
        name = obeys_settings(options) ? config_string(&stdout_callback) : "minimal";
    Suggestion near;
    const Format *format = format_find(str_from(name), &near);
    if (!format || format->flags & FORMAT_BESIDE) {
        if (options->format)
            return fail_usage(err, "--output: '%s' is not an output format%s", name,
                              suggestion_text(report->scratch, &near));
        warning("stdout_callback: muster has no '%s' format, and uses the default one%s " NO_PYTHON,
                name, suggestion_text(report->scratch, &near));
        format = format_find(S("default"), &near);
    }
    activate(report, format);
    report->options.data_on_stdout = format->flags & FORMAT_DATA;
    return true;
}

static void choose_other_formats(Report *report) {
    const Value *names = obeys_settings(&report->options) ? config_value(&callbacks_enabled) : NULL;
    for (size_t i = 0; i < list_count(names); i++) {
        Suggestion near;
        Str name = value_text(names->items[i]);
        const Format *format = format_find(name, &near);
        if (!format && name.len)
            warning("callbacks_enabled: skipping '%s', which muster does not have%s " NO_PYTHON,
                    name.ptr, suggestion_text(report->scratch, &near));
        else if (format && format->flags & FORMAT_BESIDE)
            activate(report, format);
    }
    for (size_t i = 0; i < format_count(); i++)
        if (format_at(i)->is_implied && format_at(i)->is_implied(&report->options))
            activate(report, format_at(i));
}

static void *tick_until_closed(void *argument) {
    Report *report = argument;
    pthread_mutex_lock(&report->lock);
    while (!report->closed) {
        for (size_t i = 0; i < report->active.count; i++)
            if (report->active.items[i].format->tick)
                report->active.items[i].format->tick(&report->active.items[i].reader);
        arena_reset(report->scratch);
        display_flush();

        struct timespec next;
        clock_gettime(CLOCK_MONOTONIC, &next);
        next.tv_sec += (next.tv_nsec + TICK_NANOSECONDS) / NANOSECONDS;
        next.tv_nsec = (next.tv_nsec + TICK_NANOSECONDS) % NANOSECONDS;
        pthread_cond_clockwait(&report->closing, &report->lock, CLOCK_MONOTONIC, &next);
    }
    pthread_mutex_unlock(&report->lock);
    return NULL;
}

static void report_release(void *resource) {
    Report *report = resource;
    arena_free(report->scratch);
    arena_free(report->arena);
}

static void report_stop(void *resource) {
    Report *report = resource;
    if (report->closed)
        return;
    pthread_mutex_lock(&report->lock);
    report->closed = true;
    pthread_cond_signal(&report->closing);
    pthread_mutex_unlock(&report->lock);
    pthread_join(report->ticker, NULL);
    display_status(S(""));
    display_hold(false);
}

bool report_open(Arena *arena, const ReportOptions *options, Report **out, Error *err) {
    Report *report = *out = arena_one(arena, Report);
    *report = (Report){.arena = arena_new(),
                       .scratch = arena_new(),
                       .options = *options,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .closing = PTHREAD_COND_INITIALIZER};
    arena_defer(arena, report_release, report);
    if (!choose_main_format(report, err))
        return false;
    choose_other_formats(report);
    for (size_t i = 0; i < report->active.count; i++) {
        Active *active = &report->active.items[i];
        if (active->format->open && !active->format->open(&active->reader, err))
            return false;
    }
    int code = pthread_create(&report->ticker, NULL, tick_until_closed, report);
    if (code)
        return fail(err, "cannot start a thread: %s", strerror(code));
    arena_defer(arena, report_stop, report);
    display_hold(true);
    report_emit(report,
                &(Event){.kind = EVENT_NOTE, .verbosity = 1, .text = config_describe(arena)});
    return true;
}

bool report_keeps_items(const Report *report) {
    for (size_t i = 0; i < report->active.count; i++)
        if (report->active.items[i].format->flags & FORMAT_WHOLE_LOOPS)
            return true;
    return false;
}

static void show_result_warnings(Arena *arena, const Value *result) {
    const Value *warnings = map_get(result, "warnings");
    const Value *deprecations = map_get(result, "deprecations");
    for (size_t i = 0; i < list_count(warnings); i++)
        display_warning(value_to_str(arena, warnings->items[i]));
    for (size_t i = 0; i < list_count(deprecations); i++) {
        const Value *message = map_get(deprecations->items[i], "msg");
        display_deprecation(value_to_str(arena, message ? message : deprecations->items[i]));
    }
}

/* What is shown in the same way whatever the formats are. */
static void show_notices(const Report *report, const Event *event) {
    const ReportOptions *options = &report->options;
    switch (event->kind) {
    case EVENT_ITEM_RESULT:
    case EVENT_RESULT:
        show_result_warnings(report->scratch, event->result);
        break;
    case EVENT_NOTE:
        if (options->data_on_stdout && options->verbosity >= event->verbosity)
            display_line(DISPLAY_ERR, COLOR_VERBOSE, event->text);
        else
            display_verbose(options->verbosity, event->verbosity, event->text);
        break;
    case EVENT_WARNING:
        display_warning(event->text);
        break;
    case EVENT_ERROR:
        display_error(DISPLAY_ERR, event->text, event->pos);
        break;
    default:
        break;
    }
}

void report_emit(Report *report, const Event *event) {
    pthread_mutex_lock(&report->lock);
    show_notices(report, event);
    for (size_t i = 0; i < report->active.count; i++)
        report->active.items[i].format->read(&report->active.items[i].reader, event);
    arena_reset(report->scratch);
    /* A task may end this process, as a reboot of the controller does. */
    if (event->kind == EVENT_TASK_START && !event->task->out_of_step)
        display_flush();
    pthread_mutex_unlock(&report->lock);
}

bool report_close(Report *report, Error *err) {
    report_stop(report);
    bool finished = true;
    for (size_t i = 0; i < report->active.count; i++) {
        Active *active = &report->active.items[i];
        finished &= !active->format->close || active->format->close(&active->reader, err);
    }
    return finished;
}
