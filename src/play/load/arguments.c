/* The many ways to write a task's action and its arguments. */
#include "base/suggest.h"
#include "config/project.h"
#include "play/action.h"
#include "play/load/load.h"
#include "template/go/go.h"
#include "value/convert.h"
#include "value/keyvalue.h"

static bool action_is_one_of(const Value *action, const char *const *names) {
    for (; *names; names++)
        if (action_is(action, *names))
            return true;
    return false;
}

/* An action with these flags, or else a module that takes a command line. */
static bool is_free_form(const Value *name, unsigned action_flags) {
    const Action *action = action_find(value_text(name));
    const Module *module = action ? NULL : module_find(value_text(name));
    return action ? action->flags & action_flags : module && module->flags & MODULE_FREE_FORM;
}

bool action_takes_command_line(const Value *action) {
    return is_free_form(action, ACTION_COMMAND_LINE);
}

bool action_takes_raw_params(const Value *action) {
    return is_free_form(action, ACTION_FREE_FORM) ||
           action_is_one_of(action, WORDS("include_tasks", "import_tasks", "meta"));
}

static bool is_native(const Value *action) {
    return action_find(value_text(action)) || module_find(value_text(action)) ||
           action_is_one_of(action, WORDS("include_tasks", "import_tasks", "include_role",
                                          "import_role", "meta"));
}

static bool mentions_option(Arena *arena, Str text, const char *const *options) {
    for (; *options; options++)
        if (str_contains(text, str_format(arena, "%s=", *options)))
            return true;
    return false;
}

static bool add_text_args(Arena *arena, Step *task, const Value *text, Value *args, Error *err) {
    const char *const *options = WORDS("creates", "removes", "chdir", "executable", "warn", "stdin",
                                       "stdin_add_newline", "strip_empty_ends");
    /* In the dialect, a script need not balance its quotes or what looks like Jinja: "${#list}". */
    if (config_is_goherence() && action_takes_command_line(task->action) && text->text.len &&
        !mentions_option(arena, text->text, options)) {
        map_set(arena, args, "_raw_params", text);
        return true;
    }
    Value *parsed;
    if (!keyvalue_parse(arena, text, action_takes_command_line(task->action) ? options : NULL,
                        &parsed, err))
        return false;
    const Value *loose = map_get(parsed, "_raw_params");
    /* `copy: "{{ arguments }}"` gives the arguments as a dictionary. */
    if (loose && loose->flags & VALUE_UNRESOLVED &&
        str_starts_with(str_trim(loose->text), S("{")) && !action_takes_raw_params(task->action) &&
        !(task->action->flags & VALUE_UNRESOLVED))
        vec_push(arena, &task->args_before, map_remove_c(parsed, "_raw_params"));
    map_update(arena, args, parsed);
    return true;
}

static bool add_args(Arena *arena, Step *task, const Value *given, Value *args, Error *err) {
    if (value_is_none(given))
        return true;
    if (given->kind == VALUE_MAP) {
        map_update(arena, args, given);
        return true;
    }
    if (given->kind == VALUE_STRING)
        return add_text_args(arena, task, given, args, err);
    return fail_syntax(err, value_pos(given),
                       "the arguments of '%s' must be a dictionary or text, not %s",
                       task->action->text.ptr, value_type_name(given));
}

/* "NAME ARGUMENTS", where the name may be a template with spaces in it. */
static bool read_action_line(Arena *arena, Step *task, const Value *line, Value *args, Error *err) {
    if (line->kind != VALUE_STRING || !str_trim(line->text).len)
        return fail_syntax(err, value_pos(line), "no module/action detected in task.");
    Str text = str_trim_start(line->text), rest = text, word;
    size_t closed = str_starts_with(text, S("{{")) ? str_find(text, S("}}")) : 0;
    rest = str_skip(rest, closed == STR_NOT_FOUND ? 0 : closed);
    str_next_word(&rest, &word);
    task->action = value_string_like(arena, line, str_slice(text, 0, text.len - rest.len));
    return add_text_args(arena, task, value_string_like(arena, line, str_trim_start(rest)), args,
                         err);
}

