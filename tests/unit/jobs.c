#include "operator/jobs/report.h"
#include "plan/executors/hosts/grid.h"
#include "unit.h"
#include "value/json.h"

#include <stdlib.h>

UNIT(jobs_no_part_of_a_log_passes_for_a_note) {
    static const char *const pieces[] = {
        "@muster:", "{\"result\": {\"a\": 1}}", "\n", "@", "\\", "muster:", "\\u0040", "\"", "é"};
    unsigned seed = 11;
    for (int round = 0; round < 500; round++) {
        Buf log = {.arena = arena}, sent = {.arena = arena}, heard = {.arena = arena};
        for (int i = 0; i < 8; i++)
            buf_add_c(&log, pieces[(size_t)rand_r(&seed) % COUNT_OF(pieces)]);
        buf_add_char(&log, '\n');
        report_add_log(&sent, buf_str(&log));
        for (Str rest = buf_str(&sent), line; str_next_line(&rest, &line);) {
            const Value *note = report_read_note(arena, line);
            buf_add(&heard, note ? value_text(map_get(note, "log")) : line);
            buf_add_c(&heard, note ? "" : "\n");
            for (size_t start = 1; start < line.len; start++)
                assert_null(report_read_note(arena, str_skip(line, start)));
        }
        assert_str(buf_str(&heard), buf_str(&log).ptr);
    }
}

static const Value *parsed(Arena *arena, const char *text, Error *err) {
    const Value *value;
    Str json = str_replace(arena, str_from(text), S("'"), S("\""));
    assert_ok(json_parse(arena, json, (JsonSource){0}, &value, err));
    return value;
}

UNIT(jobs_grids_are_merged_by_task_with_failed_hosts_first) {
    const Value *grids = parsed(
        arena,
        "[{'hosts': ['a'], 'hostCount': 1, 'taskCount': 2, 'failures': [], 'tasks': ["
        "  {'name': 'one', 'play': 'p', 'cells': 'o', 'counts': {'ok': 1}},"
        "  {'name': 'last', 'play': 'p', 'cells': 'o', 'counts': {'ok': 1}}]},"
        " {'hosts': ['b', 'c'], 'hostCount': 300, 'taskCount': 3, 'tasks': ["
        "  {'name': 'one', 'play': 'p', 'cells': 'oo', 'counts': {'ok': 300}},"
        "  {'name': 'extra', 'play': 'p', 'cells': 'co', 'counts': {'changed': 1, 'ok': 299}},"
        "  {'name': 'last', 'play': 'p', 'cells': 'of', 'counts': {'ok': 299, 'failed': 1}}],"
        "  'failures': [{'host': 'c', 'task': 2, 'message': 'no'}]}]",
        err);
    const Value *merged = parsed(
        arena,
        "{'hosts': ['c', 'b', 'a'], 'hostCount': 301, 'taskCount': 3, 'tasks': ["
        " {'name': 'one', 'play': 'p', 'cells': 'ooo', 'counts': {'ok': 301}},"
        " {'name': 'extra', 'play': 'p', 'cells': 'oc.', 'counts': {'changed': 1, 'ok': 299}},"
        " {'name': 'last', 'play': 'p', 'cells': 'foo', 'counts': {'ok': 300, 'failed': 1}}],"
        " 'failures': [{'host': 'c', 'task': 2, 'message': 'no'}]}",
        err);
    assert_true(value_equal(grids_merge(arena, grids), merged));
}
