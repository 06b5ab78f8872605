/* An approval that tells an outside tool what waits, and gives it a callback to decide by. */
#include "access/signature.h"
#include "base/interrupt.h"
#include "http/retry.h"
#include "plan/executors/outside/callbacks.h"
#include "plan/executors/outside/post.h"
#include "plan/executors/web/request.h"
#include "plan/job/job.h"
#include "plan/second_person.h"
#include "plan/tenancy.h"

#include <math.h>

enum { ANSWER_SECONDS = 30, LONGEST_PAUSE_SECONDS = 300 };

typedef struct {
    bool approved, prevent_self_approval;
    const char *approval_url, *message, *ca_file;
    Str token, signing_secret;
} WebhookWait;

typedef struct {
    HttpRequest request; /* `url` is NULL until its callback is issued */
    int failures;
    bool is_delivered;
    double due;
} Notice;

static bool webhook_wait_prepare(Job *job, const void *given, Error *err) {
    const WebhookWait *args = given;
    job->state = arena_one(job->arena, Notice);
    if (args->ca_file && tenancy_get())
        return fail_as(err, ERROR_FORBIDDEN, (Pos){0}, "the operator reads no caFile");
    if (args->approval_url && !http_is_web_url(args->approval_url))
        return fail(err, "approvalUrl must start with http:// or https://");
    return args->approved || fail(err, "approved can only be true");
}

static bool prepare_notice(Job *job, const WebhookWait *args, HttpRequest *out, Error *err) {
    Arena *arena = job->arena;
    HttpRequest request;
    Value *body = post_body(job);
    Str message = args->message ? str_from(args->message) : job->inside->action->description;
    map_set(arena, body, "message", value_string(arena, message));
    if (!post_add_callback(job, body, args->token, err))
        return false;
    const char *url = map_get(body, "callbackUrl")->text.ptr;
    map_set(arena, body, "approveUrl", value_format(arena, "%s/approve", url));
    map_set(arena, body, "rejectUrl", value_format(arena, "%s/reject", url));
    if (!post_prepare(job, args->approval_url, body, args->token, &request, err))
        return false;
    request.timeout = ANSWER_SECONDS;
    request.ca_path = args->ca_file ? job_path(job, args->ca_file) : NULL;
    if (args->signing_secret.len)
        vec_push(arena, &request.headers,
                 ((HttpHeader){SIGNATURE_HEADER,
                               signature_of_body(arena, args->signing_secret, request.body).ptr}));
    *out = request;
    return true;
}

/* Sets when the next try is due, if one is needed. */
static void send_notice(Job *job, Notice *notice) {
    SCRATCH(scratch);
    Error problem = {.arena = scratch};
    HttpResponse response = {0};
    notice->request.deadline = deadline_after(ANSWER_SECONDS);
    bool is_answered = http_send(scratch, &notice->request, &response, &problem);
    notice->is_delivered = is_answered && http_succeeded(&response);
    if (notice->is_delivered) {
        job_log(job, "approvalUrl has been told");
        return;
    }
    if (is_answered)
        error_set(&problem, ERROR_GENERAL, (Pos){0}, "it answers %d", response.status);
    double pause = MAX(MIN(ldexp(0.25, MIN(notice->failures, 16)), LONGEST_PAUSE_SECONDS),
                       http_retry_delay(0, is_answered ? &response : NULL));
    notice->failures++;
    notice->due = deadline_after(pause);
    Str trouble = str_format(scratch, "cannot tell approvalUrl: %s", problem.message.ptr);
    job_log(job, "%s; trying again in %g s", trouble.ptr, pause);
    if (tenancy_get() && notice->failures == 1)
        tenancy_get()->warn(tenancy_get(), job, trouble);
}

static bool webhook_wait_act(Job *job, const void *given, Error *err) {
    SCRATCH(scratch);
    const WebhookWait *args = given;
    Notice *notice = job->state;
    Callback callback;
    if (!args->approval_url || job_is_abandoned(job))
        return true;
    if (!notice->request.url) {
        if (!callback_of_job(scratch, job, &callback, err))
            return false;
        if (callback.is_accepted && str_is(callback.address, callbacks_address(scratch)))
            return true;
        if (!prepare_notice(job, args, &notice->request, err))
            return false;
    }
    if (monotonic_seconds() >= notice->due)
        send_notice(job, notice);
    if (notice->is_delivered)
        return callback_record_own(job, (Report){REPORT_RUNNING, S("")}, err);
    job_doze(job, MAX(notice->due - monotonic_seconds(), 0.001));
    return deadline_check(0, err);
}

EXECUTOR(executor_webhook_wait) = {
    .name = "webhook-wait",
    .summary =
        "Tell an outside tool what waits for approval, and wait until it or a person decides",
    .notes = "It is a `pause` that also posts a notice with a single-use callback, again and again "
             "until that gets a 2xx answer.",
    .outputs = "approvedBy",
    .args = ARGS(
        ARG_BOOL(WebhookWait, approved, .fallback = "true", .help = "The state that it waits for."),
        ARG_STR(WebhookWait, approval_url,
                .help = "Where the notice is posted. Without it, only a person can decide."),
        ARG_STR(WebhookWait, message, .help = "What the approver is asked."),
        ARG_PREVENT_SELF_APPROVAL(WebhookWait),
        ARG_TEXT(WebhookWait, token, .secret = true, .help = "A bearer token for the notice."),
        ARG_TEXT(WebhookWait, signing_secret, .secret = true,
                 .help = "Signs the notice as GitHub does, in " SIGNATURE_HEADER "."),
        ARG_STR(WebhookWait, ca_file,
                .help = "The authorities that the tool's certificate is checked against.")),
    .args_size = sizeof(WebhookWait),
    .quoted = QUOTED({"approvalUrl", QUOTING_URL}),
    .nature = NATURE_APPROVAL,
    .prepare = webhook_wait_prepare,
    .act = webhook_wait_act,
};
