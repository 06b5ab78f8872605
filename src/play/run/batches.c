#include "play/run/batches.h"

#include "config/config.h"
#include "play/load/load.h"
#include "play/run/flow.h"
#include "play/run/rollout.h"
#include "play/shard.h"
#include "template/twister.h"
#include "value/convert.h"

#include <stdlib.h>

SETTING(setting_strategy) = {
    .name = "DEFAULT_STRATEGY",
    .env = WORDS("ANSIBLE_STRATEGY"),
    .ini = WORDS("defaults.strategy"),
    .fallback = "linear",
    .summary = "How hosts go through a play that does not say: linear, free or host_pinned.",
};

static int compare_names(const void *a, const void *b) {
    return str_compare(host_name(*(HostState *const *)a), host_name(*(HostState *const *)b));
}

static void swap_hosts(HostSet hosts, size_t a, size_t b) {
    HostState *host = hosts.items[a];
    hosts.items[a] = hosts.items[b];
    hosts.items[b] = host;
}

static bool order_hosts(const Value *order, HostSet hosts, Error *err) {
    Str name = value_text(order);
    if (order && !str_is_one_of(name, WORDS("inventory", "reverse_inventory", "sorted",
                                            "reverse_sorted", "shuffle")))
        return fail_syntax(err, value_pos(order),
                           "Invalid 'order' specified for inventory hosts: %s", name.ptr);
    if (hosts.count && str_ends_with(name, S("sorted")))
        qsort(hosts.items, hosts.count, sizeof(HostState *), compare_names);
    for (size_t i = 0; str_starts_with(name, S("reverse")) && i < hosts.count / 2; i++)
        swap_hosts(hosts, i, hosts.count - 1 - i);
    if (!str_is(name, "shuffle"))
        return true;
    Twister chance;
    if (!twister_start(&chance, NULL, err))
        return false;
    for (size_t i = hosts.count; i > 1; i--)
        swap_hosts(hosts, i - 1, twister_below(&chance, i));
    return true;
}

bool play_targets(Run *run, const Play *play, Arena *arena, PlayTargets *out, Error *err) {
    Templar templar;
    const Value *pattern = NULL, *order = NULL;
    HostList hosts;
    if (!run_enter_folder(run, play->source.folder, err) ||
        !play_templar(run, play, NULL, NULL, arena, &templar, err))
        return false;
    if (!step_value(&templar, play->root, KEY_HOSTS, &pattern, err) ||
        !step_value(&templar, play->root, KEY_ORDER, &order, err)) {
        err->kind = ERROR_SYNTAX;
        return false;
    }
    out->pattern = list_wrap(arena, pattern);
    out->name = step_title(arena, &templar, play->root);
    if (!out->name.len) {
        StrList parts = {0};
        for (size_t i = 0; i < out->pattern->count; i++)
            vec_push(arena, &parts, value_to_str(arena, out->pattern->items[i]));
        out->name = str_join(arena, parts, S(","));
    }
    if (!inventory_match(run->inventory, arena, out->pattern, true, &hosts, err))
        return fail_located(err, play->root->pos);
    out->matched = run_states(run, arena, hosts);
    out->hosts = run_states(run, arena, hosts);
    return (!run->shard || shard_select(run->shard, play, &out->hosts, err)) &&
           order_hosts(order, out->hosts, err);
}

bool strategy_find(Str written, Strategy *strategy, Error *err) {
    /* Mitogen's strategies are Ansible's own, on another transport. */
    Str name = written;
    for (const char *const *prefix = WORDS("ansible.builtin.", "ansible.legacy.", "mitogen_");
         *prefix; prefix++)
        str_take_prefix(&name, str_from(*prefix));
    int index =
        str_is(name, "mitogen") ? 0 : str_index_in(name, WORDS("linear", "free", "host_pinned"));
    *strategy = (Strategy)index;
    return index >= 0 ||
           fail(err,
                "Invalid play strategy specified: %s (muster has linear, free and host_pinned, "
                "and runs no strategy plugins in Python, as they need Ansible's own executor)",
                written.ptr);
}

static bool read_strategy(Templar *templar, const Step *root, Strategy *strategy, Error *err) {
    const Value *written = config_value(&setting_strategy);
    if (!step_value(templar, root, KEY_STRATEGY, &written, err))
        return false;
    return strategy_find(written->text, strategy, err) || fail_located(err, value_pos(written));
}

/* A number, or with `*is_percent` one that was followed by "%". */
static bool read_amount(Arena *arena, const Value *value, Keyword keyword, Pos pos, double *amount,
                        bool *is_percent, Error *err) {
    Str text = str_trim(value_to_str(arena, value));
    *is_percent = str_take_suffix(&text, S("%"));
    return (str_to_float(text, amount) && *amount > -1e9 && *amount < 1e9) ||
           fail_syntax(err, pos, "'%s' must be a number or a percentage, not '%s'",
                       keyword_name(keyword), value_to_str(arena, value).ptr);
}

