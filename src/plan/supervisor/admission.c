#include "base/file.h"
#include "plan/control.h"
#include "plan/supervisor/inside.h"

enum { FAULT_REST_SECONDS = 10, UNLOADABLE_REST_SECONDS = 3600 };
/* A plan whose healing is slow rests so many times as long. */
enum { REST_FACTOR = 2 };

struct Admission {
    Chore chore;
    Drive drive;
    Arena *arena;
    Supervisor *supervisor;
    int64_t plan_id;
    Str name;
    bool is_upkeep;
    bool is_invalid; /* here, whatever it was where it came from */
    Error err;
};

static void release(Admission *admission) {
    lock_release(&admission->drive.lock);
    arena_free(admission->arena);
}

static bool is_to_be_driven(const Admission *admission, const PlanRecord *record) {
    bool has_ended = plan_status_is_final(record->status);
    return record->id == admission->plan_id &&
           (admission->is_upkeep ? has_ended && record->needs_upkeep : !has_ended);
}

static bool fill_drive(Admission *admission, const PlanRecord *record, Error *err) {
    const SupervisorOptions *options = &admission->supervisor->options;
    Drive *drive = &admission->drive;
    Submission submission = {options->actor};
    if (record->submission.len &&
        !submission_parse(admission->arena, record->submission, &submission, err))
        return false;
    drive->owner = options->actor;
    drive->submission = record->submission;
    drive->origin = record->submission.len ? DRIVE_SUBMITTED
                    : admission->is_upkeep ? DRIVE_UPKEEP
                                           : DRIVE_ADOPTED;
    drive->options =
        (DriveOptions){.actor = submission.actor,
                       .parallel = record->parallel ? (size_t)record->parallel : DEFAULT_PARALLEL,
                       .watch = !options->skips_healing,
                       .interval = options->interval,
                       .retry = submission.retry,
                       .retried = submission.retried};
    return !options->list_withheld ||
           options->list_withheld(admission->arena, admission->supervisor->store,
                                  &drive->options.withheld, err);
}

static bool record_invalid(Admission *admission, PlanRecord *record, Error *err) {
    Store *store = admission->supervisor->store;
    SCOPED(transaction_end) Transaction transaction = {0};
    record->status = PLAN_FAILED;
    record->message = admission->err.message;
    record->finished_at = wall_milliseconds();
    record->needs_upkeep = false;
    return transaction_begin(&transaction, store, err) &&
           lock_confirm(&transaction, admission->drive.lock, err) &&
           store_run(store,
                     SQL("UPDATE plans SET submission = '', calls = 0"
                         " WHERE id = $1 AND submission = $2",
                         sql_int(record->id), sql_text(record->submission)),
                     err) &&
           records_write_plan(store, record, err) &&
           plan_commit_audited(&transaction,
                               (AuditEntry){.actor = admission->drive.options.actor,
                                            .event = S("Failed"),
                                            .plan = record->name,
                                            .detail = record->message},
                               err);
}

static bool load_source(Admission *admission, PlanRecord *record, PlanSource source, Error *err) {
    Arena *arena = admission->arena;
    Plan *plan;
    Problems problems;
    if (strcmp(source.folder, records_workspace(arena, admission->supervisor->store, record->id)) ==
            0 &&
        !file_is_folder(source.folder) && !folder_make(source.folder, 0700, err))
        return false;
    if (plan_load(arena, source, PLAN_TO_RUN, &plan, &problems)) {
        admission->drive.plan = plan;
        return true;
    }
    /* An interrupt fails its templates, which says nothing about the plan. */
    if (interrupted())
        return true;
    const Error *first = &problems.items[0];
    admission->is_invalid = true;
    error_set(err, ERROR_GENERAL, (Pos){0}, "it cannot run here: %s:%u: %s", source.file,
              first->pos.line, first->message.ptr);
    if (!admission->is_upkeep)
        (void)!record_invalid(admission, record, &(Error){.arena = arena});
    return false;
}

/* It leaves no plan if another has it, or if it needs no driver after all. */
static bool load(Admission *admission, Error *err) {
    Arena *arena = admission->arena;
    Store *store = admission->supervisor->store;
    PlanRecord record;
    PlanSource source;
    if (!store_try_lock(store, records_lock_name(arena, admission->name), &admission->drive.lock,
                        err))
        return false;
    if (!admission->drive.lock || records_is_in_foreground(store, admission->name))
        return true;
    if (!records_find(arena, store, admission->name, &record, err))
        return false;
    return !is_to_be_driven(admission, &record) ||
           (fill_drive(admission, &record, err) &&
            records_source(arena, store, record.id, &source, err) &&
            load_source(admission, &record, source, err));
}

