#include "plan/records.h"

#include "base/interrupt.h"
#include "base/suggest.h"
#include "plan/cache.h"
#include "value/json.h"

#include <inttypes.h>

#define PLAN_COLUMNS                                                                               \
    "id, name, digest, seniority, round, status, message, started_at, finished_at, driver,"        \
    " cancelled_by, submitted_digest, submitters, submission, parallel, calls, needs_upkeep"

static PlanStatus status_from(Str name) {
    return (PlanStatus)MAX(0, str_index_in(name, plan_status_names));
}

static SqlParameter sql_status(PlanStatus status) {
    return sql_text(str_from(plan_status_names[status]));
}

static SqlParameter sql_token(const Token *token) {
    return sql_text(str_from(token->text));
}

static PlanRecord plan_from(const Value *row) {
    return (PlanRecord){.id = row_int(row, 0),
                        .name = row_text(row, 1),
                        .digest = token_from(row_text(row, 2)),
                        .seniority = row_int(row, 3),
                        .round = row_int(row, 4),
                        .status = status_from(row_text(row, 5)),
                        .message = row_text(row, 6),
                        .started_at = row_int(row, 7),
                        .finished_at = row_int(row, 8),
                        .driver = row_text(row, 9),
                        .cancelled_by = row_text(row, 10),
                        .submitted_digest = token_from(row_text(row, 11)),
                        .submitters = row_text(row, 12),
                        .submission = row_text(row, 13),
                        .parallel = row_int(row, 14),
                        .calls = row_int(row, 15),
                        .needs_upkeep = row_int(row, 16)};
}

/* One that has been submitted again stays Pending, whatever its last round comes to. */
bool records_write_plan(Store *store, const PlanRecord *record, Error *err) {
    return store_run(store,
                     SQL("UPDATE plans SET digest = $2, seniority = $3, round = $4,"
                         " status = CASE WHEN submission = '' THEN $5 ELSE status END,"
                         " message = CASE WHEN submission = '' THEN $6 ELSE message END,"
                         " started_at = $7, finished_at = $8, driver = $9, needs_upkeep = $10"
                         " WHERE id = $1",
                         sql_int(record->id), sql_token(&record->digest),
                         sql_int(record->seniority), sql_int(record->round),
                         sql_status(record->status), sql_text(record->message),
                         sql_int(record->started_at), sql_int(record->finished_at),
                         sql_text(record->driver), sql_int(record->needs_upkeep)),
                     err);
}

bool records_find(Arena *arena, Store *store, Str name, PlanRecord *out, Error *err) {
    const Value *row;
    if (!store_query_one(arena, store,
                         SQL("SELECT " PLAN_COLUMNS " FROM plans WHERE name = $1", sql_text(name)),
                         &row, err))
        return false;
    *out = row ? plan_from(row) : (PlanRecord){.name = name};
    return true;
}

bool records_get(Arena *arena, Store *store, Str name, PlanRecord *out, Error *err) {
    const Value *names;
    if (!records_find(arena, store, name, out, err))
        return false;
    if (out->id)
        return true;
    if (!store_query(arena, store, SQL("SELECT name FROM plans"), &names, err))
        return false;
    Suggestion near = {.typed = name};
    for (size_t i = 0; i < names->count; i++)
        suggestion_offer(&near, row_text(names->items[i], 0));
    return fail_as(err, ERROR_NOT_FOUND, (Pos){0}, "there is no plan '%.*s' in %s%s", STR_ARG(name),
                   store_path(store), suggestion_text(arena, &near));
}

bool records_source(Arena *arena, Store *store, int64_t plan_id, PlanSource *out, Error *err) {
    const Value *row;
    if (!store_query_one(arena, store,
                         SQL("SELECT file, folder, text, variables, git, name FROM plan_sources"
                             " JOIN plans ON plans.id = plan_id WHERE plan_id = $1",
                             sql_int(plan_id)),
                         &row, err))
        return false;
    if (!row)
        return fail_as(err, ERROR_NOT_FOUND, (Pos){0}, "the plan has just been deleted");
    *out = (PlanSource){.file = row_text(row, 0).ptr,
                        .folder = row_text(row, 1).len ? row_text(row, 1).ptr
                                                       : records_workspace(arena, store, plan_id),
                        .text = row_text(row, 2),
                        .commit = row_text(row, 4),
                        .name = row_text(row, 5)};
    return json_parse(arena, row_text(row, 3), (JsonSource){0}, &out->overrides, err);
}

const char *records_workspace(Arena *arena, const Store *store, int64_t plan_id) {
    return str_format(arena, "%s/workspace-%" PRId64, store_folder(store), plan_id).ptr;
}

static bool make_row(Arena *arena, Store *store, PlanRecord *record, Error *err) {
    const Value *row;
    if (!store_query_one(arena, store,
                         SQL("INSERT INTO plans (name, digest, seniority, round, status, message,"
                             " started_at, finished_at, driver, cancelled_by)"
                             " VALUES ($1, '', 0, 0, '', '', $2, 0, '', '') RETURNING id",
                             sql_text(record->name), sql_int(wall_milliseconds())),
                         &row, err))
        return false;
    record->id = row_int(row, 0);
    return true;
}

