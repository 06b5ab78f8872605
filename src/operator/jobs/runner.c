#include "operator/jobs/runner.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/interrupt.h"
#include "operator/jobs/order.h"
#include "operator/jobs/report.h"
#include "value/build.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

/* A node keeps some megabytes of a container's log, and a large grid could soon fill those. */
static const double PUBLISHED_FREELY = 256e3, PUBLISHED_PER_SECOND = 10e3;

typedef struct {
    JobHost host;
    Order order;
    pthread_mutex_t output_lock;
    /* The executor publishes on one thread at a time. */
    double started, published_bytes;
    Arena *held_arena;
    const Value *held; /* the last note that was over the allowance */
} Runner;

/* If the log is gone, there is nobody to tell. */
static void send(Runner *runner, Buf *text) {
    pthread_mutex_lock(&runner->output_lock);
    UNUSED bool sent =
        fd_write_all(STDOUT_FILENO, buf_str(text), "the log", &(Error){.arena = text->arena});
    pthread_mutex_unlock(&runner->output_lock);
}

static void send_note(Runner *runner, Arena *arena, const Value *note) {
    Buf text = {.arena = arena};
    report_add_note(&text, note);
    send(runner, &text);
}

static void send_log(JobHost *host, UNUSED Job *job, Str lines) {
    SCRATCH(scratch);
    Buf text = {.arena = scratch};
    report_add_log(&text, lines);
    send((Runner *)host, &text);
}

static void send_warning(void *context, Str message) {
    SCRATCH(scratch);
    Runner *runner = context;
    Str line = str_format(scratch, "warning: %.*s\n", STR_ARG(message));
    send_log(&runner->host, NULL, job_sanitize(runner->order.job, scratch, line));
}

/* Unless a newer value of the same name replaces it. */
static void release_held(Runner *runner, const char *replaced) {
    if (runner->held && !str_is(value_text(map_get(runner->held, "publish")), replaced))
        send_note(runner, runner->held_arena, runner->held);
    arena_free(runner->held_arena);
    runner->held_arena = NULL;
    runner->held = NULL;
}

static void send_published(JobHost *host, UNUSED Job *job, const char *name, Str json) {
    Runner *runner = (Runner *)host;
    release_held(runner, name);
    Arena *arena = runner->held_arena = arena_new();
    runner->held = MAP_OF(arena, {"publish", value_c_string(arena, name)},
                          {"json", value_string(arena, json)});
    if (runner->published_bytes >
        PUBLISHED_FREELY + (monotonic_seconds() - runner->started) * PUBLISHED_PER_SECOND)
        return;
    runner->published_bytes += (double)json.len;
    release_held(runner, "");
}

/* The operator has said beforehand what is not ours, and records the rest as it hears of it. */
static void claim_object(JobHost *host, Str object, Claim *claim) {
    SCRATCH(scratch);
    Runner *runner = (Runner *)host;
    if (str_contains(object, S(" " WORKSPACE_FOLDER)))
        object = str_format(scratch, "%.*s on the volume %s", STR_ARG(object),
                            runner->order.workspace.ptr);
    claims_answer(runner->order.claims, object, claim);
    send_note(runner, scratch, MAP_OF(scratch, {"claim", value_string(scratch, object)}));
}

/* What an executor has observed is its state for acting, so the Pod that acts observes too. */
static bool act(Job *job, Error *err) {
    if (job->inside->action->nature != NATURE_OBSERVED)
        return job_perform(job, JOB_ACT, err);
    if (!job_perform(job, JOB_OBSERVE, err))
        return false;
    if (job->differs) {
        job->message = (Str){0};
        return job_perform(job, JOB_ACT, err);
    }
    if (!job->is_new && !job->outputs->count)
        map_update(job->arena, job->outputs, job->last_outputs);
    return true;
}

static bool perform(Runner *runner) {
    Job *job = runner->order.job;
    Arena *arena = job->arena;
    Error err = {.arena = arena};
    bool observes = runner->order.step == JOB_OBSERVE;
    bool done = observes ? job_perform(job, JOB_OBSERVE, &err) : act(job, &err);
    /* Those of an observation that found a difference have not been searched for secrets. */
    bool has_outputs = !(done && observes && job->differs);
    const Value *result = MAP_OF(arena, {"error", done ? NULL : value_string(arena, err.message)},
                                 {"wasStopped", value_bool(!done && interrupted())},
                                 {"message", value_string(arena, job->message)},
                                 {"outputs", has_outputs ? job->outputs : &value_empty_map},
                                 {"differs", value_bool(job->differs)},
                                 {"hasEditedFiles", value_bool(job->inside->has_edited_files)});
    release_held(runner, "");
    send_note(runner, arena, MAP_OF(arena, {"result", result}));
    return done;
}

static bool read_shard(Job *job, Error *err) {
    uint64_t index = 0;
    bool is_known = str_to_unsigned(str_from(getenv("JOB_COMPLETION_INDEX")), &index);
    job->shard = index;
    return !job->shard_count || (is_known && index < job->shard_count) ||
           fail(err, "JOB_COMPLETION_INDEX does not say which shard this is");
}

bool runner_run(Arena *arena, const char *path, Str digest, bool *succeeded, Error *err) {
    Runner runner = {.host = {.secrets = secrets_new(arena),
                              .log = send_log,
                              .publish = send_published,
                              .claim = claim_object},
                     .output_lock = PTHREAD_MUTEX_INITIALIZER,
                     .started = monotonic_seconds()};
    Str text;
    /* The action's programs have our user, and could otherwise write through /proc to our log. */
    if (prctl(PR_SET_DUMPABLE, 0) < 0)
        return fail_errno(err, "cannot close this process to others");
    if (!file_read(arena, path, &text, err))
        return false;
    if (!str_equal(hash_text(arena, HASH_SHA256, text), digest))
        return fail(err, "%s is not the order that this Job was made for", path);
    if (!order_read(arena, text, &runner.host, &runner.order, err) ||
        !read_shard(runner.order.job, err))
        return false;
    interrupt_watch();
    warning_set_sink(send_warning, &runner);
    secrets_hide_remote(runner.order.job);
    *succeeded = perform(&runner);
    warning_set_sink(NULL, NULL);
    /* Only the first result counts, and a sanitizer has to trace the process as it ends. */
    prctl(PR_SET_DUMPABLE, 1);
    return true;
}
