#include "cli/plan/remote/follow.h"

#include "base/encoding.h"
#include "cli/plan/remote/decode.h"
#include "cli/plan/remote/events.h"

typedef struct {
    bool is_told;       /* the spectator has heard of it in this round */
    int64_t started_at; /* by its transitions, which its record may be ahead of */
    Buf message;        /* holds its record's */
} Followed;

typedef struct {
    Subscriber subscriber;
    Arena *arena;
    Spectator *spectator;
    bool stays; /* after a success, for the healing */
    bool joins; /* a round that had opened before */
    PlanState state;
    Buf message; /* holds the plan's */
    Followed *actions;
    size_t caught_up; /* no action before this one is left to catch up on */
    bool has_opened, has_concluded;
    PlanStatus outcome;
} Follower;

static Str keep_text(Buf *holder, Str text) {
    holder->len = 0;
    buf_add(holder, text);
    return buf_str(holder);
}

/* Shows the action as it was for a moment. */
static void tell(Spectator *spectator, const PlanState *state, Change change, ActionRecord then) {
    ActionRecord now = state->actions[change.index];
    state->actions[change.index] = then;
    spectator->changed(spectator, state, change);
    state->actions[change.index] = now;
}

/* An action that stays as it was leaves no transition. That it has been dealt with shows only when
 * what follows it is. */
static void catch_up_on(Follower *follower, size_t index) {
    const ActionRecord *record = &follower->state.actions[index];
    if (follower->actions[index].is_told || record->status == PLAN_RUNNING)
        return;
    follower->actions[index].is_told = true;
    tell(follower->spectator, &follower->state,
         (Change){index, .is_unchanged = record->status == PLAN_SUCCEEDED}, *record);
}

static void catch_up_to(Follower *follower, size_t end) {
    for (; follower->caught_up < end; follower->caught_up++)
        if (!follower->state.plan->actions.items[follower->caught_up].is_remedy)
            catch_up_on(follower, follower->caught_up);
}

static void catch_up_before(Follower *follower, size_t index) {
    const Plan *plan = follower->state.plan;
    const PlanAction *action = &plan->actions.items[index];
    if (action->is_remedy)
        return;
    catch_up_to(follower, plan->phases.items[action->phase].first);
    for (size_t i = 0; i < action->dependencies.count; i++)
        catch_up_on(follower, action->dependencies.items[i]);
}

static void catch_up_on_approvals(Follower *follower) {
    for (size_t i = 0; i < follower->state.plan->actions.count; i++)
        if (follower->state.actions[i].status == PLAN_WAITING && !follower->actions[i].is_told) {
            catch_up_before(follower, i);
            catch_up_on(follower, i);
        }
}

static void pass_action(Follower *follower, size_t index, const Value *transition) {
    Str event = decode_text(transition, "event"), detail = decode_text(transition, "detail");
    PlanStatus status = str_is(event, "Observed") ? PLAN_SUCCEEDED : decode_status_name(event);
    if (status == PLAN_STATUS_COUNT)
        return;
    Followed *followed = &follower->actions[index];
    int64_t at = decode_time(transition, "time");
    bool asks = status == PLAN_WAITING && str_starts_with(detail, S(PLAN_ASKS_APPROVAL));
    bool was_reached = status != PLAN_CANCELLED && status != PLAN_PENDING;
    if (status == PLAN_RUNNING || asks)
        followed->started_at = at;
    if (was_reached)
        catch_up_before(follower, index);
    followed->is_told = true;
    tell(follower->spectator, &follower->state,
         (Change){index, .is_unchanged = status == PLAN_SUCCEEDED && str_is(detail, "unchanged")},
         (ActionRecord){.status = status,
                        .message = status == PLAN_RUNNING ? S("") : detail,
                        .started_at = followed->started_at
                                          ? followed->started_at
                                          : follower->state.actions[index].started_at,
                        .finished_at = at,
                        .retry_at = status == PLAN_WAITING && !asks ? at : 0});
}

static void conclude(Follower *follower, PlanStatus status, Str message) {
    bool went_well = status == PLAN_SUCCEEDED || status == PLAN_SUPERSEDED;
    PlanState then = follower->state;
    then.record.status = follower->outcome = status;
    then.record.message = message;
    if (follower->has_opened && went_well)
        catch_up_to(follower, then.plan->actions.count);
    if (!follower->has_concluded)
        follower->spectator->concluded(follower->spectator, &then);
    follower->subscriber.is_done =
        !follower->stays || status == PLAN_CANCELLED || (!went_well && !follower->has_concluded);
    follower->has_concluded = true;
}

/* Until the round has opened, what happens is the end of an earlier one. */
static void pass_plan(Follower *follower, const Value *transition) {
    Str event = decode_text(transition, "event");
    PlanStatus status = decode_status_name(event);
    const PlanRecord *now = &follower->state.record;
    if (str_is_one_of(event, WORDS("Applied", "Retried", "Resumed")))
        follower->has_opened = true;
    else if (status == PLAN_WAITING && follower->has_opened)
        catch_up_on_approvals(follower);
    else if (plan_status_is_final(status) && follower->has_opened)
        conclude(follower, status, decode_text(transition, "detail"));
    else if (plan_status_is_final(status) && status == now->status)
        conclude(follower, status, now->message);
}

