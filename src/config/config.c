#include "config/config.h"

#include "base/file.h"
#include "base/path.h"
#include "config/catalog.h"
#include "config/project_file.h"
#include "config/typing.h"
#include "value/ini.h"

#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

RECORD_TABLE(settings, Setting);

SETTING(setting_home) = {
    .name = "ANSIBLE_HOME",
    .type = SETTING_PATH,
    .env = WORDS("ANSIBLE_HOME"),
    .ini = WORDS("defaults.home"),
    .fallback = "~/.ansible",
    .summary = "The folder under which roles and collections are kept by default.",
};

enum { SLOT_BITS = 11, SLOT_COUNT = 1 << SLOT_BITS };

static struct {
    Arena *arena;
    ConfigEntries entries;
    ConfigEntry *slots[SLOT_COUNT]; /* by the address of the setting */
    const char *file, *project_file, *home;
    const Value *sections; /* of ansible.cfg */
    const Value *keys;     /* of muster.yml */
    atomic_bool ready;
} config;

static ConfigEntry **slot_of(const Setting *setting) {
    size_t at = (uint64_t)(uintptr_t)setting * 0x9E3779B97F4A7C15u >> (64 - SLOT_BITS);
    while (config.slots[at] && config.slots[at]->setting != setting)
        at = (at + 1) % SLOT_COUNT;
    return &config.slots[at];
}

static const Value *fallback_of(Arena *arena, const Setting *setting) {
    const Value *value = &value_null;
    SettingText source = {.text = str_from(setting->fallback),
                          .origin = "fallback",
                          .home = setting->plugin ? NULL : config.home};
    Error err = {.arena = arena};
    if (setting->fallback && !setting_parse(arena, setting, source, &value, &err))
        warning("the fallback of %s is wrong: %s", setting->name, err.message.ptr);
    return value_mark_lasting(value);
}

static void build_entries(void) {
    config.arena = arena_new();
    for (size_t i = 0; i < RECORD_COUNT(settings); i++)
        vec_push(config.arena, &config.entries, (ConfigEntry){.setting = RECORD_AT(settings, i)});
    catalog_add(config.arena, &config.entries);
    assert(config.entries.count < SLOT_COUNT / 2);
    for (size_t i = 0; i < config.entries.count; i++) {
        ConfigEntry *entry = &config.entries.items[i];
        entry->value = fallback_of(config.arena, entry->setting);
        *slot_of(entry->setting) = entry;
    }
    atomic_store(&config.ready, true);
}

static void ensure_entries(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!atomic_load(&config.ready))
        pthread_once(&once, build_entries);
}

static const Value *find_in_sections(const Setting *setting) {
    const Value *found = NULL;
    for (const char *const *name = setting->ini; name && *name; name++) {
        const char *dot = strrchr(*name, '.');
        const Value *value =
            ini_get(config.sections, (Str){*name, (size_t)(dot - *name)}, str_from(dot + 1));
        found = value ? value : found;
    }
    return found;
}

/* The text that the environment or else a file has for a setting. Notes which in `entry`. */
static SettingText find_text(Arena *arena, ConfigEntry *entry) {
    for (const char *const *name = entry->setting->env; name && *name; name++)
        if (getenv(*name))
            entry->variable = *name;
    if (entry->variable)
        return (SettingText){.text = str_from(getenv(entry->variable)), .origin = entry->variable};
    const Value *data = entry->setting->key ? map_get(config.keys, entry->setting->key) : NULL;
    const Value *value = data ? data : find_in_sections(entry->setting);
    if (!value)
        return (SettingText){0};
    entry->pos = value_pos(value);
    return (SettingText){
        .text = value->kind == VALUE_STRING ? value->text : S(""),
        .data = data,
        .origin = str_format(arena, "%s:%u", entry->pos.file, entry->pos.line).ptr,
        .folder = path_parent(arena, entry->pos.file),
    };
}

bool config_read(Arena *arena, ConfigEntry *entry, Error *err) {
    const Setting *setting = entry->setting;
    const Value *fallback = fallback_of(arena, setting), *value;
    *entry = (ConfigEntry){.setting = setting, .support = entry->support, .value = fallback};
    SettingText source = find_text(arena, entry);
    if (!source.text.ptr)
        return true;
    if (!setting_parse(arena, setting, source, &value, err))
        return fail_as(err, ERROR_USAGE, entry->pos,
                       "Config '%s' from '%s' has an invalid value: %s", setting->name,
                       source.origin, err->message.ptr);
    if (value_is_none(value))
        return true;
    bool is_default = value_equal(value, fallback) || (!setting->fallback && !value_truthy(value));
    if (entry->support == SUPPORT_REFUSED && !is_default)
        return fail_as(err, ERROR_USAGE, entry->pos,
                       "%s sets %s, which would change results and which muster does not support",
                       source.origin, setting->name);
    entry->value = value_mark_lasting(value);
    return true;
}

