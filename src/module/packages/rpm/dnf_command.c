/* Runs dnf, dnf5 or yum and reads what it says. */
#include "base/path.h"
#include "module/packages/rpm/dnf.h"

bool dnf_find_program(DnfSession *session, Error *err) {
    Arena *arena = session->task->arena;
    int backend = session->dnf->use_backend;
    const char *const *names = backend == BACKEND_DNF5  ? WORDS("dnf5")
                               : backend > BACKEND_DNF5 ? WORDS("dnf-3", "dnf")
                                                        : WORDS("dnf", "dnf5", "yum");
    for (const char *const *name = names; *name && !session->program; name++)
        session->program = process_find(arena, *name);
    if (!session->program)
        return fail(err, "Failed to find required executable \"%s\"", names[0]);
    Str real = str_from(path_name(path_real(arena, session->program)));
    session->dialect = str_is(real, "dnf5")  ? DIALECT_DNF5
                       : str_is(real, "yum") ? DIALECT_YUM
                                             : DIALECT_DNF4;
    return true;
}

static void add_each(Argv *argv, const char *option, StrList values) {
    values = package_names(argv->arena, values);
    for (size_t i = 0; i < values.count; i++)
        argv_add_joined(argv, option, values.items[i].ptr);
}

Argv dnf_command(const DnfSession *session, const char *command) {
    const Dnf *dnf = session->dnf;
    bool is_dnf5 = session->dialect == DIALECT_DNF5;
    Argv argv = argv_new(session->task->arena, session->program);
    if (!is_dnf5)
        argv_add(&argv, "--setopt=exit_on_lock=1", "--setopt=color=never");
    argv_add_joined(&argv, "--config", dnf->conf_file);
    if (strcmp(dnf->installroot, "/") != 0) {
        argv_add_joined(&argv, "--installroot", dnf->installroot);
        argv_add_if(&argv, is_dnf5, "--use-host-config");
    }
    argv_add_joined(&argv, "--releasever", dnf->releasever);
    add_each(&argv, is_dnf5 ? "--disable-repo" : "--disablerepo", dnf->disablerepo);
    add_each(&argv, is_dnf5 ? "--enable-repo" : "--enablerepo", dnf->enablerepo);
    add_each(&argv, is_dnf5 ? "--disable-plugin" : "--disableplugin", dnf->disable_plugin);
    add_each(&argv, is_dnf5 ? "--enable-plugin" : "--enableplugin", dnf->enable_plugin);
    add_each(&argv, "--exclude", dnf->exclude);
    bool all_excludes = is_dnf5 && str_is(str_from(dnf->disable_excludes), "all");
    argv_add_joined(&argv, is_dnf5 ? "--setopt=disable_excludes" : "--disableexcludes",
                    all_excludes ? "*" : dnf->disable_excludes);
    argv_add_if(&argv, dnf->cacheonly, "--cacheonly");
    argv_add_if(&argv, !dnf->sslverify, "--setopt=sslverify=0");
    argv_add(&argv, command);
    return argv;
}

static void add_install_options(const DnfSession *session, bool upgrades, Argv *argv) {
    const Dnf *dnf = session->dnf;
    bool is_dnf5 = session->dialect == DIALECT_DNF5;
    const char *unchecked = is_dnf5 ? "--no-gpgchecks" : "--nogpgcheck";
    argv_add(argv, dnf->disable_gpg_check ? unchecked : "--setopt=localpkg_gpgcheck=1");
    if (dnf->best != MAYBE_UNSET || dnf->nobest != MAYBE_UNSET)
        argv_add_joined(argv, "--setopt=best",
                        dnf->best == MAYBE_YES || dnf->nobest == MAYBE_NO ? "1" : "0");
    if (session->dialect == DIALECT_YUM)
        argv_add_joined(argv, "--setopt=skip_missing_names_on_install",
                        dnf->skip_broken ? "1" : "0");
    else
        argv_add_joined(argv, "--setopt=install_weak_deps", dnf->install_weak_deps ? "1" : "0");
    argv_add_if(argv, dnf->allowerasing, "--allowerasing");
    argv_add_if(argv, dnf->skip_broken, is_dnf5 ? "--setopt=skip_broken=1" : "--skip-broken");
    argv_add_if(argv, dnf->skip_broken && is_dnf5, "--skip-unavailable");
    argv_add_if(argv, dnf->security && upgrades, "--security");
    argv_add_if(argv, dnf->bugfix && upgrades, "--bugfix");
    argv_add_if(argv, dnf->download_only, "--downloadonly");
    if (dnf->download_only)
        argv_add_joined(argv, is_dnf5 ? "--setopt=destdir" : "--downloaddir", dnf->download_dir);
}

