/* Loads a plan, and renders the same text as a script and as a manifest. Nothing is run. */
#include "fuzz.h"
#include "plan/job/printing.h"
#include "plan/reconcile/inputs.h"

static const char start[] = "{apiVersion: " PLAN_API_VERSION ", kind: Plan, metadata: {name: a}, "
                            "spec: {variables: {v: \"a'\\n\"}, phases: [{name: p, actions: [";

static bool load(Arena *arena, Str actions, Plan **plan) {
    Str text = str_format(arena, "%s%.*s]}]}}", start, STR_ARG(actions));
    PlanSource source = {"fuzz", "/", text, &value_empty_map, .commit = S("0")};
    return plan_load(arena, source, PLAN_TO_SHOW, plan, &(Problems){0});
}

static bool fuzz(Arena *arena, Str input, Error *err) {
    Str text = str_copy(arena, input), script;
    Plan *plan;
    size_t accepted = load(arena, text, &plan);
    if (str_contains(text, S("{{")) || !load(arena, S("{name: a, executor: pause}"), &plan))
        return true;
    JobHost host = {.plan = plan, .secrets = secrets_new(arena)};
    Job *job = job_new(arena, &host, 0, inputs_stand_in(arena, plan, 0));
    const Value *raw = value_string(arena, str_replace(arena, text, S("V"), S("{{ .vars.v }}")));
    accepted += job_render_script(job, raw, &(StrList){0}, &script, err);
    accepted += render_manifest(job, raw, &raw, err);
    return accepted > 0;
}
