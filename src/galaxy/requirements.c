#include "galaxy/requirements.h"

#include "base/file.h"
#include "base/path.h"
#include "report/display.h"
#include "value/convert.h"
#include "value/yaml.h"

const char *entry_field(Arena *arena, const Value *entry, const char *name) {
    const Value *value = map_get(entry, name);
    Str text = value_is_none(value) ? S("") : str_trim(value_to_str(arena, value));
    return text.len ? str_to_c(arena, text) : NULL;
}

/* To YAML, the version 1.10 is the number 1.1. */
static void respell_versions(const Value *spellings, const Value *data) {
    for (size_t i = 0; i < list_count(data); i++)
        respell_versions(spellings, data->items[i]);
    for (size_t i = 0; i < map_count(data); i++) {
        MapEntry *entry = &data->entries[i];
        if (str_is(value_text(entry->key), "version"))
            entry->value = yaml_spelling(spellings, entry->value);
        respell_versions(spellings, entry->value);
    }
}

static bool read_data(Arena *arena, const char *path, const Value **data, Error *err) {
    YamlSource source = {.file = path, .spellings = map_new(arena)};
    Str text;
    if (!file_read(arena, path, &text, err) || !json_or_yaml_parse(arena, text, source, data, err))
        return false;
    respell_versions(source.spellings, *data);
    return true;
}

const Value *data_if_readable(Arena *arena, const char *path) {
    const Value *data;
    return read_data(arena, path, &data, &(Error){.arena = arena}) ? data : NULL;
}

StrList search_folders(Arena *arena, StrList given, const char *setting) {
    StrList folders = {0};
    for (size_t i = 0; i < given.count; i++) {
        StrList parts = str_split(arena, given.items[i], S(":"));
        for (size_t at = 0; at < parts.count; at++)
            vec_push(arena, &folders,
                     str_from(path_absolute(arena,
                                            path_expand(arena, str_to_c(arena, parts.items[at])))));
    }
    const Value *configured = config_value(config_find(str_from(setting)));
    for (size_t i = 0; i < list_count(configured); i++)
        vec_push(arena, &folders, configured->items[i]->text);
    return folders;
}

void progress(const char *format, ...) {
    SCRATCH(scratch);
    va_list arguments;
    va_start(arguments, format);
    display_line(DISPLAY_OUT, COLOR_NONE, str_vformat(scratch, format, arguments));
    va_end(arguments);
}

static bool check_list(const Value *value, const char *what, Error *err) {
    return value_is_none(value) || value->kind == VALUE_LIST ||
           fail_at(err, value_pos(value), "%s must be a list, not a %s", what,
                   value_type_name(value));
}

static bool expand_includes(Arena *arena, const Value *entries, const Value **out, Error *err) {
    Value *roles = list_new(arena);
    *out = roles;
    for (size_t i = 0; i < list_count(entries); i++) {
        const Value *entry = entries->items[i], *included;
        const char *path = entry_field(arena, entry, "include");
        if (!path)
            list_push(arena, roles, entry);
        else if (read_data(arena, path, &included, err) && check_list(included, path, err))
            list_extend(arena, roles, included);
        else
            return fail_located(err, value_pos(entry));
    }
    return true;
}

bool requirements_read(Arena *arena, const char *path, Requirements *out, Error *err) {
    const Value *data;
    if (!file_exists(path))
        return fail(err, "The requirements file '%s' does not exist.", path);
    if (!read_data(arena, path, &data, err))
        return false;
    if (data->kind != VALUE_LIST && data->kind != VALUE_MAP)
        return fail(err, "No requirements found in file '%s'", path);
    for (size_t i = 0; i < map_count(data); i++) {
        const Value *key = data->entries[i].key;
        if (!str_is_one_of(value_text(key), WORDS("roles", "collections")))
            return fail_at(err, value_pos(key),
                           "Expecting only 'roles' and/or 'collections' as base keys in the "
                           "requirements file. Found: %s",
                           value_to_str(arena, key).ptr);
    }
    const Value *roles = data->kind == VALUE_LIST ? data : map_get(data, "roles");
    out->collections = map_get(data, "collections");
    return check_list(roles, "'roles'", err) &&
           check_list(out->collections, "'collections'", err) &&
           expand_includes(arena, roles, &out->roles, err);
}

bool install_folder(Arena *arena, const GalaxyOptions *options, const char *setting,
                    const char **folder, Error *err) {
    StrList given = {.items = &(Str){0}, .count = options->path != NULL};
    given.items[0] = str_from(options->path);
    StrList folders = search_folders(arena, given, setting);
    *folder = folders.count ? folders.items[0].ptr : NULL;
    return *folder || fail_usage(err, "%s names no folder to install in", setting);
}
