/* Records from the JSON of a server, which may hold anything. They borrow its text. */
#pragma once

#include "plan/records.h"

/* Empty or 0 if it is missing or of another type. */
Str decode_text(const Value *map, const char *key);
int64_t decode_number(const Value *map, const char *key);
int64_t decode_time(const Value *map, const char *key);
/* PLAN_STATUS_COUNT for a word that is none. */
PlanStatus decode_status_name(Str name);

PlanRecord decode_record(const Value *plan);
/* Its message is what `plan_explain_action` gave. */
ActionRecord decode_action(Arena *arena, const Value *action);
/* The plan has only what is needed to show it: names, phases and dependencies. */
MUST_USE bool decode_state(Arena *arena, const Value *plan, PlanState *out, Error *err);
/* NO_ACTION if the plan has none of that full name. */
size_t decode_index(const Plan *plan, Str name);
LogEntry decode_log_entry(const Value *entry);
AuditEntry decode_audit_entry(const Value *entry);
Problems decode_problems(Arena *arena, const Value *problems);
