/* Which plan an object belongs to, so that two never fight over it. */
#include "base/interrupt.h"
#include "base/utf8.h"
#include "plan/job/job.h"
#include "plan/reconcile/inputs.h"
#include "plan/template.h"
#include "plan/tenancy.h"
#include "store/audit.h"

typedef struct {
    int64_t plan_id;
    Str plan, action;
    Token digest;
    int64_t seniority; /* 0 if its plan was deleted */
} Owner;

#define SELECT_CLAIMS                                                                              \
    "SELECT plan_id, plan, action, claims.digest, seniority, object FROM claims"                   \
    " LEFT JOIN plans ON plans.id = plan_id"

typedef enum { VERDICT_OURS, VERDICT_HANDED_ON, VERDICT_SUPERSEDED } Verdict;

static Owner owner_from(const Value *row) {
    return (Owner){row_int(row, 0), row_text(row, 1), row_text(row, 2),
                   token_from(row_text(row, 3)), row_int(row, 4)};
}

static bool read_owner(Job *job, Str object, Owner *owner, Error *err) {
    const Value *row;
    if (!store_query_one(job->arena, job->inside->host->store,
                         SQL(SELECT_CLAIMS " WHERE object = $1", sql_text(object)), &row, err))
        return false;
    *owner = row ? owner_from(row) : (Owner){0};
    return true;
}

/* As far as its variables tell. */
static bool is_meant_to_run(const Plan *plan, const PlanAction *action) {
    SCRATCH(scratch);
    bool holds;
    return !action->is_remedy && (action->readings.count > action->consumed_readings ||
                                  !plan_condition(action->when, inputs_common(scratch, plan),
                                                  &holds, &(Error){.arena = scratch}) ||
                                  holds);
}

/* A plan may take one object through several states, of which only the last is to be kept up. */
static bool is_handed_on(const Job *job, const Owner *owner) {
    const Plan *plan = job->inside->host->plan;
    const Value *index = map_get_str(plan->indexes, owner->action);
    return !job->is_new && value_is(index, VALUE_INT) &&
           (size_t)index->integer > job->inside->index &&
           is_meant_to_run(plan, &plan->actions.items[index->integer]);
}

/* Deleting a newer plan's record must not have a watcher roll its objects back. */
static bool is_superseded(const Job *job, const Owner *owner) {
    return owner->seniority ? owner->seniority > job->inside->host->record.seniority
                            : job->is_healing;
}

static Verdict judge(const Job *job, const Owner *owner) {
    const JobHost *host = job->inside->host;
    /* A new leader of the operator knows no claims of deleted plans, and must not roll back. */
    if (!owner->plan_id)
        return job->is_healing && host->plan->namespace.len ? VERDICT_SUPERSEDED : VERDICT_OURS;
    if (owner->plan_id == host->record.id)
        return is_handed_on(job, owner) ? VERDICT_HANDED_ON : VERDICT_OURS;
    return is_superseded(job, owner) ? VERDICT_SUPERSEDED : VERDICT_OURS;
}

static void obey(Verdict verdict, Claim *claim) {
    claim->is_ours = verdict == VERDICT_OURS;
    claim->is_superseded = verdict == VERDICT_SUPERSEDED;
}

static Str describe_takeover(Arena *arena, Str plan, Str object) {
    return str_format(arena, "%.*s took over %.*s", STR_ARG(plan), STR_ARG(object));
}

static bool supersede(Job *job, const Transaction *transaction, Str object, const Owner *owner,
                      Error *err) {
    const JobHost *host = job->inside->host;
    Str message = describe_takeover(job->arena, host->plan->name, object);
    AuditEntry entry = {.at = wall_milliseconds(),
                        .actor = host->actor,
                        .event = S("Superseded"),
                        .plan = owner->plan,
                        .action = owner->action,
                        .detail = message};
    return store_run(host->store,
                     SQL("UPDATE actions SET status = 'Superseded', message = $1"
                         " WHERE plan_id = $2 AND name = $3 AND status = 'Succeeded'",
                         sql_text(message), sql_int(owner->plan_id), sql_text(owner->action)),
                     err) &&
           store_run(host->store,
                     SQL("UPDATE plans SET status = 'Superseded', message = $1"
                         " WHERE id = $2 AND status = 'Succeeded'",
                         sql_text(message), sql_int(owner->plan_id)),
                     err) &&
           audit_append(transaction, &entry, 1, err);
}

static bool take_over(Job *job, Str object, const Owner *owner, Error *err) {
    const JobHost *host = job->inside->host;
    SCOPED(transaction_end) Transaction transaction = {0};
    return transaction_begin(&transaction, host->store, err) &&
           store_run(host->store,
                     SQL("INSERT INTO claims VALUES ($1, $2, $3, $4, $5) ON CONFLICT (object)"
                         " DO UPDATE SET plan_id = $2, plan = $3, action = $4, digest = $5",
                         sql_text(object), sql_int(host->record.id), sql_text(host->plan->name),
                         sql_text(job->inside->action->name),
                         sql_text(str_from(host->plan->digest.text))),
                     err) &&
           (!owner->seniority || owner->plan_id == host->record.id ||
            supersede(job, &transaction, object, owner, err)) &&
           transaction_commit(&transaction, err);
}

/* A lock that can be waited for could not be given up on a time-out. It is rarely contended. */
static bool lock_object(Job *job, Str object, Lock **lock, Error *err) {
    const double pause_seconds = 0.005;
    Str name = str_format(job->arena, "object %.*s", STR_ARG(object));
    while (store_try_lock(job->inside->host->store, name, lock, err))
        if (*lock || !interruptible_sleep(pause_seconds, err))
            return *lock != NULL;
    return false;
}

