/* A run's options and lifetime, and its playbooks from first play to recap. */
#include "base/draft.h"
#include "base/path.h"
#include "config/config.h"
#include "play/facts.h"
#include "play/load/load.h"
#include "play/magic.h"
#include "play/run/batches.h"
#include "play/run/rollout.h"
#include "source/combine.h"

#include <stdlib.h>

/* Where `forks` is not given, so many tasks at most are delegated to one host at a time. */
enum { USUAL_CALLS_PER_LOGIN = 100 };

SETTING(setting_forks) = {
    .name = "DEFAULT_FORKS",
    .type = SETTING_INT,
    .env = WORDS("ANSIBLE_FORKS", "MUSTER_FORKS"),
    .key = "forks",
    .ini = WORDS("defaults.forks"),
    .fallback = "500",
    .summary = "How many hosts may run a task at once.",
};

SETTING(setting_diff_always) = {
    .name = "DIFF_ALWAYS",
    .type = SETTING_BOOL,
    .env = WORDS("ANSIBLE_DIFF_ALWAYS"),
    .ini = WORDS("diff.always"),
    .fallback = "false",
    .summary = "Whether every run is as with --diff.",
};

SETTING(setting_force_handlers) = {
    .name = "DEFAULT_FORCE_HANDLERS",
    .type = SETTING_BOOL,
    .env = WORDS("ANSIBLE_FORCE_HANDLERS"),
    .ini = WORDS("defaults.force_handlers"),
    .fallback = "false",
    .summary = "Whether notified handlers run on a host that has failed.",
};

SETTING(setting_inject_facts) = {
    .name = "INJECT_FACTS_AS_VARS",
    .type = SETTING_BOOL,
    .env = WORDS("ANSIBLE_INJECT_FACT_VARS"),
    .ini = WORDS("defaults.inject_facts_as_vars"),
    .fallback = "true",
    .summary = "Whether each fact is also a variable, besides being in `ansible_facts`.",
};

SETTING(setting_run_tags) = {
    .name = "TAGS_RUN",
    .type = SETTING_LIST,
    .env = WORDS("ANSIBLE_RUN_TAGS"),
    .ini = WORDS("tags.run"),
    .summary = "Tags to run, besides those of --tags.",
};

SETTING(setting_skip_tags) = {
    .name = "TAGS_SKIP",
    .type = SETTING_LIST,
    .env = WORDS("ANSIBLE_SKIP_TAGS"),
    .ini = WORDS("tags.skip"),
    .summary = "Tags to skip, besides those of --skip-tags.",
};

SETTING(setting_retry_files) = {
    .name = "RETRY_FILES_ENABLED",
    .type = SETTING_BOOL,
    .env = WORDS("ANSIBLE_RETRY_FILES_ENABLED"),
    .ini = WORDS("defaults.retry_files_enabled"),
    .fallback = "false",
    .summary = "Whether the hosts that failed are listed in PLAYBOOK.retry, for --limit @FILE.",
};

SETTING(setting_retry_folder) = {
    .name = "RETRY_FILES_SAVE_PATH",
    .type = SETTING_PATH,
    .env = WORDS("ANSIBLE_RETRY_FILES_SAVE_PATH"),
    .ini = WORDS("defaults.retry_files_save_path"),
    .summary = "Where those files go, if not beside the playbook.",
};

static StrList split_tags(Arena *arena, StrList given, const Setting *setting) {
    const Value *configured = config_value(setting);
    StrList tags = {0};
    for (size_t i = 0; i < list_count(configured); i++)
        vec_push(arena, &tags, configured->items[i]->text);
    for (size_t i = 0; i < given.count; i++) {
        StrList parts = str_split(arena, given.items[i], S(","));
        for (size_t j = 0; j < parts.count; j++)
            strlist_add_new(arena, &tags, str_trim(parts.items[j]));
    }
    return tags;
}

static RunOptions complete_options(Arena *arena, RunOptions options) {
    if (!options.forks)
        options.forks = (int)MIN(MAX(config_int(&setting_forks), 1), INT32_MAX);
    options.diff_mode |= config_bool(&setting_diff_always);
    options.force_handlers |= config_bool(&setting_force_handlers);
    options.skip_tags = split_tags(arena, options.skip_tags, &setting_skip_tags);
    options.tags = split_tags(arena, options.tags, &setting_run_tags);
    options.has_default_tags = !options.tags.count && !options.skip_tags.count;
    if (options.tags.count == 0)
        vec_push(arena, &options.tags, S("all"));
    return options;
}

static void run_close(void *resource) {
    Run *run = resource;
    run_free_hosts(run);
    store_clear(&run->statistics);
}