static void run_load(Chore *chore) {
    Admission *admission = (Admission *)chore;
    (void)!load(admission, &admission->err);
}

static void give_up(Admission *admission, Str cause, double rest_seconds) {
    warning("the plan %s: %.*s", admission->name.ptr, STR_ARG(cause));
    rota_let_rest(admission->supervisor, admission->plan_id, rest_seconds);
}

static void take_loaded(Chore *chore) {
    Admission *admission = (Admission *)chore;
    Supervisor *supervisor = admission->supervisor;
    size_t at = 0;
    while (supervisor->loading.items[at] != admission)
        at++;
    supervisor->loading.items[at] = supervisor->loading.items[--supervisor->loading.count];
    if (admission->drive.plan) {
        vec_push(supervisor->arena, &supervisor->loaded, admission);
        return;
    }
    if (admission->err.message.len && admission->err.kind != ERROR_UNREACHABLE)
        give_up(admission, admission->err.message,
                admission->is_invalid && admission->is_upkeep ? UNLOADABLE_REST_SECONDS
                                                              : FAULT_REST_SECONDS);
    release(admission);
}

static void take_ended(Drive *drive, const DriveEnd *end) {
    Admission *admission = (Admission *)((char *)drive - offsetof(Admission, drive));
    Supervisor *supervisor = admission->supervisor;
    double rest_seconds = end->observing_seconds * REST_FACTOR;
    if (end->fault.len)
        give_up(admission, end->fault, FAULT_REST_SECONDS);
    else if (admission->is_upkeep && rest_seconds > supervisor->options.interval)
        rota_let_rest(supervisor, admission->plan_id, rest_seconds);
    supervisor->may_have_submissions = true;
    release(admission);
}

void admission_start(Supervisor *supervisor, int64_t plan_id, Str name, bool is_upkeep) {
    Arena *arena = arena_new();
    Admission *admission = arena_one(arena, Admission);
    *admission = (Admission){{run_load, take_loaded},
                             {.ended = take_ended},
                             arena,
                             supervisor,
                             plan_id,
                             str_copy(arena, name),
                             is_upkeep,
                             .err = {.arena = arena}};
    vec_push(supervisor->arena, &supervisor->loading, admission);
    if (!workers_start(engine_workers(supervisor->engine), &admission->chore, &admission->err))
        take_loaded(&admission->chore);
}

bool admission_has(const Supervisor *supervisor, int64_t plan_id) {
    for (size_t i = 0; i < supervisor->loading.count; i++)
        if (supervisor->loading.items[i]->plan_id == plan_id)
            return true;
    return engine_drives(supervisor->engine, plan_id);
}

/* Those that are launched keep their `driver`. */
static bool launch_all(Supervisor *supervisor, Error *err) {
    SCOPED(transaction_end) Transaction transaction = {0};
    VEC(Drive *) opened = {0};
    for (size_t i = 0; i < supervisor->loaded.count; i++) {
        Drive *drive = &supervisor->loaded.items[i]->drive;
        if (engine_open(supervisor->engine, drive, &transaction, err)) {
            vec_push(err->arena, &opened, drive);
        } else if (err->kind == ERROR_CONFLICT) {
            supervisor->may_have_submissions = true;
        } else {
            for (size_t j = 0; j < opened.count; j++)
                engine_forget(opened.items[j]);
            return false;
        }
    }
    return engine_launch(supervisor->engine, opened.items, opened.count, &transaction, err);
}

void admission_launch(Supervisor *supervisor, bool is_wanted) {
    SCRATCH(scratch);
    Error err = {.arena = scratch};
    bool has_failed = is_wanted && !launch_all(supervisor, &err);
    for (size_t i = 0; i < supervisor->loaded.count; i++) {
        Admission *admission = supervisor->loaded.items[i];
        if (has_failed && err.kind != ERROR_UNREACHABLE)
            give_up(admission, err.message, FAULT_REST_SECONDS);
        if (admission->is_upkeep)
            rota_charge(supervisor, admission->drive.plan);
        if (!admission->drive.driver)
            release(admission);
    }
    supervisor->loaded.count = 0;
}
