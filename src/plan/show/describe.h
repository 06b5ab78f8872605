/* Records as the JSON that the commands print and the API serves. */
#pragma once

#include "plan/records.h"

/* Each has all that the one before it has. */
typedef enum { DESCRIBE_BRIEFLY, DESCRIBE_WITH_TIMES, DESCRIBE_FULLY } Description;

/* "2027-01-02T14:45:31.120Z", or null for never. */
const Value *describe_time(Arena *arena, int64_t milliseconds);
/* Takes one name on each line. */
const Value *describe_submitters(Arena *arena, Str submitters);
Value *describe_record(Arena *arena, const PlanRecord *record, Description description);
/* `open_phase` is `plan_open_phase`. */
Value *describe_action(Arena *arena, const PlanState *state, size_t open_phase, size_t index,
                       Description description);
Value *describe_state(Arena *arena, const PlanState *state, Description description);
const Value *describe_log_entry(Arena *arena, const LogEntry *entry);
const Value *describe_audit_entry(Arena *arena, const AuditEntry *entry);
const Value *describe_problem(Arena *arena, const Error *problem);

/* Absent text is written as empty. */
static inline void map_set_text(Arena *arena, Value *map, const char *key, Str text) {
    map_set(arena, map, key, value_string(arena, text));
}
