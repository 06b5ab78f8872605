#include "value/json.h"
#include "value/convert.h"

#include "unit.h"

static bool parse(Arena *arena, const char *text, const Value **value, Error *err) {
    return json_parse(arena, str_from(text), (JsonSource){0}, value, err);
}

static Str rewritten(Arena *arena, const char *text, JsonStyle style, Error *err) {
    const Value *value;
    Buf out = {.arena = arena};
    assert_ok(parse(arena, text, &value, err) && json_write(&out, value, &style, err));
    return buf_str(&out);
}

UNIT(json_is_written_as_python_writes_it) {
    static const char *const cases[][2] = {
        {" {\"b\":[1 ,2.50,1E3,-0, null],\r\n\"a\":{}}",
         "{\"b\": [1, 2.5, 1000.0, 0, null], \"a\": {}}"},
        {"\"é😀\\/\x7f\\u0000\"", "\"\\u00e9\\ud83d\\ude00/\\u007f\\u0000\""},
        {"\"\\ud83d\\ude00\xff\"", "\"\\ud83d\\ude00\\udcff\""},
        {"[NaN,-Infinity,1e999]", "[NaN, -Infinity, Infinity]"},
        {"[18446744073709551615,-9223372036854775808]",
         "[18446744073709551615, -9223372036854775808]"},
        {"\xEF\xBB\xBF{\"a\":1,\"a\":2}", "{\"a\": 2}"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_str(rewritten(arena, cases[i][0], (JsonStyle){0}, err), cases[i][1]);
    JsonStyle nice = {.indent = "  ", .sort_keys = true, .keep_unicode = true};
    assert_str(rewritten(arena, "{\"é\":[1],\"a\":[]}", nice, err),
               "{\n  \"a\": [],\n  \"é\": [\n    1\n  ]\n}");
}

UNIT(json_errors_say_where) {
    static const char *const cases[][2] = {
        {"", "Expecting value: line 1 column 1"},
        {"[1,\n ]", "Expecting value: line 2 column 2"},
        {"{1: 2}", "Expecting property name"},
        {"[1 2]", "Expecting ',' delimiter"},
        {"01", "Extra data"},
        {"\"a", "Unterminated string"},
        {"\"a\nb\"", "Invalid control character"},
        {"\"\\u12\"", "Invalid \\escape"},
    };
    const Value *value;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails(parse(arena, cases[i][0], &value, err), cases[i][1]);
    Buf brackets = {.arena = arena}, digits = {.arena = arena};
    buf_repeat(&brackets, '[', 100000);
    buf_repeat(&digits, '9', 100000);
    assert_fails(parse(arena, buf_str(&brackets).ptr, &value, err), "more than 200 levels");
    assert_fails(parse(arena, buf_str(&digits).ptr, &value, err), "More than 4300 digits");
}

UNIT(json_trusts_only_an_authors_file) {
    Str text =
        S("[\"{{ a }}\", {\"__ansible_unsafe\": \"{{ b }}\"}, {\"__ansible_vault\": \"c\"}]");
    const Value *list;
    assert_ok(json_parse(arena, text, (JsonSource){"f", true}, &list, err));
    assert_int_equal(list->items[0]->flags, VALUE_TRUSTED | VALUE_UNRESOLVED);
    assert_int_equal(list->items[0]->pos->column, 2);
    assert_int_equal(list->items[1]->flags, 0);
    assert_int_equal(list->items[2]->flags, VALUE_VAULT | VALUE_UNRESOLVED);
    assert_ok(json_parse(arena, text, (JsonSource){0}, &list, err));
    assert_int_equal(list->flags, 0);
    assert_int_equal(list->items[2]->kind, VALUE_MAP);
}

UNIT(convert_prints_as_python_does) {
    const Value *value;
    assert_ok(parse(arena,
                    "[1e16, 1e15, 0.0001, 1e-5, 5e-324, 5.684341886080802e-14, -0.0, 0.1, true,"
                    " \"it's\", \"'\\\"\\n\\u00a0é\", {\"a\": null}]",
                    &value, err));
    assert_str(value_to_str(arena, value),
               "[1e+16, 1000000000000000.0, 0.0001, 1e-05, 5e-324, 5.684341886080802e-14, -0.0, "
               "0.1, True, \"it's\", '\\'\"\\n\\xa0é', {'a': None}]");
}

UNIT(convert_never_rounds_an_integer) {
    int64_t number;
    assert_true(value_to_int(value_c_string(arena, " 1_000.0 "), &number));
    assert_int_equal(number, 1000);
    for (const char *const *text = WORDS("1.5", "", "_1", "9007199254740993.0", "1e30"); *text;
         text++)
        assert_false(value_to_int(value_c_string(arena, *text), &number));
}
