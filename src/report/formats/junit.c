/* A JUnit XML file: a suite for each playbook, and a case for each task on each host. */
#include "base/draft.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "config/config.h"
#include "report/result.h"
#include "report/xml.h"

#include <time.h>
#include <unistd.h>

#define JUNIT_SETTING(id, NAME, setting_type, value, text)                                         \
    SETTING(id) = {                                                                                \
        .name = #id,                                                                               \
        .plugin = "callback.junit",                                                                \
        .type = (setting_type),                                                                    \
        .env = WORDS("JUNIT_" #NAME),                                                              \
        .fallback = (value),                                                                       \
        .summary = (text),                                                                         \
    }

JUNIT_SETTING(output_dir, OUTPUT_DIR, SETTING_PATH, "~/.ansible.log",
              "Where the file goes, unless --junit names it.");
JUNIT_SETTING(fail_on_change, FAIL_ON_CHANGE, SETTING_BOOL, "false", "A change fails its case.");
JUNIT_SETTING(fail_on_ignore, FAIL_ON_IGNORE, SETTING_BOOL, "false",
              "An ignored failure fails its case.");
JUNIT_SETTING(include_setup_tasks_in_report, INCLUDE_SETUP_TASKS_IN_REPORT, SETTING_BOOL, "true",
              "Gathering facts is a case.");
JUNIT_SETTING(task_class, TASK_CLASS, SETTING_BOOL, "false",
              "A case's class is its file, without the extension and line.");
JUNIT_SETTING(test_case_prefix, TEST_CASE_PREFIX, SETTING_STRING, "",
              "Only failures, and tasks whose names start with this, are cases.");

typedef enum { CASE_PASSED, CASE_SKIPPED, CASE_FAILURE, CASE_ERROR, CASE_KINDS } CaseKind;

typedef struct {
    Str name;
    Buf cases;
    unsigned counts[CASE_KINDS];
    double seconds;
} Suite;

typedef struct {
    VEC(Suite) suites;
    Str play;
    Value *starts; /* when each task started, by id */
} Junit;

static bool is_implied(const ReportOptions *options) {
    return options->junit;
}

static Str without_extension(const char *path) {
    return (Str){path, strlen(path) - strlen(path_extension(path))};
}

static void start_suite(const Reader *reader, Str playbook) {
    Suite suite = {without_extension(path_name(str_to_c(reader->arena, playbook))),
                   {.arena = reader->arena}};
    vec_push(reader->arena, &((Junit *)reader->state)->suites, suite);
}

/* Two phrases in a task's name turn its outcome around, for playbooks that are tests. */
static CaseKind case_kind(const Event *event) {
    if (event->status == STATUS_SKIPPED)
        return CASE_SKIPPED;
    if (event->status == STATUS_UNREACHABLE)
        return event->ignored && !config_bool(&fail_on_ignore) ? CASE_PASSED : CASE_ERROR;
    bool failed = event->status == STATUS_FAILED
                      ? !event->ignored || config_bool(&fail_on_ignore)
                      : event->status == STATUS_CHANGED && config_bool(&fail_on_change);
    if (str_contains(event->task->name, S("EXPECTED FAILURE")))
        return CASE_PASSED;
    return failed != str_contains(event->task->name, S("TOGGLE RESULT")) ? CASE_FAILURE
                                                                         : CASE_PASSED;
}

static bool is_left_out(const TaskInfo *task, CaseKind kind) {
    if (task_is_one_of(task, WORDS("gather_facts", "setup")) &&
        !config_bool(&include_setup_tasks_in_report))
        return true;
    return kind < CASE_FAILURE &&
           !str_starts_with(task->name, value_text(config_value(&test_case_prefix)));
}

static void add_outcome(const Reader *reader, Buf *out, const Event *event, CaseKind kind) {
    static const char *const tags[] = {"system-out", "skipped", "failure", "error"};
    buf_format(out, "\t\t\t<%s", tags[kind]);
    if (kind >= CASE_FAILURE) {
        xml_add_attribute(out, "message",
                          event_is_failure(event) ? result_message(reader->scratch, event->result)
                                                  : S("the task was expected to end otherwise"));
        xml_add_attribute(out, "type", str_from(tags[kind]));
    }
    buf_add_char(out, '>');
    Buf body = {.arena = reader->scratch};
    if (kind == CASE_SKIPPED)
        buf_add(&body, value_text(map_get(event->result, "skip_reason")));
    else
        result_write_json(&body, result_visible(reader, event), "    ");
    xml_add_text(out, buf_str(&body));
    buf_format(out, "</%s>\n", tags[kind]);
}

static void add_case(const Reader *reader, const Event *event) {
    Junit *junit = reader->state;
    const TaskInfo *task = event->task;
    CaseKind kind = case_kind(event);
    if (is_left_out(task, kind))
        return;
    if (!junit->suites.count)
        start_suite(reader, S("adhoc"));
    Suite *suite = &junit->suites.items[junit->suites.count - 1];
    const Value *start = map_lookup(junit->starts, value_int(reader->scratch, (int64_t)task->id));
    double seconds = start ? monotonic_seconds() - start->real : 0;
    suite->counts[kind]++;
    suite->seconds += seconds;

    buf_add_c(&suite->cases, "\t\t<testcase");
    xml_add_attribute(&suite->cases, "classname",
                      config_bool(&task_class) && task->pos.file
                          ? without_extension(task->pos.file)
                          : pos_path(reader->scratch, task->pos));
    xml_add_attribute(&suite->cases, "name",
                      str_format(reader->scratch, "[%.*s] %.*s: %.*s", STR_ARG(event->host),
                                 STR_ARG(junit->play), STR_ARG(task->name)));
    buf_format(&suite->cases, " time=\"%.6f\">\n", seconds);
    add_outcome(reader, &suite->cases, event, kind);
    buf_add_c(&suite->cases, "\t\t</testcase>\n");
}

/* A file that cannot be written is found out before the run, not after it. */
static bool junit_open(Reader *reader, Error *err) {
    ((Junit *)reader->state)->starts = map_new(reader->arena);
    const char *file = reader->options->junit;
    const char *folder = file ? path_parent(reader->scratch, path_absolute(reader->scratch, file))
                              : config_string(&output_dir);
    if (file && file_is_folder(file))
        return fail_usage(err, "--junit: %s is a folder", file);
    return folder_make(folder, 0777, err) &&
           (access(folder, W_OK) == 0 || fail_errno(err, "cannot write a report in %s", folder));
}

static void junit_read(Reader *reader, const Event *event) {
    Junit *junit = reader->state;
    Arena *arena = reader->arena;
    if (event->kind == EVENT_PLAYBOOK_START)
        start_suite(reader, event->text);
    else if (event->kind == EVENT_PLAY_START)
        junit->play = str_copy(arena, event->play->name);
    else if (event->kind == EVENT_TASK_START)
        map_put(arena, junit->starts, value_int(arena, (int64_t)event->task->id),
                value_float(arena, monotonic_seconds()));
    else if (event->kind == EVENT_RESULT)
        add_case(reader, event);
}

static void add_totals(Buf *out, const Suite *suite) {
    const unsigned *counts = suite->counts;
    buf_format(out, " errors=\"%u\" failures=\"%u\" skipped=\"%u\" tests=\"%u\" time=\"%.6f\">\n",
               counts[CASE_ERROR], counts[CASE_FAILURE], counts[CASE_SKIPPED],
               counts[CASE_PASSED] + counts[CASE_SKIPPED] + counts[CASE_FAILURE] +
                   counts[CASE_ERROR],
               suite->seconds);
}

static bool junit_close(Reader *reader, Error *err) {
    Junit *junit = reader->state;
    if (!junit->suites.count)
        return true;
    Suite all = {.cases.arena = reader->scratch};
    for (size_t i = 0; i < junit->suites.count; i++) {
        Suite *suite = &junit->suites.items[i];
        for (size_t kind = 0; kind < CASE_KINDS; kind++)
            all.counts[kind] += suite->counts[kind];
        all.seconds += suite->seconds;
        buf_add_c(&all.cases, "\t<testsuite");
        xml_add_attribute(&all.cases, "name", suite->name);
        add_totals(&all.cases, suite);
        buf_add(&all.cases, buf_str(&suite->cases));
        buf_add_c(&all.cases, "\t</testsuite>\n");
    }
    Buf xml = {.arena = reader->scratch};
    buf_add_c(&xml, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites");
    add_totals(&xml, &all);
    buf_add(&xml, buf_str(&all.cases));
    buf_add_c(&xml, "</testsuites>\n");

    const char *path = reader->options->junit;
    if (!path)
        path = str_format(reader->scratch, "%s/%.*s-%lld.%d.xml", config_string(&output_dir),
                          STR_ARG(junit->suites.items[0].name), (long long)time(NULL), getpid())
                   .ptr;
    return file_publish(path, buf_str(&xml), 0644, err);
}

FORMAT(format_junit) = {
    .name = "junit",
    .summary = "A JUnit XML file with a case for each task on each host.",
    .flags = FORMAT_BESIDE | FORMAT_WHOLE_LOOPS,
    .state_size = sizeof(Junit),
    .is_implied = is_implied,
    .open = junit_open,
    .read = junit_read,
    .close = junit_close,
};
