/* Finds the format of each source, and walks folders of them. */
#include "base/excerpt.h"
#include "base/file.h"
#include "base/path.h"
#include "base/regex.h"
#include "config/config.h"
#include "inventory/formats/python_plugin.h"
#include "plugin/finder.h"

#define SYSTEM_INVENTORY "/etc/ansible/hosts"

enum { FOLDER_DEPTH_LIMIT = 16 };

SETTING(setting_sources) = {
    .name = "DEFAULT_HOST_LIST",
    .type = SETTING_PATH_ITEMS,
    .env = WORDS("ANSIBLE_INVENTORY"),
    .ini = WORDS("defaults.inventory"),
    .fallback = SYSTEM_INVENTORY,
    .summary = "The inventory sources to read when -i names none.",
};

SETTING(setting_formats) = {
    .name = "INVENTORY_ENABLED",
    .type = SETTING_LIST,
    .env = WORDS("ANSIBLE_INVENTORY_ENABLED"),
    .ini = WORDS("inventory.enable_plugins"),
    .fallback = "host_list,script,auto,yaml,ini,toml",
    .summary = "The formats to try on each source, in order.",
};

SETTING(setting_ignored_endings) = {
    .name = "INVENTORY_IGNORE_EXTS",
    .type = SETTING_LIST,
    .env = WORDS("ANSIBLE_INVENTORY_IGNORE"),
    .ini = WORDS("defaults.inventory_ignore_extensions", "inventory.ignore_extensions"),
    .fallback = ".pyc,.pyo,.swp,.bak,~,.rpm,.md,.txt,.rst,.orig,.cfg,.retry",
    .summary = "The endings of the names to skip in an inventory folder.",
};

SETTING(setting_ignored_patterns) = {
    .name = "INVENTORY_IGNORE_PATTERNS",
    .type = SETTING_LIST,
    .env = WORDS("ANSIBLE_INVENTORY_IGNORE_REGEX"),
    .ini = WORDS("defaults.inventory_ignore_patterns", "inventory.ignore_patterns"),
    .summary = "Regular expressions for the names to skip in an inventory folder.",
};

SETTING(setting_any_unparsed_fails) = {
    .name = "INVENTORY_ANY_UNPARSED_IS_FAILED",
    .type = SETTING_BOOL,
    .env = WORDS("ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED"),
    .ini = WORDS("inventory.any_unparsed_is_failed"),
    .fallback = "false",
    .summary = "Stop if any inventory source cannot be read.",
};

SETTING(setting_unparsed_fails) = {
    .name = "INVENTORY_UNPARSED_IS_FAILED",
    .type = SETTING_BOOL,
    .env = WORDS("ANSIBLE_INVENTORY_UNPARSED_FAILED"),
    .ini = WORDS("inventory.unparsed_is_failed"),
    .fallback = "false",
    .summary = "Stop if no inventory source can be read.",
};

SETTING(setting_unparsed_warning) = {
    .name = "INVENTORY_UNPARSED_WARNING",
    .type = SETTING_BOOL,
    .env = WORDS("ANSIBLE_INVENTORY_UNPARSED_WARNING"),
    .ini = WORDS("inventory.inventory_unparsed_warning"),
    .fallback = "true",
    .summary = "Warn if no inventory source can be read.",
};

static bool may_name_a_plugin(const char *path) {
    return file_exists(path) && (path_is_yaml(path) || path_has_extension(path, ".config"));
}

/* Leaves the error's message absent if the file is not for `only`, or for any format if NULL. */
static bool read_plugin_file(const Source *source, const InventoryFormat *only, Error *err) {
    const Value *options;
    if (!loader_data(template_env_loader(source->inventory->env), source->path, &options, err))
        return false;
    const Value *name = map_get(options, "plugin");
    if (!value_is(name, VALUE_STRING))
        return false;
    if (python_format_is_meant(name->text))
        return !only && (python_format_read(source, name->text, err) ||
                         (!err->message.ptr &&
                          fail(err, "the inventory plugin '%s' does not accept a file of this name",
                               name->text.ptr)));
    const InventoryFormat *format = format_find(name->text);
    if (format && format->configure)
        return (!only || only == format) && format->configure(source, options, err);
    /* To go on without this source's hosts would run the play on the wrong ones. */
    return fail_as(err, ERROR_USAGE, value_pos(name),
                   "muster does not have the inventory plugin '%s', and %s", name->text.ptr,
                   format ? "that format takes no `plugin` key"
                          : plugin_find(PLUGIN_INVENTORY, name->text, NULL)->problem);
}

