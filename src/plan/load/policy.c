#include "base/duration.h"
#include "base/suggest.h"
#include "plan/load/load.h"
#include "value/convert.h"

const Policy default_policy = {
    .max_attempts = 1, .initial_interval = 1, .max_interval = 60, .multiplier = 2};

/* A retryPolicy that does not say how many. */
enum { USUAL_ATTEMPTS = 3 };

static void load_duration(Loading *loading, const Value *holder, const char *key, double *seconds) {
    Str text = static_text(loading, holder, key);
    int64_t nanoseconds;
    if (!text.ptr)
        return;
    if (duration_parse(str_trim(text), &nanoseconds, &(Error){.arena = loading->arena}) &&
        nanoseconds >= 0)
        *seconds = (double)nanoseconds / NANOS_PER_SECOND;
    else
        problem(loading, value_pos(map_get(holder, key)),
                "%s must be a duration with a unit, such as 500ms, 30s or 1h30m, not '%s'", key,
                text.ptr);
}

static void load_backoff(Loading *loading, const Value *backoff, Policy *policy) {
    if (!backoff || !check_fields(loading, backoff, "backoff",
                                  WORDS("initialInterval", "maxInterval", "multiplier")))
        return;
    load_duration(loading, backoff, "initialInterval", &policy->initial_interval);
    policy->max_interval = MAX(policy->max_interval, policy->initial_interval);
    load_duration(loading, backoff, "maxInterval", &policy->max_interval);
    const Value *multiplier = static_field(loading, backoff, "multiplier");
    if (multiplier && !(value_to_float(multiplier, &policy->multiplier) && policy->multiplier >= 1))
        problem(loading, value_pos(map_get(backoff, "multiplier")),
                "multiplier must be a number of at least 1");
}

static void load_retries(Loading *loading, const Value *retries, Policy *policy) {
    if (!retries || !check_fields(loading, retries, "retryPolicy", WORDS("maxAttempts", "backoff")))
        return;
    const Value *attempts = static_field(loading, retries, "maxAttempts");
    if (!attempts && policy->max_attempts == 1)
        policy->max_attempts = USUAL_ATTEMPTS;
    if (attempts &&
        (attempts->kind == VALUE_BOOL || !value_to_int(attempts, &policy->max_attempts) ||
         policy->max_attempts < 1 || policy->max_attempts > PLAN_ATTEMPT_LIMIT))
        problem(loading, value_pos(map_get(retries, "maxAttempts")),
                "maxAttempts must be a whole number from 1 to %d", PLAN_ATTEMPT_LIMIT);
    load_backoff(loading, field_of(retries, "backoff"), policy);
}

static void load_on_failure(Loading *loading, const Value *holder, Policy *policy) {
    const char *const *choices = WORDS("stopPlan", "stopPhase", "continue");
    const Value *written = field_of(holder, "onFailure");
    if (value_is(written, VALUE_MAP)) {
        check_fields(loading, written, "onFailure", WORDS("run"));
        Str name = static_text(loading, written, "run");
        if (!name.ptr) {
            problem(loading, value_pos(written), "onFailure needs `run: ACTION`");
            return;
        }
        Value *remedy = value_string(loading->arena, name);
        remedy->pos = map_get(written, "run")->pos;
        policy->on_failure = FAILURE_REMEDY;
        policy->remedy_name = remedy;
        return;
    }
    Suggestion near = {.typed = static_text(loading, holder, "onFailure")};
    int choice = str_index_in(near.typed, choices);
    if (choice >= 0) {
        policy->on_failure = (OnFailure)choice;
    } else if (near.typed.ptr) {
        for (; *choices; choices++)
            suggestion_offer(&near, str_from(*choices));
        problem(loading, value_pos(written),
                "onFailure must be stopPlan, stopPhase, continue or {run: ACTION}, not '%s'%s",
                near.typed.ptr, suggestion_text(loading->arena, &near));
    }
}

Policy load_policy(Loading *loading, const Value *holder, Policy outer) {
    load_duration(loading, holder, "timeout", &outer.timeout);
    load_retries(loading, field_of(holder, "retryPolicy"), &outer);
    load_on_failure(loading, holder, &outer);
    outer.job = load_job(loading, holder, outer.job);
    return outer;
}
