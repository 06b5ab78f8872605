#include "value/ini.h"

#include "base/space.h"
#include "base/utf8.h"

#include <ctype.h>

enum { INTERPOLATION_DEPTH_LIMIT = 10, INTERPOLATION_SIZE_LIMIT = 16 << 20 };

typedef struct {
    Arena *arena;
    IniSource source;
    Pos pos;
    Value *sections, *section;
    Value *value; /* the one that a deeper line continues, or NULL */
    Buf text;     /* of that value */
    size_t indent;
} IniReader;

static void end_value(IniReader *reader) {
    if (value_is(reader->value, VALUE_STRING))
        reader->value->text = str_copy(reader->arena, unicode_trim_end(buf_str(&reader->text)));
    reader->value = NULL;
    reader->text.len = 0;
}

static Str without_comment(const IniReader *reader, Str line) {
    Str content = unicode_trim_start(line);
    if (str_starts_with(content, S("#")) || str_starts_with(content, S(";")))
        return str_slice(line, 0, 0);
    for (size_t i = 1; reader->source.inline_comments && i < line.len; i++)
        if (line.ptr[i] == ';' && isspace((unsigned char)line.ptr[i - 1]))
            return str_slice(line, 0, i);
    return line;
}

static bool start_section(IniReader *reader, Str name, Error *err) {
    reader->section = (Value *)map_get_str(reader->sections, name);
    if (reader->section)
        return str_is(name, "DEFAULT") ||
               fail_syntax(err, reader->pos, "section '%.*s' already exists, on line %u",
                           STR_ARG(name), value_pos(reader->section).line);
    reader->section = value_new_at(reader->arena, VALUE_MAP, reader->pos);
    map_set_str(reader->arena, reader->sections, name, reader->section);
    return true;
}

static bool start_option(IniReader *reader, Str line, Error *err) {
    if (!reader->section)
        return fail_syntax(err, reader->pos, "a [section] header must come before this line");
    size_t split = MIN(str_find(line, S("=")), str_find(line, S(":")));
    Str key = unicode_trim_end(str_slice(line, 0, split));
    bool bare = split == STR_NOT_FOUND;
    if (key.len == 0 || (bare && !reader->source.bare_keys))
        return fail_syntax(err, reader->pos, "expected 'key = value' or a [section] header");
    if (!reader->source.keep_case)
        key = str_ascii_lower(reader->arena, key);
    const Value *earlier = map_get_str(reader->section, key);
    if (earlier)
        return fail_syntax(err, reader->pos, "option '%.*s' already exists, on line %u",
                           STR_ARG(key), value_pos(earlier).line);
    reader->value = value_new_at(reader->arena, bare ? VALUE_NULL : VALUE_STRING, reader->pos);
    map_set_str(reader->arena, reader->section, key, reader->value);
    if (!bare)
        buf_add(&reader->text, unicode_trim_start(str_skip(line, split + 1)));
    return true;
}

static bool read_line(IniReader *reader, Str line, Error *err) {
    Str content = unicode_trim(without_comment(reader, line));
    if (content.len == 0) {
        if (reader->value && unicode_trim(line).len == 0)
            buf_add_char(&reader->text, '\n');
        return true;
    }
    size_t indent = (size_t)(content.ptr - line.ptr);
    reader->pos.column = (uint32_t)indent + 1;
    if (reader->value && indent > reader->indent) {
        buf_add_char(&reader->text, '\n');
        buf_add(&reader->text, content);
        return reader->value->kind == VALUE_STRING ||
               fail_syntax(err, reader->pos, "this line continues a key that has no value");
    }
    end_value(reader);
    reader->indent = indent;
    size_t close = str_find_last(content, S("]"));
    if (content.ptr[0] == '[' && close != STR_NOT_FOUND && close > 1)
        return start_section(reader, str_slice(content, 1, close), err);
    return start_option(reader, content, err);
}

bool ini_parse(Arena *arena, Str text, IniSource source, const Value **out, Error *err) {
    SCRATCH(scratch);
    IniReader reader = {.arena = arena,
                        .source = source,
                        .pos = {.file = source.file},
                        .sections = map_new(arena),
                        .text = {.arena = scratch}};
    if (source.first_section && !start_section(&reader, str_from(source.first_section), err))
        return false;
    text = utf8_skip_bom(text);
    for (Str line; next_saved_line(&text, &line);) {
        reader.pos.line++;
        if (!read_line(&reader, line, err))
            return false;
    }
    end_value(&reader);
    *out = reader.sections;
    return true;
}

const Value *ini_get(const Value *ini, Str section, Str key) {
    const Value *options = map_get_str(ini, section);
    const Value *value = map_get_str(options, key);
    return value || !options ? value : map_get_str(map_get(ini, "DEFAULT"), key);
}

static bool interpolate(Buf *out, const Value *ini, Str section, const Value *value, int depth,
                        Error *err) {
    if (depth > INTERPOLATION_DEPTH_LIMIT || out->len > INTERPOLATION_SIZE_LIMIT)
        return fail_at(err, value_pos(value),
                       "values refer to each other more than %d deep, or come to more than %d MiB",
                       INTERPOLATION_DEPTH_LIMIT, INTERPOLATION_SIZE_LIMIT >> 20);
    Str rest = value_text(value), literal, key;
    while (str_cut(rest, S("%"), &literal, &rest)) {
        buf_add(out, literal);
        if (str_take_prefix(&rest, S("%"))) {
            buf_add_char(out, '%');
            continue;
        }
        if (!str_take_prefix(&rest, S("(")) || !str_cut(rest, S(")"), &key, &rest) ||
            !str_take_prefix(&rest, S("s")))
            return fail_at(err, value_pos(value), "'%%' must be followed by '%%' or '(key)s'");
        SCRATCH(scratch);
        const Value *other = ini_get(ini, section, key);
        other = other ? other : ini_get(ini, section, str_ascii_lower(scratch, key));
        if (!other)
            return fail_at(err, value_pos(value), "section '%.*s' has no key '%.*s' to substitute",
                           STR_ARG(section), STR_ARG(key));
        if (!interpolate(out, ini, section, other, depth + 1, err))
            return false;
    }
    buf_add(out, literal);
    return true;
}

bool ini_interpolate(Arena *arena, const Value *ini, Str section, const Value *value, Str *out,
                     Error *err) {
    Buf text = {.arena = arena};
    if (!interpolate(&text, ini, section, value, 0, err))
        return false;
    *out = buf_str(&text);
    return true;
}