/* False for a heading of rows that change no package, such as "Installing Groups:". */
static bool parse_heading(Str line, StepKind *kind) {
    static const struct {
        const char *word;
        StepKind kind;
    } verbs[] = {{"Installing", STEP_INSTALL},    {"Reinstalling", STEP_INSTALL},
                 {"Upgrading", STEP_UPGRADE},     {"Updating", STEP_UPGRADE},
                 {"Downgrading", STEP_DOWNGRADE}, {"Removing", STEP_REMOVE}};
    *kind = STEP_MODULE;
    if (str_contains(line, S(" module ")) || str_contains(line, S(" modules")))
        return !str_contains(line, S(" profiles"));
    if (str_contains(line, S("roups")))
        return false;
    for (size_t i = 0; i < COUNT_OF(verbs); i++) {
        *kind = verbs[i].kind;
        if (str_starts_with(line, str_from(verbs[i].word)))
            return true;
    }
    return false;
}

/* A row starts with one space. One that is too wide goes on in lines with more. */
Transaction dnf_parse_transaction(Arena *arena, Str output) {
    Transaction steps = {0};
    Str table, line;
    if (!str_cut(output, S("\nTransaction Summary"), &table, &output))
        return steps;
    StepKind kind = STEP_INSTALL;
    for (bool counts = false; str_next_line(&table, &line);) {
        if (!str_starts_with(line, S(" ")))
            counts = str_ends_with(str_trim(line), S(":")) && parse_heading(line, &kind);
        else if (counts && !str_starts_with(line, S("  ")) && str_trim(line).len)
            vec_push(arena, &steps, (TransactionStep){.kind = kind});
        if (!counts || !steps.count || !str_starts_with(line, S(" ")))
            continue;
        TransactionStep *step = &steps.items[steps.count - 1];
        Str *columns[] = {&step->name, &step->architecture, &step->version};
        for (size_t i = 0; i < COUNT_OF(columns); i++)
            if (!columns[i]->len)
                str_next_word(&line, columns[i]);
    }
    return steps;
}

static bool fail_command(DnfSession *session, const Outcome *outcome, Error *err) {
    Arena *arena = session->task->arena;
    Value *failures = list_new(arena);
    Str said = str_format(arena, "%s\n%s", outcome->out.ptr, outcome->err.ptr);
    for (Str line; str_next_line(&said, &line);)
        if (str_take_prefix(&line, S("No match for argument: ")))
            list_push(arena, failures,
                      value_format(arena, "No package %.*s available.", STR_ARG(line)));
        else if (str_starts_with(line, S("No package ")))
            list_push(arena, failures, value_string(arena, line));
    task_set(session->task, "failures", failures);
    if (failures->count)
        return fail(err, "Failed to install some of the specified packages");
    bool unsolvable = str_contains(outcome->err, S("Problem"));
    return tool_fail(session->task, unsolvable ? "Depsolve Error occurred" : "dnf failed", outcome,
                     err);
}

static bool names_unknown_repository(Arena *arena, Str word, Str complaint) {
    Str option, id, listed;
    if (!str_cut(word, S("="), &option, &id) || !str_ends_with(option, S("repo")))
        return false;
    if (!str_cut(complaint, S("No matching repositories for "), &option, &listed))
        return str_contains(complaint, str_format(arena, "Unknown repo: '%s'", id.ptr));
    str_cut(listed, S(". Add "), &listed, &option);
    return strlist_has(str_split(arena, listed, S(", ")), id);
}

