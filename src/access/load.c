/* Reads policy.csv, alone or in a ConfigMap. */
#include "access/rules.h"
#include "base/file.h"
#include "base/path.h"
#include "base/space.h"
#include "base/utf8.h"
#include "value/yaml.h"

enum { RULE_FIELDS = 6, MEMBERSHIP_FIELDS = 3 };

/* role:readonly and role:admin. These are globs whatever the match mode is. */
static const struct {
    const char *resources, *objects, *reading, *changing;
} built_in[] = {
    {"applications", "*/*", "get",
     "{create,update,update/*,delete,delete/*,sync,rollback,override,action/*}"},
    {"applicationsets", "*/*", "get", "{create,update,delete}"},
    {"{certificates,clusters,projects,repositories,write-repositories}", "*", "get",
     "{create,update,delete}"},
    {"accounts", "*", "get", "update"},
    {"gpgkeys", "*", "get", "{create,delete}"},
    {"logs", "*/*", "get", NULL},
    {"exec", "*/*", NULL, "create"},
    {"{plans,logs,audit,templates,metrics}", "*", "get", NULL},
    {"{plans,templates}", "*", NULL, "*"},
};

typedef struct {
    Arena *arena;
    AccessPolicy *policy;
    bool uses_regex;
} Loader;

static void add_membership(const Loader *loader, Str member, Str role) {
    Value *roles = (Value *)map_get_str(loader->policy->roles, member);
    if (!roles)
        map_set_str(loader->arena, loader->policy->roles, member, roles = list_new(loader->arena));
    list_push(loader->arena, roles, value_string(loader->arena, role));
    map_set_str(loader->arena, loader->policy->role_names, role, &value_true);
}

static void grant(const Loader *loader, Str role, const char *resources, const char *actions,
                  const char *objects) {
    if (actions)
        vec_push(
            loader->arena, &loader->policy->rules,
            (AccessRule){role, {str_from(resources)}, {str_from(actions)}, {str_from(objects)}});
}

static Loader loader_new(Arena *arena, PolicyOptions options) {
    Loader loader = {arena, arena_one(arena, AccessPolicy),
                     str_is(str_trim(str_from(options.match_mode)), "regex")};
    loader.policy->roles = map_new(arena);
    loader.policy->role_names = map_new(arena);
    loader.policy->default_role = str_copy(arena, str_trim(str_from(options.default_role)));
    if (options.skip_built_in)
        return loader;
    for (size_t i = 0; i < COUNT_OF(built_in); i++) {
        grant(&loader, S("role:readonly"), built_in[i].resources, built_in[i].reading,
              built_in[i].objects);
        grant(&loader, S("role:admin"), built_in[i].resources, built_in[i].changing,
              built_in[i].objects);
    }
    add_membership(&loader, S("role:admin"), S("role:readonly"));
    loader.policy->has_admin_user = true;
    return loader;
}

/* `*rest` starts after the opening quote. A doubled quote stands for one. */
static bool take_quoted(Arena *arena, Str *rest, Str *field, Error *err) {
    Buf text = {.arena = arena};
    for (Str part; str_cut(*rest, S("\""), &part, rest); buf_add_char(&text, '"')) {
        buf_add(&text, part);
        if (!str_take_prefix(rest, S("\""))) {
            *field = buf_str(&text);
            return !rest->len || rest->ptr[0] == ',' ||
                   fail(err, "a comma must follow a closing quote");
        }
    }
    return fail(err, "a quote is not closed");
}

static bool take_field(Arena *arena, Str *rest, Str *field, Error *err) {
    *rest = unicode_trim_start(*rest);
    if (str_take_prefix(rest, S("\"")))
        return take_quoted(arena, rest, field, err);
    *field = str_copy(arena, str_slice(*rest, 0, str_find(*rest, S(","))));
    *rest = str_skip(*rest, field->len);
    if (unicode_trim_end(*field).len < field->len)
        warning("in the policy, the space at the end of '%s' is part of the name", field->ptr);
    return !str_has_byte(*field, '"') || fail(err, "a field with a quote must be quoted");
}

static bool compile(const Loader *loader, Str text, AccessPattern *out, Error *err) {
    *out = (AccessPattern){text};
    return !loader->uses_regex ||
           regex_compile(loader->arena, text, REGEX_NATIVE, &out->regex, err);
}

/* A mistyped effect or expression is refused, since skipping a deny would grant access. */
static bool add_rule(const Loader *loader, Str line, const Str *fields, Error *err) {
    AccessRule rule = {.subject = fields[1],
                       .denies = str_is(fields[5], "deny"),
                       .line = str_copy(loader->arena, line)};
    if (!rule.denies && !str_is(fields[5], "allow"))
        return fail(err, "the effect is allow or deny");
    for (size_t i = 1; rule.denies && i < RULE_FIELDS; i++)
        if (unicode_trim_end(fields[i]).len < fields[i].len)
            return fail(err, "the space at the end of '%s' would keep this from denying",
                        fields[i].ptr);
    if (!compile(loader, fields[2], &rule.resource, err) ||
        !compile(loader, fields[3], &rule.action, err) ||
        !compile(loader, fields[4], &rule.object, err))
        return false;
    vec_push(loader->arena, &loader->policy->rules, rule);
    return true;
}

