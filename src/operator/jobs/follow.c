/* Reads what a Job's Pods report. The result is taken from the log as soon as it is there, which
 * is seconds before the cluster has marked the Job as finished. */
#include "base/interrupt.h"
#include "base/thread.h"
#include "operator/jobs/report.h"
#include "operator/jobs/run.h"
#include "value/json.h"

static const double RETRY_PAUSE_SECONDS = 0.25, UNREADABLE_SECONDS = 60;

typedef struct {
    JobRun *run;
    size_t shard;
    Stop *stop;
    pthread_t thread;
    bool has_thread;
    Arena *arena;
    Error err; /* why there is no result */
    const Value *result;
    Arena *published_arena;
    const Value *published; /* a shard's, which are merged at the end */
} Follower;

static void take_log(Follower *follower, Str lines) {
    SCRATCH(scratch);
    Buf text = {.arena = scratch};
    for (Str rest = lines, line; str_next_line(&rest, &line);) {
        if (follower->run->shards)
            buf_format(&text, "[shard %zu] ", follower->shard + 1);
        buf_format(&text, "%.*s\n", STR_ARG(line));
    }
    logs_add(follower->run, buf_str(&text));
}

static void keep_published(Follower *follower, const char *name, const Value *value) {
    Arena *arena = arena_new();
    Value *all = map_clone(arena, value_copy(arena, follower->published));
    map_set(arena, all, name, value_copy(arena, value));
    arena_free(follower->published_arena);
    follower->published_arena = arena;
    follower->published = all;
}

static void take_published(Follower *follower, Arena *arena, const Value *note) {
    const char *name = object_text(note, "publish").ptr;
    const Value *value;
    if (!json_parse(arena, object_text(note, "json"), (JsonSource){0}, &value,
                    &(Error){.arena = arena}))
        return;
    if (follower->run->shards)
        keep_published(follower, name, value);
    else
        job_publish(follower->run->job, name, value);
}

static void take_claim(JobRun *run, Arena *arena, Str object) {
    SCOPED(claim_release) Claim claim = CLAIM_NONE;
    Error err = {.arena = arena};
    pthread_mutex_lock(&run->lock);
    if (!job_claim(run->job, object, &claim, &err))
        job_log(run->job, "cannot record that it has %s: %s", object.ptr, err.message.ptr);
    pthread_mutex_unlock(&run->lock);
}

static bool take_line(void *context, Str line) {
    SCRATCH(scratch);
    Follower *follower = context;
    const Value *note = report_read_note(scratch, line);
    if (!note)
        take_log(follower, str_format(scratch, "%.*s\n", STR_ARG(line)));
    else if (object_text(note, "log").ptr)
        take_log(follower, object_text(note, "log"));
    else if (object_text(note, "publish").ptr)
        take_published(follower, scratch, note);
    else if (object_text(note, "claim").ptr)
        take_claim(follower->run, scratch, object_text(note, "claim"));
    else if (map_count(map_get(note, "result")))
        follower->result = value_copy(follower->arena, map_get(note, "result"));
    return !follower->result;
}

static bool fail_ended(Follower *follower, Arena *arena, const PodState *pod) {
    Str cause = job_ending(arena, follower->run);
    cause = str_starts_with(cause, S("its Job")) || !pod->ending.len ? cause : pod->ending;
    follower->result = NULL;
    return fail(&follower->err, "its Pod ended before the action did%s%s", cause.len ? ": " : "",
                cause.ptr);
}

static bool explain_stop(Follower *follower) {
    SCRATCH(arena);
    PodState pod;
    return pod_await(arena, follower->run, follower->shard, &pod, &follower->err) &&
           fail_ended(follower, arena, &pod);
}

