/* Feeds libyaml's emitter the events that Ansible's dumper does, so the text is the same. */
#include "value/yaml.h"

#include "base/encoding.h"
#include "base/utf8.h"
#include "value/bigint.h"
#include "value/convert.h"
#include "value/sort.h"
#include "value/yaml/scalar.h"

#include <math.h>
#include <yaml.h>

typedef struct {
    Arena *scratch;
    Error *err;
    const YamlStyle *style;
    yaml_emitter_t emitter;
    int depth;
} Writer;

typedef struct {
    Str text;
    const char *tag; /* only where the text cannot tell the type */
    ScalarType type;
    yaml_scalar_style_t style;
} Scalar;

static bool write_node(Writer *writer, const Value *value);

static int append_output(void *out, unsigned char *bytes, size_t count) {
    buf_add(out, (Str){(const char *)bytes, count});
    return 1;
}

/* `made` is what the event's constructor returned. */
static bool emit(Writer *writer, yaml_event_t *event, int made) {
    if (made && yaml_emitter_emit(&writer->emitter, event))
        return true;
    const char *problem = writer->emitter.problem;
    return fail(writer->err, "cannot write YAML: %s", problem ? problem : "out of memory");
}

static yaml_scalar_style_t style_named(char name) {
    switch (name) {
    case '\'':
        return YAML_SINGLE_QUOTED_SCALAR_STYLE;
    case '"':
        return YAML_DOUBLE_QUOTED_SCALAR_STYLE;
    case '|':
        return YAML_LITERAL_SCALAR_STYLE;
    case '>':
        return YAML_FOLDED_SCALAR_STYLE;
    default:
        return YAML_PLAIN_SCALAR_STYLE;
    }
}

/* YAML 1.1 reads an exponent only after a point. */
static Str float_text(Arena *arena, const Value *value) {
    if (!isfinite(value->real))
        return isnan(value->real) ? S(".nan") : value->real < 0 ? S("-.inf") : S(".inf");
    Str text = value_to_str(arena, value);
    return str_contains(text, S(".")) ? text : str_replace(arena, text, S("e"), S(".0e"));
}

/* Removes what a literal block cannot hold: tabs, control characters and spaces that end lines. */
static Str fit_for_block(Arena *arena, Str text) {
    enum { TAB_WIDTH = 8 };
    Buf out = {.arena = arena};
    Str rest = str_trim_end(text);
    for (Str line; str_next_line(&rest, &line);) {
        line = str_trim_end(line);
        for (size_t column = 0; line.len;) {
            uint32_t code = utf8_next(&line);
            size_t width = code == '\t' ? TAB_WIDTH - column % TAB_WIDTH : 1;
            if (code == '\t')
                buf_repeat(&out, ' ', width);
            else if ((code >= ' ' && code < 0x7F) || code >= 0xA0)
                utf8_add(&out, code);
            column += width;
        }
        if (rest.len)
            buf_add_char(&out, '\n');
    }
    return buf_str(&out);
}

static yaml_scalar_style_t kubernetes_style(Str text) {
    if (str_contains(text, S("\n")))
        return YAML_LITERAL_SCALAR_STYLE;
    bool reads_as_text =
        scalar_type(text) == SCALAR_STRING && scalar_type_in_kubernetes(text) == SCALAR_STRING;
    return reads_as_text ? YAML_PLAIN_SCALAR_STYLE : YAML_DOUBLE_QUOTED_SCALAR_STYLE;
}

static void describe_string(const Writer *writer, const Value *string, Scalar *scalar) {
    Str text = string->text;
    Str ciphertext = string->flags & VALUE_VAULT ? text : value_ciphertext(string);
    if (string->flags & VALUE_VAULT || (ciphertext.ptr && writer->style->hide_secrets))
        *scalar = (Scalar){ciphertext, "!vault", .style = YAML_LITERAL_SCALAR_STYLE};
    else if (!utf8_is_valid(text))
        *scalar = (Scalar){base64_encode_lines(writer->scratch, text, "\n"),
                           "tag:yaml.org,2002:binary", .style = YAML_LITERAL_SCALAR_STYLE};
    else if (writer->style->readable &&
             (str_contains(text, S("\n")) || str_contains(text, S("\r"))))
        *scalar =
            (Scalar){fit_for_block(writer->scratch, text), .style = YAML_LITERAL_SCALAR_STYLE};
    else if (writer->style->kubernetes)
        *scalar = (Scalar){text, .style = kubernetes_style(text)};
    else
        scalar->text = text;
}

static bool describe_scalar(const Writer *writer, const Value *value, Scalar *scalar) {
    Arena *arena = writer->scratch;
    *scalar = (Scalar){.style = style_named(writer->style->scalar_style)};
    if (value_is_timestamp(value)) {
        scalar->type = SCALAR_TIMESTAMP;
        scalar->text = value_to_str(arena, value);
    } else if (value->kind == VALUE_STRING) {
        describe_string(writer, value, scalar);
    } else if (value->kind == VALUE_INT || value_is_bigint(value)) {
        scalar->type = SCALAR_INT;
        scalar->text = value_to_str(arena, value);
    } else if (value->kind == VALUE_FLOAT) {
        scalar->type = SCALAR_FLOAT;
        scalar->text = float_text(arena, value);
    } else if (value->kind == VALUE_BOOL) {
        scalar->type = SCALAR_BOOL;
        scalar->text = value->boolean ? S("true") : S("false");
    } else if (value->kind == VALUE_NULL) {
        scalar->type = SCALAR_NULL;
        scalar->text = S("null");
    } else {
        return fail(writer->err, "cannot represent an object of type %s in YAML",
                    value_type_name(value));
    }
    return true;
}

