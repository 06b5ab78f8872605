#include "template/go/function.h"

#include "base/suggest.h"

RECORD_TABLE(go_functions, GoFunction);

size_t go_function_count(void) {
    return RECORD_COUNT(go_functions);
}

const GoFunction *go_function_at(size_t index) {
    return RECORD_AT(go_functions, index);
}

/* NULL for an unknown name. */
static const GoFunction *go_function_named(Str name) {
    for (size_t i = 0; name.len && i < go_function_count(); i++) {
        const GoFunction *function = go_function_at(i);
        if ((name.ptr[0] == function->name[0] && str_is(name, function->name)) ||
            (function->aliases && str_is_one_of(name, function->aliases)))
            return function;
    }
    return NULL;
}

bool go_function_find(Str name, const GoFunction **out, Error *err) {
    *out = go_function_named(name);
    if (*out)
        return true;
    Suggestion near = {.typed = name};
    for (size_t i = 0; i < go_function_count(); i++)
        suggestion_offer(&near, str_from(go_function_at(i)->name));
    return fail(err, "function \"%.*s\" not defined%s (a variable is written .%.*s)", STR_ARG(name),
                suggestion_text(err->arena, &near), STR_ARG(name));
}