static bool read_any_plugin_file(const Source *source, Error *err) {
    return read_plugin_file(source, NULL, err);
}

INVENTORY_FORMAT(format_auto) = {"auto", may_name_a_plugin, read_any_plugin_file};

static bool try_format(const Source *source, Str name, Error *err) {
    if (python_format_is_meant(name))
        return python_format_read(source, name, err);
    const InventoryFormat *format = format_find(name);
    if (!format)
        return false;
    if (format->configure)
        return may_name_a_plugin(source->path) && read_plugin_file(source, format, err);
    return format->accepts(source->path) && format->read(source, err);
}

static const Value *origin_of(Arena *arena, const char *path) {
    Value *origin = map_new(arena);
    map_set(arena, origin, "inventory_file", value_c_string(arena, path));
    map_set(arena, origin, "inventory_dir",
            value_c_string(arena, path && file_exists(path) ? path_parent(arena, path) : NULL));
    return value_mark_lasting(origin);
}

static Str describe_failure(Arena *arena, const char *path, const char *format,
                            const Error *cause) {
    Buf text = {.arena = arena};
    buf_format(&text, "Failed to parse inventory with '%s' plugin: %s\n", format,
               cause->message.ptr);
    if (cause->pos.file)
        pos_describe(&text, cause->pos);
    else
        buf_format(&text, "Origin: %s", path);
    return str_trim_end(buf_str(&text));
}

/* Each format's complaint is shown only if none of them can read the source. */
static bool read_file(Inventory *inventory, const char *path, bool *parsed, Error *err) {
    SCRATCH(scratch);
    inventory->origin = origin_of(inventory->arena, path);
    Source source = {inventory, map_get(inventory->origin, "inventory_file")->text.ptr, scratch};
    const Value *formats = config_value(&setting_formats);
    StrList failures = {0};
    for (size_t i = 0; !*parsed && i < list_count(formats); i++) {
        Str format = formats->items[i]->text;
        Error cause = {.arena = scratch};
        *parsed = try_format(&source, format, &cause);
        if (*parsed || !cause.message.ptr)
            continue;
        if (cause.kind == ERROR_USAGE || cause.kind == ERROR_INTERRUPTED)
            return fail_as(err, cause.kind == ERROR_USAGE ? ERROR_GENERAL : cause.kind, cause.pos,
                           "%s", cause.message.ptr);
        vec_push(scratch, &failures, describe_failure(scratch, path, format.ptr, &cause));
    }
    for (size_t i = 0; !*parsed && i < failures.count; i++)
        warning("%.*s", STR_ARG(failures.items[i]));
    return true;
}

static bool is_ignored(Arena *arena, Str name, bool *ignored, Error *err) {
    const Value *endings = config_value(&setting_ignored_endings);
    const Value *patterns = config_value(&setting_ignored_patterns);
    *ignored =
        name.ptr[0] == '.' || str_is_one_of(name, WORDS("group_vars", "host_vars", "vars_plugins"));
    for (size_t i = 0; !*ignored && i < list_count(endings); i++)
        *ignored = str_ends_with(name, endings->items[i]->text);
    for (size_t i = 0; !*ignored && i < list_count(patterns); i++) {
        const Regex *regex;
        if (!regex_compile(arena, patterns->items[i]->text, 0, &regex, err) ||
            !regex_test(regex, name, REGEX_ANYWHERE, ignored, err))
            return fail_context(err, "%s", setting_ignored_patterns.name);
    }
    return true;
}

static bool read_source(Inventory *inventory, const char *path, int depth, bool *any_parsed,
                        Error *err);