static void pass_transition(Follower *follower, const Value *transition) {
    Str name = decode_text(transition, "action");
    size_t index = decode_index(follower->state.plan, name);
    if (!name.len)
        pass_plan(follower, transition);
    else if (follower->has_opened && index != NO_ACTION)
        pass_action(follower, index, transition);
}

static void pass_log(Follower *follower, LogEntry entry) {
    size_t index = decode_index(follower->state.plan, entry.action);
    if (follower->has_opened && index != NO_ACTION)
        follower->spectator->logged(follower->spectator, &follower->state, index, entry.text);
}

/* Within one millisecond, a log comes after the start of its attempt and before the end. */
static bool comes_first(const Value *log, const Value *transition) {
    int order = str_compare(decode_text(log, "time"), decode_text(transition, "time"));
    Str event = decode_text(transition, "event");
    return order < 0 ||
           (order == 0 && !str_is(event, "Running") && decode_text(transition, "action").len);
}

static void pass_history(Follower *follower, const Value *transitions, const Value *logs) {
    size_t log = 0;
    for (size_t i = 0; i < list_count(transitions) && !follower->subscriber.is_done; i++) {
        while (log < list_count(logs) && comes_first(logs->items[log], transitions->items[i]))
            pass_log(follower, decode_log_entry(logs->items[log++]));
        pass_transition(follower, transitions->items[i]);
    }
    while (log < list_count(logs) && !follower->subscriber.is_done)
        pass_log(follower, decode_log_entry(logs->items[log++]));
}

static void take_records(Follower *follower, const Value *change) {
    SCRATCH(scratch);
    PlanState *state = &follower->state;
    const Value *actions = map_get(change, "actions");
    state->record = decode_record(change);
    state->record.name = state->plan->name;
    state->record.message = keep_text(&follower->message, state->record.message);
    for (size_t i = 0; i < list_count(actions); i++) {
        size_t index = decode_index(state->plan, decode_text(actions->items[i], "name"));
        if (index == NO_ACTION)
            continue;
        ActionRecord *record = &state->actions[index];
        follower->actions[index].message.arena = follower->arena;
        *record = decode_action(scratch, actions->items[i]);
        record->message = keep_text(&follower->actions[index].message, record->message);
        record->outputs = S("");
    }
}

static bool take_snapshot(Follower *follower, const Value *plan, Error *err) {
    PlanState *state = &follower->state;
    if (follower->has_opened &&
        (!token_equal(decode_record(plan).digest, state->record.digest) ||
         list_count(map_get(plan, "actions")) != state->plan->actions.count))
        return fail(err, "other content has been submitted as %s, and has taken its place",
                    state->plan->name.ptr);
    if (follower->has_opened) {
        take_records(follower, plan);
        return true;
    }
    if (!decode_state(follower->arena, value_copy(follower->arena, plan), state, err))
        return false;
    follower->actions = arena_array(follower->arena, Followed, state->plan->actions.count);
    follower->has_opened = follower->joins;
    if (follower->joins)
        catch_up_on_approvals(follower);
    return true;
}

static bool follower_receive(Subscriber *subscriber, Str event, const Value *data, Error *err) {
    Follower *follower = (Follower *)subscriber;
    if (str_is(event, "snapshot"))
        return take_snapshot(follower, data, err);
    if (str_is(event, "deleted"))
        return fail(err, "%s has been deleted", decode_text(data, "name").ptr);
    if (str_is(event, "change") && follower->state.plan) {
        take_records(follower, data);
        pass_history(follower, map_get(data, "transitions"), map_get(data, "logs"));
    }
    return true;
}

static double follower_rest(Subscriber *subscriber) {
    Follower *follower = (Follower *)subscriber;
    return follower->has_opened
               ? follower->spectator->refresh(follower->spectator, &follower->state)
               : 0;
}

bool remote_follow(Remote *remote, const Value *accepted, Delivery delivery, PlanStatus *outcome,
                   Error *err) {
    Arena *arena = remote->arena;
    Follower follower = {{follower_receive, follower_rest},
                         arena,
                         delivery.drive.spectator,
                         delivery.drive.watch,
                         value_truthy(map_get(accepted, "joined")),
                         .message = {.arena = arena}};
    Buf path = address_of_plan(arena, decode_text(accepted, "name"), "/events");
    query_add(&path, "logs", delivery.wants_logs ? S("true") : S("permitted"));
    bool ended =
        remote_subscribe(remote, path, decode_text(accepted, "after"), &follower.subscriber, err);
    *outcome = follower.outcome;
    return ended || err->kind == ERROR_INTERRUPTED;
}

bool remote_replay(Remote *remote, const Value *dry_run, Spectator *spectator, PlanStatus *outcome,
                   Error *err) {
    const Value *changes = map_get(dry_run, "changes");
    PlanState state;
    if (!decode_state(remote->arena, map_get(dry_run, "plan"), &state, err))
        return false;
    for (size_t i = 0; i < list_count(changes); i++) {
        const Value *change = changes->items[i];
        size_t index = decode_index(state.plan, decode_text(change, "action"));
        if (index != NO_ACTION)
            tell(spectator, &state,
                 (Change){index, value_truthy(map_get(change, "isUnchanged")),
                          .diff = decode_text(change, "diff")},
                 decode_action(remote->arena, change));
    }
    spectator->concluded(spectator, &state);
    *outcome = state.record.status;
    return true;
}
