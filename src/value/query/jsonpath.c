#include "value/query/jsonpath.h"

#include "value/json.h"
#include "value/query/slice.h"

#include <ctype.h>

typedef struct {
    const Value *key;       /* a name or an index; NULL for every child that passes the filter */
    const Value *bounds[3]; /* of a slice */
    bool descends;          /* it applies at every depth */
    const JsonPath *filter;
    const Value *compared;
    bool wants_unequal;
} Selector;

struct JsonPath {
    VEC(Selector) selectors;
};

typedef struct {
    Arena *arena;
    Str rest;
    Error *err;
    bool has_descent;
} Parser;

static bool fail_here(const Parser *parser, const char *expected) {
    return fail(parser->err, "expected %s at '%.*s'", expected, STR_ARG(parser->rest));
}

static bool take(Parser *parser, Str token) {
    Str rest = str_trim_start(parser->rest);
    if (!str_take_prefix(&rest, token))
        return false;
    parser->rest = rest;
    return true;
}

static Str take_word(Parser *parser, const char *others) {
    size_t length = 0;
    for (unsigned char byte; length < parser->rest.len; length++) {
        byte = (unsigned char)parser->rest.ptr[length];
        if (!isalnum(byte) && isascii(byte) && !str_has_byte(str_from(others), (char)byte))
            break;
    }
    return str_take(&parser->rest, length);
}

static bool parse_literal(Parser *parser, const Value **out) {
    Str quote = take(parser, S("'"))    ? S("'")
                : take(parser, S("\"")) ? S("\"")
                                        : (Str){0},
        text, after;
    if (quote.ptr) {
        if (!str_cut(parser->rest, quote, &text, &after) || str_has_byte(text, '\\'))
            return fail_here(parser, "a closing quote, with no backslash before it,");
        parser->rest = after;
        *out = value_string(parser->arena, text);
        return true;
    }
    Parser before = *parser;
    parser->rest = str_trim_start(parser->rest);
    return json_parse(parser->arena, take_word(parser, "-."), (JsonSource){0}, out, parser->err) ||
           fail_here(&before, "a number or quoted text");
}

static bool parse_selectors(Parser *parser, bool in_filter, JsonPath *path);

static bool parse_filter(Parser *parser, Selector *selector) {
    JsonPath *filter = arena_one(parser->arena, JsonPath);
    bool in_brackets = take(parser, S("("));
    selector->filter = filter;
    if (!take(parser, S("@")))
        return fail_here(parser, "@");
    if (!parse_selectors(parser, true, filter))
        return false;
    selector->wants_unequal = take(parser, S("!="));
    if (!selector->wants_unequal && !take(parser, S("==")))
        return fail_here(parser, "== or !=");
    return parse_literal(parser, &selector->compared) &&
           (!in_brackets || take(parser, S(")")) || fail_here(parser, "')'"));
}

static bool parse_key_or_slice(Parser *parser, Selector *selector) {
    const Value *parts[] = {&value_null, &value_null, &value_null};
    size_t count = 0;
    do {
        Str rest = str_trim_start(parser->rest);
        bool is_omitted = str_starts_with(rest, S(":")) || (count && str_starts_with(rest, S("]")));
        if (!is_omitted && !parse_literal(parser, &parts[count]))
            return false;
    } while (++count < COUNT_OF(parts) && take(parser, S(":")));
    selector->key = count == 1 ? parts[0] : NULL;
    for (size_t i = 0; i < COUNT_OF(parts) && count > 1; i++) {
        if (parts[i]->kind != VALUE_INT && parts[i]->kind != VALUE_NULL)
            return fail_here(parser, "only whole numbers in the slice that ends");
        selector->bounds[i] = parts[i];
    }
    return true;
}

