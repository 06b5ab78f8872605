/* Runs templates, with their filters and tests. Sealed and rehearsed, they reach nothing outside.
 */
#include "base/portion.h"
#include "base/rehearsal.h"
#include "fuzz.h"
#include "template/template.h"
#include "value/json.h"

#include <stdlib.h>

static bool fuzz(Arena *arena, Str input, Error *err) {
    Str sample = S("{\"word\": \"hello\", \"numbers\": [3, 1, 2, 3, -5], \"nothing\": null,"
                   " \"users\": [{\"name\": \"é\", \"age\": 2.5}, {\"name\": \"b\"}]}");
    const Value *variables, *result;
    /* Instrumented, an endless template would take a minute to reach the whole limit of steps. */
    portion_limit_inputs();
    if (!json_parse(arena, sample, (JsonSource){0}, &variables, err))
        abort();
    Templar templar = {template_env_new(arena, loader_new(arena)), arena,
                       vars_over(arena, variables, NULL)};
    template_env_seal(templar.env);
    rehearsal_begin();
    bool rendered = template_evaluate_text(&templar, str_copy(arena, input), NULL, &result, err);
    rehearsal_end();
    if (!rendered && !err->message.len)
        abort();
    return true;
}