static bool read_sections(const char *path, Error *err) {
    config.file = path ? str_to_c(config.arena, str_from(path)) : NULL;
    config.sections = NULL;
    if (!path)
        return true;
    if (!path_has_extension(path, ".cfg") && !path_has_extension(path, ".ini"))
        return fail(err, "Unsupported configuration file extension for %s: use .cfg or .ini", path);
    Str text;
    IniSource source = {.file = config.file, .inline_comments = true};
    return (file_read(config.arena, path, &text, err) &&
            ini_parse(config.arena, text, source, &config.sections, err)) ||
           fail_context(err, "Error reading config file (%s)", path);
}

bool config_load_files(const char *path, ProjectFiles project, Error *err) {
    ensure_entries();
    ConfigEntry *home = *slot_of(&setting_home);
    if (!read_sections(path, err)) {
        err->kind = ERROR_USAGE;
        return false;
    }
    if (!project_files_read(config.arena, project, config.entries, &config.keys, err) ||
        !config_read(config.arena, home, err))
        return false;
    config.home = home->value->text.ptr;
    config.project_file =
        project.count ? str_to_c(config.arena, str_from(project.items[project.count - 1].path))
                      : NULL;
    for (size_t i = 0; i < config.entries.count; i++)
        if (!config_read(config.arena, &config.entries.items[i], err))
            return false;
    return true;
}

static bool override(const char *key, SettingText source, Error *err) {
    for (size_t i = 0, count = config_count(); i < count; i++) {
        ConfigEntry *entry = &config.entries.items[i];
        if (!entry->setting->key || strcmp(entry->setting->key, key) != 0)
            continue;
        const Value *value;
        if (!setting_parse(config.arena, entry->setting, source, &value, err))
            return fail_usage(err, "%s: %s", source.origin, err->message.ptr);
        if (value_is_none(value))
            return fail_usage(err, "%s needs a value", source.origin);
        entry->value = value_keep(config.arena, value);
        entry->variable = source.origin;
    }
    return true;
}

bool config_override(const char *key, const char *flag, const char *text, Error *err) {
    return !text || override(key, (SettingText){.text = str_from(text), .origin = flag}, err);
}

bool config_override_list(const char *key, const char *origin, const Value *strings, Error *err) {
    return override(key, (SettingText){.data = strings, .origin = origin}, err);
}

const char *config_file(void) {
    return config.file;
}

const char *config_project_file(void) {
    return config.project_file;
}

Str config_describe(Arena *arena) {
    if (config.file && config.project_file)
        return str_format(arena, "Using %s and %s as config files", config.file,
                          config.project_file);
    const char *file = config.file ? config.file : config.project_file;
    return file ? str_format(arena, "Using %s as config file", file)
                : S("No config file found; using defaults");
}

const Value *config_sections(void) {
    return config.sections;
}

static const ConfigEntry *entry_of(const Setting *setting) {
    ensure_entries();
    const ConfigEntry *entry = *slot_of(setting);
    assert(entry);
    return entry;
}

const Value *config_value(const Setting *setting) {
    return entry_of(setting)->value;
}

SettingSource config_source(const Setting *setting) {
    const ConfigEntry *entry = entry_of(setting);
    if (entry->variable)
        return entry->variable[0] == '-' ? FROM_FLAG : FROM_ENVIRONMENT;
    if (!entry->pos.file)
        return FROM_FALLBACK;
    return config_is_project_file(entry->pos.file) ? FROM_PROJECT_FILE : FROM_ANSIBLE_FILE;
}

size_t config_count(void) {
    ensure_entries();
    return config.entries.count;
}

const ConfigEntry *config_at(size_t index) {
    return &config.entries.items[index];
}

const Setting *config_find(Str name) {
    for (size_t i = 0, count = config_count(); i < count; i++) {
        const Setting *setting = config_at(i)->setting;
        if (!setting->plugin && str_is(name, setting->name))
            return setting;
    }
    return NULL;
}
