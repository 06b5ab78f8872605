/* A precedence parser that reads the text directly. Its functions give NULL after an error. */
#include "value/json.h"
#include "value/query/jmespath_tree.h"

#include <ctype.h>

typedef enum {
    BIND_NOTHING,
    BIND_PIPE,
    BIND_OR,
    BIND_AND,
    BIND_COMPARISON,
    BIND_FLATTEN,
    BIND_STAR, /* what binds at least this tightly continues a projection */
    BIND_FILTER,
    BIND_DOT,
    BIND_NOT,
    BIND_BRACKET,
} Binding;

typedef struct {
    Arena *arena;
    Error *err;
    Str text, rest; /* `rest` never starts with white space */
    unsigned depth;
} Parser;

/* Each comes before those that are its prefix. */
static const struct {
    const char *text;
    Binding binding;
} operators[] = {
    {"||", BIND_OR},         {"|", BIND_PIPE},        {"&&", BIND_AND},
    {"==", BIND_COMPARISON}, {"!=", BIND_COMPARISON}, {"<=", BIND_COMPARISON},
    {">=", BIND_COMPARISON}, {"<", BIND_COMPARISON},  {">", BIND_COMPARISON},
    {"[]", BIND_FLATTEN},    {"[?", BIND_FILTER},     {"[", BIND_BRACKET},
    {".", BIND_DOT},         {"", BIND_NOTHING},
};

static const JmesNode current_node = {.kind = JMES_CURRENT};

static const JmesNode *parse_expression(Parser *p, Binding floor);

static void *expected(Parser *p, const char *what) {
    error_set(p->err, ERROR_GENERAL, (Pos){0}, "expected %s at column %zu of the query \"%.*s\"",
              what, p->text.len - p->rest.len + 1, STR_ARG(p->text));
    return NULL;
}

static void *too_deep(Parser *p) {
    error_set(p->err, ERROR_GENERAL, (Pos){0}, "the query is more than %d levels deep",
              VALUE_DEPTH_LIMIT);
    return NULL;
}

static Str advance(Parser *p, size_t count) {
    Str taken = str_slice(p->rest, 0, count);
    p->rest = str_trim_start(str_skip(p->rest, count));
    return taken;
}

static bool sees(const Parser *p, const char *token) {
    return str_starts_with(p->rest, str_from(token));
}

static bool accept(Parser *p, const char *token) {
    return sees(p, token) && advance(p, strlen(token)).len;
}

static bool accept_both(Parser *p, const char *first, const char *second) {
    Str before = p->rest;
    if (accept(p, first) && accept(p, second))
        return true;
    p->rest = before;
    return false;
}

static size_t next_operator(const Parser *p) {
    size_t index = 0;
    while (!sees(p, operators[index].text))
        index++;
    return index;
}

static JmesNode *leaf(Parser *p, JmesKind kind, const Value *value) {
    if (!value)
        return NULL;
    JmesNode *node = arena_one(p->arena, JmesNode);
    *node = (JmesNode){.kind = kind, .value = value};
    return node;
}

static bool adopt(Parser *p, JmesNode *parent, const JmesNode *child) {
    if (!child)
        return false;
    parent->height = MAX(parent->height, child->height + 1);
    return parent->height <= VALUE_DEPTH_LIMIT || too_deep(p);
}

static JmesNode *branch(Parser *p, JmesKind kind, const JmesNode *left, const JmesNode *right) {
    JmesNode *node = leaf(p, kind, &value_null);
    node->left = left;
    node->right = right;
    return adopt(p, node, left) && adopt(p, node, right) ? node : NULL;
}

/* The text up to the closing quote, with its escapes as they are written. */
static bool take_quoted(Parser *p, Str *inside) {
    size_t end = 1;
    while (end < p->rest.len && p->rest.ptr[end] != p->rest.ptr[0])
        end += p->rest.ptr[end] == '\\' ? 2 : 1;
    if (end >= p->rest.len)
        return expected(p, "a closing quote for what starts");
    *inside = str_slice(advance(p, end + 1), 1, end);
    return true;
}

