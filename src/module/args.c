#include "module/args.h"

#include "base/path.h"
#include "base/suggest.h"
#include "value/convert.h"
#include "value/json.h"

static void flatten_into(Arena *arena, const ArgSpec *specs, size_t offset, ArgSpecList *all) {
    for (; specs && specs->kind != ARG_KIND_END; specs++) {
        ArgSpec spec = *specs;
        spec.offset += offset;
        if (spec.kind == ARG_KIND_GROUP) {
            flatten_into(arena, spec.group, spec.offset, all);
            continue;
        }
        Str name = str_from(spec.name);
        if (str_take_suffix(&name, S("_")))
            spec.name = str_to_c(arena, name);
        vec_push(arena, all, spec);
    }
}

ArgSpecList args_flatten(Arena *arena, const ArgSpec *specs) {
    ArgSpecList all = {0};
    flatten_into(arena, specs, 0, &all);
    return all;
}

const ArgSpec *args_find(ArgSpecList specs, Str name) {
    for (const ArgSpec *spec = specs.items; spec != specs.items + specs.count; spec++)
        if (str_is(name, spec->name) || (spec->aliases && str_is_one_of(name, spec->aliases)))
            return spec;
    return NULL;
}

const Value *args_given(const ArgSpec *spec, const Value *given) {
    const Value *value = map_get(given, spec->name);
    for (const char *const *alias = spec->aliases; alias && *alias; alias++) {
        const Value *aliased = map_get(given, *alias);
        if (!value_is_none(aliased))
            value = aliased;
    }
    return value_is_none(value) ? NULL : value;
}

static void add_words(Arena *arena, StrList *list, const char *const *words) {
    for (; words && *words; words++)
        vec_push(arena, list, str_from(*words));
}

static const char *join_sorted(Arena *arena, StrList names) {
    strlist_sort(names);
    return str_join(arena, names, S(", ")).ptr;
}

static const char *join_choices(Arena *arena, const ArgSpec *spec) {
    StrList choices = {0};
    add_words(arena, &choices, spec->choices);
    return str_join(arena, choices, S(", ")).ptr;
}

bool args_check_known(Arena *arena, const char *owner, ArgSpecList specs, const Value *given,
                      Error *err) {
    StrList unknown = {0}, names = {0}, aliases = {0};
    Pos pos = {0};
    for (size_t i = 0; i < map_count(given); i++) {
        Str name = value_to_str(arena, given->entries[i].key);
        if (args_find(specs, name))
            continue;
        if (!unknown.count)
            pos = value_pos(given->entries[i].key);
        vec_push(arena, &unknown, name);
    }
    if (!unknown.count)
        return true;

    for (size_t i = 0; i < specs.count; i++) {
        vec_push(arena, &names, str_from(specs.items[i].name));
        add_words(arena, &aliases, specs.items[i].aliases);
    }
    Suggestion near = {.typed = unknown.items[0]};
    for (size_t i = 0; i < names.count + aliases.count; i++)
        suggestion_offer(&near, i < names.count ? names.items[i] : aliases.items[i - names.count]);
    const char *hint = suggestion_text(arena, &near);
    return fail_at(
        err, pos,
        "Unsupported parameters for (%s) module: %s. Supported parameters include: %s%s%s", owner,
        join_sorted(arena, unknown), join_sorted(arena, names),
        aliases.count ? str_format(arena, " (%s)", join_sorted(arena, aliases)).ptr : "",
        *hint ? hint : ".");
}

static bool is_given(ArgSpecList specs, const Value *given, const char *name, bool or_fallback) {
    const ArgSpec *spec = args_find(specs, str_from(name));
    return spec && (args_given(spec, given) || (or_fallback && spec->fallback));
}

static bool check_companions(ArgSpecList specs, const ArgSpec *spec, const Value *given,
                             Error *err) {
    for (const char *const *other = spec->excludes; other && *other; other++)
        if (is_given(specs, given, *other, false))
            return fail(err, "parameters are mutually exclusive: %s|%s", spec->name, *other);
    for (const char *const *other = spec->needs; other && *other; other++)
        if (!is_given(specs, given, *other, true))
            return fail(err, "missing parameter(s) required by '%s': %s", spec->name, *other);
    return true;
}

bool args_check_alternatives(ArgSpecList specs, const ArgSpec *spec, const Value *given,
                             Error *err) {
    if (!spec->or_else || args_given(spec, given))
        return true;
    for (const char *const *other = spec->or_else; *other; other++)
        if (is_given(specs, given, *other, false))
            return true;
    StrList others = {0};
    add_words(err->arena, &others, spec->or_else);
    return fail(err, "one of the following is required: %s, %s", spec->name,
                str_join(err->arena, others, S(", ")).ptr);
}

