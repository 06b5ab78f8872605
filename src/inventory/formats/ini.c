/* The INI inventory, which shares little with other INI files but its section headers. */
#include "value/ini.h"
#include "base/file.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/space.h"
#include "base/utf8.h"
#include "inventory/formats/format.h"
#include "value/literal.h"

#include <ctype.h>

typedef enum { SECTION_HOSTS, SECTION_CHILDREN, SECTION_VARS } SectionKind;

typedef struct {
    const Source *source;
    Inventory *inventory;
    Arena *line_arena;
    Pos pos;
    Group *group;
    SectionKind kind;
    Value *keys; /* each variable's name, kept once */
    /* Groups that have been named but have no section yet, to the list of their parents; null once
     * they have one. A list has the position of the first mention. */
    Value *awaited;
} Reader;

static void await_group(Reader *reader, Str name, const Group *parent) {
    Arena *arena = reader->source->scratch;
    Value *parents = (Value *)map_get_str(reader->awaited, name);
    if (!parents) {
        parents = value_new_at(arena, VALUE_LIST, reader->pos);
        map_set_str(arena, reader->awaited, name, parents);
    }
    if (parent)
        list_push(arena, parents, parent->name);
}

static bool arrive(Reader *reader, Error *err) {
    const Value *parents = map_lookup(reader->awaited, reader->group->name);
    for (size_t i = 0; i < list_count(parents); i++) {
        Group *parent = group_find(reader->inventory, parents->items[i]->text);
        if (!group_add_child(reader->inventory, parent, reader->group, err))
            return false;
    }
    if (parents)
        map_put(reader->source->scratch, reader->awaited, reader->group->name, &value_null);
    return true;
}

static Str take_group_name(Str *rest) {
    size_t end = 0;
    while (end < rest->len && !str_has_byte(S(":]"), rest->ptr[end]) &&
           !isspace((unsigned char)rest->ptr[end]))
        end++;
    return str_take(rest, end);
}

static bool is_line_end(Str rest) {
    rest = unicode_trim(rest);
    return rest.len == 0 || rest.ptr[0] == '#';
}

/* "[name]" or "[name:kind]". */
static bool split_header(Str line, Str *name, Str *kind) {
    *kind = S("hosts");
    if (!str_take_prefix(&line, S("[")))
        return false;
    *name = take_group_name(&line);
    if (str_take_prefix(&line, S(":")))
        *kind = take_group_name(&line);
    return name->len && kind->len && str_take_prefix(&line, S("]")) && is_line_end(line);
}

static bool start_section(Reader *reader, Str name, Str kind, Error *err) {
    int index = str_index_in(kind, WORDS("hosts", "children", "vars"));
    if (index < 0)
        return fail(err, "Section [%.*s:%.*s] has unknown type: %.*s", STR_ARG(name), STR_ARG(kind),
                    STR_ARG(kind));
    reader->kind = (SectionKind)index;
    name = group_name_as_configured(reader->inventory, reader->line_arena, name);
    if (reader->kind == SECTION_VARS && !group_find(reader->inventory, name))
        await_group(reader, name, NULL);
    return group_declare(reader->inventory, name, &reader->group, err) &&
           (reader->kind == SECTION_VARS || arrive(reader, err));
}

static bool read_child(Reader *reader, Str line, Error *err) {
    Str rest = line, name = take_group_name(&rest);
    if (name.len == 0 || !is_line_end(rest))
        return fail(err, "Expected group name, got: %.*s", STR_ARG(line));
    name = group_name_as_configured(reader->inventory, reader->line_arena, name);
    Group *child = group_find(reader->inventory, name);
    if (child)
        return group_add_child(reader->inventory, reader->group, child, err);
    await_group(reader, name, reader->group);
    return true;
}

static const Value *kept_key(Reader *reader, Str name) {
    const Value *key = map_get_str(reader->keys, name);
    if (!key) {
        key = value_mark_lasting(value_string(reader->inventory->arena, name));
        map_put(reader->source->scratch, reader->keys, key, key);
    }
    return key;
}

/* A Python literal is what it spells, and anything else is text. */
static const Value *typed_value(const Reader *reader, Str text) {
    Arena *arena = reader->inventory->arena;
    LiteralSource source = {.trusted = true, .pos = reader->pos};
    const Value *value;
    if (!literal_parse(arena, text, source, &value)) {
        Value *string = value_new_at(arena, VALUE_STRING, reader->pos);
        string->text = str_copy(arena, text);
        value = value_trust(string);
    }
    return value_mark_lasting(value);
}

