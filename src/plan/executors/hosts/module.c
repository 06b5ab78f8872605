#include "base/file.h"
#include "plan/executors/hosts/child.h"
#include "play/action.h"
#include "report/result.h"
#include "value/convert.h"
#include "value/json.h"

typedef struct {
    const char *module, *hosts;
    const Value *args;
    HostsArgs reach;
} ModuleArgs;

/* Some are native but report a change whenever they run. */
static bool always_acts(Str name, const Value *args) {
    const Action *action = action_find(name);
    const Module *module = module_find(name);
    if (str_is_one_of(value_text(map_get(args, "state")), WORDS("restarted", "reloaded", "touch")))
        return true;
    if ((action && action->flags & ACTION_COMMAND_LINE) ||
        (module && module->flags & MODULE_FREE_FORM))
        return !map_get(args, "creates") && !map_get(args, "removes");
    return module ? !(module->flags & MODULE_CHECK) : action && !(action->flags & ACTION_CHECK);
}

static Nature module_nature(const Value *parameters) {
    Str name = value_text(map_get(parameters, "module"));
    const Module *module = module_find(name);
    if (module && module->flags & MODULE_READ_ONLY)
        return NATURE_GATE;
    return always_acts(name, map_get(parameters, "args")) ? NATURE_ONE_SHOT : NATURE_OBSERVED;
}

static bool add_identity(Job *job, Buf *what, const Value *args, const char *const *keys,
                         bool is_local_path) {
    size_t before = what->len;
    for (; *keys; keys++) {
        if (value_is_none(map_get(args, *keys)))
            continue;
        const char *text = value_to_str(job->arena, map_get(args, *keys)).ptr;
        buf_format(what, " %s=%s", *keys, is_local_path ? job_path(job, text) : text);
    }
    return what->len > before;
}

/* What a module's task is about, or nothing if its arguments do not say. */
static Str describe_object(Job *job, const ModuleArgs *args) {
    const char *last_dot = strrchr(args->module, '.');
    Buf what = {.arena = job->arena};
    buf_add_c(&what, last_dot ? last_dot + 1 : args->module);
    bool has_path = add_identity(job, &what, args->args, WORDS("path", "dest"),
                                 strcmp(args->hosts, "localhost") == 0);
    if (!add_identity(job, &what, args->args, WORDS("name"), false) && !has_path)
        return S("");
    add_identity(job, &what, args->args,
                 WORDS("api_endpoint", "user", "section", "option", "marker",
                       map_get(args->args, "regexp") ? "regexp" : "line"),
                 false);
    buf_format(&what, " on %s", args->hosts);
    return buf_str(&what);
}

/* The command line names each argument, and its value comes with the variables. */
static bool run_module(Job *job, const ModuleArgs *args, bool only_checks, Outcome *outcome,
                       Error *err) {
    Arena *arena = job->arena;
    Value *named = map_new(arena),
          *vars = map_clone(arena, args->reach.vars ? args->reach.vars : &value_empty_map);
    Buf text = {.arena = arena};
    for (size_t i = 0; i < map_count(args->args); i++)
        map_put(arena, named, args->args->entries[i].key,
                value_format(arena, "{{ muster_arguments[%zu] }}", i));
    map_set(arena, vars, "muster_arguments",
            map_values(arena, args->args ? args->args : &value_empty_map));
    if (!json_write(&text, named, &(JsonStyle){0}, err))
        return false;
    Child child = child_command(job, "adhoc", &args->reach, only_checks);
    argv_add_joined(&child.argv, "--module-name", args->module);
    argv_add_joined(&child.argv, "--args", buf_str(&text).ptr);
    argv_add(&child.argv, "--output=json", "--", args->hosts);
    return child_run(job, &child, WORDS("MUSTER_DIALECT=ansible"), vars, JOB_ASKS_QUIETLY, outcome,
                     err);
}

/* Outputs are stored, and these may hold whole files and secret arguments. */
static const Value *without_diff(Arena *arena, const Value *result) {
    Value *kept = map_clone(arena, result);
    map_remove_c(kept, "diff");
    map_remove_c(kept, "invocation");
    return kept;
}

typedef struct {
    size_t hosts, changed, skipped;
} Counts;

