#include "server/api/attempts.h"

#include "plan/reconcile/progress.h"

#include <ctype.h>

enum { ATTEMPT_LIMIT = 200, ENTRIES_FOR_EACH = 5 };

typedef struct {
    Arena *arena;
    Value *attempts;
    Value *open; /* the last, until it has ended */
    int64_t number;
} History;

static void set_outcome(History *history, PlanStatus status, Str message, int64_t finished_at) {
    Arena *arena = history->arena;
    map_set(arena, history->open, "finishedAt", describe_time(arena, finished_at));
    map_set_text(arena, history->open, "status", str_from(plan_status_names[status]));
    map_set_text(arena, history->open, "message", message);
    if (finished_at)
        history->open = NULL;
}

static void begin(History *history, const AuditEntry *entry, PlanStatus status, int64_t number) {
    Arena *arena = history->arena;
    if (history->open)
        set_outcome(history, PLAN_INTERRUPTED, S(""), entry->at);
    history->open = map_new(arena);
    history->number = number;
    list_push(arena, history->attempts, history->open);
    map_set(arena, history->open, "attempt", value_int(arena, number));
    map_set(arena, history->open, "startedAt", describe_time(arena, entry->at));
    map_set(arena, history->open, "isHealing",
            value_bool(status == PLAN_RUNNING && str_ends_with(entry->detail, S(", after drift"))));
    set_outcome(history, status, status == PLAN_WAITING ? entry->detail : S(""), 0);
}

/* Takes "shell, attempt 2". */
static bool read_number(Str detail, int64_t *number) {
    Str executor, rest;
    return str_cut(detail, S(", attempt "), &executor, &rest) &&
           str_to_int(str_take_while(&rest, isdigit), 10, number);
}

static void follow(History *history, const AuditEntry *entry) {
    int status = str_index_in(entry->event, plan_status_names);
    int64_t number;
    if (status == PLAN_RUNNING && read_number(entry->detail, &number))
        begin(history, entry, PLAN_RUNNING, number);
    else if (status == PLAN_WAITING && str_starts_with(entry->detail, S(PLAN_ASKS_APPROVAL)))
        begin(history, entry, PLAN_WAITING, history->number + 1);
    else if (status == PLAN_WAITING && history->open)
        set_outcome(history, PLAN_FAILED,
                    str_slice(entry->detail, 0, str_find_last(entry->detail, S(NEXT_ATTEMPT_NOTE))),
                    entry->at);
    else if (status > PLAN_WAITING && history->open)
        set_outcome(history, (PlanStatus)status, entry->detail, entry->at);
}

/* The log also holds the entries of a deleted plan that had the same name. */
bool attempts_read(Arena *arena, Store *store, const PlanState *state, size_t index,
                   int64_t last_entry, const Value **out, Error *err) {
    const ActionRecord *record = &state->actions[index];
    Str plan = state->record.name, action = state->plan->actions.items[index].name;
    AuditQuery deletion = {.plan = plan, .event = S("Deleted"), .limit = 1, .newest_first = true};
    AuditEntries deletions, entries;
    if (!audit_search(arena, store, deletion, &deletions, err) ||
        !audit_search(arena, store,
                      (AuditQuery){.plan = plan,
                                   .action = action,
                                   .after = deletions.count ? deletions.items[0].id : 0,
                                   .before = last_entry + 1,
                                   .limit = (int64_t)ATTEMPT_LIMIT * ENTRIES_FOR_EACH,
                                   .newest_first = true},
                      &entries, err))
        return false;
    History history = {arena, list_new(arena)};
    for (size_t i = entries.count; i-- > 0;)
        follow(&history, &entries.items[i]);
    /* No entry of the action tells that its approval was withdrawn. */
    if (history.open && record->status == PLAN_PENDING)
        set_outcome(&history, PLAN_INTERRUPTED, S(""), 0);
    else if (history.open && record->status > PLAN_WAITING)
        set_outcome(&history, record->status, record->message, record->finished_at);
    size_t count = history.attempts->count;
    *out = list_part(arena, history.attempts, count - MIN(count, ATTEMPT_LIMIT), ATTEMPT_LIMIT);
    return true;
}
