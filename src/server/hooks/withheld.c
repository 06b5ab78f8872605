#include "server/hooks/withheld.h"

#include "plan/executors/outside/registration.h"
#include "server/hooks/templates.h"

#include <stdlib.h>

bool withheld_list(Arena *arena, Store *store, StrList *names, Error *err) {
    *names = registration_token_variables(arena);
    if (getenv("MUSTER_TOKEN"))
        vec_push(arena, names, S("MUSTER_TOKEN"));
    return templates_add_secret_variables(arena, store, names, err);
}
