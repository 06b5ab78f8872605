/* Runs an attempt's action or module, judges the result, and tries again while `until` says so. */
#include "base/interrupt.h"
#include "base/rehearsal.h"
#include "play/facts.h"
#include "play/run/execution.h"
#include "value/convert.h"

/* From -vvv up, a module's result says what it was given. */
static bool call_module(ActionCall *call, const Module *module, Error *err) {
    if (!action_forward(call, (Request){.module = module->name, .args = call->args}, err))
        return false;
    if (call->verbosity >= 3) {
        ArgSpecList specs = args_flatten(call->arena, module->args);
        Value *shown = map_clone(call->arena, call->args), *invocation = map_new(call->arena);
        for (size_t i = 0; i < shown->count; i++) {
            const ArgSpec *spec = args_find(specs, value_text(shown->entries[i].key));
            if (!spec || spec->secret || spec->unlogged)
                shown->entries[i].value = value_borrow(call->arena, S("********"));
        }
        map_set(call->arena, invocation, "module_args", shown);
        action_set(call, "invocation", invocation);
    }
    return true;
}

static bool dispatch(Attempt *attempt, Error *err) {
    ActionCall *call = &attempt->call;
    const Action *action = attempt->resolution.action;
    if (!action)
        return call_module(call, attempt->resolution.module, err);
    if (attempt->async_limit > 0 && !(action->flags & ACTION_ASYNC))
        return fail(err, "This action (%s) does not support async.",
                    attempt->action_name->text.ptr);
    bool may_act = !(action->flags & (ACTION_HARMLESS | ACTION_REHEARSED));
    if (may_act && !rehearsal_forbid(err))
        return false;
    bool done = action_perform(call, action, err);
    if (may_act)
        world_note_change();
    return done;
}

static Value *run_action(Attempt *attempt) {
    ActionCall *call = &attempt->call;
    Error err = {.arena = call->arena};
    call->result = map_new(call->arena);
    attempt->deadline = attempt->timeout > 0 ? monotonic_seconds() + (double)attempt->timeout : 0;
    bool done = dispatch(attempt, &err) &&
                (attempt->async_limit <= 0 || attempt_await_job(attempt, &call->result, &err));
    Value *result = call->result;
    const Value *facts = map_get(result, "ansible_facts"), *code = map_get(result, "rc");
    if (done && facts &&
        !(attempt->resolution.action && attempt->resolution.action->flags & ACTION_TRUSTED))
        done = attempt_set_vars(attempt, STORED_FACTS,
                                facts_share(attempt->execution->task->run, call->arena,
                                            facts_accept(call->arena, facts)),
                                &err);
    if (!done)
        attempt_add_failure(attempt, result, "", &err);
    if (!map_get(result, "failed") && !map_get(result, "unreachable"))
        map_set(call->arena, result, "failed", value_bool(value_truthy(code)));
    if (!map_get(result, "changed"))
        map_set(call->arena, result, "changed", &value_false);
    return result;
}

/* `changed_when` or `failed_when`. False if it could not be evaluated, which fails the task. */
static bool overrule(Attempt *attempt, Keyword keyword, const char *field, Value *result) {
    Arena *arena = attempt->call.arena;
    ValueList conditions = conditions_of(step_own(attempt->scope.step, keyword));
    if (conditions.count == 0)
        return true;
    const Value *unmet;
    Error err = {.arena = arena};
    const char *outcome = str_format(arena, "%s_result", keyword_name(keyword)).ptr;
    if (!conditions_check(&attempt->templar, conditions, &unmet, &err)) {
        attempt->error_pos = err.pos;
        map_set(arena, result, "failed", &value_true);
        map_set(arena, result, outcome, value_string(arena, err.message));
        if (!value_truthy(map_get(result, "msg")))
            map_set(arena, result, "msg", value_string(arena, err.message));
        return false;
    }
    if (keyword == KEY_FAILED_WHEN && unmet && value_truthy(map_get(result, field)))
        map_set(arena, result, "failed_when_suppressed_exception",
                value_borrow(arena, S("(traceback unavailable)")));
    map_set(arena, result, field, value_bool(!unmet));
    if (keyword == KEY_FAILED_WHEN)
        map_set(arena, result, outcome, value_bool(!unmet));
    return true;
}

static Value *try_once(Attempt *attempt, int64_t number) {
    Arena *arena = attempt->call.arena;
    Value *result = run_action(attempt);
    if (number)
        map_set(arena, result, "attempts", value_int(arena, number));
    const Value *registered = step_own(attempt->scope.step, KEY_REGISTER);
    if (registered)
        map_put(arena, attempt->locals, registered, result);
    Status status = result_status(result);
    if (status != STATUS_SKIPPED && status != STATUS_UNREACHABLE && !map_get(result, "timedout") &&
        overrule(attempt, KEY_CHANGED_WHEN, "changed", result))
        overrule(attempt, KEY_FAILED_WHEN, "failed", result);
    return result;
}

bool attempt_try(Attempt *attempt, Value **out, Error *err) {
    Arena *arena = attempt->call.arena;
    const Step *step = attempt->scope.step;
    ValueList until = conditions_of(step_own(step, KEY_UNTIL));
    int64_t retries = until.count ? 3 : 0;
    const Value *delay = NULL, *unmet;
    if (attempt->execution->scout) {
        *out = run_action(attempt);
        return true;
    }
    if (!step_integer(&attempt->templar, step, KEY_RETRIES, &retries, err) ||
        !step_value(&attempt->templar, step, KEY_DELAY, &delay, err))
        return false;
    for (int64_t number = 1;; number++) {
        Value *result = *out = try_once(attempt, retries > 0 ? number : 0);
        Status status = result_status(result);
        if (retries <= 0 || status == STATUS_UNREACHABLE || interrupted())
            return true;
        if (!conditions_check(&attempt->templar, until, &unmet, err))
            return false;
        if (until.count ? !unmet : status != STATUS_FAILED)
            return true;
        if (number > retries) {
            map_set(arena, result, "attempts", value_int(arena, retries));
            map_set(arena, result, "failed", &value_true);
            return true;
        }
        map_set(arena, result, "retries", value_int(arena, retries + 1));
        attempt_emit(
            attempt,
            (Event){.kind = EVENT_RETRY, .result = result, .retries_left = retries + 1 - number});
        attempt->deadline = 0;
        if (!action_sleep(&attempt->call, delay ? delay->real : 5, err))
            return false;
    }
}