static const char *type_tag(ScalarType type) {
    static const char *const tags[] = {
        [SCALAR_STRING] = YAML_STR_TAG,  [SCALAR_NULL] = YAML_NULL_TAG,
        [SCALAR_BOOL] = YAML_BOOL_TAG,   [SCALAR_INT] = YAML_INT_TAG,
        [SCALAR_FLOAT] = YAML_FLOAT_TAG, [SCALAR_TIMESTAMP] = YAML_TIMESTAMP_TAG,
    };
    return tags[type];
}

/* Only the canonical form names the usual types. */
static const yaml_char_t *canonical_tag(const Writer *writer, const char *tag) {
    return writer->style->canonical ? (const yaml_char_t *)tag : NULL;
}

static bool write_scalar(Writer *writer, const Value *value) {
    Scalar scalar;
    if (!describe_scalar(writer, value, &scalar))
        return false;
    bool may_be_plain = !scalar.tag && scalar_type(scalar.text) == scalar.type;
    bool may_be_quoted = !scalar.tag && scalar.type == SCALAR_STRING;
    const yaml_char_t *tag =
        scalar.tag ? (const yaml_char_t *)scalar.tag : canonical_tag(writer, type_tag(scalar.type));
    yaml_event_t event;
    return emit(writer, &event,
                yaml_scalar_event_initialize(
                    &event, NULL, tag, (const yaml_char_t *)scalar.text.ptr, (int)scalar.text.len,
                    may_be_plain, may_be_quoted, scalar.style));
}

static bool is_bare_scalar(const Writer *writer, const Value *value) {
    if (value->kind == VALUE_LIST || value->kind == VALUE_MAP || writer->style->scalar_style)
        return false;
    Scalar scalar = {.style = YAML_PLAIN_SCALAR_STYLE};
    if (value->kind == VALUE_STRING)
        describe_string(writer, value, &scalar);
    return scalar.style == YAML_PLAIN_SCALAR_STYLE;
}

static bool uses_flow(const Writer *writer, const Value *container) {
    if (writer->style->flow != YAML_FLOW_LEAVES)
        return writer->style->flow == YAML_FLOW_ALWAYS;
    for (size_t i = 0; i < list_count(container); i++)
        if (!is_bare_scalar(writer, container->items[i]))
            return false;
    for (size_t i = 0; i < map_count(container); i++)
        if (!is_bare_scalar(writer, container->entries[i].key) ||
            !is_bare_scalar(writer, container->entries[i].value))
            return false;
    return true;
}

static bool write_list(Writer *writer, const Value *list) {
    yaml_event_t event;
    yaml_sequence_style_t style =
        uses_flow(writer, list) ? YAML_FLOW_SEQUENCE_STYLE : YAML_BLOCK_SEQUENCE_STYLE;
    if (!emit(writer, &event,
              yaml_sequence_start_event_initialize(&event, NULL,
                                                   canonical_tag(writer, YAML_SEQ_TAG), 1, style)))
        return false;
    for (size_t i = 0; i < list->count; i++)
        if (!write_node(writer, list->items[i]))
            return false;
    return emit(writer, &event, yaml_sequence_end_event_initialize(&event));
}

static bool write_map(Writer *writer, const Value *map) {
    yaml_event_t event;
    yaml_mapping_style_t style =
        uses_flow(writer, map) ? YAML_FLOW_MAPPING_STYLE : YAML_BLOCK_MAPPING_STYLE;
    if (!emit(writer, &event,
              yaml_mapping_start_event_initialize(&event, NULL, canonical_tag(writer, YAML_MAP_TAG),
                                                  1, style)))
        return false;
    const MapEntry *entries =
        writer->style->keep_key_order ? map->entries : map_sorted_entries(writer->scratch, map);
    for (size_t i = 0; i < map->count; i++)
        if (!write_node(writer, entries[i].key) || !write_node(writer, entries[i].value))
            return false;
    return emit(writer, &event, yaml_mapping_end_event_initialize(&event));
}

static bool write_node(Writer *writer, const Value *value) {
    if (value->kind != VALUE_LIST && value->kind != VALUE_MAP)
        return write_scalar(writer, value);
    if (++writer->depth > VALUE_DEPTH_LIMIT)
        return fail(writer->err, "data is nested more than %d levels deep", VALUE_DEPTH_LIMIT);
    bool written = value->kind == VALUE_LIST ? write_list(writer, value) : write_map(writer, value);
    writer->depth--;
    return written;
}

static bool write_document(Writer *writer, const Value *value) {
    const YamlStyle *style = writer->style;
    yaml_event_t event;
    return emit(writer, &event, yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING)) &&
           emit(writer, &event,
                yaml_document_start_event_initialize(&event, NULL, NULL, NULL,
                                                     !style->explicit_start)) &&
           write_node(writer, value) &&
           emit(writer, &event, yaml_document_end_event_initialize(&event, !style->explicit_end)) &&
           emit(writer, &event, yaml_stream_end_event_initialize(&event));
}

bool yaml_write(Buf *out, const Value *value, const YamlStyle *style, Error *err) {
    SCRATCH(scratch);
    Writer writer = {.scratch = scratch, .err = err, .style = style};
    if (!yaml_emitter_initialize(&writer.emitter))
        return fail(err, "cannot start the YAML emitter");
    yaml_emitter_set_output(&writer.emitter, append_output, out);
    yaml_emitter_set_canonical(&writer.emitter, style->canonical);
    yaml_emitter_set_indent(&writer.emitter, style->indent);
    yaml_emitter_set_width(&writer.emitter, style->width);
    yaml_emitter_set_unicode(&writer.emitter, true);
    bool written = write_document(&writer, value ? value : &value_null);
    yaml_emitter_delete(&writer.emitter);
    return written;
}