static const Value *json_string(Parser *p, Str inside) {
    const Value *string;
    Str quoted = str_format(p->arena, "\"%.*s\"", STR_ARG(inside));
    return json_parse(p->arena, quoted, (JsonSource){0}, &string, p->err)
               ? string
               : expected(p, "valid JSON before the text");
}

static const Value *parse_literal(Parser *p) {
    bool raw = sees(p, "'");
    Str text;
    if (!take_quoted(p, &text))
        return NULL;
    if (raw)
        return value_string(p->arena, str_replace(p->arena, text, S("\\'"), S("'")));
    text = str_replace(p->arena, text, S("\\`"), S("`"));
    const Value *value;
    /* Playbooks rely on an older rule: what is not JSON is a string without its quotes. */
    return json_parse(p->arena, text, (JsonSource){0}, &value, p->err)
               ? value
               : json_string(p, str_trim_start(text));
}

static const Value *parse_name(Parser *p) {
    Str inside;
    if (sees(p, "\""))
        return take_quoted(p, &inside) ? json_string(p, inside) : NULL;
    Str ahead = p->rest;
    size_t length = str_take_while(&ahead, is_word_byte).len;
    if (length == 0 || isdigit((unsigned char)p->rest.ptr[0]))
        return expected(p, "a name");
    return value_string(p->arena, advance(p, length));
}

/* Null if there is none. One beyond any list's length is clamped. */
static const Value *parse_optional_integer(Parser *p) {
    size_t sign = sees(p, "-"), length = sign;
    int64_t size = 0;
    for (; length < p->rest.len && isdigit((unsigned char)p->rest.ptr[length]); length++)
        size = MIN(size * 10 + (p->rest.ptr[length] - '0'), UINT32_MAX);
    if (length == sign)
        return &value_null;
    advance(p, length);
    return value_int(p->arena, sign ? -size : size);
}

/* Members with commas between, up to `closing`. With `keys`, each comes after a name and a colon.
 */
static const JmesNode *parse_members(Parser *p, JmesNode *node, Value *keys, const char *closing) {
    do {
        if (keys) {
            const Value *key = parse_name(p);
            if (!key || !accept(p, ":"))
                return key ? expected(p, "':'") : NULL;
            list_push(p->arena, keys, key);
        }
        const JmesNode *member = parse_expression(p, BIND_NOTHING);
        if (!adopt(p, node, member))
            return NULL;
        vec_push(p->arena, &node->members, member);
    } while (accept(p, ","));
    return accept(p, closing) ? node
                              : expected(p, str_format(p->arena, "',' or '%s'", closing).ptr);
}

static const JmesNode *parse_list(Parser *p) {
    return parse_members(p, leaf(p, JMES_LIST, &value_null), NULL, "]");
}

static const JmesNode *parse_object(Parser *p) {
    Value *keys = list_new(p->arena);
    return parse_members(p, leaf(p, JMES_OBJECT, keys), keys, "}");
}

static const JmesNode *parse_after_dot(Parser *p, Binding floor) {
    if (operators[next_operator(p)].binding == BIND_BRACKET && accept(p, "["))
        return parse_list(p);
    if (accept(p, "{"))
        return parse_object(p);
    if (!p->rest.len ||
        !(isalpha((unsigned char)p->rest.ptr[0]) || str_has_byte(S("_\"*"), p->rest.ptr[0])))
        return expected(p, "a name, '*', '[' or '{'");
    return parse_expression(p, floor);
}

/* Projects what follows over the list that `step` makes of `left`. */
static const JmesNode *parse_projection(Parser *p, const JmesNode *left, const JmesNode *step,
                                        Binding floor) {
    const JmesNode *items = step ? branch(p, JMES_THEN, left, step) : NULL, *each = &current_node;
    if (!items)
        return NULL;
    if (accept(p, "."))
        each = parse_after_dot(p, floor);
    else if (operators[next_operator(p)].binding >= BIND_STAR)
        each = parse_expression(p, floor);
    return branch(p, JMES_PROJECT, items, each);
}

