#include "operator/objects.h"
#include "operator/status/view.h"
#include "operator/term/term.h"
#include "plan/records.h"
#include "value/json.h"

/* A status, and what the store was when it was made. */
typedef struct {
    Value *status;
    StrList open_efforts;
} Snapshot;

Token mirror_token(const Value *status) {
    SCRATCH(scratch);
    Buf text = {.arena = scratch};
    return status && json_write(&text, status, &(JsonStyle){.sort_keys = true},
                                &(Error){.arena = scratch})
               ? token_of(buf_str(&text))
               : (Token){0};
}

/* The source changes only under the tenant's lock, so it is loaded before the store is held up. */
bool mirror_read_state(Arena *arena, Term *term, const Tenant *tenant, Transaction *transaction,
                       PlanState *out, Error *err) {
    Store *store = term->store;
    PlanSource source;
    Plan *plan;
    Problems problems;
    if (!records_get(arena, store, tenant->key, &out->record, err) ||
        !records_source(arena, store, out->record.id, &source, err))
        return false;
    /* An invalid plan may have no action to show, and still has its records. */
    (void)!plan_load(arena, source, PLAN_TO_SHOW, &plan, &problems);
    out->plan = plan;
    return transaction_begin(transaction, store, err) &&
           records_get(arena, store, tenant->key, &out->record, err) &&
           records_read_actions(arena, store, out, err);
}

static void set_readiness(Arena *arena, Incarnation *known, Value *status) {
    Str state = object_text(status, "state");
    bool is_ready = str_is(state, plan_status_names[PLAN_SUCCEEDED]);
    if (is_ready != known->is_ready || !known->ready_since.len) {
        known->ready_since.len = 0;
        buf_add(&known->ready_since, resource_timestamp(arena)->text);
        known->is_ready = is_ready;
    }
    field_set_readiness(arena, status,
                        (Readiness){is_ready, state, object_text(status, "message"),
                                    known->generation, buf_str(&known->ready_since)});
}

static Value *view_of_trouble(Arena *arena, const char *state, Str message) {
    Value *status = map_new(arena);
    field_set_text(arena, status, "state", str_from(state));
    field_set_text(arena, status, "message", message);
    return status;
}

/* Once valid content is being driven, nobody follows the Job of an action that it lacks. */
static bool read_efforts(Arena *arena, Store *store, const PlanState *state, bool is_valid,
                         StrList *out, Error *err) {
    bool is_driven = is_valid && !state->record.submission.len;
    const Value *rows;
    if (!store_query(arena, store,
                     SQL("SELECT effort, name FROM actions WHERE plan_id = $1 AND effort <> ''",
                         sql_int(state->record.id)),
                     &rows, err))
        return false;
    for (size_t i = 0; i < rows->count; i++)
        if (!is_driven || map_get_str(state->plan->indexes, row_text(rows->items[i], 1)))
            vec_push(arena, out, row_text(rows->items[i], 0));
    return true;
}

static bool take_snapshot(Arena *arena, Term *term, Tenant *tenant, Snapshot *out, Error *err) {
    SCOPED(transaction_end) Transaction transaction = {0};
    Incarnation *known = &tenant->object;
    PlanState state;
    Str checkpoint;
    if (!mirror_read_state(arena, term, tenant, &transaction, &state, err) ||
        !checkpoint_make(arena, &transaction, &state, known->handled, &checkpoint, err) ||
        !read_efforts(arena, term->store, &state, !known->problems.len, &out->open_efforts, err))
        return false;
    transaction_end(&transaction);
    out->status = known->problems.len ? view_of_trouble(arena, "Invalid", buf_str(&known->problems))
                                      : view_of_plan(arena, &state, known->uid);
    map_set(arena, out->status, "resume", value_borrow(arena, checkpoint));
    set_readiness(arena, known, out->status);
    return true;
}

static void note_version(Incarnation *known, const Value *object) {
    known->version.len = 0;
    buf_add(&known->version, str_from(kube_metadata(object, "resourceVersion")));
}

