/* Builds values straight from libyaml's events. An alias shares the value of its anchor. */
#include "value/yaml.h"

#include "base/portion.h"
#include "value/convert.h"
#include "value/json.h"
#include "value/yaml/hint.h"
#include "value/yaml/scalar.h"

#include <ctype.h>
#include <yaml.h>

#define STANDARD_TAG "tag:yaml.org,2002:"

/* How much aliases may add to a text, counting a value and each 32 bytes of a string as one. */
enum { ALIAS_EXPANSION_LIMIT = 5000000, BYTES_PER_WEIGHT = 32 };

typedef struct {
    const Value *value;
    size_t weight; /* its size with every alias written out */
    int height;
    bool is_merge_key;
} Node;

typedef struct {
    Arena *arena, *scratch;
    Error *err;
    Str text;
    YamlSource source;
    yaml_parser_t parser;
    yaml_event_t event;
    Value *anchor_numbers; /* from a name to its place in `anchors` */
    VEC(Node) anchors;     /* with no value until the node ends */
    size_t alias_weight;
    int depth;
    bool trusted, in_key;
} Reader;

static bool read_node(Reader *reader, Node *node);

static Pos mark_position(const Reader *reader, yaml_mark_t mark) {
    return (Pos){reader->source.file, (uint32_t)mark.line + 1, (uint32_t)mark.column + 1};
}

static Pos position(const Reader *reader) {
    return mark_position(reader, reader->event.start_mark);
}

PRINTF_LIKE(3) static void set_problem(const Reader *reader, Pos pos, const char *format, ...) {
    Buf problem = {.arena = reader->scratch};
    va_list arguments;
    va_start(arguments, format);
    buf_vformat(&problem, format, arguments);
    va_end(arguments);
    if (!pos.file)
        buf_format(&problem, " (line %u)", pos.line);
    error_set(reader->err, ERROR_SYNTAX, pos, "YAML parsing failed: %s", buf_str(&problem).ptr);
}

#define fail_reading(reader, pos, ...) (set_problem(reader, pos, __VA_ARGS__), error_false())
#define fail_here(reader, ...) fail_reading(reader, position(reader), __VA_ARGS__)

static bool fail_with_hint(const Reader *reader, Pos pos, const char *problem) {
    const char *hint = yaml_hint(reader->text, pos.line);
    return fail_reading(reader, pos, "%s%s%s", problem, hint ? " " : "", hint ? hint : "");
}

static bool fail_encoding(const Reader *reader) {
    Pos pos = {reader->source.file, 1, 0};
    for (size_t i = 0; i < MIN(reader->parser.problem_offset, reader->text.len); i++)
        pos.line += reader->text.ptr[i] == '\n';
    return fail_reading(reader, pos, "The text is not printable UTF-8: %s.",
                        reader->parser.problem);
}

static bool fail_parser(const Reader *reader) {
    const yaml_parser_t *parser = &reader->parser;
    if (parser->error == YAML_READER_ERROR)
        return fail_encoding(reader);
    Buf problem = {.arena = reader->scratch};
    if (parser->context)
        buf_format(&problem, "%s ", parser->context);
    buf_format(&problem, "%s.", parser->problem ? parser->problem : "out of memory");
    problem.ptr[0] = (char)toupper(problem.ptr[0]);
    /* The scanner notices an open quote or a missing colon only lines later. */
    bool began_earlier = parser->error == YAML_SCANNER_ERROR && parser->context &&
                         (strstr(parser->context, "quoted") || strstr(parser->context, "simple"));
    yaml_mark_t mark = began_earlier ? parser->context_mark : parser->problem_mark;
    return fail_with_hint(reader, mark_position(reader, mark), buf_str(&problem).ptr);
}

static bool advance(Reader *reader) {
    yaml_event_delete(&reader->event);
    return yaml_parser_parse(&reader->parser, &reader->event) || fail_parser(reader);
}

static bool fail_tag(const Reader *reader, Str tag, const char *kind) {
    return fail_here(reader, "Could not determine a constructor for the tag '%s' on a %s.", tag.ptr,
                     kind);
}

static bool fail_too_deep(const Reader *reader) {
    return fail_here(reader, "The data is nested more than %d levels deep.", VALUE_DEPTH_LIMIT);
}