bool run_open(Arena *arena, RunParts parts, const RunOptions *options, Run **out, Error *err) {
    Run *run = *out = arena_one(arena, Run);
    *run = (Run){
        .arena = arena,
        .options = complete_options(arena, *options),
        .loader = template_env_loader(parts.templates),
        .templates = parts.templates,
        .inventory = parts.inventory,
        .extra_vars = parts.extra_vars,
        .report = parts.report,
        .connections = connections_new(
            arena, options->forks || config_is_set(&setting_forks) ? 0 : USUAL_CALLS_PER_LOGIN),
        .pool = pool_new(arena),
        .playbook_folder = path_absolute(arena, "."),
        .merges_hashes = vars_merge_hashes(),
        .injects_facts = config_bool(&setting_inject_facts),
        .awaits_start = options->start_at_task != NULL,
        .model_facts = {PTHREAD_MUTEX_INITIALIZER, arena_new()},
        .stepping = options->step};
    arena_adopt(arena, run->model_facts.arena);
    arena_defer(arena, run_close, run);
    magic_prepare(run);
    if (!run_sync_hosts(run, err))
        return false;
    for (size_t i = 0; options->flush_cache && i < run->hosts.count; i++)
        if (!fact_cache_forget(run->hosts.items[i], err))
            return false;
    return true;
}

bool run_variables(Run *run, const char *host_name, const char *playbook_folder, const Vars **out,
                   Error *err) {
    if (!run_enter_folder(run, playbook_folder, err))
        return false;
    Scope *scope = arena_one(run->arena, Scope);
    *scope = (Scope){.run = run, .host = host_name ? run_host(run, str_from(host_name)) : NULL};
    scope_open_outside_play(scope);
    *out = &scope->vars;
    if (host_name && !scope->host)
        return fail_usage(err, "the inventory has no host '%s'", host_name);
    const Value *layers;
    return !host_name || host_layers(scope->host->host, &layers, err);
}

static int compare_tallies(const void *a, const void *b) {
    return str_compare(((const Tally *)a)->host, ((const Tally *)b)->host);
}

static void report_recap(const Run *run) {
    SCRATCH(scratch);
    VEC(Tally) tallies = {0};
    for (size_t i = 0; i < run->hosts.count; i++) {
        const HostState *host = run->hosts.items[i];
        Tally tally = host->tally;
        if (tally.ok + tally.unreachable + tally.failed + tally.skipped + tally.rescued == 0)
            continue;
        tally.host = host_name(host);
        vec_push(scratch, &tallies, tally);
    }
    if (tallies.count)
        qsort(tallies.items, tallies.count, sizeof(Tally), compare_tallies);
    report_emit(run->report, &(Event){.kind = EVENT_RECAP,
                                      .tallies = tallies.items,
                                      .tally_count = tallies.count,
                                      .result = run->statistics.map,
                                      .rollout = rollout_summary(run, scratch)});
}

static void write_retry_file(const Run *run, const Playbook *playbook, StrList hosts) {
    SCRATCH(scratch);
    const char *folder = config_string(&setting_retry_folder), *name = path_name(playbook->path);
    folder = folder ? folder : playbook->folder;
    Str stem = {name, strlen(name) - strlen(path_extension(name))};
    const char *path = str_format(scratch, "%s/%.*s.retry", folder, STR_ARG(stem)).ptr;
    strlist_sort(hosts);
    Str text = str_format(scratch, "%s\n", str_join(scratch, hosts, S("\n")).ptr);
    Error err = {.arena = scratch};
    if (folder_make(folder, 0777, &err) && file_publish(path, text, 0644, &err))
        report_emit(run->report,
                    &(Event){.kind = EVENT_NOTE,
                             .text = str_format(scratch, "\tto retry, use: --limit @%s\n", path)});
    else
        warning("Could not create retry file: %s", err.message.ptr);
}

static RunOutcome sum_up(const Run *run, const Playbook *playbook) {
    SCRATCH(scratch);
    StrList troubled = {0};
    RunOutcome outcome = RUN_OK;
    for (size_t i = 0; i < run->hosts.count; i++) {
        const HostState *host = run->hosts.items[i];
        if (!host->failed && !host->unreachable)
            continue;
        vec_push(scratch, &troubled, host_name(host));
        outcome = MAX(outcome, host->unreachable ? RUN_HOSTS_UNREACHABLE : RUN_HOSTS_FAILED);
    }
    if (troubled.count && playbook->path && config_bool(&setting_retry_files))
        write_retry_file(run, playbook, troubled);
    return outcome;
}

bool playbook_run(Run *run, const Playbook *playbook, RunOutcome *outcome, Error *err) {
    if (playbook->path) {
        report_emit(run->report,
                    &(Event){.kind = EVENT_PLAYBOOK_START, .text = str_from(playbook->path)});
        run_note(run, "%zu plays in %s", playbook->plays.count, playbook->path);
    }
    bool go_on = true;
    for (size_t i = 0; i < playbook->plays.count; i++) {
        if (!go_on) {
            rollout_withhold(run, playbook->plays.items[i]);
        } else if (!play_run_batches(run, playbook->plays.items[i], &go_on, err)) {
            if (err->kind == ERROR_INTERRUPTED)
                report_recap(run);
            return false;
        }
    }
    *outcome = sum_up(run, playbook);
    report_recap(run);
    return true;
}