/* `*object` is the same incarnation, as it is now. */
static bool read_again(Arena *arena, Term *term, Tenant *tenant, const Value **object, Error *err) {
    if (!kube_get(arena, term->kube, &tenant->target, object, err))
        return false;
    if (!object_says(*object, "metadata.uid", tenant->object.uid))
        return fail_as(err, ERROR_NOT_FOUND, (Pos){0}, "the Plan has been deleted");
    note_version(&tenant->object, *object);
    return true;
}

/* The version is the fence: a leader that has been deposed meets a conflict, and cannot write again
 * without the Lease. */
static bool replace_status(Term *term, Tenant *tenant, const Value *status, Error *err) {
    SCRATCH(arena);
    Incarnation *known = &tenant->object;
    Token token = mirror_token(status);
    const Value *object;
    if (token_equal(token, known->written))
        return true;
    known->written = (Token){0};
    while (!object_write_status(arena, term->kube, tenant->target, buf_str(&known->version), status,
                                &object, err))
        if (err->kind != ERROR_CONFLICT || !read_again(arena, term, tenant, &object, err))
            return false;
    note_version(known, object);
    known->written = token;
    return true;
}

/* Says what is wrong, and keeps the records that the status has. */
static bool report_trouble(Term *term, Tenant *tenant, const char *state, Str message, Error *err) {
    SCRATCH(arena);
    const Value *object;
    if (!read_again(arena, term, tenant, &object, err))
        return false;
    Value *status = view_of_trouble(arena, state, message);
    field_set_text(arena, status, "resume", object_text(object, "status.resume"));
    set_readiness(arena, &tenant->object, status);
    tenant->object.written = mirror_token(map_get(object, "status"));
    return replace_status(term, tenant, status, err);
}

static bool is_too_large(const Error *err) {
    return str_contains(err->message, S("too large")) ||
           str_contains(err->message, S("larger than max"));
}

static bool write_snapshot(Term *term, Tenant *tenant, StrList *open_efforts, Arena *arena,
                           Error *err) {
    Snapshot snapshot = {0};
    if (!take_snapshot(arena, term, tenant, &snapshot, err))
        return false;
    *open_efforts = snapshot.open_efforts;
    if (replace_status(term, tenant, snapshot.status, err))
        return true;
    if (is_too_large(err))
        (void)!report_trouble(term, tenant, plan_status_names[PLAN_FAILED],
                              S("its status has grown too large for one object; split the plan"),
                              &(Error){.arena = arena});
    return fail_context(err, "cannot write the Plan's status");
}

/* `*is_kept` is set once the status is written, whatever comes of removing old Jobs. */
static bool write_and_tidy(Term *term, Tenant *tenant, bool *is_kept, Error *err) {
    SCRATCH(arena);
    SCOPED(tenant_unlock) Tenant *locked = tenant_lock(tenant);
    Incarnation *known = &locked->object;
    StrList open_efforts;
    if (known->is_unreadable)
        return report_trouble(term, tenant, "Invalid", buf_str(&known->problems), err);
    if (!known->is_stored || tenant->is_leaving)
        return fail_as(err, ERROR_NOT_FOUND, (Pos){0}, "the Plan has been deleted");
    *is_kept = write_snapshot(term, tenant, &open_efforts, arena, err);
    return *is_kept && jobs_tidy(known->jobs, open_efforts, err);
}

bool mirror_write(Term *term, Tenant *tenant, Error *err) {
    bool is_kept;
    return write_and_tidy(term, tenant, &is_kept, err) || err->kind == ERROR_NOT_FOUND;
}

bool mirror_persist(Term *term, Str key, Error *err) {
    SCOPED(tenant_release) Tenant *tenant = tenants_find(term->tenants, key);
    if (!tenant)
        return fail_as(err, ERROR_NOT_FOUND, (Pos){0}, "the Plan has been deleted");
    for (int failures = 0;;) {
        SCRATCH(scratch);
        Error fault = {.arena = scratch};
        bool is_kept = false;
        if (!write_and_tidy(term, tenant, &is_kept, &fault))
            tenant_stir(tenant);
        if (is_kept)
            return lease_await(term->lease, err);
        if (!duty_pause_to_retry(&fault, &failures))
            return fail_as(err, fault.kind, (Pos){0}, "%s", fault.message.ptr);
    }
}
