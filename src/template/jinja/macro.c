#include "template/jinja/run.h"
#include "template/object.h"

typedef struct {
    Frame frame; /* where it was defined */
    const Node *node;
} Macro;

static const Value caller_name = NAME_VALUE("caller"), varargs_name = NAME_VALUE("varargs"),
                   kwargs_name = NAME_VALUE("kwargs");

static size_t parameter_count(const Node *macro) {
    return macro->children.count - 1;
}

/* Binds `caller`, `varargs` and `kwargs`, or refuses the arguments that they would take. */
static bool bind_extras(const Frame *frame, const Node *node, const Value *positional,
                        Value *keywords) {
    const Run *run = frame->run;
    const char *name = node->value->text.ptr;
    if (node->flags & NODE_USES_CALLER && !map_lookup(frame->scope->names, &caller_name)) {
        const Value *caller = map_remove(keywords, &caller_name);
        scope_set(frame, &caller_name,
                  caller ? caller : undefined_new(run->arena, "No caller defined"));
    }
    if (node->flags & NODE_USES_KWARGS)
        scope_set(frame, &kwargs_name, keywords);
    else if (keywords->count)
        return fail(run->err, "macro '%s' takes no keyword argument '%s'", name,
                    keywords->entries[0].key->text.ptr);
    if (!(node->flags & NODE_USES_VARARGS))
        return list_count(positional) <= parameter_count(node) ||
               fail(run->err, "macro '%s' takes not more than %zu argument(s)", name,
                    parameter_count(node));
    Value *rest = list_new(run->arena);
    rest->flags = VALUE_TUPLE;
    for (size_t i = parameter_count(node); i < list_count(positional); i++)
        list_push(run->arena, rest, positional->items[i]);
    scope_set(frame, &varargs_name, rest);
    return true;
}

static bool bind_arguments(const Frame *frame, const Node *node, const Value *positional,
                           Value *keywords) {
    for (size_t i = 0; i < parameter_count(node); i++) {
        const Node *parameter = node_child(node, i + 1), *fallback = node_child(parameter, 0);
        const Value *value = i < list_count(positional) ? positional->items[i]
                                                        : map_remove(keywords, parameter->value);
        if (!value && !fallback)
            value = undefined_new(frame->run->arena, "parameter '%s' was not provided",
                                  parameter->value->text.ptr);
        if (!value && !evaluate(frame, fallback, &value))
            return false;
        scope_set(frame, parameter->value, value);
    }
    return bind_extras(frame, node, positional, keywords);
}

static bool macro_call(Templar *templar, const Value *self, const Value *positional,
                       const Value *keywords, const Value **out, Error *err) {
    const Macro *macro = self->data;
    /* It may have been handed to another template, through a lookup's `template_vars`. */
    Run *run = macro->frame.run;
    if (run->templar != templar || run->err != err)
        return fail(err, "macro '%s' is called outside its template", macro->node->value->text.ptr);
    Frame frame = frame_nested(&macro->frame);
    frame.flow = NULL;
    return bind_arguments(&frame, macro->node, positional, map_clone(run->arena, keywords)) &&
           output_capture(frame, execute, node_child(macro->node, 0), out);
}

static const Value *macro_attribute(const Value *self, Arena *arena, Str name) {
    const Node *node = ((const Macro *)self->data)->node;
    int special = str_index_in(name, WORDS("caller", "catch_varargs", "catch_kwargs"));
    if (special >= 0)
        return value_bool(node->flags & NODE_USES_CALLER << special);
    if (!str_is(name, "arguments"))
        return str_is(name, "name") ? node->value : NULL;
    Value *names = list_new(arena);
    names->flags = VALUE_TUPLE;
    for (size_t i = 0; i < parameter_count(node); i++)
        list_push(arena, names, node_child(node, i + 1)->value);
    return names;
}

static void write_macro(const Value *self, Buf *out) {
    buf_format(out, "<Macro '%s'>", ((const Macro *)self->data)->node->value->text.ptr);
}

static const ObjectClass macro_class = {
    .name = "Macro",
    .write = write_macro,
    .behavior = &(const ObjectBehavior){macro_attribute, .call = macro_call},
};

const Value *macro_new(const Frame *frame, const Node *node) {
    Macro *macro = arena_one(frame->run->arena, Macro);
    *macro = (Macro){*frame, node};
    return value_object(frame->run->arena, &macro_class, macro);
}
