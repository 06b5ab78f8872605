#include "plan/show/describe.h"

#include "plan/reconcile/inputs.h"
#include "template/time/calendar.h"

const Value *describe_time(Arena *arena, int64_t milliseconds) {
    if (!milliseconds)
        return &value_null;
    DateTime time = datetime_at(milliseconds * 1000, (Zone){.known = true});
    return value_format(arena, "%s.%03dZ", datetime_format(arena, time, S("%Y-%m-%dT%H:%M:%S")).ptr,
                        (int)(milliseconds % 1000));
}

const Value *describe_submitters(Arena *arena, Str submitters) {
    Value *names = list_new(arena);
    for (Str name; str_next_line(&submitters, &name);)
        if (name.len)
            list_push(arena, names, value_string(arena, name));
    return names;
}

static Value *describe_status(Arena *arena, Str name, PlanStatus status) {
    Value *map = map_new(arena);
    map_set_text(arena, map, "name", name);
    map_set_text(arena, map, "status", str_from(plan_status_names[status]));
    return map;
}

static void add_times(Arena *arena, Value *map, int64_t started_at, int64_t finished_at) {
    map_set(arena, map, "startedAt", describe_time(arena, started_at));
    map_set(arena, map, "finishedAt", describe_time(arena, finished_at));
}

Value *describe_record(Arena *arena, const PlanRecord *record, Description description) {
    Value *plan = describe_status(arena, record->name, record->status);
    if (description >= DESCRIBE_WITH_TIMES) {
        map_set_text(arena, plan, "message", record->message);
        add_times(arena, plan, record->started_at, record->finished_at);
    }
    if (description == DESCRIBE_FULLY) {
        map_set(arena, plan, "round", value_int(arena, record->round));
        map_set_text(arena, plan, "digest", str_from(record_content(record).text));
        map_set(arena, plan, "submitters", describe_submitters(arena, record->submitters));
    }
    return plan;
}

static void add_declaration(Arena *arena, Value *map, const Plan *plan, const PlanAction *action) {
    const PlanAction *actions = plan->actions.items;
    Value *dependencies = list_new(arena);
    for (size_t i = 0; i < action->dependencies.count; i++)
        list_push(arena, dependencies,
                  value_string(arena, actions[action->dependencies.items[i]].name));
    map_set_text(arena, map, "phase", plan->phases.items[action->phase].name);
    map_set_text(arena, map, "description", action->description);
    map_set_text(arena, map, "executor", action->executor_name);
    map_set(arena, map, "dependsOn", dependencies);
    map_set(arena, map, "remedy",
            action->remedy == NO_ACTION ? &value_null
                                        : value_string(arena, actions[action->remedy].name));
    map_set(arena, map, "isRemedy", value_bool(action->is_remedy));
}

Value *describe_action(Arena *arena, const PlanState *state, size_t open_phase, size_t index,
                       Description description) {
    const PlanAction *action = &state->plan->actions.items[index];
    const ActionRecord *record = &state->actions[index];
    Value *map = describe_status(arena, action->name, record->status);
    map_set(arena, map, "attempts", value_int(arena, record->attempts));
    map_set_text(arena, map, "message", plan_explain_action(arena, state, open_phase, index));
    if (description >= DESCRIBE_WITH_TIMES) {
        add_times(arena, map, record->started_at, record->finished_at);
        map_set(arena, map, "outputs", record_outputs(arena, record));
    }
    if (description == DESCRIBE_FULLY) {
        bool asks = record->status == PLAN_WAITING && !record->retry_at;
        map_set(arena, map, "retryAt", describe_time(arena, record->retry_at));
        map_set(arena, map, "subject", value_c_string(arena, asks ? record->tried.text : NULL));
        add_declaration(arena, map, state->plan, action);
    }
    return map;
}

static const Value *describe_phases(Arena *arena, const Plan *plan) {
    Value *phases = list_new(arena);
    for (size_t i = 0; i < plan->phases.count; i++) {
        Value *phase = map_new(arena);
        map_set_text(arena, phase, "name", plan->phases.items[i].name);
        map_set_text(arena, phase, "description", plan->phases.items[i].description);
        list_push(arena, phases, phase);
    }
    return phases;
}

Value *describe_state(Arena *arena, const PlanState *state, Description description) {
    Value *plan = describe_record(arena, &state->record, description), *actions = list_new(arena);
    size_t open_phase = plan_open_phase(state);
    for (size_t i = 0; i < state->plan->actions.count; i++)
        list_push(arena, actions, describe_action(arena, state, open_phase, i, description));
    if (description == DESCRIBE_FULLY)
        map_set(arena, plan, "phases", describe_phases(arena, state->plan));
    map_set(arena, plan, "actions", actions);
    return plan;
}

const Value *describe_log_entry(Arena *arena, const LogEntry *entry) {
    Value *map = map_new(arena);
    map_set(arena, map, "id", value_int(arena, entry->id));
    map_set(arena, map, "time", describe_time(arena, entry->at));
    map_set_text(arena, map, "action", entry->action);
    map_set(arena, map, "attempt", value_int(arena, entry->attempt));
    map_set_text(arena, map, "text", entry->text);
    return map;
}

const Value *describe_audit_entry(Arena *arena, const AuditEntry *entry) {
    Value *map = map_new(arena);
    map_set(arena, map, "id", value_int(arena, entry->id));
    map_set(arena, map, "time", describe_time(arena, entry->at));
    map_set_text(arena, map, "actor", entry->actor);
    map_set_text(arena, map, "event", entry->event);
    map_set_text(arena, map, "plan", entry->plan);
    map_set_text(arena, map, "action", entry->action);
    map_set_text(arena, map, "detail", entry->detail);
    map_set_text(arena, map, "hash", entry->hash);
    return map;
}

const Value *describe_problem(Arena *arena, const Error *problem) {
    Value *map = map_new(arena);
    map_set_text(arena, map, "file", str_from(problem->pos.file));
    map_set(arena, map, "line", value_int(arena, problem->pos.line));
    map_set(arena, map, "column", value_int(arena, problem->pos.column));
    map_set_text(arena, map, "message", problem->message);
    return map;
}
