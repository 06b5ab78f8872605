#include "config/typing.h"

#include "base/duration.h"
#include "base/path.h"
#include "value/convert.h"
#include "value/keyvalue.h"

/* In YAML, quotes that are left over are part of the value. */
static Str text_of(SettingText source) {
    return source.folder && !source.data ? keyvalue_unquote(source.text) : source.text;
}

static const Value *parse_path(Arena *arena, SettingText source, Str text) {
    if (str_contains(text, S("{{CWD}}")))
        text = str_replace(arena, text, S("{{CWD}}"), str_from(path_absolute(arena, ".")));
    const char *path = source.home && str_take_prefix(&text, S("~/.ansible/"))
                           ? path_join(arena, source.home, str_to_c(arena, text))
                           : path_expand(arena, str_to_c(arena, text));
    if (source.folder)
        path = path_join(arena, source.folder, path);
    return value_c_string(arena, path_absolute(arena, path));
}

static const Value *parse_list(Arena *arena, SettingType type, SettingText source) {
    if (value_is(source.data, VALUE_LIST))
        return source.data;
    StrList parts = str_split(arena, source.text, type == SETTING_PATH_LIST ? S(":") : S(","));
    Value *list = list_new(arena);
    for (size_t i = 0; i < parts.count; i++) {
        Str part = str_trim(parts.items[i]);
        if (part.len)
            list_push(arena, list,
                      type == SETTING_LIST ? value_string(arena, keyvalue_unquote(part))
                                           : parse_path(arena, source, part));
    }
    return list;
}

/* Ansible takes whatever is not true as false. */
static const Value *parse_bool(Arena *arena, const Setting *setting, SettingText source) {
    bool truth;
    if (value_to_bool(value_string(arena, source.text), &truth))
        return value_bool(truth);
    if (str_trim(source.text).len)
        warning("%s: '%.*s' is not a boolean, so %s is false", source.origin, STR_ARG(source.text),
                setting->name);
    return &value_false;
}

static bool parse_number(Arena *arena, SettingType type, Str text, const Value **out, Error *err) {
    int64_t integer;
    double real;
    text = keyvalue_unquote(str_trim(str_slice(text, 0, str_find(text, S("#")))));
    if (type != SETTING_FLOAT && value_to_int(value_string(arena, text), &integer))
        *out = value_int(arena, integer);
    else if (type == SETTING_SECONDS && duration_parse_with_days(text, &integer, err) &&
             integer >= 0)
        *out = value_int(arena, integer ? (integer - 1) / NANOS_PER_SECOND + 1 : 0);
    else if (type == SETTING_FLOAT && str_to_float(text, &real))
        *out = value_float(arena, real);
    else
        return fail(err, "'%.*s' is not a %s", STR_ARG(text),
                    type == SETTING_SECONDS ? "whole number, or a duration such as 10s"
                    : type == SETTING_INT   ? "whole number"
                                            : "number");
    return true;
}

static bool check_choices(Arena *arena, const Setting *setting, const Value *value, Error *err) {
    const Value *items = list_wrap(arena, value);
    for (size_t i = 0; setting->choices && i < items->count; i++) {
        Str text = value_text(items->items[i]);
        if (!text.ptr || str_is_one_of(text, setting->choices))
            continue;
        Buf choices = {.arena = arena};
        for (const char *const *choice = setting->choices; *choice; choice++)
            buf_format(&choices, "%s%s", choices.len ? ", " : "", *choice);
        return fail(err, "'%s' is not one of: %s", text.ptr, buf_str(&choices).ptr);
    }
    return true;
}

bool setting_parse(Arena *arena, const Setting *setting, SettingText source, const Value **out,
                   Error *err) {
    Str trimmed = str_trim(source.text);
    bool truth;
    *out = &value_null;
    switch (setting->type) {
    case SETTING_STRING:
        *out = value_string(arena, text_of(source));
        if (setting->booleans && value_to_bool(*out, &truth))
            *out = value_c_string(arena, setting->booleans[truth]);
        break;
    case SETTING_BOOL:
        *out = parse_bool(arena, setting, source);
        break;
    case SETTING_INT:
    case SETTING_FLOAT:
    case SETTING_SECONDS:
        if (trimmed.len && !parse_number(arena, setting->type, trimmed, out, err))
            return false;
        break;
    case SETTING_DATA:
        *out = source.data ? source.data : &value_null;
        break;
    case SETTING_PATH:
        if (str_contains(trimmed, S("://")))
            *out = value_string(arena, trimmed);
        else if (trimmed.len)
            *out = parse_path(arena, source, source.text);
        break;
    case SETTING_LIST:
    case SETTING_PATH_LIST:
    case SETTING_PATH_ITEMS:
        *out = parse_list(arena, setting->type, source);
        break;
    }
    return check_choices(arena, setting, *out, err) &&
           (!setting->check || value_is_none(*out) || setting->check(*out, err));
}

bool config_check_positive(const Value *value, Error *err) {
    return value->integer > 0 || fail(err, "it must be above 0");
}
