/* Waiting for a task that runs as a background job on its host. */
#include "base/clock.h"
#include "config/config.h"
#include "play/run/execution.h"

SETTING(setting_poll_interval) = {
    .name = "DEFAULT_POLL_INTERVAL",
    .type = SETTING_INT,
    .env = WORDS("ANSIBLE_POLL_INTERVAL"),
    .ini = WORDS("defaults.poll_interval"),
    .fallback = "15",
    .summary = "Seconds between reports on a background job.",
};

static bool ask_about_job(Attempt *attempt, const Value *job, const char *mode, Value **result,
                          Error *err) {
    ActionCall *call = &attempt->call;
    Value *args = map_new(call->arena);
    map_set(call->arena, args, "jid", job);
    map_set(call->arena, args, "mode", value_c_string(call->arena, mode));
    return action_call(call, (Request){.module = "async_status", .args = args}, result, err);
}

/* The job is looked at often, so that its end is seen at once, but reported only every `poll`. */
static bool poll_job(Attempt *attempt, const Value *job, int64_t limit, int64_t poll,
                     Value **result, Error *err) {
    double started = monotonic_seconds(), reported = started, pause = 0.005;
    for (;; pause = MIN(pause * 1.5, 1.0)) {
        if (!action_sleep(&attempt->call, pause, err))
            return false;
        bool answered = ask_about_job(attempt, job, "status", result, err);
        /* The job may be one that restarts the network. */
        if (!answered && err->kind != ERROR_UNREACHABLE)
            return false;
        double now = monotonic_seconds();
        if (answered &&
            (value_truthy(map_get(*result, "finished")) || result_status(*result) == STATUS_FAILED))
            return true;
        if (now - started > (double)limit) {
            *result = map_new(attempt->call.arena);
            return answered &&
                   fail(err, "async task did not complete within the requested time - %llds",
                        (long long)limit);
        }
        if (answered && now - reported >= (double)poll) {
            reported = now;
            attempt_emit(attempt, (Event){.kind = EVENT_ASYNC_POLL, .result = *result});
        }
    }
}

bool attempt_await_job(Attempt *attempt, Value **result, Error *err) {
    const Value *job = map_get(*result, "ansible_job_id");
    int64_t poll = config_int(&setting_poll_interval), limit = attempt->async_limit;
    if (!step_integer(&attempt->templar, attempt->scope.step, KEY_POLL, &poll, err))
        return false;
    if (!job || poll <= 0)
        return true;
    Value *removed;
    attempt->async_limit = 0;
    bool finished = poll_job(attempt, job, limit, poll, result, err) &&
                    ask_about_job(attempt, job, "cleanup", &removed, err);
    attempt->async_limit = limit;
    if (finished)
        attempt_emit(attempt, (Event){.kind = EVENT_ASYNC_POLL, .result = *result});
    return finished;
}
