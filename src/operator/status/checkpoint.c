#include "operator/status/checkpoint.h"

#include "base/encoding.h"
#include "operator/objects.h"
#include "operator/status/budget.h"
#include "plan/records.h"
#include "value/json.h"

/* Changing a table's columns makes a new format, and a later version must still read this one. */
enum { FORMAT = 1 };

/* In `read`, $1 is the plan's id and $2 the length of a message. In `write`, $1 is the plan's id,
 * and the columns follow. */
typedef struct {
    const char *name, *read, *write;
    size_t columns;
} Table;

#define PLAN_COLUMNS                                                                               \
    "digest, submitted_digest, submission, seniority, round, status, started_at, finished_at,"     \
    " cancelled_by, needs_upkeep"
#define ACTION_COLUMNS                                                                             \
    "name, status, attempts, earlier_attempts, round, started_at, finished_at, retry_at, tried,"   \
    " done, revision, effort, outputs"
#define DECISION_COLUMNS "action, subject, approved, actor"
#define CALLBACK_COLUMNS "hash, action, effort, address, masks, is_accepted"

static const Table tables[] = {
    {"plan", "SELECT " PLAN_COLUMNS ", substr(message, 1, $2) FROM plans WHERE id = $1",
     "UPDATE plans SET (" PLAN_COLUMNS ", message)"
     " = ($2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12) WHERE id = $1",
     11},
    {"actions",
     "SELECT " ACTION_COLUMNS ", substr(message, 1, $2) FROM actions WHERE plan_id = $1"
     " ORDER BY id",
     "INSERT INTO actions (plan_id, " ACTION_COLUMNS ", message)"
     " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)",
     14},
    {"decisions",
     "SELECT " DECISION_COLUMNS ", substr(comment, 1, $2) FROM decisions WHERE plan_id = $1"
     " ORDER BY action",
     "INSERT INTO decisions (plan_id, " DECISION_COLUMNS ", comment)"
     " VALUES ($1, $2, $3, $4, $5, $6)",
     5},
    /* The plan that lost an object may not have had its status written since. */
    {"claims",
     "SELECT object, action, digest FROM claims WHERE plan_id = $1 AND $2 > 0 ORDER BY object",
     "INSERT INTO claims SELECT $2, id, name, $3, $4 FROM plans WHERE id = $1"
     " ON CONFLICT (object) DO UPDATE SET plan_id = $1, plan = excluded.plan, action = $3,"
     " digest = $4 WHERE (SELECT seniority FROM plans WHERE id = $1)"
     " > coalesce((SELECT seniority FROM plans WHERE id = claims.plan_id), 0)",
     3},
    /* A result is in its action's row a moment later, so a large one can be left out. */
    {"callbacks",
     "SELECT " CALLBACK_COLUMNS ", CASE WHEN length(result) <= 8 * $2 THEN result ELSE '' END"
     " FROM callbacks WHERE plan_id = $1 AND action IN (SELECT name FROM actions"
     " WHERE plan_id = $1 AND (effort <> '' OR status = 'Waiting')) ORDER BY hash",
     "INSERT INTO callbacks (plan_id, " CALLBACK_COLUMNS ", result, notes)"
     " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, '')",
     7},
};

bool checkpoint_make(Arena *arena, const Transaction *transaction, const PlanState *state,
                     Requests handled, Str *out, Error *err) {
    SCRATCH(scratch);
    SqlParameter parameters[] = {
        sql_int(state->record.id), sql_int((int64_t)budget_for_message(state->plan)), {0}};
    Value *all = map_new(scratch);
    field_set_number(scratch, all, "format", FORMAT);
    field_set_text(scratch, all, "retry", str_from(handled.retry.text));
    field_set_text(scratch, all, "cancel", str_from(handled.cancel.text));
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        const Value *rows;
        if (!store_query(scratch, transaction->store, (Sql){tables[i].read, parameters}, &rows,
                         err))
            return false;
        if (rows->count)
            map_set(scratch, all, tables[i].name, rows);
    }
    Buf text = {.arena = scratch};
    JsonStyle style = {.item_separator = ",", .key_separator = ":", .keep_unicode = true};
    if (!json_write(&text, all, &style, err))
        return false;
    *out = base64_encode(arena, buf_str(&text));
    return true;
}

static bool fail_unreadable(Error *err) {
    return fail_syntax(err, (Pos){0},
                       "status.resume is damaged, or was written by a newer muster; delete the "
                       "Plan and make it again to start anew");
}

static bool restore_row(Store *store, const Table *table, int64_t plan_id, const Value *row,
                        Error *err) {
    SCRATCH(scratch);
    if (list_count(row) != table->columns)
        return fail_unreadable(err);
    SqlParameter *parameters = arena_array(scratch, SqlParameter, row->count + 2);
    parameters[0] = sql_int(plan_id);
    for (size_t i = 0; i < row->count; i++)
        parameters[i + 1] = value_is(row->items[i], VALUE_INT) ? sql_int(row_int(row, i))
                                                               : sql_text(row_text(row, i));
    return store_run(store, (Sql){table->write, parameters}, err) || fail_unreadable(err);
}

bool checkpoint_restore(const Transaction *transaction, const Plan *plan, Str text,
                        Requests *handled, Error *err) {
    SCRATCH(scratch);
    Store *store = transaction->store;
    PlanRecord record = {.name = plan->name, .submitters = S("")};
    const Value *all;
    if (!base64_decode(scratch, text, &text) ||
        !json_parse(scratch, text, (JsonSource){0}, &all, err) ||
        object_number(all, "format") != FORMAT || list_count(map_get(all, "plan")) != 1)
        return fail_unreadable(err);
    *handled =
        (Requests){token_from(object_text(all, "retry")), token_from(object_text(all, "cancel"))};
    if (!records_write_source(scratch, store, plan, S(""), &record, err))
        return false;
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        const Value *rows = map_get(all, tables[i].name);
        for (size_t j = 0; j < list_count(rows); j++)
            if (!restore_row(store, &tables[i], record.id, rows->items[j], err))
                return false;
    }
    return true;
}