static bool follow(Follower *follower) {
    JobRun *run = follower->run;
    KubeLog log = {CONTAINER_NAME, take_line, follower};
    for (double give_up = 0;;) {
        SCRATCH(arena);
        Error problem = {.arena = arena};
        PodState pod;
        if (!pod_await(arena, run, follower->shard, &pod, &follower->err))
            return false;
        bool is_read = !pod.has_log ||
                       kube_follow_log(run->jobs->kube, name_target(run->jobs, KUBE_POD, pod.name),
                                       &log, &problem);
        if (follower->result)
            return !object_flag(follower->result, "wasStopped") || explain_stop(follower);
        if (is_read && pod.has_ended)
            return fail_ended(follower, arena, &pod);
        bool is_hopeless = !is_read && (pod.has_ended || problem.kind == ERROR_FORBIDDEN);
        give_up = !is_hopeless ? 0 : give_up > 0 ? give_up : deadline_after(UNREADABLE_SECONDS);
        if (is_hopeless && monotonic_seconds() > give_up)
            return fail(&follower->err,
                        "its outcome is unknown, as its Pod's log cannot be read: %s",
                        problem.message.ptr);
        if (!interruptible_sleep(RETRY_PAUSE_SECONDS, &follower->err))
            return false;
    }
}

static void *follow_on_thread(void *argument) {
    Follower *follower = argument;
    stop_obey(follower->stop);
    follow(follower);
    return NULL;
}

static void free_published(void *follower) {
    arena_free(((Follower *)follower)->published_arena);
}

/* The first is followed on this thread, as is any for which no thread can be had. */
static void follow_all(Arena *arena, JobRun *run, Follower *followers, size_t count) {
    Stop *stop = stop_obey(NULL);
    stop_obey(stop);
    for (size_t i = 0; i < count; i++) {
        Follower *follower = &followers[i];
        *follower = (Follower){run, i, stop, .arena = arena_new(), .published = &value_empty_map};
        follower->err.arena = follower->arena;
        arena_adopt(arena, follower->arena);
        arena_defer(arena, free_published, follower);
        follower->has_thread = i && thread_start(&follower->thread, follow_on_thread, follower);
    }
    for (size_t i = 0; i < count; i++)
        if (followers[i].has_thread)
            pthread_join(followers[i].thread, NULL);
        else
            follow(&followers[i]);
}

static Shard take_result(Job *job, const Follower *follower) {
    const Value *result = follower->result ? value_copy(job->arena, follower->result) : NULL;
    job->differs |= object_flag(result, "differs");
    job->inside->has_edited_files |= object_flag(result, "hasEditedFiles");
    return (Shard){.error = result ? object_text(result, "error") : follower->err.message,
                   .message = object_text(result, "message"),
                   .outputs = map_get(result, "outputs"),
                   .published = follower->published};
}

static bool merge(JobRun *run, const Shard *shards, Error *err) {
    SCRATCH(scratch);
    Buf summary = {.arena = scratch};
    bool done =
        run->job->inside->action->executor->merge(run->job, shards, run->shards, &summary, err);
    logs_add(run, buf_str(&summary));
    return done;
}

bool follow_job(JobRun *run, bool *has_ended, Error *err) {
    SCRATCH(arena);
    Job *job = run->job;
    size_t count = MAX(run->shards, 1);
    Follower *followers = arena_array(arena, Follower, count);
    Shard *shards = arena_array(arena, Shard, count);
    follow_all(arena, run, followers, count);
    *has_ended = true;
    job->differs = false;
    for (size_t i = 0; i < count; i++) {
        *has_ended &= followers[i].result != NULL;
        shards[i] = take_result(job, &followers[i]);
    }
    if (!*has_ended && !deadline_check(0, err))
        return false;
    if (run->shards)
        return merge(run, shards, err);
    job->message = shards->message;
    job->outputs =
        map_count(shards->outputs) ? map_clone(job->arena, shards->outputs) : map_new(job->arena);
    return !shards->error.ptr || fail(err, "%.*s", STR_ARG(shards->error));
}
