#include "resource/test/test.h"

#include "base/draft.h"
#include "base/path.h"
#include "cli/print.h"
#include "cli/resource/subject.h"
#include "report/display.h"
#include "report/xml.h"

typedef struct {
    ScriptOptions scripts;
    const char *junit_path;
    StrList definition_paths;
    bool strict, update, verbose;
} TestOptions;

static size_t count_failures(const TestResult *results, size_t count) {
    size_t failures = 0;
    for (size_t i = 0; i < count; i++)
        failures += results[i].failure.ptr != NULL;
    return failures;
}

static void add_junit_suite(Buf *out, const TestResult *results, size_t count) {
    buf_add_c(out, "\t<testsuite");
    xml_add_attribute(out, "name", str_from(results->file));
    buf_format(out, " tests=\"%zu\" failures=\"%zu\">\n", count, count_failures(results, count));
    for (const TestResult *result = results; result < results + count; result++) {
        buf_add_c(out, "\t\t<testcase");
        xml_add_attribute(out, "classname", str_from(result->file));
        xml_add_attribute(out, "name", result->name);
        buf_add_char(out, '>');
        Str lines = result->failure, summary;
        if (str_next_line(&lines, &summary)) {
            buf_add_c(out, "<failure");
            xml_add_attribute(out, "message", summary);
            buf_add_char(out, '>');
            xml_add_text(out, result->failure);
            buf_add_c(out, "</failure>");
        }
        buf_add_c(out, "</testcase>\n");
    }
    buf_add_c(out, "\t</testsuite>\n");
}

static bool write_junit(Arena *arena, const char *path, TestResults results, Error *err) {
    Buf out = {.arena = arena};
    buf_format(
        &out,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites tests=\"%zu\" failures=\"%zu\">\n",
        results.count, count_failures(results.items, results.count));
    for (size_t first = 0, end = 1; end <= results.count; end++)
        if (end == results.count || results.items[end].file != results.items[first].file) {
            add_junit_suite(&out, results.items + first, end - first);
            first = end;
        }
    buf_add_c(&out, "</testsuites>\n");
    return print_is_stream(path) ? print_to_stream(path, buf_str(&out), err)
                                 : file_publish(path_real(arena, path), buf_str(&out), 0644, err);
}

static void show_result(Arena *arena, const TestResult *result, bool verbose) {
    if (result->failure.ptr)
        display_line(DISPLAY_OUT, COLOR_NONE,
                     str_format(arena, "FAIL %s: %s\n%s\n\n", result->file, result->name.ptr,
                                result->failure.ptr));
    else if (verbose)
        display_line(DISPLAY_OUT, COLOR_NONE,
                     str_format(arena, "ok %s: %s", result->file, result->name.ptr));
}

static bool run_all(Invocation *invocation, const Customizations *customizations, TestMode mode,
                    TestResults *results, Error *err) {
    *results = (TestResults){0};
    for (size_t i = 0; i < invocation->operands.count; i++)
        if (!resource_tests_run(invocation->arena, invocation->operands.items[i].ptr,
                                customizations, mode, results, err))
            return false;
    return true;
}

/* Gives how many there are. */
static size_t show_updates(Arena *arena, TestResults results) {
    size_t count = 0;
    for (size_t i = 0; i < results.count; i++)
        if (results.items[i].recorded) {
            display_line(DISPLAY_OUT, COLOR_NONE,
                         str_format(arena, "updated %s", results.items[i].recorded));
            count++;
        }
    return count;
}

static bool run_tests(Invocation *invocation, const TestOptions *options, Error *err) {
    Arena *arena = invocation->arena;
    CustomizationSources sources = {.config_map_path = options->scripts.config_map_path,
                                    .scripts_folder = options->scripts.scripts_folder};
    const Customizations *customizations;
    TestMode mode = {options->strict, options->update};
    TestResults results;
    if (!customizations_load(arena, sources, &customizations, err) ||
        !resource_read_definitions(arena, options->definition_paths, &mode.definitions, err) ||
        !run_all(invocation, customizations, mode, &results, err))
        return false;
    /* Other tests may read a file that was rewritten. */
    mode.update = false;
    if (show_updates(arena, results) && !run_all(invocation, customizations, mode, &results, err))
        return false;
    for (size_t i = 0; i < results.count; i++)
        show_result(arena, &results.items[i], options->verbose);
    size_t failures = count_failures(results.items, results.count);
    display_line(DISPLAY_OUT, COLOR_NONE,
                 str_format(arena, "%zu passed, %zu failed", results.count - failures, failures));
    invocation->status = failures ? EXIT_ERROR : EXIT_OK;
    return !options->junit_path || write_junit(arena, options->junit_path, results, err);
}

static bool test_run(Invocation *invocation, const void *options, Error *err) {
    return run_tests(invocation, options, err) ||
           subject_report(invocation, &(SubjectOptions){0}, err);
}

COMMAND(command_resource_test) = {
    .name = "resource test",
    .operands = "DIR...",
    .summary = "Run every action_test.yaml and health_test.yaml below a folder",
    .example = "muster resource test tests --argocd-cm-path argocd-cm.yaml --strict",
    .options = OPTIONS(
        OPTION_GROUP(TestOptions, scripts, script_options),
        OPTION_FLAG(TestOptions, strict, "--strict",
                    "Also fail on missing actions or objects, and on extra fields"),
        OPTION_FLAG(TestOptions, update, "--update",
                    "Write what each action gives to its expectedOutputPath, where that differs"),
        OPTION_LIST(TestOptions, definition_paths, "--crd", "FILE",
                    "CustomResourceDefinitions; writing a field that their schema lacks fails"),
        OPTION_TEXT(TestOptions, junit_path, "--junit", "FILE",
                    "Also write the results as JUnit XML"),
        OPTION_FLAG(TestOptions, verbose, "-v --verbose", "Also list the tests that pass")),
    .options_size = sizeof(TestOptions),
    .run = test_run,
};
