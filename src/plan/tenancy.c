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

Str tenancy_claim_name(Arena *arena, const Plan *plan, Str object) {
    return plan->namespace.len
               ? str_format(arena, "%.*s, for %s", STR_ARG(object), plan->namespace.ptr)
               : object;
}
