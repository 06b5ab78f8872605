#include "config/project_file.h"

#include "base/file.h"
#include "base/path.h"
#include "base/suggest.h"
#include "value/convert.h"
#include "value/yaml.h"

typedef struct {
    Arena *arena;
    ConfigEntries known;
    const Value *spellings; /* as `yaml_spelling` takes them */
    Value *keys;
} Reader;

/* `*out` is NULL for a section, such as "server" of "server.listen". */
static bool find_setting(Arena *arena, ConfigEntries known, Str name, Pos pos, const Setting **out,
                         Error *err) {
    Suggestion near = {.typed = name};
    for (size_t i = 0; i < known.count; i++) {
        Str key = str_from(known.items[i].setting->key);
        if (!key.ptr)
            continue;
        /* Without what lies below the name's level. */
        Str level = str_slice(key, 0, name.len);
        level.len += strcspn(key.ptr + level.len, ".");
        *out = level.len == key.len ? known.items[i].setting : NULL;
        if (str_equal(name, level))
            return true;
        suggestion_offer(&near, str_copy(arena, level));
    }
    return fail_at(err, pos, "'%s' is not a setting%s", near.typed.ptr,
                   suggestion_text(arena, &near));
}

static const Value *text_at(Arena *arena, Str text, Pos pos) {
    Value *value = value_new_at(arena, VALUE_STRING, pos);
    value->text = str_copy(arena, text);
    return value;
}

/* For a setting of text, `007` and `no` are not a number and a boolean. */
static Str scalar_text(const Reader *reader, const Setting *setting, const Value *value) {
    if (setting->type == SETTING_STRING || setting->type == SETTING_LIST ||
        setting->type == SETTING_PATH)
        value = yaml_spelling(reader->spellings, value);
    return str_trim(value_to_str(reader->arena, value));
}

/* Each item is taken whole, whatever commas or quotes it has. */
static bool read_list(const Reader *reader, const Setting *setting, const Value *items, Pos pos,
                      Error *err) {
    Arena *arena = reader->arena;
    Value *texts = value_new_at(arena, VALUE_LIST, pos);
    for (size_t i = 0; i < items->count; i++) {
        const Value *item = items->items[i];
        if (item->kind == VALUE_MAP || item->kind == VALUE_LIST || item->kind == VALUE_NULL)
            return fail_at(err, value_pos(item), "an item of %s must be text, not a %s",
                           setting->key, value_type_name(item));
        Str text = scalar_text(reader, setting, item);
        if (text.len)
            list_push(arena, texts, value_string(arena, text));
    }
    map_set(arena, reader->keys, setting->key, texts);
    return true;
}

static bool read_value(const Reader *reader, const Setting *setting, const Value *value, Pos pos,
                       Error *err) {
    Arena *arena = reader->arena;
    bool truth;
    if (setting->type == SETTING_DATA) {
        map_set(arena, reader->keys, setting->key, value);
        return value->kind == VALUE_MAP || value->kind == VALUE_LIST ||
               fail_at(err, pos, "%s must be a map or a list", setting->key);
    }
    if (value->kind == VALUE_LIST && setting->type == SETTING_LIST)
        return read_list(reader, setting, value, pos, err);
    if (value->kind == VALUE_MAP || value->kind == VALUE_LIST)
        return fail_at(err, pos, "%s takes one value, not a %s", setting->key,
                       value_type_name(value));
    if (setting->type == SETTING_BOOL && !value_to_bool(value, &truth))
        return fail_at(err, pos, "%s must be true or false", setting->key);
    if (value->kind == VALUE_INT && value->integer < 0)
        return fail_at(err, pos, "%s cannot be negative", setting->key);
    map_set(arena, reader->keys, setting->key,
            text_at(arena, scalar_text(reader, setting, value), pos));
    return true;
}

/* `prefix` is empty, or the name of a section and a dot. */
static bool read_section(const Reader *reader, const char *prefix, const Value *section,
                         Error *err) {
    Arena *arena = reader->arena;
    for (size_t i = 0; i < map_count(section); i++) {
        const Value *value = section->entries[i].value;
        Pos pos = value_pos(section->entries[i].key);
        Str name =
            str_format(arena, "%s%s", prefix, value_to_str(arena, section->entries[i].key).ptr);
        const Setting *setting;
        if (!find_setting(arena, reader->known, name, pos, &setting, err))
            return false;
        if (value_is_none(value))
            continue;
        if (!setting && value->kind != VALUE_MAP)
            return fail_at(err, pos, "%s must be a map of settings", name.ptr);
        if (setting ? !read_value(reader, setting, value, pos, err)
                    : !read_section(reader, str_format(arena, "%s.", name.ptr).ptr, value, err))
            return false;
    }
    return true;
}

static bool read_file(Arena *arena, ProjectFile file, ConfigEntries known, Value *keys,
                      Error *err) {
    YamlSource source = {.file = str_to_c(arena, str_from(file.path)),
                         .duplicates = YAML_DUPLICATES_ERROR,
                         .spellings = map_new(arena)};
    Str text;
    const Value *document;
    if (!file_read(arena, file.path, &text, err) ||
        !yaml_parse(arena, text, source, &document, err))
        return false;
    /* A playbook that installs muster may well have this name. */
    if (document->kind == VALUE_LIST && !file.is_named)
        return true;
    Pos start = {source.file, 1, 1};
    if (document->kind != VALUE_MAP && document->kind != VALUE_NULL)
        return fail_at(err, start, "a configuration file must be a mapping, not a %s",
                       value_type_name(document));
    if (str_starts_with(str_from(path_name(file.path)), S("goherence.")))
        map_set(arena, keys, "dialect", text_at(arena, S("goherence"), start));
    Reader reader = {arena, known, source.spellings, keys};
    return file.is_replaced || read_section(&reader, "", document, err);
}

bool project_files_read(Arena *arena, ProjectFiles files, ConfigEntries known, const Value **out,
                        Error *err) {
    Value *keys = map_new(arena);
    *out = keys;
    for (size_t i = 0; i < files.count; i++)
        if (!read_file(arena, files.items[i], known, keys, err)) {
            err->kind = ERROR_USAGE;
            return false;
        }
    return true;
}
