#include "play/variables.h"

#include "play/magic.h"
#include "play/shard.h"
#include "source/combine.h"
#include "source/search.h"
#include "template/operations.h"
#include "value/convert.h"

static void add_layer(Arena *arena, ValueList *layers, const Value *map) {
    if (map_count(map))
        vec_push(arena, layers, map);
}

static void add_dependencies(Arena *arena, const Role *role, ValueList *defaults, ValueList *vars) {
    for (size_t i = 0; i < role->dependencies.count; i++) {
        const Role *dependency = role->dependencies.items[i];
        add_dependencies(arena, dependency, defaults, vars);
        if (defaults)
            add_layer(arena, defaults, dependency->defaults);
        if (vars)
            add_layer(arena, vars, dependency->vars);
    }
}

static void add_ancestors(Arena *arena, const Role *role, StepLayers *layers) {
    if (!role)
        return;
    add_ancestors(arena, role->parent, layers);
    add_layer(arena, &layers->defaults, role->defaults);
    add_layer(arena, &layers->vars, role->entry_vars);
    add_layer(arena, &layers->vars, role->vars);
    add_layer(arena, &layers->params, role->params);
}

static void add_role(Arena *arena, const Role *role, StepLayers *layers) {
    add_dependencies(arena, role, &layers->defaults, NULL);
    add_ancestors(arena, role->parent, layers);
    add_dependencies(arena, role, NULL, &layers->vars);
    add_layer(arena, &layers->defaults, role->defaults);
    add_layer(arena, &layers->vars, role->vars);
    add_layer(arena, &layers->vars, role->entry_vars);
    add_layer(arena, &layers->params, role->params);
}

static void add_steps(Arena *arena, const Step *step, StepLayers *layers) {
    if (!step)
        return;
    add_steps(arena, step->parent, layers);
    add_layer(arena, &layers->params, step->params);
    add_layer(arena, step_is_include(step) ? &layers->params : &layers->vars,
              step_own(step, KEY_VARS));
}

StepLayers step_layers(Arena *arena, const Step *step) {
    StepLayers layers = {0};
    if (step->role)
        add_role(arena, step->role, &layers);
    add_steps(arena, step, &layers);
    return layers;
}

static void apply_layers(Arena *arena, Value *vars, ValueList layers) {
    for (size_t i = 0; i < layers.count; i++)
        vars_update(arena, vars, layers.items[i]);
}

void role_export(Arena *arena, const Role *role, Value *defaults, Value *vars) {
    StepLayers layers = {0};
    add_dependencies(arena, role, &layers.defaults, &layers.vars);
    add_layer(arena, &layers.defaults, role->defaults);
    add_layer(arena, &layers.vars, role->vars);
    apply_layers(arena, defaults, layers.defaults);
    apply_layers(arena, vars, layers.vars);
}

/* Returns true to end the walk. */
typedef bool Visit(void *context, const Value *layer);

#define INLINED static inline __attribute__((always_inline))

INLINED bool visit_all(const Value *const *layers, size_t count, Visit *visit, void *context) {
    while (count--)
        if (visit(context, layers[count]))
            return true;
    return false;
}

INLINED bool visit_stored(const Scope *scope, StoredKind kind, Visit *visit, void *context) {
    return visit(context, scope->pending[kind]) ||
           (scope->host && visit(context, scope->host->stored[kind].map));
}

/* The one statement of precedence, from the highest layer down. Without `inventory` it
 * stops above the facts. */
INLINED void visit_layers(const Scope *scope, const Value *inventory, Visit *visit, void *context) {
    static const StepLayers none;
    const StepLayers *step = scope->layers ? scope->layers : &none;
    const Play *play = scope->play;
    if (visit(context, scope->run->extra_vars) ||
        visit_all(step->params.items, step->params.count, visit, context) ||
        visit_stored(scope, STORED_SET, visit, context) ||
        visit_stored(scope, STORED_INCLUDED, visit, context) ||
        visit_all(step->vars.items, step->vars.count, visit, context))
        return;
    if (play && (visit(context, play->role_vars) ||
                 visit_all(scope->files.items, scope->files.count, visit, context) ||
                 visit(context, play->prompted) || visit(context, play->vars)))
        return;
    if (!inventory ||
        (scope->run->injects_facts && visit_stored(scope, STORED_FACTS, visit, context)))
        return;
    if (visit_all(inventory->items, inventory->count, visit, context))
        return;
    if (!play || visit_all(step->defaults.items, step->defaults.count, visit, context))
        return;
    visit(context, play->role_defaults);
}

typedef struct {
    Arena *arena;
    Str name;
    bool merge;
    const Value *found;
} Search;

INLINED bool search_layer(void *context, const Value *layer) {
    Search *search = context;
    const Value *value = layer ? map_get_str(layer, search->name) : NULL;
    if (!value)
        return false;
    search->found = search->found ? vars_override(search->arena, value, search->found) : value;
    return !search->merge || value->kind != VALUE_MAP;
}

static const Value *scope_get(const Vars *vars, Arena *arena, Str name) {
    const Scope *scope = (const Scope *)vars;
    const Value *value = scope->locals ? map_get_str(scope->locals, name) : NULL;
    if (value)
        return value;
    if (scope->run->shard && (value = shard_guard_variable(scope, arena, name)))
        return value;
    const Magic *magic = magic_find(scope->run, name);
    Search search = {.arena = arena, .name = name, .merge = scope->run->merges_hashes};
    if (magic && magic->yields == YIELDS_TO_PLAY)
        visit_layers(scope, NULL, search_layer, &search);
    if (search.found)
        return search.found;
    if (magic && magic->yields != YIELDS_TO_ALL && (value = magic_value(magic, scope, arena)))
        return value;
    /* The variable may be in a file that cannot be read, so no `default` may stand in for it. */
    const Value *inventory = &value_empty_list;
    Error err = {.arena = arena};
    if (scope->host && !host_layers(scope->host->host, &inventory, &err))
        return undefined_from_error(arena, &err);
    visit_layers(scope, inventory, search_layer, &search);
    return !search.found && magic && magic->yields == YIELDS_TO_ALL
               ? magic_value(magic, scope, arena)
               : search.found;
}

