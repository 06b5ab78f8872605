#include "plan/executors/hosts/child.h"

#include "base/path.h"
#include "plan/executors/hosts/grid.h"
#include "value/convert.h"
#include "value/json.h"

const ArgSpec hosts_args[] = {
    ARG_ANY(HostsArgs, inventory,
            .help = "Inventory files, folders or scripts; by default the configured ones."),
    ARG_STR(HostsArgs, limit, .help = "Only the hosts that match this pattern."),
    ARG_MAP(HostsArgs, vars, .aliases = WORDS("extraVars"),
            .help = "Variables that override all others. They are data, never Jinja."),
    ARG_STR(HostsArgs, user, .help = "Whom to log in as."),
    ARG_STR(HostsArgs, connection, .choices = WORDS("ssh", "local"),
            .help = "How to reach the hosts."),
    ARG_MAYBE(HostsArgs, become, .help = "Whether to run as root."),
    ARG_STR(HostsArgs, vault_password_file,
            .help = "A file or script that gives the vault's password."),
    ARG_STR(
        HostsArgs, object,
        .help =
            "A name for what it manages, where the default would make two things one, or one two."),
    {0},
};

/* As with -i, text that has a comma is a list of hosts. */
static StrList inventory_sources(Job *job, const HostsArgs *args) {
    const Value *given = list_wrap(job->arena, args->inventory);
    StrList sources = {0};
    for (size_t i = 0; i < given->count; i++) {
        Str source = value_to_str(job->arena, given->items[i]);
        vec_push(job->arena, &sources,
                 str_has_byte(source, ',')
                     ? source
                     : str_from(path_real(job->arena, job_path(job, source.ptr))));
    }
    return sources;
}

Child child_command(Job *job, const char *command, const HostsArgs *args, bool only_checks) {
    Argv argv =
        argv_new(job->arena, "/proc/self/exe", command, "--diff", "--extra-vars=@/dev/stdin");
    StrList sources = inventory_sources(job, args);
    argv_add_if(&argv, only_checks, "--check");
    for (size_t i = 0; i < sources.count; i++)
        argv_add_joined(&argv, "--inventory", sources.items[i].ptr);
    argv_add_joined(&argv, "--limit", args->limit);
    argv_add_joined(&argv, "--user", args->user);
    argv_add_joined(&argv, "--connection", args->connection);
    argv_add_joined(&argv, "--vault-password-file", args->vault_password_file);
    if (args->become != MAYBE_UNSET)
        argv_add_joined(&argv, "--become", args->become == MAYBE_YES ? "true" : "false");
    return (Child){argv, only_checks};
}

static const Value *as_data(Arena *arena, const Value *value) {
    if (value->kind != VALUE_STRING && value->kind != VALUE_LIST && value->kind != VALUE_MAP)
        return value;
    Value *copy = value->kind == VALUE_LIST ? list_new(arena) : map_new(arena);
    if (value->kind == VALUE_STRING)
        map_set(arena, copy, "__ansible_unsafe", value);
    for (size_t i = 0; i < list_count(value); i++)
        list_push(arena, copy, as_data(arena, value->items[i]));
    for (size_t i = 0; i < map_count(value); i++)
        map_put(arena, copy, value->entries[i].key, as_data(arena, value->entries[i].value));
    return copy;
}

bool child_run(Job *job, const Child *child, const char *const *env, const Value *vars,
               JobOutput output, Outcome *outcome, Error *err) {
    Buf input = {.arena = job->arena};
    /* A source that is missing must not pass for one that has no hosts. */
    Argv environment = argv_new(job->arena, "ANSIBLE_NOCOLOR=1", "ANSIBLE_FORCE_COLOR=0",
                                "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED=1");
    if (env)
        argv_add_words(&environment, env);
    if (!json_write(&input, as_data(job->arena, vars ? vars : &value_empty_map), &(JsonStyle){0},
                    err))
        return false;
    SCOPED(grid_reader_stop) GridReader reader = GRID_READER_NONE;
    if (!job->is_dry_run && (job->is_new || !child->only_checks) &&
        !grid_reader_start(&reader, job, err))
        return false;
    Argv argv = argv_new(job->arena, child->argv.items[0], child->argv.items[1]);
    argv_add_joined(&argv, "--grid", reader.path);
    argv_add_words(&argv, child->argv.items + 2);
    return job_try(
        job, (Program){.argv = argv.items, .env = environment.items, .input = buf_str(&input)},
        output, outcome, err);
}

bool child_claim(Job *job, const HostsArgs *args, Str what, Claim *claim, Error *err) {
    StrList sources = inventory_sources(job, args);
    if (args->object)
        return job_claim(job, str_from(args->object), claim, err);
    claim->is_ours = true;
    return !what.len ||
           job_claim(job,
                     str_format(job->arena, "%s%s%s%s%s", what.ptr, args->limit ? " for " : "",
                                args->limit ? args->limit : "", sources.count ? " in " : "",
                                str_join(job->arena, sources, S(", ")).ptr),
                     claim, err);
}

Str child_first_error(Str output) {
    for (Str line; str_next_line(&output, &line);)
        if (str_take_prefix(&line, S("[ERROR]: ")))
            return line;
    return (Str){0};
}

bool child_fail(Job *job, const Outcome *outcome, Error *err) {
    Str cause = child_first_error(outcome->err);
    if (outcome->status == 0)
        return fail(err, "no host matched");
    return cause.len ? fail(err, "%.*s", STR_ARG(cause))
                     : job_fail_program(job, "muster", outcome, err);
}