/* Ansible passes over a repository that the host lacks, and playbooks name those of several
 * distributions. The programs refuse one, so they run again without it. */
static bool try_command(DnfSession *session, const Argv *argv, Outcome *outcome, Error *err) {
    Arena *arena = session->task->arena;
    if (!tool_try(session->task, &rpm_tool, session->dnf->lock_timeout,
                  (Program){.argv = argv->items}, outcome, err))
        return false;
    Argv kept = argv_new(arena, NULL);
    for (size_t i = 0; i < argv->count; i++)
        argv_add_if(&kept, !names_unknown_repository(arena, str_from(argv->items[i]), outcome->err),
                    argv->items[i]);
    return outcome->status == 0 || kept.count == argv->count ||
           try_command(session, &kept, outcome, err);
}

bool dnf_ask(DnfSession *session, const Argv *argv, Str *output, Error *err) {
    Outcome outcome;
    if (!try_command(session, argv, &outcome, err))
        return false;
    *output = outcome.out;
    return outcome.status == 0 || fail_command(session, &outcome, err);
}

static bool resolve(DnfSession *session, const char *command, StrList targets, bool for_real,
                    Transaction *steps, Error *err) {
    const Dnf *dnf = session->dnf;
    Argv argv = dnf_command(session, command);
    argv_add(&argv, for_real ? "-y" : "--assumeno");
    if (str_ends_with(str_from(command), S("remove")))
        argv_add_joined(&argv, "--setopt=clean_requirements_on_remove",
                        dnf->autoremove ? "1" : "0");
    else
        add_install_options(session, strcmp(command, "upgrade") == 0, &argv);
    argv_add_list(&argv, targets);
    Outcome outcome;
    if (!try_command(session, &argv, &outcome, err))
        return false;
    *steps = dnf_parse_transaction(session->task->arena, outcome.out);
    bool declined = !for_real && (str_contains(outcome.err, S("Operation aborted")) ||
                                  str_contains(outcome.out, S("Exiting on user command")) ||
                                  str_contains(outcome.err, S("Exiting on user command")));
    return outcome.status == 0 || declined || fail_command(session, &outcome, err);
}

bool dnf_plan(DnfSession *session, const char *command, StrList targets, Transaction *plan,
              Error *err) {
    return resolve(session, command, targets, false, plan, err);
}

static void report_step(DnfSession *session, const TransactionStep *step) {
    Arena *arena = session->task->arena;
    bool downloads = session->dnf->download_only;
    if (step->kind == STEP_MODULE) {
        list_push(arena, session->results,
                  value_format(arena, "Module %.*s changed.", STR_ARG(step->name)));
        return;
    }
    Str version = step->version;
    str_take_prefix(&version, S("0:"));
    const char *verb = step->kind == STEP_REMOVE ? "Removed"
                       : downloads               ? "Downloaded"
                                                 : "Installed";
    list_push(arena, session->results,
              value_format(arena, "%s: %.*s-%.*s.%.*s", verb, STR_ARG(step->name), STR_ARG(version),
                           STR_ARG(step->architecture)));
    RpmRequest same = {.name = str_copy(arena, step->name), .architecture = step->architecture};
    bool replaces = (step->kind == STEP_UPGRADE || step->kind == STEP_DOWNGRADE) && !downloads;
    const Package *old = replaces ? rpm_find(arena, &session->installed, &same) : NULL;
    if (old)
        list_push(arena, session->results,
                  value_format(arena, "Removed: %s", rpm_full_name(arena, old).ptr));
}

bool dnf_transact(DnfSession *session, const char *command, StrList targets, Error *err) {
    Transaction steps;
    if (!resolve(session, command, targets, !task_in_check_mode(session->task), &steps, err))
        return false;
    for (size_t i = 0; i < steps.count; i++)
        report_step(session, &steps.items[i]);
    if (steps.count)
        task_changed(session->task);
    return true;
}