static Str with_line(Arena *arena, Str lines, Str wanted) {
    Str rest = lines;
    for (Str line; str_next_line(&rest, &line);)
        if (str_equal(line, wanted))
            return lines;
    return str_format(arena, "%.*s%.*s\n", STR_ARG(lines), STR_ARG(wanted));
}

bool records_write_source(Arena *arena, Store *store, const Plan *plan, Str actor,
                          PlanRecord *record, Error *err) {
    SCRATCH(scratch);
    const PlanSource *source = &plan->source;
    Buf variables = {.arena = scratch};
    bool is_same = token_equal(record->submitted_digest, plan->digest);
    record->submitters = with_line(arena, is_same ? record->submitters : S(""), actor);
    record->submitted_digest = plan->digest;
    return (record->id || make_row(scratch, store, record, err)) &&
           json_write(&variables, source->overrides, &(JsonStyle){0}, err) &&
           store_run(store,
                     SQL("INSERT INTO plan_sources VALUES ($1, $2, $3, $4, $5, $6)"
                         " ON CONFLICT (plan_id) DO UPDATE"
                         " SET file = $2, folder = $3, text = $4, variables = $5, git = $6",
                         sql_int(record->id), sql_text(str_from(source->file)),
                         sql_text(str_from(source->folder)), sql_text(source->text),
                         sql_text(buf_str(&variables)), sql_text(source->commit)),
                     err) &&
           store_run(store,
                     SQL("UPDATE plans SET submitted_digest = $2, submitters = $3 WHERE id = $1",
                         sql_int(record->id), sql_token(&plan->digest),
                         sql_text(record->submitters)),
                     err);
}

static ActionRecord action_from(Arena *arena, const Value *row) {
    return (ActionRecord){.id = row_int(row, 0),
                          .status = status_from(row_text(row, 2)),
                          .message = str_copy(arena, row_text(row, 3)),
                          .attempts = row_int(row, 4),
                          .earlier_attempts = row_int(row, 5),
                          .round = row_int(row, 6),
                          .started_at = row_int(row, 7),
                          .finished_at = row_int(row, 8),
                          .retry_at = row_int(row, 9),
                          .tried = token_from(row_text(row, 10)),
                          .done = token_from(row_text(row, 11)),
                          .revision = token_from(row_text(row, 12)),
                          .effort = token_from(row_text(row, 13)),
                          .process = str_copy(arena, row_text(row, 14)),
                          .outputs = str_copy(arena, row_text(row, 15))};
}

bool records_read_actions(Arena *arena, Store *store, PlanState *state, Error *err) {
    SCRATCH(scratch);
    const Value *rows;
    size_t count = state->plan->actions.count;
    state->actions = arena_array(arena, ActionRecord, count);
    for (size_t i = 0; i < count; i++)
        state->actions[i].message = state->actions[i].process = state->actions[i].outputs = S("");
    if (!store_query(scratch, store,
                     SQL("SELECT id, name, status, message, attempts, earlier_attempts, round,"
                         " started_at, finished_at, retry_at, tried, done, revision, effort,"
                         " process, outputs FROM actions WHERE plan_id = $1",
                         sql_int(state->record.id)),
                     &rows, err))
        return false;
    for (size_t i = 0; i < rows->count; i++) {
        const Value *index = map_get_str(state->plan->indexes, row_text(rows->items[i], 1));
        if (value_is(index, VALUE_INT))
            state->actions[index->integer] = action_from(arena, rows->items[i]);
    }
    return true;
}

bool records_write_action(Store *store, const ActionRecord *record, Error *err) {
    return store_run(
        store,
        SQL("UPDATE actions SET status = $2, message = $3, attempts = $4, earlier_attempts = $5,"
            " round = $6, started_at = $7, finished_at = $8, retry_at = $9, tried = $10,"
            " done = $11, revision = $12, effort = $13, process = $14, outputs = $15 WHERE id = $1",
            sql_int(record->id), sql_status(record->status), sql_text(record->message),
            sql_int(record->attempts), sql_int(record->earlier_attempts), sql_int(record->round),
            sql_int(record->started_at), sql_int(record->finished_at), sql_int(record->retry_at),
            sql_token(&record->tried), sql_token(&record->done), sql_token(&record->revision),
            sql_token(&record->effort), sql_text(record->process), sql_text(record->outputs)),
        err);
}

/* Says whether nobody drives the plan. */
static bool show_if_abandoned(Arena *arena, Store *store, PlanRecord *record) {
    if (store_is_locked(store, records_lock_name(arena, record->name)))
        return false;
    if (record->status == PLAN_RUNNING) {
        record->status = PLAN_INTERRUPTED;
        record->message = S("its process has ended; apply it again to resume");
    }
    return true;
}