/* After "[". With no `left`, it may also start a list. */
static const JmesNode *parse_bracket(Parser *p, const JmesNode *left) {
    const JmesNode *subject = left ? left : &current_node;
    if (accept_both(p, "*", "]"))
        return parse_projection(p, subject, &current_node, BIND_STAR);
    const Value *index = parse_optional_integer(p);
    if (index->kind == VALUE_NULL && !sees(p, ":"))
        return left ? expected(p, "a number, a slice or '*'") : parse_list(p);
    if (accept(p, "]"))
        return branch(p, JMES_THEN, subject, leaf(p, JMES_INDEX, index));
    Value *bounds = list_new(p->arena);
    list_push(p->arena, bounds, index);
    while (bounds->count < 3)
        list_push(p->arena, bounds, accept(p, ":") ? parse_optional_integer(p) : &value_null);
    if (!accept(p, "]"))
        return expected(p, "']'");
    return parse_projection(p, subject, leaf(p, JMES_SLICE, bounds), BIND_STAR);
}

static const JmesNode *parse_enclosed(Parser *p, const char *closing) {
    const JmesNode *inner = parse_expression(p, BIND_NOTHING);
    return !inner || accept(p, closing) ? inner
                                        : expected(p, str_format(p->arena, "'%s'", closing).ptr);
}

static const JmesNode *parse_operator(Parser *p, const JmesNode *left) {
    size_t index = next_operator(p);
    Binding binding = operators[index].binding;
    Str operator= advance(p, strlen(operators[index].text));
    switch (binding) {
    case BIND_BRACKET:
        return parse_bracket(p, left);
    case BIND_FLATTEN:
        return parse_projection(p, left, leaf(p, JMES_FLATTEN, &value_null), binding);
    case BIND_FILTER:
        return parse_projection(
            p, left, branch(p, JMES_FILTER, parse_enclosed(p, "]"), &current_node), binding);
    case BIND_DOT:
        if (accept(p, "*"))
            return parse_projection(p, left, leaf(p, JMES_VALUES, &value_null), binding);
        return branch(p, JMES_THEN, left, parse_after_dot(p, binding));
    default:
        break;
    }
    static const JmesKind kinds[] = {[BIND_PIPE] = JMES_THEN,
                                     [BIND_OR] = JMES_OR,
                                     [BIND_AND] = JMES_AND,
                                     [BIND_COMPARISON] = JMES_COMPARE};
    JmesNode *node = branch(p, kinds[binding], left, parse_expression(p, binding));
    if (node)
        node->value = value_string(p->arena, operator);
    return node;
}

static const JmesNode *parse_field_or_call(Parser *p) {
    bool quoted = sees(p, "\"");
    JmesNode *node = leaf(p, JMES_FIELD, parse_name(p));
    if (!node || quoted || !accept(p, "("))
        return node;
    node->kind = JMES_CALL;
    return accept(p, ")") ? node : parse_members(p, node, NULL, ")");
}

static const JmesNode *parse_operand(Parser *p) {
    if (sees(p, "[]") || sees(p, "[?"))
        return parse_operator(p, &current_node);
    if (accept(p, "["))
        return parse_bracket(p, NULL);
    if (accept(p, "{"))
        return parse_object(p);
    if (accept(p, "("))
        return parse_enclosed(p, ")");
    if (accept(p, "@"))
        return &current_node;
    if (accept(p, "*"))
        return parse_projection(p, &current_node, leaf(p, JMES_VALUES, &value_null), BIND_STAR);
    if (accept(p, "!"))
        return branch(p, JMES_NOT, parse_expression(p, BIND_NOT), &current_node);
    if (accept(p, "&"))
        return branch(p, JMES_REFERENCE, parse_expression(p, BIND_NOTHING), &current_node);
    if (sees(p, "'") || sees(p, "`"))
        return leaf(p, JMES_LITERAL, parse_literal(p));
    return parse_field_or_call(p);
}

static const JmesNode *parse_expression(Parser *p, Binding floor) {
    if (++p->depth > VALUE_DEPTH_LIMIT)
        return too_deep(p);
    const JmesNode *node = parse_operand(p);
    while (node && operators[next_operator(p)].binding > floor)
        node = parse_operator(p, node);
    p->depth--;
    return node;
}

bool jmespath_parse(Arena *arena, Str text, const JmesNode **query, Error *err) {
    Parser parser = {arena, err, text, str_trim_start(text)};
    *query = parse_expression(&parser, BIND_NOTHING);
    return *query && (!parser.rest.len || expected(&parser, "an operator or the end"));
}