static bool perform(Job *job, const ModuleArgs *args, bool only_checks, Counts *counts,
                    Error *err) {
    Outcome outcome;
    const Value *document;
    if (!run_module(job, args, only_checks, &outcome, err))
        return false;
    if (!json_parse(job->arena, outcome.out, (JsonSource){0}, &document, err))
        return child_fail(job, &outcome, err);
    Value *results = map_new(job->arena);
    const Value *plays = map_get(document, "plays");
    for (size_t i = 0; i < list_count(plays); i++)
        map_update(job->arena, results,
                   map_get(list_last(map_get(plays->items[i], "tasks")), "hosts"));
    *counts = (Counts){results->count};
    for (size_t i = 0; i < results->count; i++) {
        const Value *result = results->entries[i].value;
        if (value_truthy(map_get(result, "failed")) || value_truthy(map_get(result, "unreachable")))
            return fail(err, "%s: %s", results->entries[i].key->text.ptr,
                        result_message(job->arena, result).ptr);
        counts->changed += value_truthy(map_get(result, "changed"));
        counts->skipped += value_truthy(map_get(result, "skipped"));
        if (only_checks && value_truthy(map_get(result, "changed")))
            result_write_diff(&job->diff, result);
    }
    if (outcome.status != 0 || results->count == 0)
        return child_fail(job, &outcome, err);
    job_set_output(job, "result", without_diff(job->arena, results->entries[0].value));
    job_set_message(job, "%s on %zu of %zu hosts", only_checks ? "differs" : "changed",
                    counts->changed, counts->hosts);
    return true;
}

/* NULL where only the run can tell, as a project's own module may have any name. */
static const ArgSpec *native_parameters(Job *job, Str name) {
    const Action *action = action_find(name);
    const Module *module = module_find(name);
    if ((action && action->modules) || file_is_folder(job_path(job, "library")))
        return NULL;
    return action && action->args ? action->args : module ? module->args : NULL;
}

static bool module_prepare(Job *job, const void *given, Error *err) {
    const ModuleArgs *args = given;
    const ArgSpec *specs = native_parameters(job, str_from(args->module));
    for (size_t i = 0; i < map_count(args->args); i++)
        if (!template_is_variable_name(value_text(args->args->entries[i].key)))
            return fail_at(err, value_pos(args->args->entries[i].key),
                           "args has a key that no module takes");
    if (!specs || args_check_known(job->arena, args->module, args_flatten(job->arena, specs),
                                   args->args, err))
        return true;
    err->kind = ERROR_SYNTAX;
    return false;
}

static bool module_observe(Job *job, const void *given, Error *err) {
    const ModuleArgs *args = given;
    const Module *module = module_find(str_from(args->module));
    SCOPED(claim_release) Claim claim = CLAIM_NONE;
    Counts counts;
    if (module && module->flags & MODULE_READ_ONLY)
        return perform(job, args, false, &counts, err);
    if (!child_claim(job, &args->reach, describe_object(job, args), &claim, err))
        return false;
    if (!claim.is_ours)
        return true;
    if (!perform(job, args, true, &counts, err))
        return false;
    job->differs = counts.changed || (counts.skipped && job->is_new);
    if (!job->differs)
        job_set_message(job, "as declared on %zu hosts", counts.hosts);
    return true;
}

static bool module_act(Job *job, const void *given, Error *err) {
    const ModuleArgs *args = given;
    SCOPED(claim_release) Claim claim = CLAIM_NONE;
    Counts counts;
    Str object =
        always_acts(str_from(args->module), args->args) ? S("") : describe_object(job, args);
    return child_claim(job, &args->reach, object, &claim, err) &&
           (!claim.is_ours || perform(job, args, false, &counts, err));
}

EXECUTOR(executor_module) = {
    .name = "module",
    .summary = "Run one module, with check mode as its observation",
    .notes = "A command without `creates` or `removes`, a restart, and a native module that has no "
             "check mode are "
             "one-shots. A module that only reads is a gate. For superseding, the object is the "
             "module with its "
             "path or name, and its hosts.",
    .outputs = "result (of the first host)",
    .args = ARGS(ARG_STR(ModuleArgs, module, .required = true, .aliases = WORDS("name"),
                         .help = "Such as copy or graphql_config."),
                 ARG_MAP(ModuleArgs, args, .help = "Its arguments. They are data, never Jinja."),
                 ARG_STR(ModuleArgs, hosts, .fallback = "localhost", .help = "A pattern of hosts."),
                 ARG_GROUP(ModuleArgs, reach, hosts_args)),
    .args_size = sizeof(ModuleArgs),
    .files = WORDS("inventory"),
    .nature_of = module_nature,
    .prepare = module_prepare,
    .observe = module_observe,
    .act = module_act,
};
