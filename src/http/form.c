#include "http/form.h"

#include "base/encoding.h"

static bool decode(Arena *arena, Str text, Str *out, Error *err) {
    Buf plain = {.arena = arena};
    bool is_well_formed = percent_decode(&plain, str_replace(arena, text, S("+"), S(" ")));
    *out = buf_str(&plain);
    return is_well_formed || fail_syntax(err, (Pos){0}, "a '%%' is not followed by two digits");
}

bool form_parse(Arena *arena, Str text, const Value **out, Error *err) {
    Value *fields = map_new(arena);
    *out = fields;
    while (text.len) {
        Str field, name, value;
        str_cut(text, S("&"), &field, &text);
        if (!field.len)
            continue;
        str_cut(field, S("="), &name, &value);
        if (!decode(arena, name, &name, err) || !decode(arena, value, &value, err))
            return false;
        if (map_get_str(fields, name))
            return fail_syntax(err, (Pos){0}, "'%s' is given twice", name.ptr);
        map_set_str(arena, fields, name, value_borrow(arena, value));
    }
    return true;
}
