/* YAML, JSON and TOML inventories: groups with `vars`, `hosts` and `children`. */
#include "base/file.h"
#include "base/path.h"
#include "config/config.h"
#include "inventory/formats/format.h"
#include "value/convert.h"
#include "value/toml.h"

SETTING(setting_yaml_extensions) = {
    .name = "yaml_extensions",
    .plugin = "inventory.yaml",
    .type = SETTING_LIST,
    .env = WORDS("ANSIBLE_YAML_FILENAME_EXT", "ANSIBLE_INVENTORY_PLUGIN_EXTS"),
    .ini = WORDS("defaults.yaml_valid_extensions", "inventory_plugin_yaml.yaml_valid_extensions"),
    .fallback = ".yaml,.yml,.json",
    .summary = "The extensions of YAML inventories.",
};

typedef struct {
    const Source *source;
    bool children_are_names; /* TOML lists them, where YAML nests them */
} Tree;

static bool read_group(const Tree *tree, MapEntry definition, Group **group, Error *err);

static bool read_hosts(const Tree *tree, Group *group, const Value *hosts, Error *err) {
    for (size_t i = 0; i < map_count(hosts); i++) {
        const Value *name = hosts->entries[i].key, *vars = hosts->entries[i].value;
        if (!source_check_name(name, "Host pattern", err))
            return false;
        if (value_truthy(vars) && vars->kind != VALUE_MAP)
            return fail_at(err, value_pos(name),
                           "Invalid data from file, expected dictionary and got a %s for host %s",
                           value_type_name(vars), name->text.ptr);
        if (!source_add_hosts(tree->source, group, name->text, vars, err))
            return fail_located(err, value_pos(name));
    }
    return true;
}

static bool read_children(const Tree *tree, Group *group, const Value *children, Error *err) {
    if (tree->children_are_names)
        return source_add_children(tree->source, group, children, err);
    for (size_t i = 0; i < map_count(children); i++) {
        const Value *name = children->entries[i].key;
        Group *child;
        if (!read_group(tree, children->entries[i], &child, err))
            return false;
        child = child ? child : group_find(tree->source->inventory, value_text(name));
        if (!child)
            return fail_at(err, value_pos(name), "%s is not a known host nor group",
                           value_to_str(err->arena, name).ptr);
        if (!group_add_child(tree->source->inventory, group, child, err))
            return fail_located(err, value_pos(name));
    }
    return true;
}

static bool read_section(const Tree *tree, Group *group, MapEntry section, Error *err) {
    Arena *scratch = tree->source->scratch;
    Str key = value_to_str(scratch, section.key);
    const Value *content = section.value;
    if (!str_is_one_of(key, WORDS("vars", "hosts", "children"))) {
        if (!value_is_none(content))
            warning("%s:%u: Skipping unexpected key (%s) in group (%s), only \"vars\", "
                    "\"children\" and \"hosts\" are valid",
                    tree->source->path, value_pos(section.key).line, key.ptr,
                    group->name->text.ptr);
        return true;
    }
    ValueKind wanted = tree->children_are_names && str_is(key, "children") ? VALUE_LIST : VALUE_MAP;
    if (content->kind == VALUE_STRING && !tree->children_are_names) {
        Value *single = map_new(scratch);
        map_put(scratch, single, content, &value_null);
        content = single;
    }
    if (content->kind != wanted && content->kind != VALUE_NULL)
        return fail_at(
            err, value_pos(section.key),
            "Invalid \"%s\" entry for \"%s\" group, requires a %s, found \"%s\" instead.", key.ptr,
            group->name->text.ptr, wanted == VALUE_MAP ? "dictionary" : "list",
            value_type_name(content));
    if (str_is(key, "vars"))
        return group_set_vars(tree->source->inventory, group, content, err);
    return (str_is(key, "hosts") ? read_hosts : read_children)(tree, group, content, err);
}

/* `*group` is NULL if the definition is skipped. */
static bool read_group(const Tree *tree, MapEntry definition, Group **group, Error *err) {
    const Value *name = definition.key, *sections = definition.value;
    *group = NULL;
    if (sections->kind != VALUE_MAP && sections->kind != VALUE_NULL) {
        warning("%s:%u: Skipping '%s' as this is not a valid group definition", tree->source->path,
                value_pos(name).line, value_to_str(tree->source->scratch, name).ptr);
        return true;
    }
    if (!source_check_name(name, "Group name", err) ||
        !group_declare(tree->source->inventory, name->text, group, err))
        return fail_located(err, value_pos(name));
    for (size_t i = 0; i < map_count(sections); i++)
        if (!read_section(tree, *group, sections->entries[i], err))
            return false;
    return true;
}

static bool read_tree(const Tree *tree, const Value *data, const char *language, Error *err) {
    if (!value_truthy(data))
        return fail(err, "Parsed empty %s file", language);
    if (data->kind != VALUE_MAP)
        return fail_at(err, value_pos(data),
                       "%s inventory has invalid structure, it should be a dictionary, got: %s",
                       language, value_type_name(data));
    if (value_truthy(map_get(data, "plugin")))
        return fail(err, "Plugin configuration %s file, not %s inventory", language, language);
    Group *group;
    for (size_t i = 0; i < data->count; i++)
        if (!read_group(tree, data->entries[i], &group, err))
            return false;
    return true;
}

static bool may_be_yaml(const char *path) {
    const Value *extensions = config_value(&setting_yaml_extensions);
    bool fits = path_has_extension(path, "");
    for (size_t i = 0; i < list_count(extensions); i++)
        fits |= path_has_extension(path, extensions->items[i]->text.ptr);
    return fits && file_exists(path);
}

static bool read_yaml(const Source *source, Error *err) {
    const Value *data;
    return loader_data(template_env_loader(source->inventory->env), source->path, &data, err) &&
           read_tree(&(Tree){.source = source}, data, "YAML", err);
}

static bool may_be_toml(const char *path) {
    return file_exists(path) && path_has_extension(path, ".toml");
}

static bool read_toml(const Source *source, Error *err) {
    Inventory *inventory = source->inventory;
    Str text;
    const Value *data;
    bool was_vault;
    return loader_read(template_env_loader(inventory->env), source->scratch, source->path, &text,
                       &was_vault, err) &&
           (toml_parse(inventory->arena, text, (TomlSource){source->path, .trusted = true}, &data,
                       err) ||
            fail_parsing(was_vault, err)) &&
           read_tree(&(Tree){source, .children_are_names = true}, value_mark_lasting(data), "TOML",
                     err);
}

INVENTORY_FORMAT(format_yaml) = {"yaml", may_be_yaml, read_yaml};
INVENTORY_FORMAT(format_toml) = {"toml", may_be_toml, read_toml};
