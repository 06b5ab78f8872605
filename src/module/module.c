#include "module/module.h"

#include "base/builtin.h"
#include "base/interrupt.h"
#include "module/files/state.h"

#include <stdlib.h>

RECORD_TABLE(modules, Module);

size_t module_count(void) {
    return RECORD_COUNT(modules);
}

const Module *module_at(size_t index) {
    return RECORD_AT(modules, index);
}

static bool is_name(Str asked, const char *name) {
    const char *dot = strrchr(name, '.');
    return str_is(asked, name) || (dot && str_is(asked, dot + 1));
}

bool module_name_matches(Str asked, const char *name, const char *const *aliases) {
    asked = builtin_name(asked);
    for (; aliases && *aliases; aliases++)
        if (is_name(asked, *aliases))
            return true;
    return is_name(asked, name);
}

const Module *module_find(Str name) {
    for (size_t i = 0; i < module_count(); i++)
        if (module_name_matches(name, module_at(i)->name, module_at(i)->aliases))
            return module_at(i);
    return NULL;
}

static const Value *mask(Arena *arena, const Value *value, StrList secrets) {
    if (value_is(value, VALUE_STRING)) {
        if (strlist_has(secrets, value->text))
            return value_c_string(arena, "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER");
        return value_borrow(arena, str_mask(arena, value->text, secrets));
    }
    if (!list_count(value) && !map_count(value))
        return value;
    Value *masked = value_is(value, VALUE_LIST) ? list_new(arena) : map_new(arena);
    for (size_t i = 0; i < list_count(value); i++)
        list_push(arena, masked, mask(arena, value->items[i], secrets));
    for (size_t i = 0; i < map_count(value); i++)
        map_put(arena, masked, value->entries[i].key,
                mask(arena, value->entries[i].value, secrets));
    return masked;
}

static void add_diffs(Task *task) {
    if (task->fields_before)
        task_diff_entry(task, diff_entry_new(task->arena, task->fields_before, task->fields_after));
    bool single = list_count(task->diffs) == 1 && !task->diff_as_list;
    if (task->diffs)
        task_set(task, "diff", single ? task->diffs->items[0] : task->diffs);
}

/* After a conflict (see files/rivals.h), a pause of chance length lets the rivals take turns. */
static bool apply_until_settled(Task *task, const Module *module, const void *parsed, Error *err) {
    enum { MOST_TRIES = 100, PAUSE_MILLISECONDS = 4 };
    for (uint32_t tries = 1; !module->apply(task, parsed, err); tries++) {
        if (err->kind != ERROR_CONFLICT || tries == MOST_TRIES ||
            !interruptible_sleep(arc4random_uniform(tries * PAUSE_MILLISECONDS) / 1000.0, err))
            return false;
        *err = (Error){.arena = err->arena};
        task->diffs = task->fields_before = task->fields_after = NULL;
        map_remove_c(task->result, "backup_file");
    }
    return true;
}

static bool parse_and_apply(Task *task, const Module *module, const Value *args, StrList *secrets,
                            Error *err) {
    void *parsed = arena_alloc(task->arena, 1, MAX(module->args_size, 1));
    if (!args_parse(task->arena, module->name, module->args, args, parsed, secrets, err))
        return false;
    if ((module->flags & MODULE_CHECK) || !task_in_check_mode(task))
        return apply_until_settled(task, module, parsed, err);
    task_set_bool(task, "skipped", true);
    task_set(
        task, "msg",
        value_format(task->arena, "remote module (%s) does not support check mode", module->name));
    return true;
}

void module_run(Task *task, const Module *module, const Value *args) {
    if (!task->result)
        task->result = map_new(task->arena);
    task_set_bool(task, "changed", false);
    StrList secrets = {0};
    Error err = {.arena = task->arena};
    if (!parse_and_apply(task, module, args, &secrets, &err)) {
        task_set_bool(task, "failed", true);
        task_set_text(task, "msg", err.message);
    }
    const Value *path = map_get(task->result, "path");
    path = path ? path : map_get(task->result, "dest");
    if (value_is(path, VALUE_STRING) && !(module->flags & MODULE_RUNS_ANOTHER))
        task_describe_file(task, path->text.ptr);
    add_diffs(task);
    if (task->warnings)
        task_set(task, "warnings", task->warnings);
    if (secrets.count)
        task->result = map_clone(task->arena, mask(task->arena, task->result, secrets));
}