static bool check_presence(Arena *arena, ArgSpecList specs, const Value *given, Error *err) {
    StrList missing = {0};
    for (size_t i = 0; i < specs.count; i++) {
        const ArgSpec *spec = &specs.items[i];
        const Value *value = args_given(spec, given);
        if (value && !check_companions(specs, spec, given, err))
            return fail_located(err, value_pos(value));
        if (!value && spec->required)
            vec_push(arena, &missing, str_from(spec->name));
    }
    if (missing.count)
        return fail(err, "missing required arguments: %s", join_sorted(arena, missing));
    for (size_t i = 0; i < specs.count; i++)
        if (!args_check_alternatives(specs, &specs.items[i], given, err))
            return false;
    return true;
}

static bool fail_conversion(Arena *arena, const ArgSpec *spec, const Value *value, const char *type,
                            Error *err) {
    const char *shown =
        spec->secret || spec->unlogged ? "********" : value_to_repr(arena, value).ptr;
    return fail(err,
                "argument '%s' is of type %s and we were unable to convert to %s: The value %s is "
                "not a valid %s.",
                spec->name, value_type_name(value), type, shown,
                strcmp(type, "bool") == 0 ? "boolean" : type);
}

/* YAML reads an unquoted `yes` as a boolean, which then stands for the choice that means it. */
static bool to_choice(Arena *arena, const ArgSpec *spec, const Value *value, int *out, Error *err) {
    Str text = value_to_str(arena, value);
    *out = str_index_in(text, spec->choices);
    bool is_boolean = str_is_one_of(text, WORDS("True", "False")), meaning;
    for (int i = 0; *out < 0 && is_boolean && spec->choices[i]; i++)
        if (value_to_bool(value_c_string(arena, spec->choices[i]), &meaning) &&
            meaning == str_is(text, "True"))
            *out = i;
    return *out >= 0 || fail(err, "value of %s must be one of: %s, got: %s", spec->name,
                             join_choices(arena, spec), text.ptr);
}

static bool to_c_string(Arena *arena, const ArgSpec *spec, const Value *value, const char **out,
                        Error *err) {
    Str text = value_to_str(arena, value);
    if (strlen(text.ptr) != text.len)
        return fail(err, "argument '%s' holds a NUL byte", spec->name);
    *out = spec->kind == ARG_KIND_PATH ? path_expand(arena, text.ptr) : text.ptr;
    if (!spec->choices)
        return true;
    int choice;
    if (!to_choice(arena, spec, value, &choice, err))
        return false;
    *out = spec->choices[choice];
    return true;
}

const Value *args_to_list(Arena *arena, const Value *value) {
    if (value_is(value, VALUE_LIST))
        return value;
    if (value_is(value, VALUE_MAP))
        return NULL;
    Str text = value_to_str(arena, value);
    return list_of_strings(arena, str_split(arena, text, S(",")));
}

static bool to_strings(Arena *arena, const ArgSpec *spec, const Value *value, StrList *out,
                       Error *err) {
    const Value *list = args_to_list(arena, value);
    if (!list)
        return fail_conversion(arena, spec, value, "list", err);
    *out =
        (StrList){.items = arena_array(arena, Str, list->count + 1), .capacity = list->count + 1};
    for (size_t i = 0; i < list->count; i++) {
        const Value *item = list->items[i];
        const char *text = "";
        if (!value_is_none(item) && !to_c_string(arena, spec, item, &text, err))
            return false;
        out->items[out->count++] = str_from(text);
    }
    return true;
}

/* Takes the next of the fields in `a=1, b="two words"` off `*rest`, without its quotes. */
static Str take_field(Arena *arena, Str *rest) {
    Buf field = {.arena = arena};
    char quote = 0;
    size_t i = 0;
    for (; i < rest->len; i++) {
        char byte = rest->ptr[i];
        if (byte == '\\' && i + 1 < rest->len)
            buf_add_char(&field, rest->ptr[++i]);
        else if (quote ? byte == quote : byte == '"' || byte == '\'')
            quote = quote ? 0 : byte;
        else if (!quote && (byte == ',' || byte == ' '))
            break;
        else
            buf_add_char(&field, byte);
    }
    *rest = str_skip(*rest, i + 1);
    return buf_str(&field);
}

