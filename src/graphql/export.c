#include "graphql/export.h"

#include "base/utf8.h"
#include "graphql/decimal.h"

#include <ctype.h>

Str export_label(Arena *arena, ExportFormat format, Str name) {
    if (format != EXPORT_ENV)
        return name;
    Buf label = {.arena = arena};
    if (name.len && isdigit((unsigned char)*name.ptr))
        buf_add_char(&label, '_');
    while (name.len) {
        uint32_t code = utf8_next(&name);
        buf_add_char(&label, code < 0x80 && isalnum((int)code) ? (char)toupper((int)code) : '_');
    }
    return buf_str(&label);
}

static int needs_no_quotes(int byte) {
    return is_word_byte(byte) || str_has_byte(S("%+,-./:=@"), (char)byte);
}

/* sh and systemd agree on double quotes, and on what a backslash does within them. */
static bool write_env(Buf *out, Str label, Str text, Error *err) {
    if (!str_is_identifier(label))
        return fail(err, "this is not the name of an environment variable");
    if (str_has_byte(text, '\0'))
        return fail(err, "an environment variable cannot hold a NUL byte");
    const char *quote = str_consists_of(text, needs_no_quotes) ? "" : "\"";
    buf_format(out, "%.*s=%s", STR_ARG(label), quote);
    for (size_t i = 0; i < text.len; i++) {
        if (str_has_byte(S("\"\\$`"), text.ptr[i]))
            buf_add_char(out, '\\');
        buf_add_char(out, text.ptr[i]);
    }
    buf_format(out, "%s\n", quote);
    return true;
}

static void write_property_text(Buf *out, Str text, bool is_key) {
    static const char controls[] = "\t\n\r\f", letters[] = "tnrf";
    for (bool is_first = true; text.len; is_first = false) {
        uint32_t code = utf8_next(&text);
        const char *control = code && code < ' ' ? strchr(controls, (int)code) : NULL;
        if (control)
            buf_format(out, "\\%c", letters[control - controls]);
        else if (code < ' ' || code > '~')
            utf16_add_escape(out, code);
        else if (code == '\\' || ((is_key || is_first) && strchr(" =:#!", (int)code)))
            buf_format(out, "\\%c", (char)code);
        else
            buf_add_char(out, (char)code);
    }
}

static void write_property(Buf *out, Str label, Str text) {
    write_property_text(out, label, true);
    buf_add_char(out, '=');
    write_property_text(out, text, false);
    buf_add_char(out, '\n');
}

/* Readers strip every kind of white space from the ends of a line. */
static bool survives_as_ini_line(Str line) {
    for (bool is_first = true; line.len; is_first = false) {
        uint32_t code = utf8_next(&line);
        if (!code || code == '\r' ||
            ((is_first || !line.len) && (code == ' ' || !utf8_is_printable(code))))
            return false;
    }
    return true;
}

static bool is_ini_name(Str name, Str forbidden) {
    for (size_t i = 0; i < name.len; i++)
        if (name.ptr[i] == '\n' || str_has_byte(forbidden, name.ptr[i]))
            return false;
    return name.len && survives_as_ini_line(name) && !strchr("[#;", *name.ptr);
}

static bool write_ini(Buf *out, const ExportStyle *style, Str label, Str text, Error *err) {
    if (!is_ini_name(label, S("=:")))
        return fail(err, "INI cannot have a key of this name");
    if (style->escape_percent)
        text = str_replace(out->arena, text, S("%"), S("%%"));
    StrList lines = str_split(out->arena, text, S("\n"));
    buf_format(out, "%.*s =", STR_ARG(label));
    for (size_t i = 0; i < lines.count; i++) {
        Str line = lines.items[i];
        if (!survives_as_ini_line(line) ||
            (i && (line.len ? strchr("#;", *line.ptr) != NULL : i + 1 == lines.count)))
            return fail(err,
                        "INI cannot hold this value: it has no escape for white space at the "
                        "ends of a line, a carriage return, or a line that starts with # or ;");
        buf_format(out, "%s%.*s\n", !line.len ? "" : i ? "\t" : " ", STR_ARG(line));
    }
    return true;
}

/* JSON goes on one line, so that its spacing in the centre does not matter. */
static bool write_line(Buf *out, const ExportStyle *style, Str label, const StoredKey *key,
                       Error *err) {
    Arena *arena = out->arena;
    Buf json = {.arena = arena};
    const Value *data;
    Str text = key->text;
    if (key->type == KEY_TYPE_JSON && exact_json_parse(arena, text, &data, err) &&
        exact_json_write(&json, data, NULL, err))
        text = buf_str(&json);
    if (!utf8_is_valid(text))
        return fail(err, "the value is not valid UTF-8");
    if (style->format == EXPORT_ENV)
        return write_env(out, label, text, err);
    if (style->format == EXPORT_INI)
        return write_ini(out, style, label, text, err);
    write_property(out, label, text);
    return true;
}

static bool export_lines(Buf *out, const ExportStyle *style, StrList labels, const StoredKey *keys,
                         Error *err) {
    if (style->format == EXPORT_INI && !is_ini_name(style->section, S("]")))
        return fail(err, "INI cannot have a section of that name");
    if (style->format == EXPORT_INI)
        buf_format(out, "[%.*s]\n", STR_ARG(style->section));
    for (size_t i = 0; i < labels.count; i++)
        if (!write_line(out, style, labels.items[i], &keys[i], err))
            return fail_context(err, "%.*s", STR_ARG(labels.items[i]));
    return true;
}

static bool export_data(Buf *out, ExportFormat format, StrList labels, const StoredKey *keys,
                        Error *err) {
    Value *data = map_new(out->arena);
    for (size_t i = 0; i < labels.count; i++) {
        const Value *meaning;
        if (!typed_meaning(out->arena, keys[i].type, keys[i].text, &meaning, err))
            return fail_context(err, "%.*s", STR_ARG(labels.items[i]));
        map_set_str(out->arena, data, labels.items[i], meaning);
    }
    if (format == EXPORT_YAML)
        export_yaml(out, data);
    else if (exact_json_write(out, data, "  ", err))
        buf_add_char(out, '\n');
    else
        return false;
    return true;
}

static bool check_distinct(Arena *arena, ExportFormat format, StrList labels, Error *err) {
    Value *seen = map_new(arena);
    for (size_t i = 0; i < labels.count; i++) {
        Str label = labels.items[i];
        label = format == EXPORT_INI ? str_ascii_lower(arena, label) : label;
        if (map_get_str(seen, label))
            return fail(err, "two keys would be called %.*s in the file", STR_ARG(label));
        map_set_str(arena, seen, label, &value_true);
    }
    return true;
}

bool export_keys(Arena *arena, const ExportStyle *style, StrList labels, const StoredKey *keys,
                 Str *text, Error *err) {
    Buf out = {.arena = arena};
    if (!check_distinct(arena, style->format, labels, err) ||
        !(style->format <= EXPORT_YAML ? export_data(&out, style->format, labels, keys, err)
                                       : export_lines(&out, style, labels, keys, err)))
        return false;
    *text = buf_str(&out);
    return utf8_is_valid(*text) || fail(err, "a JSON value holds half of a surrogate pair");
}
