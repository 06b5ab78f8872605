/* Lists of tasks and blocks, and the files that they import. */
#include "config/config.h"
#include "play/load/load.h"
#include "value/convert.h"

SETTING(setting_strict_keywords) = {
    .name = "INVALID_TASK_ATTRIBUTE_FAILED",
    .type = SETTING_BOOL,
    .env = WORDS("ANSIBLE_INVALID_TASK_ATTRIBUTE_FAILED"),
    .ini = WORDS("defaults.invalid_task_attribute_failed"),
    .fallback = "true",
    .summary = "Whether a keyword that an include does not take is an error or a warning.",
};

bool load_tolerates(const Run *run, const Step *step, Error *err) {
    if (!run->leniency)
        return false;
    fail_located(err, step->pos);
    run->leniency->note(run->leniency->context, step, err);
    *err = (Error){.arena = err->arena};
    return true;
}

/* Only then does a null mean more than leaving the keyword out. */
static bool inherits_scalar(const Step *step, Keyword keyword) {
    const Value *outer = step_raw(step, keyword);
    return outer && outer->kind != VALUE_LIST && outer->kind != VALUE_MAP;
}

bool load_keywords(Arena *arena, Step *step, const Value *source, unsigned places, const char *what,
                   Value *rest, Error *err) {
    for (size_t i = 0; i < map_count(source); i++) {
        MapEntry entry = source->entries[i];
        Keyword keyword;
        if (!keyword_find(value_text(entry.key), places, &keyword)) {
            if (!rest)
                return fail_unknown_keyword(err, entry.key, places, what);
            map_put(arena, rest, entry.key, entry.value);
        } else if (!value_is_none(entry.value)) {
            if (!keyword_normalize(arena, keyword, &entry.value, err))
                return fail_located(err, value_pos(entry.key));
            step_set(arena, step, keyword, entry.value);
        } else if (inherits_scalar(step, keyword)) {
            step_set(arena, step, keyword, &value_null);
        }
    }
    const Value *debugger = step_own(step, KEY_DEBUGGER);
    if (!value_is_none(debugger) && !str_is(value_text(debugger), "never"))
        return fail_syntax(err, value_pos(debugger),
                           "muster has no task debugger: 'debugger' can only be 'never'");
    return true;
}

Step *load_implicit_task(Arena *arena, const Step *parent, const char *action, Str name,
                         const Value *args) {
    Step *task = step_new(arena, STEP_TASK, parent, parent->pos);
    task->is_implicit = true;
    task->action = value_c_string(arena, action);
    task->args = args;
    step_set(arena, task, KEY_NAME, value_string(arena, name));
    step_set(arena, task, KEY_TAGS, list_wrap(arena, value_borrow(arena, S("always"))));
    return task;
}

static bool take_loop_lookup(Arena *arena, Step *task, Value *rest, Error *err) {
    for (size_t i = rest->count; i--;) {
        MapEntry entry = rest->entries[i];
        Str name = value_text(entry.key);
        if (!str_take_prefix(&name, S("with_")))
            continue;
        if (step_own(task, KEY_LOOP))
            return fail_syntax(err, value_pos(entry.key), "duplicate loop in task: %s", name.ptr);
        if (value_is_none(entry.value))
            return fail_syntax(err, value_pos(entry.key), "you must specify a value when using %s",
                               entry.key->text.ptr);
        task->loop_lookup = name;
        step_set(arena, task, KEY_LOOP, entry.value);
        map_remove(rest, entry.key);
    }
    return true;
}

static bool check_loop_control(const Value *control, Error *err) {
    if (control && control->kind != VALUE_MAP)
        return fail_syntax(err, value_pos(control),
                           "the `loop_control` value must be specified as a dictionary and cannot "
                           "be a variable itself (though it can contain variables)");
    for (size_t i = 0; i < map_count(control); i++)
        if (!str_is_one_of(value_text(control->entries[i].key),
                           WORDS("loop_var", "index_var", "label", "pause", "extended",
                                 "extended_allitems", "break_when")))
            return fail_unknown_keyword(err, control->entries[i].key, 0, "LoopControl");
    return true;
}

