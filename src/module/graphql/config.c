#include "graphql/sync.h"
#include "module/graphql/connection.h"
#include "module/presence.h"
#include "value/convert.h"

enum { PROBLEMS_SHOWN = 5 };

typedef struct {
    Str name;
    const Value *value;
    int type, state;
    Maybe recreate;
} KeyArgs;

typedef struct {
    CentreArgs centre;
    KeyArgs key;
    const Value *items, *prune;
} GraphqlConfig;

static const ArgSpec key_args[] = {
    ARG_TEXT(KeyArgs, name, .aliases = WORDS("key"), .help = "The key."),
    ARG_ANY(KeyArgs, value, .needs = WORDS("name"),
            .help = "Its value. An empty string, 0 and false are values."),
    ARG_CHOICE(KeyArgs, type, .choices = key_type_names,
               .help = "By default the type that the key has, or for a new key that of the value."),
    ARG_CHOICE(KeyArgs, state, .choices = WORDS("present", "absent"),
               .help = "Whether the key should be there. By default it should."),
    ARG_MAYBE(KeyArgs, recreate, .help = "Delete and create a key whose type differs."),
    {0},
};

/* What an item leaves out is taken from the task. */
static bool add_key(Arena *arena, const KeyArgs *own, const KeyArgs *task, KeyReports *keys,
                    Error *err) {
    bool is_absent = (own->state == CHOICE_UNSET ? task : own)->state == STATE_ABSENT;
    if (!own->name.ptr)
        return fail(err, "missing required arguments: name");
    if (!is_absent && !own->value)
        return fail(err, "%s: `value` is required when state is present", own->name.ptr);
    WantedKey wanted = {
        .name = own->name,
        .value = is_absent ? NULL : own->value,
        .type = (own->type == CHOICE_UNSET ? task : own)->type,
        .may_recreate = (own->recreate == MAYBE_UNSET ? task : own)->recreate == MAYBE_YES,
    };
    vec_push(arena, keys, (KeyReport){.wanted = wanted});
    return true;
}

static bool add_item(Arena *arena, const Value *item, const KeyArgs *task, KeyReports *keys,
                     Error *err) {
    KeyArgs own = {0};
    if (value_is(item, VALUE_STRING)) {
        Value *named = map_new(arena);
        map_set(arena, named, "name", item);
        item = named;
    }
    if (!value_is(item, VALUE_MAP))
        return fail(err, "expected a dict with a name, not %s", value_type_name(item));
    return args_parse(arena, "graphql_config", key_args, item, &own, NULL, err) &&
           add_key(arena, &own, task, keys, err);
}

static bool read_keys(Arena *arena, const GraphqlConfig *args, KeyReports *keys, Error *err) {
    if (!args->items)
        return add_key(arena, &args->key, &args->key, keys, err);
    for (size_t i = 0; i < args->items->count; i++)
        if (!add_item(arena, args->items->items[i], &args->key, keys, err))
            return fail_context(err, "item %zu", i + 1);
    return true;
}

static void describe_key(Arena *arena, const KeyReport *key, Value *result) {
    static const char *const actions[] = {"none", "create", "update", "delete", "recreate"};
    map_set(arena, result, "name", value_string(arena, key->wanted.name));
    map_set(arena, result, "value", value_string_or_null(arena, key->after.text));
    map_set(arena, result, "old_value", value_string_or_null(arena, key->before.text));
    map_set(arena, result, "type", key->after.type_name ? key->after.type_name : &value_null);
    map_set(arena, result, "action", value_c_string(arena, actions[key->change.kind]));
}

static const Value *item_result(Arena *arena, const KeyReport *key) {
    Value *result = map_new(arena);
    describe_key(arena, key, result);
    map_set(arena, result, "changed", value_bool(key->changed));
    map_set(arena, result, "failed", value_bool(key->problem.ptr));
    if (key->pruned)
        map_set(arena, result, "pruned", &value_true);
    if (key->problem.ptr)
        map_set(arena, result, "msg", value_string(arena, key->problem));
    return result;
}

static Str diff_side(Arena *arena, const StoredKey *key, bool with_type) {
    Buf text = {.arena = arena};
    if (key->text.ptr && key->type_name && with_type)
        buf_format(&text, "type: %s\n", value_to_str(arena, key->type_name).ptr);
    buf_add(&text, key->text);
    if (key->text.ptr)
        buf_add_char(&text, '\n');
    return buf_str(&text);
}

static void report_change(Task *task, const KeyReport *key) {
    bool retyped =
        key->before.text.ptr && key->after.text.ptr && key->before.type != key->after.type;
    task_changed(task);
    task_diff_text(task, str_to_c(task->arena, key->wanted.name),
                   diff_side(task->arena, &key->before, retyped),
                   diff_side(task->arena, &key->after, retyped));
}

static bool report_problems(Arena *arena, KeyReports keys, Error *err) {
    StrList shown = {0};
    size_t failed = 0;
    for (const KeyReport *key = keys.items; key != keys.items + keys.count; key++)
        if (key->problem.ptr && ++failed <= PROBLEMS_SHOWN)
            vec_push(arena, &shown,
                     str_format(arena, "%.*s: %s", STR_ARG(key->wanted.name), key->problem.ptr));
    if (!failed)
        return true;
    const char *text = str_join(arena, shown, S("\n")).ptr;
    return keys.count == 1 ? fail(err, "%s", text)
                           : fail(err, "%zu of %zu keys failed:\n%s%s", failed, keys.count, text,
                                  failed > shown.count ? "\n(the others are in `results`)" : "");
}

static bool config_apply(Task *task, const void *arguments, Error *err) {
    const GraphqlConfig *args = arguments;
    Arena *arena = task->arena;
    if (args->prune && !value_is(args->prune, VALUE_STRING))
        return fail(err, "prune takes the prefix of the keys to remove, not %s",
                    value_type_name(args->prune));
    Centre centre;
    KeyReports keys = {0};
    SyncOptions options = {.prune = value_text(args->prune), .dry_run = task_in_check_mode(task)};
    if (!task_open_centre(task, &args->centre, &centre, err) ||
        !read_keys(arena, args, &keys, err) || !sync_keys(&centre, options, &keys, err))
        return false;
    Value *results = list_new(arena);
    for (size_t i = 0; i < keys.count; i++) {
        list_push(arena, results, item_result(arena, &keys.items[i]));
        if (keys.items[i].changed)
            report_change(task, &keys.items[i]);
    }
    if (!args->items)
        describe_key(arena, keys.items, task->result);
    if (args->items || args->prune)
        task_set(task, "results", results);
    return report_problems(arena, keys, err);
}

MODULE(module_graphql_config) = {
    .name = "graphql_config",
    .summary = "Sets or removes keys of a configuration centre that speaks GraphQL.",
    .notes =
        "It returns `name`, `value`, `old_value`, `type` and `action`; with `items` or `prune`, "
        "one such entry for each key in `results`, with its own `changed`, `failed` and `msg`.",
    .flags = MODULE_CHECK | MODULE_DIFF,
    .args = ARGS(
        ARG_GROUP(GraphqlConfig, key, key_args),
        ARG_LIST(
            GraphqlConfig, items, .excludes = WORDS("name"), .or_else = WORDS("name"),
            .help = "Many keys, each a dict of `name`, `value`, `type`, `state` and `recreate`."),
        ARG_ANY(
            GraphqlConfig, prune,
            .help = "Remove the undeclared keys that start with this. Needs `operations.list`."),
        ARG_GROUP(GraphqlConfig, centre, centre_args)),
    .args_size = sizeof(GraphqlConfig),
    .apply = config_apply,
};
