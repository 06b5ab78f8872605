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

typedef struct {
    JobHost host;
    Order order;
    pthread_mutex_t output_lock;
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

static void send_published(JobHost *host, UNUSED Job *job, const char *name, Str json) {
    SCRATCH(scratch);
    send_note((Runner *)host, scratch,
              MAP_OF(scratch, {"publish", value_c_string(scratch, name)},
                     {"json", value_string(scratch, json)}));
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
    const Value *result =
        MAP_OF(arena, {"error", done ? NULL : value_string(arena, err.message)},
               {"wasStopped", value_bool(!done && interrupted())},
               {"message", value_string(arena, job->message)},
               {"outputs", has_outputs ? job->outputs : &value_empty_map},
               {"differs", value_bool(job->differs)},
               {"hasEditedFiles", value_bool(job->inside->has_edited_files)});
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
                     .output_lock = PTHREAD_MUTEX_INITIALIZER};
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
    return true;
}
