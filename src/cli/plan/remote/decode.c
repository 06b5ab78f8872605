#include "cli/plan/remote/decode.h"

#include "template/time/calendar.h"
#include "value/json.h"

Str decode_text(const Value *map, const char *key) {
    Str text = value_text(map_get(map, key));
    return text.ptr ? text : S("");
}

int64_t decode_number(const Value *map, const char *key) {
    const Value *number = map_get(map, key);
    return value_is(number, VALUE_INT) ? number->integer : 0;
}

int64_t decode_time(const Value *map, const char *key) {
    SCRATCH(scratch);
    DateTime time;
    Str text = decode_text(map, key);
    return text.len && datetime_parse(scratch, text, S("%Y-%m-%dT%H:%M:%S.%fZ"), &time,
                                      &(Error){.arena = scratch})
               ? time.micros / 1000
               : 0;
}

PlanStatus decode_status_name(Str name) {
    int status = str_index_in(name, plan_status_names);
    return status < 0 ? PLAN_STATUS_COUNT : (PlanStatus)status;
}

static PlanStatus decode_status(const Value *map) {
    PlanStatus status = decode_status_name(decode_text(map, "status"));
    return status == PLAN_STATUS_COUNT ? PLAN_PENDING : status;
}

PlanRecord decode_record(const Value *plan) {
    return (PlanRecord){.name = decode_text(plan, "name"),
                        .digest = token_from(decode_text(plan, "digest")),
                        .round = decode_number(plan, "round"),
                        .status = decode_status(plan),
                        .message = decode_text(plan, "message"),
                        .started_at = decode_time(plan, "startedAt"),
                        .finished_at = decode_time(plan, "finishedAt")};
}

ActionRecord decode_action(Arena *arena, const Value *action) {
    const Value *outputs = map_get(action, "outputs");
    Buf json = {.arena = arena};
    bool has_outputs =
        map_count(outputs) && json_write(&json, outputs, &(JsonStyle){0}, &(Error){.arena = arena});
    return (ActionRecord){.status = decode_status(action),
                          .message = decode_text(action, "message"),
                          .attempts = decode_number(action, "attempts"),
                          .started_at = decode_time(action, "startedAt"),
                          .finished_at = decode_time(action, "finishedAt"),
                          .retry_at = decode_time(action, "retryAt"),
                          .outputs = has_outputs ? buf_str(&json) : S("")};
}

size_t decode_index(const Plan *plan, Str name) {
    const Value *index = map_get_str(plan->indexes, name);
    return index ? (size_t)index->integer : NO_ACTION;
}

static void add_action(Arena *arena, Plan *plan, const Value *described) {
    Str name = decode_text(described, "name"), phase = decode_text(described, "phase");
    size_t index = plan->actions.count;
    if (!index || !str_equal(plan->phases.items[plan->phases.count - 1].name, phase))
        vec_push(arena, &plan->phases, ((Phase){.name = phase, .first = index}));
    plan->phases.items[plan->phases.count - 1].end = index + 1;
    map_set_str(arena, plan->indexes, name, value_int(arena, (int64_t)index));
    vec_push(arena, &plan->actions,
             ((PlanAction){.name = name,
                           .own_name = str_skip(name, phase.len + 1),
                           .phase = plan->phases.count - 1,
                           .executor_name = decode_text(described, "executor"),
                           .is_remedy = value_truthy(map_get(described, "isRemedy"))}));
}

static void link_action(Arena *arena, const Plan *plan, PlanAction *action,
                        const Value *described) {
    const Value *names = map_get(described, "dependsOn");
    action->remedy = decode_index(plan, decode_text(described, "remedy"));
    for (size_t i = 0; i < list_count(names); i++) {
        size_t dependency = decode_index(plan, value_text(names->items[i]));
        if (dependency != NO_ACTION)
            vec_push(arena, &action->dependencies, dependency);
    }
}

bool decode_state(Arena *arena, const Value *described, PlanState *out, Error *err) {
    const Value *actions = map_get(described, "actions");
    size_t count = list_count(actions);
    if (count == 0)
        return fail(err, "the server has sent a plan without actions");
    Plan *plan = arena_one(arena, Plan);
    *out = (PlanState){decode_record(described), plan, arena_array(arena, ActionRecord, count)};
    *plan = (Plan){.name = out->record.name, .indexes = map_new(arena)};
    for (size_t i = 0; i < count; i++) {
        add_action(arena, plan, actions->items[i]);
        out->actions[i] = decode_action(arena, actions->items[i]);
    }
    for (size_t i = 0; i < count; i++)
        link_action(arena, plan, &plan->actions.items[i], actions->items[i]);
    return true;
}

LogEntry decode_log_entry(const Value *entry) {
    return (LogEntry){decode_number(entry, "id"), decode_number(entry, "attempt"),
                      decode_time(entry, "time"), decode_text(entry, "action"),
                      decode_text(entry, "text")};
}

AuditEntry decode_audit_entry(const Value *entry) {
    return (AuditEntry){decode_number(entry, "id"),   decode_time(entry, "time"),
                        decode_text(entry, "actor"),  decode_text(entry, "event"),
                        decode_text(entry, "plan"),   decode_text(entry, "action"),
                        decode_text(entry, "detail"), decode_text(entry, "hash")};
}

Problems decode_problems(Arena *arena, const Value *problems) {
    Problems decoded = {0};
    for (size_t i = 0; i < list_count(problems); i++) {
        const Value *problem = problems->items[i];
        Str file = decode_text(problem, "file");
        Pos pos = {file.len ? file.ptr : NULL, (uint32_t)decode_number(problem, "line")};
        vec_push(arena, &decoded,
                 ((Error){.arena = arena, .pos = pos, .message = decode_text(problem, "message")}));
    }
    return decoded;
}
