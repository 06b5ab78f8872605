/* An action of a registered executor. Its callback is stored before /execute is called, and an
 * attempt that has one never calls again. */
#include "base/interrupt.h"
#include "plan/executors/outside/callbacks.h"
#include "plan/executors/outside/post.h"
#include "plan/executors/outside/registration.h"
#include "plan/executors/web/request.h"
#include "plan/job/job.h"

enum {
    USUAL_TIMEOUT_SECONDS = 60 * 60,
    /* How long a service that has not said that it took the task has to show so by a callback. */
    DOUBT_SECONDS = 15,
    NOTES_KEPT_SECONDS = 1,
    STORE_RETRY_SECONDS = 1,
};

typedef struct {
    const Value *state, *spec;
} Custom;

typedef struct {
    bool is_made;  /* by this process or an earlier one */
    Report answer; /* what /execute has said, until that is in the store */
    Str doubt;     /* why nobody knows whether it took the task */
    double doubt_deadline;
    size_t logged; /* bytes of the callback's notes */
} Call;

static bool check_secrets(const Job *job, const Registration *registration, Error *err) {
    StrList secrets = job->inside->action->secrets;
    for (size_t i = 0; registration->secrets && i < secrets.count; i++)
        if (!list_has_string(registration->secrets, secrets.items[i]))
            return fail_as(err, ERROR_FORBIDDEN, (Pos){0},
                           "the executor %s is not registered to be given the secret '%.*s'",
                           registration->name, STR_ARG(secrets.items[i]));
    return true;
}

static bool custom_prepare(Job *job, UNUSED const void *args, Error *err) {
    job->state = arena_one(job->arena, Call);
    return check_secrets(job, job->variant, err);
}

static const char *execute_url(Arena *arena, const char *url) {
    size_t query = strcspn(url, "?#");
    Str start = {url, query};
    str_take_suffix(&start, S("/"));
    bool has_path = str_has_byte(str_skip(start, strlen("https://")), '/');
    if (has_path && str_ends_with(start, S("/execute")))
        return url;
    return str_format(arena, "%.*s/execute%s", STR_ARG(start), url + query).ptr;
}

static bool prepare_request(Job *job, const Custom *args, HttpRequest *request, Error *err) {
    Arena *arena = job->arena;
    const PlanAction *action = job->inside->action;
    const char *name = action->executor->name;
    Registration registration;
    Str token;
    if (!registration_find(arena, job->inside->host->plan, str_from(name), &registration))
        return fail(err, "the executor %s is no longer registered", name);
    if (!check_secrets(job, &registration, err) ||
        !registration_token(job, &registration, &token, err))
        return false;
    job_hide(job, token);
    Value *body = post_body(job);
    map_set(arena, body, "executor", value_c_string(arena, name));
    map_set(arena, body, "spec", args->spec ? args->spec : &value_empty_map);
    map_set(arena, body, "state", args->state ? args->state : &value_empty_map);
    if (!post_add_callback(job, body, token, err) ||
        !post_prepare(job, execute_url(arena, registration.url), body, token, request, err))
        return false;
    request->ca_path = registration.ca_file;
    request->authorities_pem = registration.ca_pem;
    /* The action's time-out ends it sooner. */
    request->timeout = MAX(action->policy.timeout, USUAL_TIMEOUT_SECONDS) + 1;
    return true;
}

/* With REPORT_UNSTATED, the message says why there is doubt. */
static Report read_answer(Arena *arena, const HttpResponse *response) {
    Error problem = {.arena = arena};
    Report report = {0};
    bool is_report = report_parse(arena, response->body, &report, &problem);
    int status = response->status;
    if (!http_succeeded(response)) {
        bool is_from_gateway = status == 502 || status == 504;
        if (request_fail_status(response, &problem) || (is_report && report.message.len))
            error_set(&problem, ERROR_GENERAL, (Pos){0}, "the answer has the status %d: %s", status,
                      report.message.ptr);
        return (Report){is_from_gateway ? REPORT_UNSTATED : REPORT_FAILED, problem.message};
    }
    /* In a 202, "success" may only mean that the task was taken. */
    if (status == 202 && !(is_report && report.status == REPORT_FAILED))
        return (Report){REPORT_RUNNING, is_report ? report.message : S("")};
    if (is_report && report.status != REPORT_UNSTATED)
        return report;
    return (Report){REPORT_UNSTATED,
                    str_format(arena, "its answer %d states no result (%s)", status,
                               is_report ? "it has no status" : problem.message.ptr)};
}