static bool parse_bracket(Parser *parser, bool in_filter, Selector *selector) {
    if (!in_filter && take(parser, S("?"))) {
        if (!parse_filter(parser, selector))
            return false;
    } else if (!take(parser, S("*")) && !parse_key_or_slice(parser, selector)) {
        return false;
    }
    return take(parser, S("]")) || fail_here(parser, "']', as unions are not supported,");
}

static bool parse_selectors(Parser *parser, bool in_filter, JsonPath *path) {
    for (Selector selector = {0};; selector = (Selector){0}) {
        /* Each further one would multiply the work by the depth of the data. */
        if (!in_filter && !parser->has_descent && take(parser, S("..")))
            selector.descends = parser->has_descent = true;
        if (take(parser, S("["))) {
            if (!parse_bracket(parser, in_filter, &selector))
                return false;
        } else if (!selector.descends && !take(parser, S("."))) {
            return true;
        } else if (!take(parser, S("*"))) {
            selector.key = value_string(parser->arena, take_word(parser, "_-"));
            if (!selector.key->text.len)
                return fail_here(parser, "a name, as '..' may come once and not in a filter,");
        }
        vec_push(parser->arena, &path->selectors, selector);
    }
}

bool jsonpath_parse(Arena *arena, Str text, const JsonPath **out, Error *err) {
    JsonPath *path = arena_one(arena, JsonPath);
    Parser parser = {arena, str_trim(text), err};
    *out = path;
    /* As in kubectl, it may stand in braces and lack its "$". */
    if (str_ends_with(parser.rest, S("}")) && take(&parser, S("{")))
        parser.rest.len--;
    if (!take(&parser, S("$")) && parser.rest.len && isalpha((unsigned char)parser.rest.ptr[0]))
        parser.rest = str_format(arena, ".%.*s", STR_ARG(parser.rest));
    return parse_selectors(&parser, false, path) &&
           (!str_trim(parser.rest).len || fail_here(&parser, "'.' or '['"));
}

static const Value *child_at(const Value *parent, const Value *key) {
    if (!value_is(parent, VALUE_LIST) || !value_is(key, VALUE_INT))
        return map_lookup(parent, key);
    int64_t index = key->integer < 0 ? key->integer + parent->count : key->integer;
    return index >= 0 && index < parent->count ? parent->items[index] : NULL;
}

static bool passes(const Selector *selector, const Value *child) {
    SCRATCH(scratch);
    return !selector->filter || list_has(jsonpath_select(scratch, selector->filter, child),
                                         selector->compared) != selector->wants_unequal;
}

static const Value *children_of(Arena *arena, const Value *parent) {
    return value_is(parent, VALUE_MAP) ? map_values(arena, parent) : parent;
}

static void select_among_children(Arena *arena, const Selector *selector, const Value *parent,
                                  Value *out) {
    if (selector->key) {
        const Value *child = child_at(parent, selector->key);
        if (child || !selector->descends)
            list_push(arena, out, child ? child : &value_null);
        return;
    }
    const Value *children = selector->bounds[0] ? list_slice(arena, parent, selector->bounds)
                                                : children_of(arena, parent);
    for (size_t i = 0; i < list_count(children); i++)
        if (passes(selector, children->items[i]))
            list_push(arena, out, children->items[i]);
}

static void select_from(Arena *arena, const Selector *selector, const Value *parent, Value *out) {
    select_among_children(arena, selector, parent, out);
    const Value *children = selector->descends ? children_of(arena, parent) : NULL;
    for (size_t i = 0; i < list_count(children); i++)
        select_from(arena, selector, children->items[i], out);
}

const Value *jsonpath_select(Arena *arena, const JsonPath *path, const Value *data) {
    Value *found = list_new(arena);
    list_push(arena, found, data);
    for (size_t i = 0; i < path->selectors.count; i++) {
        Value *next = list_new(arena);
        for (size_t j = 0; j < found->count; j++)
            select_from(arena, &path->selectors.items[i], found->items[j], next);
        found = next;
    }
    return found;
}
