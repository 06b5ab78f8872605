/* One step of an action, as a Job or, where that would tell nothing new, without one. */
#include "base/interrupt.h"
#include "operator/jobs/order.h"
#include "operator/jobs/run.h"
#include "operator/jobs/settings.h"
#include "plan/template.h"
#include "value/convert.h"

static void free_findings(void *context) {
    PlanJobs *jobs = context;
    for (size_t i = 0; i < jobs->findings.count; i++)
        arena_free(jobs->findings.items[i].arena);
    arena_free(jobs->arena);
}

PlanJobs *jobs_open(Arena *arena, Kube *kube, JobsOwner owner) {
    PlanJobs *jobs = arena_one(arena, PlanJobs);
    *jobs =
        (PlanJobs){kube,
                   {str_to_c(arena, str_from(owner.namespace)),
                    str_to_c(arena, str_from(owner.name)), str_to_c(arena, str_from(owner.uid))},
                   PTHREAD_MUTEX_INITIALIZER,
                   arena_new()};
    arena_defer(arena, free_findings, jobs);
    return jobs;
}

/* The caller holds the lock. */
static Finding *finding_of(PlanJobs *jobs, const Job *job) {
    Token action = token_of(job->inside->action->name);
    for (size_t i = 0; i < jobs->findings.count; i++)
        if (token_equal(jobs->findings.items[i].action, action))
            return &jobs->findings.items[i];
    vec_push(jobs->arena, &jobs->findings, (Finding){action});
    return &jobs->findings.items[jobs->findings.count - 1];
}

static double next_look(double intervals) {
    return monotonic_seconds() + intervals * (double)jobs_settings().observe_interval;
}

static void note_finding(PlanJobs *jobs, const Job *job, Str error) {
    Str superseded_by = job->inside->superseded_by;
    pthread_mutex_lock(&jobs->lock);
    Finding *finding = finding_of(jobs, job);
    arena_free(finding->arena);
    *finding = (Finding){finding->action, next_look(1)};
    if (error.len || superseded_by.len) {
        finding->arena = arena_new();
        finding->error = str_copy(finding->arena, error);
        finding->superseded_by = str_copy(finding->arena, superseded_by);
    }
    pthread_mutex_unlock(&jobs->lock);
}

/* False if it is time to look again. */
static bool recall_finding(PlanJobs *jobs, Job *job, Str *error) {
    pthread_mutex_lock(&jobs->lock);
    Finding *finding = finding_of(jobs, job);
    /* A new leader spreads its first looks over the interval. */
    if (finding->next_look <= 0 && job->inside->has_succeeded)
        finding->next_look = next_look((double)(str_hash(str_from(jobs->owner.uid)) % 100) / 100);
    bool stands = monotonic_seconds() < finding->next_look;
    if (stands) {
        *error = str_copy(job->arena, finding->error);
        job->inside->superseded_by = str_copy(job->arena, finding->superseded_by);
    }
    pthread_mutex_unlock(&jobs->lock);
    return stands;
}

static bool count_shards(JobRun *run, Error *err) {
    const JobInside *inside = run->job->inside;
    const Value *given = map_get(inside->action->parameters, "shards");
    int64_t count;
    if (!inside->action->executor->merge || value_is_none(given))
        return true;
    if (!plan_render_value(run->job->arena, given, inside->root, &given, err))
        return fail_context(err, "shards");
    if (!value_to_int(given, &count) || count < 1 || count > SHARD_LIMIT)
        return fail(err, "shards must be a whole number from 1 to %d", SHARD_LIMIT);
    run->shards = count > 1 ? (size_t)count : 0;
    return true;
}

static void add_advice(const JobRun *run, Error *err) {
    Str advice = image_advice(run, err->message);
    if (advice.len)
        err->message = str_format(err->arena, "%s (%s)", err->message.ptr, advice.ptr);
    else if (!run->workspace.claim)
        err->message =
            str_format(err->arena,
                       "%s (" WORKSPACE_FOLDER " began empty: steps cannot share it, as the "
                       "cluster has no default storage class; see `job.workspace`)",
                       err->message.ptr);
}

static bool run_job(JobRun *run, Error *err) {
    bool has_ended = false;
    bool done = launch_job(run, err) && follow_job(run, &has_ended, err);
    bool is_left = !has_ended && interrupted() && !job_is_abandoned(run->job);
    if (!run->uid || is_left)
        return done;
    if (!has_ended)
        launch_end(run);
    else if (!done)
        add_advice(run, err);
    Stop *stop = stop_obey(NULL);
    logs_keep(run);
    /* The next observation may have the same name. */
    if (run->step == JOB_OBSERVE && !launch_remove(run->jobs, run->name, &(Error){err->arena}))
        job_log(run->job, "the Job %s is left to expire", run->name);
    stop_obey(stop);
    return done;
}

/* The Pod that acts observes first. Only an earlier success could be disturbed by the intent. */
static bool goes_straight_to_act(const Job *job) {
    return job->inside->action->nature == NATURE_OBSERVED && job->is_new &&
           !map_count(job->last_outputs);
}

bool jobs_perform(PlanJobs *jobs, JobsAccount account, Job *job, JobStep step, Error *err) {
    SCRATCH(arena);
    JobRun run = {jobs, account, job, step, .lock = PTHREAD_MUTEX_INITIALIZER, .log.arena = arena};
    Str error;
    if (job->is_dry_run)
        return fail(err, "an action that runs as a Job has no dry run");
    /* A watch that ends leaves the action to be observed at intervals. */
    if (step == JOB_WATCH)
        return true;
    if (step == JOB_OBSERVE && goes_straight_to_act(job))
        return job->differs = true;
    if (step == JOB_OBSERVE && job->is_healing && recall_finding(jobs, job, &error))
        return !error.len || fail(err, "%s", error.ptr);
    bool done = job_conclude(job, step, count_shards(&run, err) && run_job(&run, err), err);
    bool is_final = !(done && step == JOB_OBSERVE && job->differs) && !interrupted();
    if (is_final && job->inside->action->nature == NATURE_OBSERVED)
        note_finding(jobs, job, done ? S("") : err->message);
    return done;
}