static bool call_service(Job *job, const Custom *args, Error *err) {
    Call *call = job->state;
    HttpRequest request;
    HttpResponse response = {0};
    if (prepare_request(job, args, &request, err) && request_send(job, &request, &response, err))
        call->answer = read_answer(job->arena, &response);
    else if (response.may_have_arrived)
        call->answer = (Report){REPORT_UNSTATED, str_copy(job->arena, err->message)};
    else
        return callback_withdraw(job, err) && error_false();
    if (call->answer.status == REPORT_UNSTATED)
        call->doubt = call->answer.message;
    return true;
}

static bool conclude(Job *job, Str result, Error *err) {
    Report report;
    if (!report_parse(job->arena, result, &report, err))
        return false;
    Str message = str_trim(report.message), first_line = S(""), rest = message;
    if (report.outputs)
        map_update(job->arena, job->outputs, report.outputs);
    str_next_line(&rest, &first_line);
    if (message.len)
        job_log(job, "%.*s", STR_ARG(message));
    if (report.status == REPORT_FAILED)
        return fail(err, "%.*s", STR_ARG(message.len ? message : S("the executor has failed")));
    job->message = message.len ? first_line : S("the executor has succeeded");
    return true;
}

/* Notes stay in the store until the next call, by when their lines are in the log for good. */
static bool catch_up(Arena *arena, Job *job, Callback *callback, Error *err) {
    Call *call = job->state;
    if (call->answer.status != REPORT_UNSTATED && !callback_record_own(job, call->answer, err))
        return false;
    call->answer = (Report){0};
    if (call->logged && !callback_drop_notes(job, call->logged, err))
        return false;
    call->logged = 0;
    if (!callback_of_job(arena, job, callback, err))
        return false;
    job_log_text(job, callback->notes);
    call->logged = callback->notes.len;
    return true;
}

/* The outcome of an attempt is not known while the store is out of reach. */
static bool await_store(Job *job, const Error *err) {
    if (err->kind != ERROR_UNREACHABLE || job_is_abandoned(job))
        return false;
    job_doze(job, STORE_RETRY_SECONDS);
    return true;
}

static bool await_sign_of_life(Job *job) {
    Call *call = job->state;
    if (!call->doubt.ptr)
        call->doubt = S("muster was stopped while it called the executor");
    if (call->doubt_deadline == 0) {
        call->doubt_deadline = deadline_after(DOUBT_SECONDS);
        job_log(job, "%s; waiting %d s for a callback", call->doubt.ptr, DOUBT_SECONDS);
    }
    double left = call->doubt_deadline - monotonic_seconds();
    if (left > 0)
        job_doze(job, left);
    else
        call->answer = (Report){
            REPORT_FAILED,
            str_format(job->arena, "%s, and no callback came: nobody knows whether the task ran",
                       call->doubt.ptr)};
    return left > 0;
}

static bool follow(Job *job, Error *err) {
    SCRATCH(scratch);
    const Call *call = job->state;
    Callback callback;
    if (!catch_up(scratch, job, &callback, err))
        return await_store(job, err);
    if (callback.result.len)
        return conclude(job, callback.result, err);
    if (!deadline_check(0, err))
        return false;
    if (job_is_abandoned(job))
        return fail_as(err, ERROR_INTERRUPTED, (Pos){0}, "no result has come");
    if (!callback.is_accepted)
        return await_sign_of_life(job) || follow(job, err);
    job_doze(job, call->logged ? NOTES_KEPT_SECONDS : 0);
    return true;
}

static bool custom_act(Job *job, const void *args, Error *err) {
    SCRATCH(scratch);
    Call *call = job->state;
    Callback callback;
    if (!call->is_made) {
        if (!callback_of_job(scratch, job, &callback, err))
            return await_store(job, err);
        if (!callback.hash.ptr && job_is_abandoned(job))
            return fail_as(err, ERROR_INTERRUPTED, (Pos){0}, "the executor was not called");
        if (!callback.hash.ptr && !call_service(job, args, err))
            return await_store(job, err);
        call->is_made = true;
    }
    return follow(job, err);
}

static const Executor custom_executor = {
    .summary = "Have a registered service do it",
    .args = ARGS(ARG_MAP(Custom, state), ARG_MAP(Custom, spec)),
    .args_size = sizeof(Custom),
    .is_detached = true,
    .is_custom = true,
    .nature = NATURE_ONE_SHOT,
    .prepare = custom_prepare,
    .act = custom_act,
};

const Executor *custom_executor_find(Arena *arena, const Plan *plan, Str name) {
    Registration *registration = arena_one(arena, Registration);
    if (!registration_find(arena, plan, name, registration))
        return NULL;
    Executor *executor = arena_one(arena, Executor);
    *executor = custom_executor;
    executor->name = registration->name;
    executor->variant = registration;
    executor->default_timeout =
        registration->timeout > 0 ? registration->timeout : USUAL_TIMEOUT_SECONDS;
    return executor;
}
