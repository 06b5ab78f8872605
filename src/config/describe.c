#include "config/describe.h"

#include "base/credentials.h"
#include "base/shell.h"
#include "base/suggest.h"

#include <stdlib.h>
#include <unistd.h>

static const char *const type_names[] = {"string", "boolean",  "integer",  "float",   "list",
                                         "path",   "pathspec", "pathlist", "integer", "raw"};
static const char *const support_names[] = {"obeyed", "accepted, without effect",
                                            "refused unless it is the default"};

static int by_name(const void *left, const void *right) {
    const Setting *a = ((const ConfigEntry *)left)->setting,
                  *b = ((const ConfigEntry *)right)->setting;
    int order = str_compare(str_from(a->plugin), str_from(b->plugin));
    return order ? order : strcmp(a->name, b->name);
}

ConfigEntries config_select(Arena *arena, const char *kind, StrList plugins) {
    ConfigEntries entries = {0};
    for (size_t i = 0, count = config_count(); i < count; i++) {
        const char *plugin = config_at(i)->setting->plugin;
        Str its_kind, name;
        str_cut(str_from(plugin ? plugin : "base"), S("."), &its_kind, &name);
        if (strcmp(kind, "all") == 0 ||
            (str_is(its_kind, kind) && (!plugins.count || strlist_has(plugins, name))))
            vec_push(arena, &entries, *config_at(i));
    }
    if (entries.count)
        qsort(entries.items, entries.count, sizeof(ConfigEntry), by_name);
    return entries;
}

static const Value *full_name(Arena *arena, const Setting *setting) {
    return setting->plugin ? value_format(arena, "%s.%s", setting->plugin, setting->name)
                           : value_c_string(arena, setting->name);
}

static void split_key(const char *source, Str *section, Str *key) {
    const char *dot = strrchr(source, '.');
    *section = (Str){source, (size_t)(dot - source)};
    *key = str_from(dot + 1);
}

static const Value *describe_sources(Arena *arena, const char *const *sources, bool in_file) {
    Value *list = list_new(arena);
    for (; sources && *sources; sources++) {
        Value *source = map_new(arena);
        Str section, name = str_from(*sources);
        if (in_file) {
            split_key(*sources, &section, &name);
            map_set(arena, source, "section", value_string(arena, section));
        }
        map_set(arena, source, in_file ? "key" : "name", value_string(arena, name));
        list_push(arena, list, source);
    }
    return list;
}

const Value *config_definitions(Arena *arena, ConfigEntries entries) {
    Value *definitions = map_new(arena);
    for (size_t i = 0; i < entries.count; i++) {
        const Setting *setting = entries.items[i].setting;
        Value *definition = map_new(arena), *choices = list_new(arena);
        map_set(arena, definition, "default", value_c_string(arena, setting->fallback));
        map_set(arena, definition, "type", value_c_string(arena, type_names[setting->type]));
        map_set(arena, definition, "env", describe_sources(arena, setting->env, false));
        map_set(arena, definition, "ini", describe_sources(arena, setting->ini, true));
        map_set(arena, definition, "support",
                value_c_string(arena, support_names[entries.items[i].support]));
        if (setting->key)
            map_set(arena, definition, "muster_yml", value_c_string(arena, setting->key));
        if (setting->summary)
            map_set(arena, definition, "description", value_c_string(arena, setting->summary));
        for (const char *const *choice = setting->choices; choice && *choice; choice++)
            list_push(arena, choices, value_c_string(arena, *choice));
        if (choices->count)
            map_set(arena, definition, "choices", choices);
        map_put(arena, definitions, full_name(arena, setting), definition);
    }
    return definitions;
}

static const Value *masked_value(Arena *arena, const ConfigEntry *entry) {
    Str text = value_text(entry->value);
    if (text.len && name_is_credential(str_from(entry->setting->name)))
        return value_c_string(arena, "********");
    if (!str_contains(text, S("://")))
        return entry->value;
    return value_string(arena, entry->setting->type == SETTING_PATH
                                   ? url_without_password(arena, text)
                                   : urls_mask(arena, text));
}

Value *config_dump(Arena *arena, ConfigEntries entries, bool only_changed, bool masks) {
    Value *dump = list_new(arena);
    for (size_t i = 0; i < entries.count; i++) {
        const ConfigEntry *entry = &entries.items[i];
        if (only_changed && !entry->variable && !entry->pos.file)
            continue;
        Value *item = map_new(arena);
        map_set(arena, item, "name", full_name(arena, entry->setting));
        map_set(arena, item, "origin",
                entry->variable
                    ? value_format(arena, "env: %s", entry->variable)
                    : value_c_string(arena, entry->pos.file ? entry->pos.file : "default"));
        map_set(arena, item, "value", masks ? masked_value(arena, entry) : entry->value);
        list_push(arena, dump, item);
    }
    return dump;
}

