#include "plan/template.h"

#include "base/portion.h"
#include "template/go/format.h"
#include "template/operations.h"
#include "value/convert.h"

bool plan_has_template(const Value *value) {
    for (size_t i = 0; i < list_count(value); i++)
        if (plan_has_template(value->items[i]))
            return true;
    for (size_t i = 0; i < map_count(value); i++)
        if (plan_is_template(value->entries[i].key) || plan_has_template(value->entries[i].value))
            return true;
    return plan_is_template(value);
}

bool plan_template_parse(Arena *arena, const Value *text, GoTemplate *out, Error *err) {
    if (!go_parse(arena, (GoSource){text->text, value_pos(text)}, out, err)) {
        if (str_contains(err->message, S("'-'")) && str_contains(text->text, S(".actions.")))
            error_set(err, err->kind, err->pos, "%s; in an action's name write '_' for '-'",
                      err->message.ptr);
        return false;
    }
    if (go_check_refused(out, WORDS("env", "expandenv", "getHostByName"), err))
        return true;
    return fail_syntax(err, err->pos, "%s; a plan takes such input by --var, or as a secret",
                       err->message.ptr);
}

bool plan_render_text(Arena *arena, const Value *raw, GoOptions options, Str *out, Error *err) {
    GoTemplate template;
    if (!plan_is_template(raw)) {
        *out = go_to_str(arena, raw);
        return true;
    }
    return plan_template_parse(arena, raw, &template, err) &&
           go_render(&(Templar){.arena = arena}, &template, &options, out, err);
}

bool plan_map_scalars(Arena *arena, const Value *value, ScalarMapper mapper, const Value **out,
                      Error *err) {
    if (value->kind != VALUE_LIST && value->kind != VALUE_MAP)
        return mapper.convert(mapper.context, value, out, err);
    Value *copy = value->kind == VALUE_LIST ? list_new(arena) : map_new(arena);
    copy->pos = value->pos;
    *out = copy;
    for (size_t i = 0; i < list_count(value); i++) {
        const Value *item;
        if (!plan_map_scalars(arena, value->items[i], mapper, &item, err))
            return false;
        list_push(arena, copy, item);
    }
    for (size_t i = 0; i < map_count(value); i++) {
        const Value *key, *item;
        if (!plan_map_scalars(arena, value->entries[i].key, mapper, &key, err) ||
            !plan_map_scalars(arena, value->entries[i].value, mapper, &item, err))
            return false;
        key = key->kind == VALUE_STRING ? key : value_string(arena, go_to_str(arena, key));
        if (map_find(copy, key))
            return fail_at(err, value_pos(value->entries[i].key), "the key '%s' comes out twice",
                           key->text.ptr);
        map_put(arena, copy, key, item);
    }
    return true;
}

static bool fits(const Value *value, size_t *size, size_t limit) {
    enum { SIZE_OF_A_VALUE = 32 };
    *size += SIZE_OF_A_VALUE + value_text(value).len;
    for (size_t i = 0; i < list_count(value); i++)
        if (!fits(value->items[i], size, limit))
            return false;
    for (size_t i = 0; i < map_count(value); i++)
        if (!fits(value->entries[i].key, size, limit) ||
            !fits(value->entries[i].value, size, limit))
            return false;
    return *size <= limit;
}

bool plan_add_size(const Value *value, size_t *size, Error *err) {
    size_t limit = portion_of(TEMPLATE_SIZE_LIMIT);
    return fits(value, size, limit) ||
           fail(err, "these values come to more than %zu MiB when written out", limit >> 20);
}

typedef struct {
    Arena *arena;
    const Value *root;
    size_t size;
} Evaluating;

static bool evaluate(void *context, const Value *scalar, const Value **out, Error *err) {
    Evaluating *evaluating = context;
    Arena *arena = evaluating->arena;
    GoTemplate template;
    *out = scalar;
    if (!plan_is_template(scalar))
        return true;
    if (!plan_template_parse(arena, scalar, &template, err) ||
        !go_evaluate(&(Templar){.arena = arena}, &template, &(GoOptions){evaluating->root}, out,
                     err))
        return false;
    if (value_is(*out, VALUE_OBJECT))
        *out = value_string(arena, go_to_str(arena, *out));
    return plan_add_size(*out, &evaluating->size, err);
}

bool plan_render_value(Arena *arena, const Value *raw, const Value *root, const Value **out,
                       Error *err) {
    *out = raw;
    return !plan_has_template(raw) ||
           plan_map_scalars(arena, raw, (ScalarMapper){evaluate, &(Evaluating){arena, root}}, out,
                            err);
}

bool plan_condition(const Value *when, const Value *root, bool *holds, Error *err) {
    SCRATCH(scratch);
    Str text = S("true");
    if (when && !plan_render_text(scratch, when, (GoOptions){root}, &text, err))
        return fail_context(err, "when");
    text = str_trim(text);
    *holds = false;
    return !text.len || value_to_bool(value_string(scratch, text), holds) ||
           fail_at(err, value_pos(when),
                   "when gave '%.*s', not true or false; compare as in {{ eq .vars.env \"prod\" }}",
                   STR_ARG(str_slice(text, 0, 200)));
}
