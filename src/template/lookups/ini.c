#include "value/ini.h"
#include "base/regex.h"
#include "template/lookups/support.h"

enum {
    FILE_NAME,
    SECTION,
    TYPE,
    IS_REGEX,
    DEFAULT,
    ENCODING,
    CASE_SENSITIVE,
    INTERPOLATION,
    ALLOW_NO_VALUE,
    ALLOW_NONE,
};
static const char *const params[] = {
    "file",           "section",       "type",           "re",         "default", "encoding",
    "case_sensitive", "interpolation", "allow_no_value", "allow_none", NULL,
};

/* "KEY name=value ...", where the key and each value may have spaces, and quotes mean nothing. */
static bool read_term(Call *call, Str term, Str *key, Error *err) {
    StrList phrases = {0};
    for (Str word; str_next_word(&term, &word);) {
        if (phrases.count && !str_contains(word, S("="))) {
            Str earlier = phrases.items[--phrases.count];
            word = str_format(call->arena, "%.*s %.*s", STR_ARG(earlier), STR_ARG(word));
        }
        vec_push(call->arena, &phrases, word);
    }
    *key = (Str){0};
    for (size_t i = 0; i < phrases.count; i++) {
        Str name, value;
        if (!str_cut(phrases.items[i], S("="), &name, &value))
            *key = name;
        else if (!lookup_set_option(call, params, name, value_string(call->arena, value), err))
            return false;
    }
    return key->ptr ||
           fail(err, "No key to look up was provided as first term within string inline options");
}

typedef struct {
    const Value *sections;
    Str section;
    bool keep_case, interpolate;
} Document;

static bool read_document(const Call *call, Document *document, Error *err) {
    Str type = lookup_text(call, TYPE, "ini"), name = lookup_text(call, FILE_NAME, "ansible.ini");
    if (!str_is_one_of(type, WORDS("ini", "properties")))
        return fail(err, "the option 'type' must be ini or properties, not '%s'", type.ptr);
    IniSource source = {.first_section = str_is(type, "ini") ? NULL : "java_properties"};
    *document = (Document){
        .section = source.first_section ? str_from(source.first_section)
                                        : lookup_text(call, SECTION, "global"),
        .interpolate = true,
    };
    Str text;
    if (!lookup_bool(call, params, ALLOW_NONE, &source.bare_keys, err) ||
        !lookup_bool(call, params, ALLOW_NO_VALUE, &source.bare_keys, err) ||
        !lookup_bool(call, params, CASE_SENSITIVE, &source.keep_case, err) ||
        !lookup_bool(call, params, INTERPOLATION, &document->interpolate, err) ||
        !lookup_read_text(call, name, lookup_text(call, ENCODING, "utf-8"), &source.file, &text,
                          err))
        return false;
    document->keep_case = source.keep_case;
    if (!ini_parse(call->arena, text, source, &document->sections, err)) {
        err->kind = ERROR_GENERAL;
        bool repeated = str_starts_with(err->message, S("option"));
        return fail_context(err, "%s '%s'", repeated ? "Duplicate option in" : "cannot parse",
                            name.ptr);
    }
    return map_get_str(document->sections, document->section) ||
           str_is(document->section, "DEFAULT") ||
           fail(err, "No section '%s' in '%s'.", document->section.ptr, name.ptr);
}

static bool add_value(Arena *arena, const Document *document, const Value *value, Value *results,
                      Error *err) {
    Str text = value_text(value);
    if (!text.ptr)
        return true;
    if (document->interpolate &&
        !ini_interpolate(arena, document->sections, document->section, value, &text, err))
        return false;
    list_push(arena, results, value_string(arena, text));
    return true;
}

static bool add_matching(Arena *arena, const Document *document, Str pattern, Value *results,
                         Error *err) {
    const Regex *regex;
    if (!regex_compile(arena, pattern, 0, &regex, err))
        return false;
    Value *options = map_clone(arena, map_get(document->sections, "DEFAULT"));
    map_update(arena, options, map_get_str(document->sections, document->section));
    for (size_t i = 0; i < options->count; i++) {
        bool found;
        if (!regex_test(regex, options->entries[i].key->text, REGEX_AT_START, &found, err) ||
            (found && !add_value(arena, document, options->entries[i].value, results, err)))
            return false;
    }
    return true;
}

static bool add_key(Call *call, const Value *term, Value *results, Error *err) {
    Arena *arena = call->arena;
    Document document;
    Str key;
    bool is_regex = false;
    if (!read_term(call, term->text, &key, err) ||
        !lookup_bool(call, params, IS_REGEX, &is_regex, err) ||
        !read_document(call, &document, err))
        return false;
    if (is_regex)
        return add_matching(arena, &document, key, results, err);
    const Value *value = ini_get(document.sections, document.section,
                                 document.keep_case ? key : str_ascii_lower(arena, key));
    if (value)
        return add_value(arena, &document, value, results, err);
    value = call->args[DEFAULT] ? call->args[DEFAULT] : value_borrow(arena, S(""));
    list_extend(arena, results, list_wrap(arena, value));
    return true;
}

TERM_LOOKUP(lookup_ini, add_key, .name = "ini", .only_looks = true, .params = params,
            .summary = "The values of keys in an INI file or a Java properties file.");