static bool try_to_claim(Job *job, Str object, Claim *claim, Error *err) {
    const JobHost *host = job->inside->host;
    Owner owner;
    claim_release(claim);
    if ((!host->dry_run && !lock_object(job, object, &claim->lock, err)) ||
        !read_owner(job, object, &owner, err))
        return false;
    Verdict verdict = judge(job, &owner);
    obey(verdict, claim);
    if (verdict == VERDICT_SUPERSEDED)
        job->inside->superseded_by =
            describe_takeover(job->arena, owner.plan_id ? owner.plan : S("a deleted plan"), object);
    if (verdict != VERDICT_OURS)
        return true;
    bool is_noted = owner.plan_id && owner.plan_id == host->record.id &&
                    str_equal(owner.action, job->inside->action->name) &&
                    token_equal(owner.digest, host->plan->digest);
    return is_noted || host->dry_run || take_over(job, object, &owner, err);
}

/* PostgreSQL indexes no long text. */
static Str shortened(Arena *arena, Str object) {
    enum { LONGEST = 2000, KEPT = 200 };
    return object.len <= LONGEST
               ? object
               : str_format(arena, "%s... %s", utf8_mended(arena, str_slice(object, 0, KEPT)).ptr,
                            token_of(object).text);
}

static bool outlasts_outage(Error *err) {
    return err->kind == ERROR_UNREACHABLE && interruptible_sleep(OUTAGE_PAUSE_SECONDS, err);
}

bool job_claim(Job *job, Str object, Claim *claim, Error *err) {
    JobHost *host = job->inside->host;
    job->inside->has_claimed = true;
    object = shortened(job->arena, job_sanitize(job, job->arena, object));
    if (host->claim) {
        host->claim(host, object, claim);
        return true;
    }
    object = tenancy_claim_name(job->arena, host->plan, object);
    while (!try_to_claim(job, object, claim, err))
        if (!outlasts_outage(err))
            return false;
    return true;
}

/* A map from an object's hash to its verdict, with that of all others under "". */
bool claims_foresee(Arena *arena, const Job *job, const Value **out, Error *err) {
    SCRATCH(scratch);
    Str suffix = tenancy_claim_name(scratch, job->inside->host->plan, S(""));
    Verdict usual = judge(job, &(Owner){0});
    const Value *rows;
    Value *verdicts = map_new(arena);
    *out = verdicts;
    map_set(arena, verdicts, "", value_int(arena, usual));
    if (!store_query(scratch, job->inside->host->store,
                     SQL(SELECT_CLAIMS " WHERE object LIKE $1 ORDER BY object",
                         sql_text(str_format(scratch, "%%%s", suffix.ptr))),
                     &rows, err))
        return false;
    for (size_t i = 0; i < rows->count; i++) {
        Owner owner = owner_from(rows->items[i]);
        Str object = row_text(rows->items[i], 5);
        Verdict verdict = judge(job, &owner);
        if (verdict != usual && str_take_suffix(&object, suffix))
            map_set(arena, verdicts, token_of(object).text, value_int(arena, verdict));
    }
    return true;
}

void claims_answer(const Value *foreseen, Str object, Claim *claim) {
    const Value *verdict = map_get(foreseen, token_of(object).text);
    verdict = verdict ? verdict : map_get(foreseen, "");
    obey(value_is(verdict, VALUE_INT) ? (Verdict)verdict->integer : VERDICT_OURS, claim);
}

static bool note_confirmation(const Job *job, int64_t at, Error *err) {
    const JobHost *host = job->inside->host;
    SCOPED(transaction_end) Transaction transaction = {0};
    return transaction_begin(&transaction, host->store, err) &&
           store_run(host->store,
                     SQL("UPDATE actions SET confirmed_at = $3 WHERE plan_id = $1 AND name = $2",
                         sql_int(host->record.id), sql_text(job->inside->action->name),
                         sql_int(at)),
                     err) &&
           transaction_commit(&transaction, err);
}

static bool check_namesakes(Job *job, Error *err) {
    const JobHost *host = job->inside->host;
    const Value *row;
    if (!host->yields_to_namesakes || !job->is_healing || job->inside->has_claimed)
        return true;
    if (!store_query_one(job->arena, host->store,
                         SQL("SELECT plans.name, other.started_at, other.finished_at"
                             " FROM actions own JOIN actions other ON other.name = own.name"
                             " JOIN plans ON plans.id = other.plan_id"
                             " WHERE own.plan_id = $1 AND own.name = $2 AND seniority > $3"
                             " AND other.started_at > own.confirmed_at"
                             " AND other.started_at >= own.started_at"
                             " ORDER BY other.started_at DESC LIMIT 1",
                             sql_int(host->record.id), sql_text(job->inside->action->name),
                             sql_int(host->record.seniority)),
                         &row, err))
        return false;
    if (row && job->differs) {
        job->differs = false;
        job->inside->superseded_by =
            str_format(job->arena,
                       "%s has run an action of this name since, and may have meant"
                       " the difference",
                       row_text(row, 0).ptr);
        return true;
    }
    bool has_ended = row && row_int(row, 2) && row_int(row, 2) < job->inside->created_at;
    return !has_ended || note_confirmation(job, row_int(row, 1), err);
}

bool claims_check_namesakes(Job *job, Error *err) {
    while (!check_namesakes(job, err))
        if (!outlasts_outage(err))
            return false;
    return true;
}

void claim_release(Claim *claim) {
    lock_release(&claim->lock);
    claim->is_ours = claim->is_superseded = false;
}