static bool check_include_keywords(Step *task, const Value *source, Error *err) {
    unsigned places = ON_INCLUDE | (task->is_handler ? ON_HANDLER : 0);
    for (size_t i = 0; i < source->count; i++) {
        const Value *key = source->entries[i].key;
        Keyword keyword;
        if (!keyword_find(value_text(key), ON_TASK, &keyword) ||
            keyword_find(key->text, places, &keyword))
            continue;
        if (config_bool(&setting_strict_keywords))
            return fail_syntax(err, value_pos(key),
                               "'%s' is not a valid attribute for a %s; put it under 'apply' to "
                               "give it to the included tasks",
                               key->text.ptr,
                               task->kind == STEP_INCLUDE_ROLE ? "IncludeRole" : "TaskInclude");
        warning("Ignoring invalid attribute: %s", key->text.ptr);
    }
    return check_include_args(task, task->args, err);
}

static bool fail_import_cycle(const Step *block, const Step *first, Error *err) {
    Str cycle = str_from(block->file);
    for (const Step *step = block->parent; step != first->parent; step = step->parent)
        if (step->file)
            cycle = str_format(err->arena, "%s -> %s", step->file, cycle.ptr);
    return fail_syntax(err, block->pos, "a file imports itself: %s", cycle.ptr);
}

bool load_task_file(Loading *loading, const char *path, Step *block, Error *err) {
    block->file = str_to_c(loading->arena, str_from(path));
    /* An include may repeat, as its condition can end the repetition. An import cannot. */
    for (const Step *step = block; step->parent && !step->included; step = step->parent)
        if (step->parent->file && strcmp(step->parent->file, path) == 0)
            return fail_import_cycle(block, step->parent, err);
    const Value *list;
    if (!loader_data(loading->run->loader, path, &list, err))
        return fail_located(err, block->pos);
    if (!value_is_none(list) && list->kind != VALUE_LIST)
        return fail_syntax(err, value_pos(list),
                           "included task files must contain a list of tasks");
    return load_steps(loading, list, block, &block->steps, err);
}

/* An import's arguments are evaluated as it loads, with no host. */
static bool import_arguments(Loading *loading, const Step *task, const Value **out, Error *err) {
    Value *args = map_new(loading->arena);
    for (size_t i = 0; i < task->args_before.count; i++)
        map_update(loading->arena, args, task->args_before.items[i]);
    map_update(loading->arena, args, task->args);
    *out = args;
    if (step_own(task, KEY_LOOP))
        return fail_syntax(err, task->pos,
                           "You cannot use loops on '%s' statements. You should use 'include_%s' "
                           "instead.",
                           task->action->text.ptr, strrchr(task->action->text.ptr, '_') + 1);
    Templar templar;
    if (args->flags & VALUE_UNRESOLVED &&
        !(play_templar(loading->run, loading->play, NULL, task, loading->arena, &templar, err) &&
          template_resolve(&templar, args, out, err))) {
        err->kind = ERROR_SYNTAX;
        return fail_context(err, "Error when evaluating variable in import path (an import sees "
                                 "no host's variables or facts)");
    }
    return check_include_args(task, *out, err);
}

static bool load_import(Loading *loading, Step *task, Error *err) {
    const Value *args;
    task->kind = STEP_BLOCK;
    if (!import_arguments(loading, task, &args, err))
        return false;
    if (action_is(task->action, "import_tasks")) {
        const char *path;
        return locate_task_file(loading->arena, loading->play, task, args, &path, err) &&
               load_task_file(loading, path, task, err);
    }
    Step *role;
    if (!load_role_from_task(loading, task, args, step_own(task, KEY_VARS), task, &role, err))
        return false;
    load_announce_role(loading, role->role, true);
    vec_push(loading->arena, &task->steps, role);
    return true;
}

