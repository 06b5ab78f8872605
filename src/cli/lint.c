#include "base/file.h"
#include "base/path.h"
#include "cli/print.h"
#include "cli/project_options.h"
#include "cli/workspace.h"
#include "config/config.h"
#include "play/lint/output/output.h"
#include "play/lint/rule.h"

#include <stdlib.h>
#include <unistd.h>

enum { EXIT_FINDINGS = 2 };

typedef struct {
    WorkspaceOptions workspace;
    ProjectOptions project;
    const char *format;
    bool compat, list_rules;
} LintOptions;

/* Where the current folder has no settings, those of the project that holds `path` apply. */
static bool load_project_settings(Arena *arena, const char *path, Error *err) {
    const char *here = path_absolute(arena, "."), *folder = config_project_folder(arena, path);
    if (!folder || config_project_file() || file_is_regular("ansible.cfg"))
        return config_load_project_of(path, err);
    if (chdir(folder) < 0)
        return fail_errno(err, "cannot enter %s", folder);
    return config_load(err) && (chdir(here) == 0 || fail_errno(err, "cannot enter %s", here));
}

static int compare_rules(const void *a, const void *b) {
    return strcmp((*(const Rule *const *)a)->name, (*(const Rule *const *)b)->name);
}

static bool list_rules(Arena *arena, Error *err) {
    const Rule **rules = arena_array(arena, const Rule *, rule_count());
    for (size_t i = 0; i < rule_count(); i++)
        rules[i] = rule_at(i);
    qsort(rules, rule_count(), sizeof(Rule *), compare_rules);
    Buf out = {.arena = arena};
    for (size_t i = 0; i < rule_count(); i++)
        buf_format(&out, "%-22s %-8s %s\n", rules[i]->name, severity_name(rules[i]->is_warning),
                   rules[i]->summary);
    return print_text(buf_str(&out), err);
}

/* Checking has no effects: no inventory is read, no lookup runs,
 * and no password script but one that the command line names. */
static bool open_run(Arena *arena, const WorkspaceOptions *options, Run **run, Error *err) {
    Workspace workspace = workspace_new(arena, NULL);
    const VaultSources *vault = &options->vault;
    template_env_seal(workspace.templates);
    loader_pass_over_vaults(workspace.loader);
    if ((vault->ask || vault->ids.count || vault->password_files.count) &&
        !loader_unlock(workspace.loader, vault, err))
        return false;
    return workspace_load_extra_vars(arena, options->extra_vars, &workspace, err) &&
           run_open(arena,
                    (RunParts){workspace.templates, workspace.inventory, workspace.extra_vars},
                    &(RunOptions){0}, run, err);
}

static bool print_compat(Invocation *invocation, const Verdict *verdict, Str format, Error *err) {
    const Value *report = compat_json(invocation->arena, verdict);
    for (size_t i = 0; i < verdict->uses.count; i++)
        if (verdict->uses.items[i].runs == RUNS_NOT)
            invocation->status = EXIT_FINDINGS;
    if (str_is(format, "json"))
        return print_data(report, "json", err);
    compat_show(report);
    return true;
}

static bool print_findings(Invocation *invocation, const Verdict *verdict, Str format, Error *err) {
    invocation->status = verdict->errors ? EXIT_FINDINGS : EXIT_OK;
    if (!str_is(format, "text"))
        return print_data(
            (str_is(format, "json") ? verdict_json : verdict_sarif)(invocation->arena, verdict),
            "json", err);
    verdict_show(verdict);
    return true;
}

static bool lint_run(Invocation *invocation, const void *given, Error *err) {
    const LintOptions *options = given;
    Arena *arena = invocation->arena;
    Str format = str_from(options->format ?: "text");
    if (options->compat ? !str_is_one_of(format, WORDS("text", "json"))
                        : !str_is_one_of(format, WORDS("text", "json", "sarif")))
        return fail_usage(err, "--format must be %s, not '%s'",
                          options->compat ? "text or json with --compat" : "text, json or sarif",
                          format.ptr);
    if (options->list_rules)
        return list_rules(arena, err);
    StrList paths = invocation->operands;
    if (!paths.count)
        vec_push(arena, &paths, S("."));
    Run *run;
    Verdict verdict;
    return load_project_settings(arena, paths.items[0].ptr, err) &&
           project_options_apply(&options->project, err) &&
           open_run(arena, &options->workspace, &run, err) &&
           lint_paths(run, paths, options->compat, &verdict, err) &&
           (options->compat ? print_compat : print_findings)(invocation, &verdict, format, err);
}

COMMAND(command_lint) = {
    .name = "lint",
    .operands = "[PATH...]",
    .summary = "Find faults in playbooks, roles and templates, without any host",
    .example = "muster lint site.yml --format sarif",
    .options = OPTIONS(
        OPTION_TEXT(LintOptions, format, "--format", "FORMAT", "text, json or sarif"),
        OPTION_FLAG(LintOptions, compat, "--compat",
                    "Report what is native, what needs Python and what cannot run"),
        OPTION_FLAG(LintOptions, list_rules, "--list-rules", "List the rules, and check nothing"),
        OPTION_LIST(LintOptions, workspace.extra_vars, "-e --extra-vars", "VARS",
                    "Variables that the paths of imports need"),
        OPTION_GROUP(LintOptions, workspace.vault, vault_options),
        OPTION_GROUP(LintOptions, project, project_options),
        OPTION_CONFIG("-c", "The same as --config"),
        OPTION_REFUSED("-i --inventory", "lint needs no inventory")),
    .options_size = sizeof(LintOptions),
    .run = lint_run,
};