typedef struct {
    Arena *arena;
    ValueList layers;
} Collection;

static bool collect_layer(void *context, const Value *layer) {
    Collection *collection = context;
    add_layer(collection->arena, &collection->layers, layer);
    return false;
}

static void scope_list(const Vars *vars, Arena *arena, Value *names) {
    const Scope *scope = (const Scope *)vars;
    Collection collection = {.arena = arena};
    collect_layer(&collection, scope->locals);
    const Value *inventory;
    Error err = {.arena = arena};
    /* Reading any of the names then reports the error. */
    if (!scope->host || !host_layers(scope->host->host, &inventory, &err))
        inventory = &value_empty_list;
    visit_layers(scope, inventory, collect_layer, &collection);
    for (size_t i = collection.layers.count; i--;) {
        const Value *layer = collection.layers.items[i];
        for (size_t j = 0; j < layer->count; j++)
            map_put(arena, names, layer->entries[j].key, &value_null);
    }
    magic_list(scope, arena, names);
}

void scope_open_outside_play(Scope *scope) {
    scope->vars = (Vars){.get = scope_get, .list = scope_list};
}

Templar scope_templar(const Scope *scope, Arena *arena) {
    return (Templar){.env = scope->run->templates, .arena = arena, .vars = &scope->vars};
}

/* A vars file may also hold a list of dictionaries. False if it holds anything else. */
static bool unite_listed_maps(Arena *arena, const Value **vars) {
    if (!value_is(*vars, VALUE_LIST))
        return value_is_none(*vars) || (*vars)->kind == VALUE_MAP;
    Value *united = map_new(arena);
    for (size_t i = 0; i < (*vars)->count; i++) {
        if ((*vars)->items[i]->kind != VALUE_MAP)
            return false;
        map_update(arena, united, (*vars)->items[i]);
    }
    *vars = united;
    return true;
}

/* An entry of vars_files is one name, or a list of which the first that exists is read. */
static bool read_vars_file(Scope *scope, Arena *arena, const Value *entry, Error *err) {
    Templar templar = scope_templar(scope, arena);
    const Value *folders = step_search_path(arena, scope->play->root, scope->play->source.folder);
    const Value *choices = list_wrap(arena, entry), *name = NULL, *vars;
    for (size_t i = 0; i < choices->count; i++) {
        const char *path;
        if (!template_resolve(&templar, choices->items[i], &name, err))
            return false;
        if (!value_is(name, VALUE_STRING))
            return fail_syntax(err, value_pos(entry), "a vars_files entry must be text, not %s",
                               value_type_name(name));
        if (!search_file(arena, folders, "vars", name->text.ptr, &path, err))
            continue;
        if (!loader_data(scope->run->loader, path, &vars, err))
            return false;
        if (!unite_listed_maps(arena, &vars))
            return fail_syntax(err, (Pos){path}, "a vars file must hold a dictionary, not %s",
                               value_type_name(vars));
        add_layer(arena, &scope->files, vars);
        return true;
    }
    /* Without a host, the name may be one that a host's variables will put right. */
    return !scope->host || fail_at(err, value_pos(entry), "vars file %s was not found",
                                   value_to_str(arena, choices->count > 1 ? entry : name).ptr);
}

bool scope_open(Scope *scope, Arena *arena, Error *err) {
    scope_open_outside_play(scope);
    scope->vars.unlisted = "hostvars";
    scope->files = (ValueList){0};
    const Value *entries = step_own(scope->play->root, KEY_VARS_FILES);
    for (size_t i = 0; i < list_count(entries); i++) {
        const Value *fixed = scope->play_run ? scope->play_run->fixed_vars_files[i] : NULL;
        if (fixed) {
            add_layer(arena, &scope->files, fixed);
        } else if (!read_vars_file(scope, arena, entries->items[i], err)) {
            /* A name may depend on facts, so until they are in it is passed over. */
            if (err->kind != ERROR_UNDEFINED || (scope->host && scope->host->has_facts))
                return false;
        }
    }
    return true;
}

bool play_templar(const Run *run, const Play *play, const PlayRun *play_run, const Step *step,
                  Arena *arena, Templar *out, Error *err) {
    Scope *scope = arena_one(arena, Scope);
    *scope = (Scope){.run = run, .play = play, .play_run = play_run, .step = step};
    if (step) {
        StepLayers *layers = arena_one(arena, StepLayers);
        *layers = step_layers(arena, step);
        scope->layers = layers;
    }
    *out = scope_templar(scope, arena);
    return scope_open(scope, arena, err);
}

bool read_fixed_vars_files(PlayRun *play_run, Error *err) {
    const Play *play = play_run->play;
    const Value *entries = step_own(play->root, KEY_VARS_FILES);
    play_run->fixed_vars_files = arena_array(play->arena, const Value *, list_count(entries));
    for (size_t i = 0; i < list_count(entries); i++) {
        Scope scope = {.run = play_run->run, .play = play};
        scope_open_outside_play(&scope);
        if (entries->items[i]->flags & VALUE_UNRESOLVED)
            continue;
        if (!read_vars_file(&scope, play->arena, entries->items[i], err))
            return false;
        play_run->fixed_vars_files[i] = scope.files.count ? scope.files.items[0] : NULL;
    }
    return true;
}