static bool is_vault_tag(Str tag) {
    return tag.len && str_is_one_of(tag, WORDS("!vault", "!vault-encrypted"));
}

static bool leaves_type_open(Str tag) {
    return !tag.len || str_is(tag, "!") || str_is(tag, "!unsafe");
}

static bool is_standard_tag(Str tag, const char *const *names) {
    return str_take_prefix(&tag, S(STANDARD_TAG)) && str_is_one_of(tag, names);
}

static bool tagged_scalar_type(Str tag, ScalarType *type) {
    static const char *const names[] = {
        [SCALAR_STRING] = "str",    [SCALAR_NULL] = "null",
        [SCALAR_BOOL] = "bool",     [SCALAR_INT] = "int",
        [SCALAR_FLOAT] = "float",   [SCALAR_TIMESTAMP] = "timestamp",
        [SCALAR_MERGE] = "merge",   [SCALAR_DEFAULT] = "value",
        [SCALAR_BINARY] = "binary", NULL,
    };
    *type = SCALAR_STRING;
    if (is_vault_tag(tag) || is_standard_tag(tag, WORDS("python/unicode")))
        return true;
    *type = (ScalarType)str_index_in(str_skip(tag, strlen(STANDARD_TAG)), names);
    return is_standard_tag(tag, names);
}

static ScalarType kubernetes_type(const Reader *reader, Str *text) {
    ScalarType type = scalar_type_in_kubernetes(*text);
    if (reader->in_key && type != SCALAR_MERGE)
        return SCALAR_STRING;
    if (type == SCALAR_BOOL && text->len == 1)
        *text = str_equal_folded(*text, S("y")) ? S("yes") : S("no");
    return type;
}

const Value *yaml_spelling(const Value *spellings, const Value *value) {
    const Value *spelled = map_lookup(spellings, &(Value){VALUE_INT, .integer = (intptr_t)value});
    return spelled ? spelled : value;
}

static void note_spelling(Reader *reader, const Value *value, Str text) {
    Value *spelled = value_string(reader->arena, text);
    spelled->pos = value->pos;
    map_put(reader->arena, reader->source.spellings, value_int(reader->arena, (intptr_t)value),
            spelled);
}

static bool read_scalar(Reader *reader, Str tag, Node *node) {
    Str text = {(const char *)reader->event.data.scalar.value, reader->event.data.scalar.length};
    ScalarType type = SCALAR_STRING;
    if (!leaves_type_open(tag)) {
        if (!tagged_scalar_type(tag, &type))
            return fail_tag(reader, tag, "scalar");
    } else if (tag.len || reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE) {
        type = reader->source.kubernetes ? kubernetes_type(reader, &text) : scalar_type(text);
    }
    Value *value = value_new_at(reader->arena, VALUE_STRING, position(reader));
    if (!scalar_construct(reader->arena, type, text, value, reader->err))
        return fail_here(reader, "%s", reader->err->message.ptr);
    if (reader->source.spellings && value->kind != VALUE_STRING && value->kind != VALUE_NULL)
        note_spelling(reader, value, text);
    if (is_vault_tag(tag))
        value->flags = VALUE_VAULT | VALUE_UNRESOLVED;
    else if (type == SCALAR_STRING && reader->trusted)
        value_trust(value);
    *node = (Node){value, 1 + text.len / BYTES_PER_WEIGHT, 0, type == SCALAR_MERGE};
    return true;
}

static bool read_child(Reader *reader, Node *parent, Node *child) {
    if (!read_node(reader, child))
        return false;
    parent->weight += child->weight;
    parent->height = MAX(parent->height, child->height + 1);
    return advance(reader);
}

/* !!omap and !!pairs hold one-entry maps, which become pairs. */
static bool make_pair(const Reader *reader, const Value **item) {
    if (map_count(*item) != 1)
        return fail_here(reader, "Expected a mapping with a single key.");
    Value *pair = list_new(reader->arena);
    pair->flags = VALUE_TUPLE;
    list_push(reader->arena, pair, (*item)->entries[0].key);
    list_push(reader->arena, pair, (*item)->entries[0].value);
    *item = pair;
    return true;
}

