/* Layers of variables, and variables seen as a mapping. */
#include "template/template.h"

bool template_is_variable_name(Str name) {
    return str_is_identifier(name) &&
           !str_is_one_of(name, WORDS("true", "True", "false", "False", "none", "None", "not"));
}

typedef struct {
    Vars vars;
    const Value *map;
    const Vars *under;
} Layer;

static const Value *layer_get(const Vars *vars, Arena *arena, Str name) {
    const Layer *layer = (const Layer *)vars;
    const Value *value = map_get_str(layer->map, name);
    return value || !layer->under ? value : layer->under->get(layer->under, arena, name);
}

static void layer_list(const Vars *vars, Arena *arena, Value *names) {
    const Layer *layer = (const Layer *)vars;
    if (layer->under)
        layer->under->list(layer->under, arena, names);
    for (size_t i = 0; i < map_count(layer->map); i++)
        map_put(arena, names, layer->map->entries[i].key, &value_null);
}

const Vars *vars_over(Arena *arena, const Value *map, const Vars *under) {
    Layer *layer = arena_one(arena, Layer);
    *layer = (Layer){{layer_get, layer_list}, map, under};
    return &layer->vars;
}

static const Value *view_get(const Value *self, Arena *arena, const Value *key) {
    const Vars *vars = self->data;
    return key->kind == VALUE_STRING ? vars->get(vars, arena, key->text) : NULL;
}

static const Value *view_keys(const Value *self, Arena *arena) {
    const Vars *vars = self->data;
    Value *names = map_new(arena);
    vars->list(vars, arena, names);
    map_remove_c(names, "vars"); /* or the view would hold itself */
    return map_keys(arena, names);
}

const ObjectClass vars_view_class = {.name = "HostVarsVars", .get = view_get, .keys = view_keys};

Value *template_vars_view(Arena *arena, const Vars *vars) {
    return value_object(arena, &vars_view_class, vars);
}