static bool read_folder(Inventory *inventory, const char *path, int depth, bool *parsed,
                        Error *err) {
    SCRATCH(scratch);
    StrList names;
    if (depth > FOLDER_DEPTH_LIMIT)
        return fail(err, "inventory folders nest more than %d deep at %s", FOLDER_DEPTH_LIMIT,
                    path);
    if (!folder_list(scratch, path, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        bool ignored;
        if (!is_ignored(scratch, names.items[i], &ignored, err) ||
            (!ignored && !read_source(inventory, path_join(scratch, path, names.items[i].ptr),
                                      depth + 1, parsed, err)))
            return false;
    }
    return true;
}

static bool read_source(Inventory *inventory, const char *path, int depth, bool *any_parsed,
                        Error *err) {
    bool parsed = false;
    if (!(file_is_folder(path) ? read_folder(inventory, path, depth, &parsed, err)
                               : read_file(inventory, path, &parsed, err)))
        return false;
    *any_parsed |= parsed;
    if (parsed || (strcmp(path, SYSTEM_INVENTORY) == 0 && !file_exists(path)))
        return true;
    const char *cause = file_exists(path) ? "" : ": it does not exist";
    if (config_bool(&setting_any_unparsed_fails))
        return fail(err, "Completely failed to parse inventory source %s%s", path, cause);
    warning("Unable to parse %s as an inventory source%s", path, cause);
    return true;
}

static bool check_formats(Error *err) {
    const Value *formats = config_value(&setting_formats);
    bool any = false;
    for (size_t i = 0; i < list_count(formats); i++) {
        bool known =
            format_find(formats->items[i]->text) || python_format_is_meant(formats->items[i]->text);
        if (!known)
            warning("Failed to load inventory plugin, skipping %s", formats->items[i]->text.ptr);
        any |= known;
    }
    return any || fail(err, "No inventory plugins available to generate inventory, make sure you "
                            "have at least one enabled.");
}

bool sources_read(Inventory *inventory, Error *err) {
    SCRATCH(scratch);
    bool parsed = false;
    if (!check_formats(err))
        return false;
    for (size_t i = 0; i < inventory->sources->count; i++) {
        const char *path = inventory->sources->items[i]->text.ptr;
        if (file_exists(path) || !strchr(path, ','))
            vars_add_source_folder(inventory,
                                   file_is_folder(path) ? path : path_parent(scratch, path));
        if (!read_source(inventory, path, 0, &parsed, err))
            return false;
    }
    inventory->origin = origin_of(inventory->arena, NULL);
    if (parsed)
        return inventory_settle(inventory, err);
    /* What a broken source left behind does not become part of "all". */
    inventory->settled_groups = inventory->groups.count;
    inventory->settled_hosts = inventory->host_indexes->count;
    if (config_bool(&setting_unparsed_fails))
        return fail(err, "No inventory was parsed, please check your configuration and options.");
    if (config_bool(&setting_unparsed_warning) && !inventory->is_optional)
        warning("No inventory was parsed, only implicit localhost is available");
    return true;
}

bool inventory_load(Inventory *inventory, StrList sources, const Value *extra_vars, Error *err) {
    Arena *arena = inventory->arena;
    Value *paths = list_new(arena);
    for (size_t i = 0; i < sources.count; i++) {
        const char *path = str_to_c(arena, sources.items[i]);
        if (!strchr(path, ',') || file_exists(path))
            path = *path ? path_absolute(arena, path_expand(arena, path)) : NULL;
        if (path)
            list_push(arena, paths, value_c_string(arena, path));
    }
    inventory->sources = sources.count ? value_mark_lasting(paths) : config_value(&setting_sources);
    inventory->extra_vars = value_keep(arena, extra_vars);
    return sources_read(inventory, err);
}

void inventory_make_optional(Inventory *inventory) {
    inventory->is_optional = true;
}

void inventory_bypass_caches(Inventory *inventory) {
    inventory->ignores_caches = true;
}

const Value *inventory_sources(const Inventory *inventory) {
    return inventory->sources;
}