static bool load_task(Loading *loading, const Value *source, Step *task, Error *err) {
    Arena *arena = loading->arena;
    Value *rest = map_new(arena);
    unsigned places = ON_TASK | (task->is_handler ? ON_HANDLER : 0);
    if (!load_keywords(arena, task, source, places, NULL, rest, err) ||
        !take_loop_lookup(arena, task, rest, err) || !load_action(arena, task, rest, err) ||
        !check_loop_control(step_own(task, KEY_LOOP_CONTROL), err))
        return false;
    const Value *action = task->action, *registered = step_own(task, KEY_REGISTER);
    if (registered && !variable_name_check(registered, err))
        return fail_context(err, "Invalid 'register' specified");

    bool uses_role = action_is(action, "include_role") || action_is(action, "import_role");
    if (uses_role && task->is_handler)
        return fail_syntax(err, task->pos, "Using '%s' as a handler is not supported.",
                           action->text.ptr);
    if (action_is(action, "import_tasks") || action_is(action, "import_role"))
        return load_import(loading, task, err);
    if (uses_role || action_is(action, "include_tasks")) {
        task->kind = uses_role ? STEP_INCLUDE_ROLE : STEP_INCLUDE_TASKS;
        return check_include_keywords(task, source, err);
    }
    if (action_is(action, "import_playbook"))
        return fail_syntax(err, task->pos, "import_playbook can stand only beside plays");
    if (action_is(action, "include"))
        return fail_syntax(err, task->pos,
                           "The 'ansible.builtin.include' action plugin has been removed. Use "
                           "include_tasks or import_tasks instead.");
    if (action_is(action, "meta"))
        task->kind = STEP_META;
    if (task->kind == STEP_META && task->is_handler &&
        str_is(value_text(map_get(task->args, "_raw_params")), "flush_handlers"))
        return fail_syntax(err, task->pos, "flush_handlers cannot be used as a handler");
    return true;
}

static bool load_block(Loading *loading, const Value *source, Step *block, Error *err) {
    block->kind = STEP_BLOCK;
    if (block->is_handler && step_own(block->parent, KEY_BLOCK))
        return fail_syntax(err, block->pos, "Using a block as a handler is not supported.");
    if (!load_keywords(loading->arena, block, source, ON_BLOCK, "Block", NULL, err))
        return false;
    const Value *rescue = step_own(block, KEY_RESCUE), *always = step_own(block, KEY_ALWAYS);
    if (!value_truthy(step_own(block, KEY_BLOCK)) && (list_count(rescue) || list_count(always)))
        return fail_syntax(err, block->pos, "'%s' keyword cannot be used without 'block'",
                           list_count(rescue) ? "rescue" : "always");
    return load_steps(loading, step_own(block, KEY_BLOCK), block, &block->steps, err) &&
           load_steps(loading, rescue, block, &block->rescue, err) &&
           load_steps(loading, always, block, &block->always, err);
}

static bool load_step(Loading *loading, const Value *source, Step *step, Error *err) {
    if (source->kind != VALUE_MAP)
        return fail_syntax(err, step->pos, "a task must be a dictionary, not %s",
                           value_type_name(source));
    bool is_block =
        map_get(source, "block") || map_get(source, "rescue") || map_get(source, "always");
    return (is_block ? load_block : load_task)(loading, source, step, err) ||
           fail_located(err, step->pos);
}

bool load_steps(Loading *loading, const Value *list, const Step *parent, StepList *out,
                Error *err) {
    for (size_t i = 0; i < list_count(list); i++) {
        const Value *source = list->items[i];
        if (value_is_none(source))
            continue;
        Step *step =
            step_new(loading->arena, STEP_TASK, parent, value_pos(source->pos ? source : list));
        if (load_step(loading, source, step, err))
            vec_push(loading->arena, out, step);
        else if (!load_tolerates(loading->run, step, err))
            return false;
        loading->has_order |= step_own(step, KEY_BEFORE) || step_own(step, KEY_AFTER);
    }
    return true;
}

bool load_inclusion(Loading *loading, const Step *include, const Value *args, const Value *locals,
                    const Step **out, const char **name, Error *err) {
    Arena *arena = loading->arena;
    /* What it brings in stands beside the include, and so takes none of its keywords. */
    Step *block = step_new(arena, STEP_BLOCK, include->parent, include->pos);
    Value *params = map_clone(arena, step_own(include, KEY_VARS));
    map_update(arena, params, locals);
    block->included = include;
    block->params = params;
    if (!check_include_args(include, args, err) ||
        !load_keywords(arena, block, map_get(args, "apply"), ON_BLOCK, "Block", NULL, err))
        return false;
    if (include->kind == STEP_INCLUDE_TASKS) {
        if (!locate_task_file(arena, loading->play, include, args, name, err) ||
            !load_task_file(loading, *name, block, err))
            return false;
    } else {
        Step *role;
        if (!load_role_from_task(loading, include, args, params, block, &role, err))
            return false;
        load_announce_role(loading, role->role, false);
        vec_push(arena, &block->steps, role);
        *name = role->role->name->text.ptr;
    }
    *out = block;
    return load_order(loading, block, err);
}