static bool read_action_keyword(Arena *arena, Step *task, const Value *given, Value *args,
                                Error *err) {
    if (given->kind != VALUE_MAP)
        return read_action_line(arena, task, given, args, err);
    const Value *module = map_get(given, "module");
    if (!module)
        return fail_syntax(err, value_pos(given), "no module/action detected in task.");
    map_update(arena, args, given);
    map_remove_c(args, "module");
    if (!read_action_line(arena, task, module, args, err))
        return false;
    return add_args(arena, task, map_remove_c(args, "args"), args, err);
}

/* A task has more than one key that is no keyword. */
static bool fail_surplus_key(const Step *task, const Value *rest, Error *err) {
    const Value *action = NULL, *surplus = NULL;
    for (size_t i = 0; i < rest->count; i++) {
        const Value *key = rest->entries[i].key;
        if (is_native(key) && action)
            return fail_syntax(err, value_pos(key), "conflicting action statements: %s, %s",
                               action->text.ptr, key->text.ptr);
        if (is_native(key))
            action = key;
        else if (!surplus || !strchr(value_to_str(err->arena, key).ptr, '.'))
            surplus = key;
    }
    if (!surplus)
        return fail_syntax(err, task->pos, "conflicting action statements: action, %s",
                           value_text(action).ptr);
    return fail_unknown_keyword(err, surplus, ON_TASK | (task->is_handler ? ON_HANDLER : 0),
                                task->is_handler ? "Handler" : "Task");
}

static bool read_action(Arena *arena, Step *task, const Value *rest, Error *err) {
    const Value *remote = step_own(task, KEY_ACTION), *local = step_own(task, KEY_LOCAL_ACTION);
    const Value *keyword = remote ? remote : local;
    if (remote && local)
        return fail_syntax(err, task->pos, "action and local_action are mutually exclusive");
    if (rest->count > (keyword ? 0 : 1))
        return fail_surplus_key(task, rest, err);
    if (!keyword && (rest->count == 0 || rest->entries[0].key->kind != VALUE_STRING))
        return fail_syntax(err, task->pos, "no module/action detected in task.");
    if (local)
        step_set(arena, task, KEY_DELEGATE_TO, value_borrow(arena, S("localhost")));

    Value *args = map_new(arena);
    task->args = args;
    const Value *more = step_own(task, KEY_ARGS);
    if (more && more->kind != VALUE_MAP && !(more->flags & VALUE_UNRESOLVED))
        return fail_syntax(err, value_pos(more),
                           "'args' must be a dictionary, or a template that gives one");
    if (more)
        vec_push(arena, &task->args_before, more);
    if (keyword)
        return read_action_keyword(arena, task, keyword, args, err);
    task->action = rest->entries[0].key;
    return add_args(arena, task, rest->entries[0].value, args, err);
}

bool load_action(Arena *arena, Step *task, const Value *rest, Error *err) {
    if (!read_action(arena, task, rest, err))
        return false;
    if (!config_is_goherence())
        return true;
    task->args = go_mark_templates(arena, task->args);
    for (size_t i = 0; i < task->args_before.count; i++)
        task->args_before.items[i] = go_mark_templates(arena, task->args_before.items[i]);
    return true;
}

bool check_include_args(const Step *task, const Value *args, Error *err) {
    bool is_role = action_is_one_of(task->action, WORDS("include_role", "import_role"));
    const char *const *known =
        is_role ? WORDS("name", "role", "tasks_from", "vars_from", "defaults_from", "handlers_from",
                        "public", "allow_duplicates", "rolespec_validate", "apply")
                : WORDS("file", "_raw_params", "apply");
    for (size_t i = 0; i < map_count(args); i++) {
        Suggestion near = {.typed = value_to_str(err->arena, args->entries[i].key)};
        if (str_is_one_of(near.typed, known) &&
            (step_is_include(task) || !str_is(near.typed, "apply")))
            continue;
        for (const char *const *name = known; *name; name++)
            suggestion_offer(&near, str_from(*name));
        return fail_syntax(err, task->pos, "Invalid options for %s: %s%s", task->action->text.ptr,
                           near.typed.ptr, suggestion_text(err->arena, &near));
    }
    const Value *apply = map_get(args, "apply");
    if (!value_is_none(apply) && apply->kind != VALUE_MAP)
        return fail_syntax(err, value_pos(apply), "Expected a dict for apply but got %s instead",
                           value_type_name(apply));
    return true;
}