static bool add_line(const Loader *loader, Str line, Error *err) {
    Str fields[RULE_FIELDS + 1];
    size_t count = 0;
    Str rest = line;
    do {
        if (!take_field(loader->arena, &rest, &fields[count++], err))
            return false;
    } while (count < COUNT_OF(fields) && str_take_prefix(&rest, S(",")));
    if (count == RULE_FIELDS && str_is(fields[0], "p"))
        return add_rule(loader, line, fields, err);
    if (count != MEMBERSHIP_FIELDS || !str_is(fields[0], "g"))
        return fail(
            err,
            "a line is 'p, SUBJECT, RESOURCE, ACTION, OBJECT, allow|deny' or 'g, MEMBER, ROLE'");
    add_membership(loader, fields[1], fields[2]);
    return true;
}

/* After a failure `*number` is that of the bad line. */
static bool add_lines(const Loader *loader, Str text, uint32_t *number, Error *err) {
    text = utf8_skip_bom(text);
    *number = 1;
    for (Str line; next_saved_line(&text, &line); ++*number) {
        line = unicode_trim(line);
        if (line.len && line.ptr[0] != '#' && !add_line(loader, line, err))
            return fail_syntax(err, (Pos){0}, "invalid RBAC policy: %.*s\n%s", STR_ARG(line),
                               err->message.ptr);
    }
    return true;
}

bool policy_from_csv(Arena *arena, Str text, const char *file, PolicyOptions options,
                     const AccessPolicy **out, Error *err) {
    Loader loader = loader_new(arena, options);
    Pos pos = {.file = file, .column = 1};
    *out = loader.policy;
    return add_lines(&loader, text, &pos.line, err) || fail_located(err, pos);
}

static bool check_data(const Value *data, Error *err) {
    if (!value_is_none(data) && data->kind != VALUE_MAP)
        return fail_syntax(err, value_pos(data), "a ConfigMap's data must be a map");
    for (size_t i = 0; i < map_count(data); i++) {
        MapEntry entry = data->entries[i];
        if (!value_is_none(entry.value) && entry.value->kind != VALUE_STRING)
            return fail_syntax(err, value_pos(entry.key), "%.*s must be text",
                               STR_ARG(value_text(entry.key)));
    }
    return true;
}

bool policy_from_config_map(Arena *arena, const Value *config_map, PolicyOptions options,
                            const AccessPolicy **out, Error *err) {
    const Value *data = map_get(config_map, "data");
    if (!check_data(data, err))
        return false;
    if (!options.default_role)
        options.default_role = value_text(map_get(data, "policy.default")).ptr;
    if (!options.match_mode)
        options.match_mode = value_text(map_get(data, "policy.matchMode")).ptr;
    Loader loader = loader_new(arena, options);
    *out = loader.policy;
    for (size_t i = 0; i < map_count(data); i++) {
        MapEntry entry = data->entries[i];
        Str key = value_text(entry.key);
        uint32_t line;
        if (str_starts_with(key, S("policy.")) && str_ends_with(key, S(".csv")) &&
            !add_lines(&loader, value_text(entry.value), &line, err)) {
            error_add_context(err, "%s, line %u", key.ptr, line);
            return fail_located(err, value_pos(entry.key));
        }
    }
    return true;
}

/* The documents of a file may be other manifests too. */
static const Value *find_config_map(const Value *documents) {
    const Value *only = NULL;
    size_t count = 0;
    for (size_t i = 0; i < documents->count; i++) {
        const Value *document = documents->items[i];
        if (str_is(value_text(map_get(map_get(document, "metadata"), "name")), "argocd-rbac-cm"))
            return document;
        if (map_get(document, "data") ||
            str_is(value_text(map_get(document, "kind")), "ConfigMap")) {
            only = document;
            count++;
        }
    }
    return count == 1 ? only : NULL;
}

bool policy_read(Arena *arena, const char *path, PolicyOptions options, const AccessPolicy **out,
                 Error *err) {
    Str text;
    const Value *documents = &value_empty_list;
    if (!file_read(arena, path, &text, err))
        return false;
    bool is_yaml = yaml_parse_all(arena, text, (YamlSource){.file = path, .kubernetes = true},
                                  &documents, err);
    if (!is_yaml && str_is_one_of(str_from(path_extension(path)), WORDS(".yaml", ".yml", ".json")))
        return false;
    const Value *config_map = is_yaml ? find_config_map(documents) : NULL;
    return config_map ? policy_from_config_map(arena, config_map, options, out, err)
                      : policy_from_csv(arena, text, path, options, out, err);
}
