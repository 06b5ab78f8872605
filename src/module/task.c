/* What a running module uses to build its result. */
#include "module/module.h"

#include "base/argv.h"
#include "library/library.h"

void task_set(Task *task, const char *key, const Value *value) {
    map_set(task->arena, task->result, key, value ? value : &value_null);
}

void task_set_text(Task *task, const char *key, Str text) {
    task_set(task, key, value_string(task->arena, text));
}

void task_set_string(Task *task, const char *key, const char *text) {
    task_set(task, key, value_c_string(task->arena, text));
}

void task_append_text(Task *task, const char *key, Str text) {
    Buf all = {.arena = task->arena};
    buf_add(&all, value_text(map_get(task->result, key)));
    buf_add(&all, text);
    task_set_text(task, key, buf_str(&all));
}

void task_set_int(Task *task, const char *key, int64_t number) {
    task_set(task, key, value_int(task->arena, number));
}

void task_set_bool(Task *task, const char *key, bool flag) {
    task_set(task, key, value_bool(flag));
}

void task_set_fact(Task *task, const char *name, const Value *value) {
    const Value *earlier = map_get(task->result, "ansible_facts");
    Value *facts = earlier ? map_clone(task->arena, earlier) : map_new(task->arena);
    map_set(task->arena, facts, name, value);
    task_set(task, "ansible_facts", facts);
}

static void collect(Task *task, Value **list, const Value *item) {
    if (!*list)
        *list = list_new(task->arena);
    list_push(task->arena, *list, item);
}

void task_warn(Task *task, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Str text = str_vformat(task->arena, format, arguments);
    va_end(arguments);
    if (!list_has_string(task->warnings, text))
        collect(task, &task->warnings, value_borrow(task->arena, text));
}

static bool is_probe(const Task *task) {
    return task->observation && task->observation->is_probe;
}

void task_end_observation(const Task *task) {
    if (task->observation)
        task->observation->has_ended = true;
}

bool task_in_check_mode(const Task *task) {
    if (!task->is_for_check)
        task_end_observation(task);
    return task->is_for_check || is_probe(task);
}

bool task_need_libraries(Task *task, Error *err) {
    task_end_observation(task);
    if (is_probe(task))
        return fail(err, "a probe only looks at its host");
    task->needs_full_agent = !libraries_available;
    return libraries_available || fail(err, "this task needs the full agent");
}

void task_changed(Task *task) {
    task_set_bool(task, "changed", true);
}

bool task_has_changed(const Task *task) {
    return value_truthy(map_get(task->result, "changed"));
}

Task task_quiet(const Task *task) {
    return (Task){.arena = task->arena,
                  .is_for_check = task->is_for_check,
                  .observation = task->observation,
                  .result = map_new(task->arena)};
}

Value *diff_entry_new(Arena *arena, const Value *before, const Value *after) {
    Value *entry = map_new(arena);
    map_set(arena, entry, "before", before);
    map_set(arena, entry, "after", after);
    return entry;
}

void task_diff_entry(Task *task, const Value *entry) {
    if (task->diff_mode)
        collect(task, &task->diffs, entry);
}

void task_diff_prepared(Task *task, Str text) {
    Value *entry = map_new(task->arena);
    map_set(task->arena, entry, "prepared", value_string(task->arena, text));
    task_diff_entry(task, entry);
}

void task_diff_text(Task *task, const char *header, Str before, Str after) {
    if (!task->diff_mode)
        return;
    Arena *arena = task->arena;
    Value *entry = diff_entry_new(arena, value_string(arena, before), value_string(arena, after));
    if (header) {
        map_set(arena, entry, "before_header", value_c_string(arena, header));
        map_set(arena, entry, "after_header", value_c_string(arena, header));
    }
    task_diff_entry(task, entry);
}

void task_diff_field(Task *task, const char *field, const Value *before, const Value *after) {
    if (!task->diff_mode)
        return;
    if (!task->fields_before) {
        task->fields_before = map_new(task->arena);
        task->fields_after = map_new(task->arena);
    }
    map_set(task->arena, task->fields_before, field, before ? before : &value_null);
    map_set(task->arena, task->fields_after, field, after ? after : &value_null);
}

bool task_try(Task *task, Program program, Outcome *outcome, Error *err) {
    const char *name = program.argv[0];
    if (is_probe(task) && task->observation->has_ended)
        return fail(err, "the probe has ended");
    const char *path = strchr(name, '/') ? name : process_find(task->arena, name);
    if (!path)
        return fail(err, "Failed to find required executable \"%s\"", name);
    Argv argv = argv_new(task->arena, path);
    argv_add_words(&argv, program.argv + 1);
    program.argv = argv.items;
    return process_run(task->arena, &program, outcome, err);
}

Str outcome_complaint(const Outcome *outcome) {
    return str_trim(str_trim(outcome->err).len ? outcome->err : outcome->out);
}

bool task_run(Task *task, const Program *program, Outcome *outcome, Error *err) {
    Outcome ran;
    if (!task_try(task, *program, &ran, err))
        return false;
    if (outcome)
        *outcome = ran;
    if (ran.status == 0)
        return true;
    task_set_int(task, "rc", ran.status);
    task_set_text(task, "stdout", ran.out);
    task_set_text(task, "stderr", ran.err);
    Str said = outcome_complaint(&ran);
    return fail(err, "%s failed with status %d%s%.*s", program->argv[0], ran.status,
                said.len ? ": " : "", STR_ARG(said));
}

bool task_change_by(Task *task, const Program *program, Error *err) {
    if (!task_in_check_mode(task) && !task_run(task, program, NULL, err))
        return false;
    task_changed(task);
    return true;
}
