#include "plan/tenancy.h"

static Tenancy *current;

void tenancy_set(Tenancy *tenancy) {
    current = tenancy;
}

Tenancy *tenancy_get(void) {
    return current;
}

Str tenancy_plan_name(Arena *arena, Str namespace, Str name) {
    return str_format(arena, "%.*s.%.*s", STR_ARG(namespace), STR_ARG(name));
}