static bool read_group_var(Reader *reader, Str line, Error *err) {
    Str name, text;
    if (!str_cut(line, S("="), &name, &text))
        return fail(err, "Expected key=value, got: %.*s", STR_ARG(line));
    return group_set_var(reader->inventory, reader->group, kept_key(reader, unicode_trim(name)),
                         typed_value(reader, unicode_trim(text)), err);
}

static bool check_host_pattern(Str pattern, Error *err) {
    if (str_ends_with(pattern, S(":")) && !str_ends_with(pattern, S("::")))
        return fail(err,
                    "Invalid host pattern '%.*s' supplied, ending in ':' is not allowed, this "
                    "character is reserved to provide a port.",
                    STR_ARG(pattern));
    if (str_is(pattern, "---"))
        return fail(err, "Invalid host pattern '---' supplied, '---' is normally a sign this is a "
                         "YAML file.");
    return true;
}

static bool read_host(Reader *reader, Str line, Error *err) {
    StrList words;
    if (!shell_split(reader->line_arena, line, true, &words, err))
        return fail_context(err, "Error parsing host definition");
    if (words.count == 0)
        return true;
    if (!check_host_pattern(words.items[0], err))
        return false;
    Value *vars = map_new(reader->line_arena);
    for (size_t i = 1; i < words.count; i++) {
        Str name, text;
        if (!str_cut(words.items[i], S("="), &name, &text))
            return fail(err, "Expected key=value host variable assignment, got: %s",
                        words.items[i].ptr);
        map_put(reader->line_arena, vars, kept_key(reader, name), typed_value(reader, text));
    }
    return source_add_hosts(reader->source, reader->group, words.items[0], vars, err);
}

static bool read_line(Reader *reader, Str line, Error *err) {
    if (line.len == 0 || line.ptr[0] == '#' || line.ptr[0] == ';')
        return true;
    if (str_has_byte(line, '\0') || !utf8_is_valid(line))
        return fail(err, "this line is not UTF-8 text");
    Str name, kind;
    if (split_header(line, &name, &kind))
        return start_section(reader, name, kind, err);
    if (line.ptr[0] == '[' && line.ptr[line.len - 1] == ']')
        return fail(err,
                    "Invalid section entry: '%.*s'. Please make sure that there are no spaces in "
                    "the section entry, and that there are no other invalid characters",
                    STR_ARG(line));
    if (reader->kind == SECTION_CHILDREN)
        return read_child(reader, line, err);
    return (reader->kind == SECTION_VARS ? read_group_var : read_host)(reader, line, err);
}

static bool check_nothing_awaited(const Reader *reader, Error *err) {
    for (size_t i = 0; i < reader->awaited->count; i++) {
        const char *name = reader->awaited->entries[i].key->text.ptr;
        const Value *parents = reader->awaited->entries[i].value;
        if (parents->kind == VALUE_NULL)
            continue;
        if (parents->count == 0)
            return fail_at(err, value_pos(parents),
                           "Section [%s:vars] not valid for undefined group '%s'.", name, name);
        return fail_at(err, value_pos(parents),
                       "Section [%s:children] includes undefined group '%s'.",
                       parents->items[0]->text.ptr, name);
    }
    return true;
}

static bool read_ini(const Source *source, Error *err) {
    SCRATCH(line_arena);
    Reader reader = {.source = source,
                     .inventory = source->inventory,
                     .line_arena = line_arena,
                     .pos = {.file = source->path},
                     .group = source->inventory->ungrouped,
                     .keys = map_new(source->scratch),
                     .awaited = map_new(source->scratch)};
    Str text, line;
    bool was_vault;
    if (!loader_read(template_env_loader(source->inventory->env), source->scratch, source->path,
                     &text, &was_vault, err))
        return false;
    for (text = utf8_skip_bom(text); next_saved_line(&text, &line); arena_reset(line_arena)) {
        reader.pos.line++;
        if (!read_line(&reader, unicode_trim(line), err))
            return fail_located(err, reader.pos) || fail_parsing(was_vault, err);
    }
    return check_nothing_awaited(&reader, err);
}

static bool may_be_ini(const char *path) {
    return file_exists(path) && !path_has_extension(path, ".toml");
}

INVENTORY_FORMAT(format_ini) = {"ini", may_be_ini, read_ini};
