/* Filters and tests that match regular expressions. */
#include "base/regex.h"

#include "template/filters/support.h"

#include <ctype.h>

static bool compile(Call *call, const Value *pattern, const Value *ignore_case,
                    const Value *multiline, const Regex **regex, Error *err) {
    if (pattern && pattern->kind != VALUE_STRING)
        return fail(err, "a pattern must be a string, not %s", value_type_name(pattern));
    unsigned flags = (value_truthy(ignore_case) ? REGEX_IGNORE_CASE : 0) |
                     (value_truthy(multiline) ? REGEX_MULTILINE : 0);
    return regex_compile(call->arena, value_text(pattern), flags, regex, err);
}

static bool regex_replace_apply(Call *call, const Value **out, Error *err) {
    const Regex *regex;
    Str text = input_str(call), replacement = S(""), result = text;
    int64_t limit = 0, mandatory = 0;
    size_t count = 0;
    if (call->args[1] && call->args[1]->kind != VALUE_STRING)
        return fail(err, "a replacement must be a string, not %s", value_type_name(call->args[1]));
    if (!compile(call, call->args[0], call->args[2], call->args[3], &regex, err) ||
        !call_text(call, 1, &replacement, err) || !call_int(call, 4, &limit, err) ||
        !call_int(call, 5, &mandatory, err))
        return false;
    if (limit >= 0 &&
        !regex_replace(call->arena, regex, text, replacement, (size_t)limit, &result, &count, err))
        return false;
    if (mandatory && mandatory != (int64_t)count)
        return fail(err, "'%.*s' should match %lld times, but matches %zu times in '%s'",
                    STR_ARG(value_text(call->args[0])), (long long)mandatory, count, text.ptr);
    return op_give(out, value_borrow(call->arena, result));
}

FILTER(filter_regex_replace) = {
    .name = "regex_replace",
    .params = WORDS("pattern", "replacement", "ignorecase", "multiline", "count",
                    "mandatory_count"),
    .apply = regex_replace_apply,
    .summary = "Text with each match of a pattern replaced.",
};

/* Reads \N or \g<name>. The number is -1 for a name that the pattern lacks. */
static bool group_reference(const Regex *regex, Str text, int64_t *number, Error *err) {
    if (str_take_prefix(&text, S("\\g<"))) {
        *number = regex_group_number(regex, str_slice(text, 0, str_find_last(text, S(">"))));
        return true;
    }
    size_t end = 1;
    while (end < text.len && isdigit((unsigned char)text.ptr[end]))
        end++;
    return (str_starts_with(text, S("\\")) && str_to_int(str_slice(text, 1, end), 10, number)) ||
           fail(err, "Unknown argument '%.*s'", STR_ARG(text));
}

static bool regex_search_apply(Call *call, const Value **out, Error *err) {
    const Regex *regex;
    Match match;
    if (!compile(call, call->args[0], map_get(call->keywords, "ignorecase"),
                 map_get(call->keywords, "multiline"), &regex, err) ||
        !regex_find(call->arena, regex, input_str(call), REGEX_ANYWHERE, &match, err))
        return false;
    Value *groups = list_new(call->arena);
    for (size_t i = 0; i < list_count(call->rest); i++) {
        int64_t number;
        if (!group_reference(regex, value_to_str(call->arena, call->rest->items[i]), &number, err))
            return false;
        if (!match.found)
            continue;
        if (number < 0 || (size_t)number >= match.group_count)
            return fail(err, "no such group");
        list_push(call->arena, groups, value_string_or_null(call->arena, match.groups[number]));
    }
    if (!match.found)
        return op_give(out, &value_null);
    return groups->count ? op_give(out, groups) : give_text(call, out, match.groups[0]);
}

FILTER(filter_regex_search) = {
    .name = "regex_search",
    .params = WORDS("regex"),
    .required = 1,
    .flags = FUNCTION_REST | FUNCTION_KEYWORDS,
    .apply = regex_search_apply,
    .summary = "The first match, or a list of the groups asked for; none if nothing matches.",
};

static const Value *found_item(Arena *arena, const Match *match) {
    if (match->group_count <= 2)
        return value_string(arena, match->groups[match->group_count - 1]);
    Value *groups = tuple_new(arena);
    for (size_t i = 1; i < match->group_count; i++)
        list_push(arena, groups, value_string(arena, match->groups[i]));
    return groups;
}

static bool regex_findall_apply(Call *call, const Value **out, Error *err) {
    const Regex *regex;
    if (!compile(call, call->args[0], call->args[2], call->args[1], &regex, err))
        return false;
    Str text = input_str(call);
    Value *found = list_new(call->arena);
    for (Match match = {0}; regex_next(call->arena, regex, text, &match, err);) {
        if (!match.found)
            return op_give(out, found);
        list_push(call->arena, found, found_item(call->arena, &match));
    }
    return false;
}

FILTER(filter_regex_findall) = {
    .name = "regex_findall",
    .params = WORDS("regex", "multiline", "ignorecase"),
    .required = 1,
    .apply = regex_findall_apply,
    .summary = "Every match, or the groups of every match.",
};

static bool regex_escape_apply(Call *call, const Value **out, Error *err) {
    Str type = S("python"), text = input_str(call);
    if (!call_text(call, 0, &type, err))
        return false;
    if (str_is(type, "python"))
        return give_text(call, out, regex_escape(call->arena, text));
    /* Ansible refuses it too, in these words. */
    if (str_is(type, "posix_extended"))
        return fail(err, "Regex type (posix_extended) not yet implemented");
    if (!str_is(type, "posix_basic"))
        return fail(err, "Invalid regex type (%.*s)", STR_ARG(type));
    return give_text(call, out, regex_escape_only(call->arena, text, S("].[^$*\\")));
}

FILTER(filter_regex_escape) = {
    .name = "regex_escape",
    .params = WORDS("re_type"),
    .apply = regex_escape_apply,
    .summary = "A pattern that matches exactly this text; `re_type` is python or posix_basic.",
};

static bool matches_apply(Call *call, const Value **out, Error *err) {
    Str type = str_from(call->variant);
    if (!call_text(call, 3, &type, err))
        return false;
    int anchor = str_index_in(type, WORDS("search", "match", "fullmatch"));
    if (anchor < 0)
        return fail(err,
                    "Invalid match_type specified. Expected one of: search, match, fullmatch.");
    const Regex *regex;
    bool found;
    return compile(call, call->args[0], call->args[1], call->args[2], &regex, err) &&
           regex_test(regex, input_str(call), (RegexAnchor)anchor, &found, err) &&
           give_bool(out, found);
}

TEST(test_match) = {
    .name = "match",
    .params = WORDS("pattern", "ignorecase", "multiline"),
    .apply = matches_apply,
    .variant = "match",
    .summary = "Whether a pattern matches at the start of the text.",
};

TEST(test_search) = {
    .name = "search",
    .params = WORDS("pattern", "ignorecase", "multiline"),
    .apply = matches_apply,
    .variant = "search",
    .summary = "Whether a pattern matches anywhere in the text.",
};

TEST(test_regex) = {
    .name = "regex",
    .params = WORDS("pattern", "ignorecase", "multiline", "match_type"),
    .apply = matches_apply,
    .variant = "search",
    .summary = "Whether a pattern matches; `match_type` is search, match or fullmatch.",
};