bool records_show_each(Arena *arena, Store *store, StrList names, PlanRecords *out, Error *err) {
    SCRATCH(scratch);
    SqlParameter *keys = arena_array(scratch, SqlParameter, names.count);
    StrList lock_names = {0};
    for (size_t i = 0; i < names.count; i++) {
        keys[i] = sql_text(names.items[i]);
        vec_push(scratch, &lock_names, records_lock_name(scratch, names.items[i]));
    }
    /* Asked first, since a driver that ends afterwards has recorded its end by then. */
    const bool *were_driven = store_are_locked(scratch, store, lock_names);
    const Value *rows;
    if (!store_query_keys(arena, store,
                          "SELECT " PLAN_COLUMNS " FROM plans WHERE name IN " SQL_KEYS, keys,
                          names.count, &rows, err))
        return false;
    Value *by_name = map_new(scratch);
    for (size_t i = 0; i < rows->count; i++)
        map_set_str(scratch, by_name, row_text(rows->items[i], 1), rows->items[i]);
    *out = (PlanRecords){0};
    for (size_t i = 0; i < names.count; i++) {
        const Value *row = map_get_str(by_name, names.items[i]);
        if (!row)
            continue;
        PlanRecord record = plan_from(row);
        if (record.status == PLAN_RUNNING && !were_driven[i])
            show_if_abandoned(scratch, store, &record);
        vec_push(arena, out, record);
    }
    return true;
}

bool records_list(Arena *arena, Store *store, PlanRecords *out, Error *err) {
    SCRATCH(scratch);
    const Value *rows;
    StrList names = {0};
    if (!store_query(scratch, store, SQL("SELECT name FROM plans ORDER BY name"), &rows, err))
        return false;
    for (size_t i = 0; i < rows->count; i++)
        vec_push(scratch, &names, row_text(rows->items[i], 0));
    return records_show_each(arena, store, names, out, err);
}

static bool load_to_show(Arena *arena, Store *store, const PlanRecord *record, const Plan **out,
                         Error *err) {
    *out = plan_cache_find(arena, record->name, record_content(record));
    if (*out)
        return true;
    SCOPED(arena_release) Arena *own = arena_new();
    PlanSource source;
    Plan *plan;
    Problems problems;
    if (!records_source(own, store, record->id, &source, err))
        return false;
    if (!plan_load(own, source, PLAN_TO_SHOW, &plan, &problems))
        return fail(err, "the stored text of the plan %s is damaged", record->name.ptr);
    plan_cache_add(arena, &own, plan);
    *out = plan;
    return true;
}

bool records_show(Arena *arena, Store *store, Str name, PlanState *out, Error *err) {
    bool was_driven = store_is_locked(store, records_lock_name(arena, name));
    if (!records_get(arena, store, name, &out->record, err) ||
        !load_to_show(arena, store, &out->record, &out->plan, err))
        return false;
    if (!records_read_actions(arena, store, out, err))
        return false;
    bool is_abandoned = !was_driven && show_if_abandoned(arena, store, &out->record);
    for (size_t i = 0; is_abandoned && i < out->plan->actions.count; i++)
        if (out->actions[i].status == PLAN_RUNNING) {
            out->actions[i].status = PLAN_INTERRUPTED;
            out->actions[i].message = S("interrupted, so its outcome is unknown");
        }
    return true;
}

bool records_log_page(Arena *arena, Store *store, int64_t plan_id, Str action, int64_t after,
                      LogEntries *page, Error *err) {
    enum { PAGE_ENTRIES = 200 };
    const Value *rows;
    *page = (LogEntries){0};
    if (!store_query(arena, store,
                     SQL("SELECT id, attempt, at, action, text FROM logs WHERE plan_id = $1"
                         " AND id > $2 AND ($3 = '' OR action = $3) ORDER BY id LIMIT $4",
                         sql_int(plan_id), sql_int(after), sql_text(action), sql_int(PAGE_ENTRIES)),
                     &rows, err))
        return false;
    for (size_t i = 0; i < rows->count; i++) {
        const Value *row = rows->items[i];
        vec_push(arena, page,
                 (LogEntry){row_int(row, 0), row_int(row, 1), row_int(row, 2), row_text(row, 3),
                            row_text(row, 4)});
    }
    return true;
}

bool records_published(Arena *arena, Store *store, int64_t plan_id, Str action, const Value **out,
                       Error *err) {
    const Value *rows, *value;
    Value *published = map_new(arena);
    *out = published;
    if (!store_query(arena, store,
                     SQL("SELECT name, value FROM published WHERE plan_id = $1 AND action = $2",
                         sql_int(plan_id), sql_text(action)),
                     &rows, err))
        return false;
    for (size_t i = 0; i < rows->count; i++) {
        if (!json_parse(arena, row_text(rows->items[i], 1), (JsonSource){0}, &value, err))
            return false;
        map_set_str(arena, published, row_text(rows->items[i], 0), value);
    }
    return true;
}

bool records_await(int progress, Error *err) {
    const double check_for_death_seconds = 1;
    struct pollfd watched = {.fd = progress, .events = POLLIN};
    bool heard = interruptible_poll(&watched, 1, deadline_after(check_for_death_seconds), err);
    store_heard(progress);
    return heard || err->kind == ERROR_TIMEOUT;
}