/* The last size of `serial` repeats. */
static bool batch_size(const PlayRun *play_run, const Value *serial, size_t number, size_t *size,
                       Error *err) {
    *size = play_run->all_hosts.count;
    if (serial->count == 0)
        return true;
    double amount;
    bool is_percent;
    if (!read_amount(play_run->arena, serial->items[MIN(number, serial->count - 1)], KEY_SERIAL,
                     play_run->info.pos, &amount, &is_percent, err))
        return false;
    if (is_percent)
        amount = MAX(amount / 100 * (double)*size, 1);
    if (amount >= 1)
        *size = (size_t)amount;
    return true;
}

static bool read_play_keywords(PlayRun *play_run, const Play *play, Strategy *strategy,
                               const Value **serial, Error *err) {
    const Step *root = play->root;
    Templar templar;
    const Value *limit = NULL;
    bool is_percent;
    play_run->force_handlers = play_run->run->options.force_handlers;
    play_run->info.check_mode = play_run->run->options.check_mode;
    play_run->max_fail_percentage = -1;
    if (!play_templar(play_run->run, play, NULL, NULL, play_run->arena, &templar, err) ||
        !read_strategy(&templar, root, strategy, err) ||
        !step_value(&templar, root, KEY_SERIAL, serial, err) ||
        !step_value(&templar, root, KEY_MAX_FAIL_PERCENTAGE, &limit, err) ||
        !step_flag(&templar, root, KEY_FORCE_HANDLERS, &play_run->force_handlers, err))
        return false;
    /* It may use a host's variables, and here it only marks the banner. */
    if (!step_flag(&templar, root, KEY_CHECK_MODE, &play_run->info.check_mode, err))
        play_run->info.check_mode = play_run->run->options.check_mode;
    *serial = list_wrap(play_run->arena, *serial);
    if (limit && *strategy != STRATEGY_LINEAR)
        warning("Using max_fail_percentage with the free strategy is not supported, as tasks are "
                "executed independently on each host");
    return !limit || read_amount(play_run->arena, limit, KEY_MAX_FAIL_PERCENTAGE, root->pos,
                                 &play_run->max_fail_percentage, &is_percent, err);
}

static void leave_batch(PlayRun *play_run) {
    for (size_t i = 0; i < play_run->batch.count; i++) {
        HostState *host = play_run->batch.items[i];
        host->failed |= host->in_play.failing;
        memset(&host->in_play, 0, sizeof host->in_play);
        host_compact(host);
    }
}

static bool run_batch(PlayRun *play_run, Strategy strategy, Error *err) {
    HostSet batch = play_run->batch;
    bool was_whole = host_set_count_stopped(batch) == 0;
    for (size_t i = 0; i < batch.count; i++) {
        const Value *layers;
        batch.items[i]->in_play.ended = batch.items[i]->failed;
        batch.items[i]->in_play.awaits_start = play_run->run->awaits_start;
        if (!host_layers(batch.items[i]->host, &layers, err))
            return false;
    }
    play_run->batch_names = host_set_remaining_names(play_run->arena, batch);
    bool ok =
        read_fixed_vars_files(play_run, err) &&
        (strategy == STRATEGY_LINEAR ? flow_play(play_run, batch, err)
                                     : turns_run(play_run, strategy == STRATEGY_HOST_PINNED, err));
    leave_batch(play_run);
    rollout_mark(batch, ok && !play_run->aborted ? ROLLOUT_UPDATED : ROLLOUT_UNFINISHED);
    play_run->aborted |= rollout_must_stop(play_run, was_whole);
    return ok;
}

bool play_run_batches(Run *run, Play *play, bool *go_on, Error *err) {
    SCRATCH(scratch);
    PlayRun play_run = {.run = run, .arena = scratch, .info.pos = play->root->pos};
    PlayTargets targets;
    Strategy strategy;
    const Value *serial = rollout_serial();
    if (!prompt_for_vars(run, play, run->arena, &play->prompted, err) ||
        !play_targets(run, play, scratch, &targets, err) ||
        !read_play_keywords(&play_run, play, &strategy, &serial, err))
        return false;
    HostSet hosts = targets.hosts;
    rollout_await(hosts);
    play_run.all_hosts = targets.matched;
    play_run.info.name = targets.name;
    play_run.all_names = host_set_names(scratch, targets.matched);
    play_run.remaining_names = host_set_remaining_names(scratch, targets.matched);
    const Event start = {.kind = EVENT_PLAY_START, .play = &play_run.info};
    if (hosts.count == 0) {
        report_emit(run->report, &start);
        report_emit(run->report, &(Event){.kind = EVENT_NO_HOSTS_MATCHED});
    }
    for (size_t number = 0, done = 0, size;
         done < hosts.count && !play_run.ended && !play_run.aborted; number++, done += size) {
        SCRATCH(batch_arena);
        play_run.play = play;
        if (!batch_size(&play_run, serial, number, &size, err) ||
            (number && !play_load(run, batch_arena, play->source, &play_run.play, err)))
            return false;
        play_run.play->prompted = play->prompted;
        play_run.batch =
            (HostSet){.items = hosts.items + done, .count = MIN(size, hosts.count - done)};
        report_emit(run->report, &start);
        if (!run_batch(&play_run, strategy, err))
            return false;
    }
    *go_on = !play_run.aborted;
    return !run->shard || shard_guard_step(run->shard, NULL, err);
}
