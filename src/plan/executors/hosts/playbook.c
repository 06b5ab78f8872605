#include "base/file.h"
#include "base/path.h"
#include "plan/executors/hosts/shards.h"

#include <inttypes.h>

typedef struct {
    const char *playbook;
    StrList tags, skip_tags;
    MaybeInt shards;
    HostsArgs hosts;
} PlaybookArgs;

typedef struct {
    int64_t changed;
    StrList hosts, failed; /* the latter has the unreachable too */
    StrList lines;
} Recap;

static int64_t count_of(Str counts, const char *name) {
    int64_t count = 0;
    for (Str word; str_next_word(&counts, &word);)
        if (str_take_prefix(&word, str_from(name)) && str_to_int(word, 10, &count))
            break;
    return count;
}

/* No text of a host comes after the last recap. */
static Recap read_recap(Arena *arena, Str output) {
    size_t start = str_find_last(output, S("\nPLAY RECAP *"));
    Recap recap = {0};
    for (Str rest = str_skip(output, start), line, host, counts; str_next_line(&rest, &line);) {
        if (!str_cut(line, S(" : ok="), &host, &counts))
            continue;
        vec_push(arena, &recap.hosts, str_trim(host));
        vec_push(arena, &recap.lines, str_trim(line));
        recap.changed += count_of(counts, "changed=");
        if (count_of(counts, "failed=") || count_of(counts, "unreachable="))
            vec_push(arena, &recap.failed, str_trim(host));
    }
    return recap;
}

static bool play(Job *job, const PlaybookArgs *args, bool only_checks, Outcome *outcome,
                 Recap *recap, Error *err) {
    Child child = child_command(job, "play", &args->hosts, only_checks);
    argv_add_joined(&child.argv, "--tags", str_join(job->arena, args->tags, S(",")).ptr);
    argv_add_joined(&child.argv, "--skip-tags", str_join(job->arena, args->skip_tags, S(",")).ptr);
    if (job->shard_count)
        argv_add_joined(&child.argv, "--shard",
                        str_format(job->arena, "%zu/%zu", job->shard + 1, job->shard_count).ptr);
    argv_add(&child.argv, "--output=default", job_path(job, args->playbook));
    const char *const *changes_only =
        WORDS("ANSIBLE_DISPLAY_OK_HOSTS=0", "ANSIBLE_DISPLAY_SKIPPED_HOSTS=0");
    if (!child_run(job, &child, only_checks ? changes_only : NULL, args->hosts.vars,
                   only_checks ? JOB_ASKS_QUIETLY : JOB_LOGS_AND_READS, outcome, err))
        return false;
    *recap = read_recap(job->arena, outcome->out);
    job_set_output(job, "hosts", list_of_strings(job->arena, recap->hosts));
    job_set_output(job, "changed", value_int(job->arena, only_checks ? 0 : recap->changed));
    if (job->shard_count && !only_checks)
        job_publish(job, SHARD_RECAP, list_of_strings(job->arena, recap->lines));
    return recap->hosts.count || (job->shard_count && outcome->status == 0) ||
           child_fail(job, outcome, err);
}

static bool fail_play(Job *job, const Outcome *outcome, Recap recap, Error *err) {
    Str cause = child_first_error(outcome->out);
    if (recap.failed.count == 0)
        return child_fail(job, outcome, err);
    return fail(err, "it failed on %s%s%.*s", str_join(job->arena, recap.failed, S(", ")).ptr,
                cause.len ? ": " : "", STR_ARG(cause));
}

static bool claim_playbook(Job *job, const PlaybookArgs *args, Claim *claim, Error *err) {
    Buf what = {.arena = job->arena};
    buf_format(&what, "the playbook %s", path_real(job->arena, job_path(job, args->playbook)));
    if (args->tags.count)
        buf_format(&what, " with the tags %s", str_join(job->arena, args->tags, S(",")).ptr);
    return child_claim(job, &args->hosts, buf_str(&what), claim, err);
}

static bool pin_playbook(Job *job, const PlaybookArgs *args, Error *err) {
    Str text;
    return file_read(job->arena, job_path(job, args->playbook), &text, err) &&
           job_pin_content(job, "fileHash", value_borrow(job->arena, text), err);
}

static bool playbook_prepare(Job *job, const void *given, Error *err) {
    MaybeInt shards = ((const PlaybookArgs *)given)->shards;
    return job->shard_count || !shards.set || shards.value == 1 ||
           fail_as(err, ERROR_FORBIDDEN, (Pos){0},
                   "shards is for `muster operator`: give this plan to kubectl");
}

static bool playbook_observe(Job *job, const void *given, Error *err) {
    SCOPED(claim_release) Claim claim = CLAIM_NONE;
    Outcome outcome;
    Recap recap;
    if (!claim_playbook(job, given, &claim, err))
        return false;
    if (claim.is_ours && !pin_playbook(job, given, err))
        return false;
    /* Check mode skips commands, so it cannot show that new inputs have had their effect. */
    job->differs |= claim.is_ours && job->is_new;
    if (!claim.is_ours || (job->differs && !job->is_dry_run))
        return true;
    if (!play(job, given, true, &outcome, &recap, err))
        return false;
    /* A check can fail where the run would not; but a watcher that acted on that would never rest.
     */
    if (outcome.status != 0 && recap.changed == 0 && job->is_healing)
        return fail_play(job, &outcome, recap, err);
    job->differs |= recap.changed > 0 || outcome.status != 0;
    job_set_message(job, "%" PRId64 " changes on %zu hosts%s", recap.changed, recap.hosts.count,
                    outcome.status ? ", before its check failed" : "");
    if (job->differs)
        buf_add(&job->diff, str_trim_start(outcome.out));
    return true;
}

static bool playbook_act(Job *job, const void *given, Error *err) {
    SCOPED(claim_release) Claim claim = CLAIM_NONE;
    Outcome outcome;
    Recap recap;
    if (!claim_playbook(job, given, &claim, err))
        return false;
    if (!claim.is_ours)
        return true;
    if (!play(job, given, false, &outcome, &recap, err))
        return false;
    job_set_message(job, "%" PRId64 " changes on %zu hosts", recap.changed, recap.hosts.count);
    return outcome.status == 0 || fail_play(job, &outcome, recap, err);
}

EXECUTOR(executor_playbook) = {
    .name = "playbook",
    .summary = "Run a playbook, with check mode as its observation",
    .notes = "It runs when its inputs are new, and afterwards whenever `--check` finds a change. "
             "Its commands "
             "then run again too, unless they have `creates` or a condition. For superseding, the "
             "object is the "
             "playbook with its tags, limit and inventory.",
    .outputs = "hosts, changed",
    .args = ARGS(ARG_STR(PlaybookArgs, playbook, .required = true, .aliases = WORDS("path"),
                         .help = "Its file."),
                 ARG_STRINGS(PlaybookArgs, tags, .help = "Run only tasks with these tags."),
                 ARG_STRINGS(PlaybookArgs, skip_tags, .help = "Skip tasks with these tags."),
                 ARG_MAYBE_INT(PlaybookArgs, shards,
                               .help = "Under the operator, split the hosts among so many Pods."),
                 ARG_GROUP(PlaybookArgs, hosts, hosts_args)),
    .args_size = sizeof(PlaybookArgs),
    .files = WORDS("playbook", "inventory"),
    .nature = NATURE_OBSERVED,
    .prepare = playbook_prepare,
    .observe = playbook_observe,
    .act = playbook_act,
    .merge = shards_merge,
};