const Value *args_to_map(Arena *arena, const Value *value) {
    Str rest = str_trim(value_text(value)), key, text;
    if (str_starts_with(rest, S("{"))) {
        Error ignored = {.arena = arena};
        return json_parse(arena, rest, (JsonSource){0}, &value, &ignored) ? value : NULL;
    }
    if (!str_contains(rest, S("=")))
        return value_is(value, VALUE_MAP) ? value : NULL;
    Value *map = map_new(arena);
    while (rest.len) {
        Str field = take_field(arena, &rest);
        if (str_cut(field, S("="), &key, &text))
            map_set_str(arena, map, key, value_string(arena, text));
        else if (field.len)
            return NULL;
    }
    return map;
}

static bool store(Arena *arena, const ArgSpec *spec, const Value *value, void *field, Error *err) {
    bool flag;
    switch (spec->kind) {
    case ARG_KIND_STR:
    case ARG_KIND_PATH:
        return to_c_string(arena, spec, value, field, err);
    case ARG_KIND_TEXT:
        *(Str *)field = value_to_str(arena, value);
        return true;
    case ARG_KIND_BOOL:
        return value_to_bool(value, field) || fail_conversion(arena, spec, value, "bool", err);
    case ARG_KIND_MAYBE:
        if (!value_to_bool(value, &flag))
            return fail_conversion(arena, spec, value, "bool", err);
        *(Maybe *)field = flag ? MAYBE_YES : MAYBE_NO;
        return true;
    case ARG_KIND_INT:
        return value_to_int(value, field) || fail_conversion(arena, spec, value, "int", err);
    case ARG_KIND_MAYBE_INT:
        ((MaybeInt *)field)->set = true;
        return value_to_int(value, &((MaybeInt *)field)->value) ||
               fail_conversion(arena, spec, value, "int", err);
    case ARG_KIND_FLOAT:
        return value_to_float(value, field) || fail_conversion(arena, spec, value, "float", err);
    case ARG_KIND_CHOICE:
        return to_choice(arena, spec, value, field, err);
    case ARG_KIND_STRINGS:
        return to_strings(arena, spec, value, field, err);
    case ARG_KIND_LIST:
        *(const Value **)field = args_to_list(arena, value);
        return *(const Value **)field || fail_conversion(arena, spec, value, "list", err);
    case ARG_KIND_MAP:
        *(const Value **)field = args_to_map(arena, value);
        return *(const Value **)field || fail_conversion(arena, spec, value, "dict", err);
    default:
        *(const Value **)field = value;
        return true;
    }
}

static bool fill(Arena *arena, ArgSpecList specs, const Value *given, void *out, Error *err) {
    if (!check_presence(arena, specs, given, err))
        return false;
    for (size_t i = 0; i < specs.count; i++) {
        const ArgSpec *spec = &specs.items[i];
        void *field = (char *)out + spec->offset;
        const Value *value = args_given(spec, given);
        if (!value && spec->fallback && !(spec->null_is_unset && map_get(given, spec->name)))
            value = value_borrow(arena, str_from(spec->fallback));
        if (value && !store(arena, spec, value, field, err))
            return fail_located(err, value_pos(value));
        if (!value && spec->kind == ARG_KIND_CHOICE)
            *(int *)field = CHOICE_UNSET;
    }
    return true;
}

bool args_check_value(Arena *arena, const ArgSpec *spec, const Value *value, Error *err) {
    union {
        StrList strings;
        MaybeInt integer;
        double real;
    } field;
    return store(arena, spec, value, &field, err);
}

static void collect_secrets(Arena *arena, const Value *value, StrList *secrets) {
    if (value_is_none(value) || value_is(value, VALUE_BOOL))
        return;
    for (size_t i = 0; i < list_count(value); i++)
        collect_secrets(arena, value->items[i], secrets);
    for (size_t i = 0; i < map_count(value); i++)
        collect_secrets(arena, value->entries[i].value, secrets);
    if (value_is(value, VALUE_LIST) || value_is(value, VALUE_MAP))
        return;
    Str text = value_to_str(arena, value);
    if (text.len)
        vec_push(arena, secrets, text);
}

bool args_parse(Arena *arena, const char *owner, const ArgSpec *specs, const Value *given,
                void *out, StrList *secrets, Error *err) {
    ArgSpecList all = args_flatten(arena, specs);
    for (size_t i = 0; secrets && i < all.count; i++)
        if (all.items[i].secret)
            collect_secrets(arena, args_given(&all.items[i], given), secrets);
    return args_check_known(arena, owner, all, given, err) && fill(arena, all, given, out, err);
}

bool args_parse_some(Arena *arena, const ArgSpec *specs, const Value *given, void *out,
                     Error *err) {
    return fill(arena, args_flatten(arena, specs), given, out, err);
}