static const char *last_of(const char *const *names) {
    while (names && names[0] && names[1])
        names++;
    return names ? *names : NULL;
}

/* A setting that has no default is always commented out: an empty value is not the same. */
static Str sample_lines(Arena *arena, const Setting *setting, Str name, bool as_environment,
                        bool commented_out) {
    Str value = str_from(setting->fallback);
    return str_format(arena, "# (%s) %s\n%s%s%.*s=%s\n\n", type_names[setting->type],
                      setting->summary ? setting->summary : setting->name,
                      commented_out || !value.ptr ? (as_environment ? "#" : ";") : "",
                      as_environment ? "export " : "", STR_ARG(name),
                      as_environment ? shell_quote(arena, value).ptr : str_to_c(arena, value));
}

Str config_sample(Arena *arena, ConfigEntries entries, bool as_environment, bool commented_out) {
    Value *sections = map_new(arena);
    for (size_t i = 0; i < entries.count; i++) {
        const Setting *setting = entries.items[i].setting;
        /* One that has a key ends with muster's own variable, which Ansible would not know. */
        const char *source = as_environment && setting->key && setting->env
                                 ? setting->env[0]
                                 : last_of(as_environment ? setting->env : setting->ini);
        Str section = S(""), name = str_from(source);
        if (!source || entries.items[i].support != SUPPORT_OBEYED)
            continue;
        if (!as_environment)
            split_key(source, &section, &name);
        if (!map_get_str(sections, section))
            map_set_str(arena, sections, section, map_new(arena));
        Value *keys = (Value *)map_get_str(sections, section);
        if (!map_get_str(keys, name))
            map_set_str(arena, keys, name,
                        value_borrow(arena, sample_lines(arena, setting, name, as_environment,
                                                         commented_out)));
    }
    Buf out = {.arena = arena};
    for (size_t i = 0; i < sections->count; i++) {
        const Value *keys = sections->entries[i].value;
        if (!as_environment)
            buf_format(&out, "[%s]\n", sections->entries[i].key->text.ptr);
        for (size_t at = 0; at < keys->count; at++)
            buf_add(&out, keys->entries[at].value->text);
    }
    return buf_str(&out);
}

/* NULL if it is known; otherwise a suggestion, which may be empty. */
static const char *hint_if_unknown(Arena *arena, ConfigEntries known, Str name,
                                   bool in_environment) {
    Suggestion near = {.typed = name};
    for (size_t i = 0; i < known.count; i++) {
        const Setting *setting = known.items[i].setting;
        for (const char *const *source = in_environment ? setting->env : setting->ini;
             source && *source; source++) {
            if (str_is(name, *source))
                return NULL;
            suggestion_offer(&near, str_from(*source));
        }
    }
    return suggestion_text(arena, &near);
}

static size_t find_unknown_variables(Arena *arena, ConfigEntries known, ProblemSink report) {
    size_t count = 0;
    for (char **variable = environ; *variable; variable++) {
        Str name = {*variable, strcspn(*variable, "=")};
        if (!str_starts_with(name, S("ANSIBLE_")) || str_is(name, "ANSIBLE_CONFIG") ||
            str_starts_with(name, S("ANSIBLE_TEST_")) || str_starts_with(name, S("ANSIBLE_LINT_")))
            continue;
        const char *hint = hint_if_unknown(arena, known, name, true);
        if (hint)
            report(str_format(arena, "Found unknown environment variable '%.*s'%s", STR_ARG(name),
                              hint),
                   (Pos){0});
        count += hint != NULL;
    }
    return count;
}

size_t config_find_unknown(ConfigEntries known, bool in_environment, ProblemSink report) {
    SCRATCH(scratch);
    if (in_environment)
        return find_unknown_variables(scratch, known, report);
    const Value *sections = config_sections();
    size_t count = 0;
    for (size_t i = 0; i < map_count(sections); i++) {
        const char *section = sections->entries[i].key->text.ptr;
        const Value *keys = sections->entries[i].value;
        for (size_t at = 0; at < keys->count; at++) {
            const char *key = keys->entries[at].key->text.ptr;
            const char *hint =
                hint_if_unknown(scratch, known, str_format(scratch, "%s.%s", section, key), false);
            if (hint)
                report(str_format(scratch, "Found unknown key '%s' in section '%s'%s", key, section,
                                  hint),
                       value_pos(keys->entries[at].value));
            count += hint != NULL;
        }
    }
    return count;
}
