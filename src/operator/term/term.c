#include "operator/term/term.h"

#include "base/thread.h"
#include "operator/objects.h"
#include "operator/settings.h"

enum { ATTENDANTS = 4, DRAIN_SECONDS = 20, PARTING_SECONDS = 3 };

static bool may_write(void *lease, Error *err) {
    return lease_await(lease, err);
}

static bool attend(Term *term, Tenant *tenant, Error *err) {
    bool needs_reading = atomic_exchange(&tenant->needs_reading, false);
    bool is_read = !needs_reading || intake_read(term, tenant, err);
    if (!is_read)
        tenant->needs_reading = true;
    return mirror_write(term, tenant, err) && is_read;
}

static bool attend_all(Term *term, UNUSED void *argument, UNUSED Error *err) {
    for (Tenant *tenant; (tenant = tenants_next(term->tenants));) {
        SCRATCH(scratch);
        Error fault = {.arena = scratch};
        bool is_done = !interrupted() && attend(term, tenant, &fault);
        if (!is_done && !interrupted() && fault.kind != ERROR_UNREACHABLE &&
            fault.kind != ERROR_CONFLICT)
            warning("the plan %s in %s: %s", tenant->target.name, tenant->target.namespace,
                    fault.message.ptr);
        if (interrupted())
            tenant_stir(tenant);
        tenant_finish(tenant, is_done);
        if (interrupted())
            break;
    }
    return true;
}

/* Plans need their executors, and approvals their plans. */
static bool start_duties(Term *term, Error *err) {
    if (!duty_watch(term, KIND_EXECUTOR, executors_notice, err) ||
        !duty_watch(term, KIND_PLAN, intake_notice, err) ||
        !duty_start(term, feed_follow, NULL, err) ||
        !duty_start(term, feed_record_events, NULL, err))
        return false;
    for (int i = 0; i < ATTENDANTS; i++)
        if (!duty_start(term, attend_all, NULL, err))
            return false;
    return duty_watch(term, KIND_APPROVAL, approvals_notice, err);
}

typedef struct {
    Term *term;
    Stop *stop;
    Error err;
    bool has_failed;
} Supervision;

static void *supervise(void *argument) {
    Supervision *supervision = argument;
    Term *term = supervision->term;
    SupervisorOptions options = {.actor = term->self->identity,
                                 .watch_limit = (size_t)operator_settings().watch_limit,
                                 .drain_seconds = DRAIN_SECONDS,
                                 .delegate = &term->delegate,
                                 .counts = &term->counts};
    stop_obey(supervision->stop);
    supervision->has_failed = !supervisor_run(term->store, &options, &supervision->err);
    if (supervision->has_failed)
        stop_raise(term->stop);
    return NULL;
}

/* All other work is adopted or repeated by the next leader, who should not be kept waiting. */
static void await_own_one_shots(const Term *term) {
    const double pause_seconds = 0.02;
    SCRATCH(scratch);
    double deadline = deadline_after(DRAIN_SECONDS);
    while (interruptible_sleep(pause_seconds, &(Error){.arena = scratch}) && term->own_one_shots &&
           monotonic_seconds() < deadline)
        continue;
}

/* The supervisor's Stop is not sheltered, so that it starts nothing after an interrupt. */
static bool supervise_until_the_end(Term *term, Error *err) {
    SCRATCH(arena);
    Supervision supervision = {term, .err = {.arena = err->arena}};
    pthread_t thread;
    stop_obey(NULL);
    bool has_started = stop_new(arena, &supervision.stop, err) &&
                       (thread_start(&thread, supervise, &supervision) ||
                        fail_errno(err, "cannot start a thread"));
    stop_obey(term->stop);
    if (!has_started)
        return false;
    duty_await(term, -1);
    await_own_one_shots(term);
    stop_raise(supervision.stop);
    /* A Job's last writes obey no Stop, and would wait for a lost Lease for ever. */
    lease_wind_down(term->lease);
    pthread_join(thread, NULL);
    if (supervision.has_failed)
        *err = supervision.err;
    return !supervision.has_failed;
}

/* Of what the next leader could not find out for itself. It ends without the Lease or an answer. */
static void write_last_statuses(Term *term) {
    SCRATCH(arena);
    Error err = {.arena = arena};
    Stop *stop;
    if (!stop_new(arena, &stop, &err))
        return;
    stop_obey(stop);
    term->kube = kube_vary(term->arena, term->kube, NULL, PARTING_SECONDS);
    bool goes_on = feed_catch_up(term, &err);
    for (Tenant *tenant; goes_on && (tenant = tenants_next(term->tenants));) {
        goes_on = !tenant->has_own_one_shots || mirror_write(term, tenant, &err) ||
                  (err.kind != ERROR_UNREACHABLE && err.kind != ERROR_INTERRUPTED);
        tenant_finish(tenant, true);
    }
    stop_obey(term->stop);
}

static bool serve_and_supervise(Term *term, Error *err) {
    SCRATCH(serving);
    return start_duties(term, err) && serving_start(serving, term, err) &&
           supervise_until_the_end(term, err);
}

static bool run(Term *term, Error *err) {
    bool went_well = serve_and_supervise(term, err) || err->kind == ERROR_INTERRUPTED;
    lease_wind_down(term->lease);
    stop_raise(term->stop);
    tenants_close(term->tenants);
    went_well = duties_join(term, err) && went_well;
    write_last_statuses(term);
    return went_well;
}

bool term_lead(const Candidate *self, Lease *lease, Stop *stop, Error *err) {
    SCRATCH(arena);
    Term *term = arena_one(arena, Term);
    *term = (Term){.arena = arena,
                   .self = self,
                   .lease = lease,
                   .kube = kube_guard(arena, self->kube, (KubeGuard){may_write, lease}),
                   .tenants = tenants_new(arena),
                   .stop = stop};
    delegate_install(term);
    executors_install(term);
    Stop *earlier = stop_obey(stop);
    tenancy_set(&term->tenancy);
    bool went_well = store_open(arena, NULL, STORE_MEMORY, &term->store, err) && run(term, err);
    tenancy_set(NULL);
    stop_obey(earlier);
    return went_well;
}