static bool read_sequence(Reader *reader, Str tag, Node *node) {
    bool pairs = is_standard_tag(tag, WORDS("omap", "pairs"));
    if (!leaves_type_open(tag) && !pairs && !is_standard_tag(tag, WORDS("seq")))
        return fail_tag(reader, tag, "list");
    Value *list = value_new_at(reader->arena, VALUE_LIST, position(reader));
    *node = (Node){list, 1, 1};
    if (!advance(reader))
        return false;
    for (Node item; reader->event.type != YAML_SEQUENCE_END_EVENT;) {
        if (!read_child(reader, node, &item) || (pairs && !make_pair(reader, &item.value)))
            return false;
        list_push(reader->arena, list, item.value);
    }
    return true;
}

static bool report_duplicate(const Reader *reader, const Value *key, Pos pos) {
    if (reader->source.duplicates == YAML_DUPLICATES_IGNORE)
        return true;
    Buf message = {.arena = reader->scratch};
    buf_format(&message, "Found duplicate mapping key %s.",
               value_to_repr(reader->scratch, key).ptr);
    if (reader->source.duplicates == YAML_DUPLICATES_ERROR)
        return fail_reading(reader, pos, "%s", buf_str(&message).ptr);
    if (pos.file)
        buf_format(&message, "\nOrigin: %s:%u:%u", pos.file, pos.line, pos.column);
    warning("%s\n\nUsing last defined value only.", buf_str(&message).ptr);
    return true;
}

/* Of the maps in a list, the first wins. */
static bool add_merged(const Reader *reader, Value *merged, const Value *source, Pos pos) {
    const Value *maps = source->kind == VALUE_LIST ? source : NULL;
    for (size_t i = maps ? maps->count : 1; i-- > 0;) {
        const Value *map = maps ? maps->items[i] : source;
        if (map->kind != VALUE_MAP)
            return fail_reading(reader, pos, "Expected a mapping or list of mappings after '<<'.");
        map_update(reader->arena, merged, map);
    }
    return true;
}

static bool read_entry(Reader *reader, Node *node, Value *map, Value **merged) {
    Pos pos = position(reader);
    Node key, value;
    reader->in_key = true;
    if (!read_child(reader, node, &key))
        return false;
    reader->in_key = false;
    if (reader->source.kubernetes && !key.height && key.value->kind != VALUE_STRING)
        key.value = value_string(reader->arena, value_to_str(reader->scratch, key.value));
    if (key.height)
        return fail_with_hint(reader, pos, "A list or a mapping cannot be a key.");
    if (!read_child(reader, node, &value))
        return false;
    if (key.is_merge_key) {
        if (!*merged)
            *merged = value_new_at(reader->arena, VALUE_MAP, value_pos(map));
        return add_merged(reader, *merged, value.value, pos);
    }
    size_t count_before = map->count;
    map_put(reader->arena, map, key.value, value.value);
    return map->count > count_before || report_duplicate(reader, key.value, pos);
}

static bool read_mapping(Reader *reader, Str tag, Node *node) {
    bool is_set = is_standard_tag(tag, WORDS("set"));
    if (!leaves_type_open(tag) && !is_set && !is_standard_tag(tag, WORDS("map", "python/dict")))
        return fail_tag(reader, tag, "mapping");
    Value *map = value_new_at(reader->arena, VALUE_MAP, position(reader)), *merged = NULL;
    *node = (Node){NULL, 1, 1};
    if (!advance(reader))
        return false;
    while (reader->event.type != YAML_MAPPING_END_EVENT)
        if (!read_entry(reader, node, map, &merged))
            return false;
    if (merged) {
        map_update(reader->arena, merged, map);
        map = merged;
    }
    node->value = is_set ? map_keys(reader->arena, map) : map;
    return true;
}

static bool read_alias(Reader *reader, Node *node) {
    Str name = str_from((const char *)reader->event.data.alias.anchor);
    const Value *number = map_get_str(reader->anchor_numbers, name);
    if (!number)
        return fail_here(reader, "Found undefined alias '*%s'.", name.ptr);
    *node = reader->anchors.items[number->integer];
    if (!node->value)
        return fail_here(reader, "The alias '*%s' is inside the value that it stands for.",
                         name.ptr);
    reader->alias_weight += node->weight;
    size_t limit = portion_of(ALIAS_EXPANSION_LIMIT);
    if (reader->alias_weight > limit)
        return fail_here(reader, "Aliases expand to more than %zu values.", limit);
    return reader->depth + node->height <= VALUE_DEPTH_LIMIT || fail_too_deep(reader);
}

static bool read_content(Reader *reader, Str tag, Node *node) {
    if (reader->event.type == YAML_SCALAR_EVENT)
        return read_scalar(reader, tag, node);
    if (is_vault_tag(tag))
        return fail_here(reader, "The '%s' tag requires a string value.", tag.ptr);
    if (++reader->depth > VALUE_DEPTH_LIMIT)
        return fail_too_deep(reader);
    bool is_list = reader->event.type == YAML_SEQUENCE_START_EVENT;
    bool read = is_list ? read_sequence(reader, tag, node) : read_mapping(reader, tag, node);
    reader->depth--;
    return read;
}

/* Starts on the node's first event and ends on its last. */
static bool read_node(Reader *reader, Node *node) {
    if (reader->event.type == YAML_ALIAS_EVENT)
        return read_alias(reader, node);
    /* Scalars, sequences and mappings all begin with these two members. */
    Str anchor = str_from((const char *)reader->event.data.scalar.anchor);
    Str tag = str_from((const char *)reader->event.data.scalar.tag);
    size_t number = reader->anchors.count;
    bool anchored = anchor.ptr, trusted = reader->trusted;
    if (anchored) {
        if (map_get_str(reader->anchor_numbers, anchor))
            return fail_here(reader, "Found duplicate anchor '&%s'.", anchor.ptr);
        map_set_str(reader->scratch, reader->anchor_numbers, anchor,
                    value_int(reader->scratch, (int64_t)number));
        vec_push(reader->scratch, &reader->anchors, (Node){0});
    }
    reader->trusted = trusted && !str_is(tag, "!unsafe");
    if (!read_content(reader, tag, node))
        return false;
    reader->trusted = trusted;
    if (anchored)
        reader->anchors.items[number] = *node;
    return true;
}

static bool read_stream(Reader *reader, bool single, Value *documents) {
    if (!advance(reader) || !advance(reader))
        return false;
    for (Node root; reader->event.type == YAML_DOCUMENT_START_EVENT;) {
        if (single && documents->count)
            return fail_here(
                reader, "Expected a single document in the stream but found another document.");
        reader->anchor_numbers = map_new(reader->scratch);
        if (!advance(reader) || !read_node(reader, &root) || !advance(reader) || !advance(reader))
            return false;
        list_push(reader->arena, documents, root.value);
    }
    return true;
}

static bool parse_documents(Arena *arena, Str text, YamlSource source, bool single,
                            Value *documents, Error *err) {
    SCRATCH(scratch);
    Reader reader = {
        .arena = arena,
        .scratch = scratch,
        .err = err,
        .text = text,
        .source = source,
        .trusted = source.trusted,
    };
    if (!yaml_parser_initialize(&reader.parser))
        return fail(err, "cannot start the YAML parser");
    yaml_parser_set_input_string(&reader.parser, (const yaml_char_t *)(text.ptr ? text.ptr : ""),
                                 text.len);
    bool parsed = read_stream(&reader, single, documents);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return parsed;
}

bool yaml_parse(Arena *arena, Str text, YamlSource source, const Value **out, Error *err) {
    Value documents = {.kind = VALUE_LIST};
    if (!parse_documents(arena, text, source, true, &documents, err))
        return false;
    *out = documents.count ? documents.items[0] : &value_null;
    return true;
}

bool yaml_parse_all(Arena *arena, Str text, YamlSource source, const Value **out, Error *err) {
    Value *documents = list_new(arena);
    *out = documents;
    return parse_documents(arena, text, source, false, documents, err);
}

bool json_or_yaml_parse(Arena *arena, Str text, YamlSource source, const Value **out, Error *err) {
    Error json_error = {.arena = arena};
    if (json_parse(arena, text, (JsonSource){source.file, source.trusted}, out, &json_error))
        return true;
    return yaml_parse(arena, text, source, out, err);
}
