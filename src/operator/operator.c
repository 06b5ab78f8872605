#include "operator/operator.h"

#include "base/portion.h"
#include "base/thread.h"
#include "config/config.h"
#include "operator/pod.h"
#include "operator/settings.h"
#include "operator/term/term.h"
#include "report/display.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/utsname.h>

typedef struct {
    Lease *lease;
    Stop *own_stop, *term_stop;
    bool is_deposed;
} Keeper;

static void *keep_lease(void *argument) {
    Keeper *keeper = argument;
    stop_obey(keeper->own_stop);
    keeper->is_deposed = lease_keep(keeper->lease);
    if (keeper->is_deposed)
        stop_raise(keeper->term_stop);
    return NULL;
}

static void tell(const Candidate *self, const char *news) {
    SCRATCH(scratch);
    display_line(DISPLAY_ERR, COLOR_NONE, str_format(scratch, "%s %s", self->identity.ptr, news));
}

/* The Lease is kept and released on Stops that no signal raises. */
static bool lead(Arena *arena, const Candidate *self, Lease *lease, Error *err) {
    Keeper keeper = {lease};
    Stop *parting;
    pthread_t thread;
    if (!stop_new(arena, &parting, err))
        return false;
    stop_shelter(parting);
    stop_obey(parting);
    bool has_begun =
        stop_new(arena, &keeper.own_stop, err) && stop_new(arena, &keeper.term_stop, err) &&
        (thread_start(&thread, keep_lease, &keeper) || fail_errno(err, "cannot start a thread"));
    bool went_well = has_begun && term_lead(self, lease, keeper.term_stop, err);
    if (has_begun) {
        stop_raise(keeper.own_stop);
        pthread_join(thread, NULL);
    }
    if (!keeper.is_deposed)
        lease_release(lease);
    tell(self, keeper.is_deposed ? "has been deposed" : "has stepped down");
    stop_obey(NULL);
    return went_well;
}

static bool stand_and_lead(const Candidate *self, Error *err) {
    SCRATCH(arena);
    Lease *lease = lease_new(arena, self->kube, operator_settings().lease, self->identity,
                             operator_settings().lease_seconds);
    /* If this fails, the leader takes the label away. */
    (void)!pod_set_leading(self->kube, false, &(Error){.arena = arena});
    tell(self, "stands by");
    if (!lease_acquire(lease, err))
        return interrupted();
    tell(self, "leads");
    return lead(arena, self, lease, err);
}

static bool learn_user(Arena *arena, Candidate *self, Error *err) {
    int failures = 0;
    for (bool has_warned = false; !kube_who_am_i(arena, self->kube, &self->user, err);
         has_warned = true) {
        if (!has_warned && err->kind == ERROR_UNREACHABLE)
            warning("waiting for the cluster: %s", err->message.ptr);
        if (!duty_pause_to_retry(err, &failures))
            return false;
    }
    return true;
}

/* Its many threads mostly wait. Each heap of theirs, and each large block, would stay once freed.
 */
static void spare_memory(void) {
    enum { LARGE_BLOCK = 60 << 10 };
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK);
}

bool operator_run(Kube *kube, Error *err) {
    SCRATCH(arena);
    struct utsname system;
    uname(&system);
    Candidate self = {kube_vary(arena, kube, operator_settings().lease_namespace, 0),
                      str_format(arena, "%s_%08x", system.nodename, arc4random())};
    if (config_bool(config_find(S("SERVER_PREVENT_SELF_APPROVAL"))))
        return fail_usage(
            err, "the operator does not know who has edited a Plan, so it cannot obey "
                 "server.prevent_self_approval: give editing and approving to different people");
    spare_memory();
    portion_limit_inputs();
    interrupt_watch();
    if (!pod_answer_probes(arena, err) || !learn_user(arena, &self, err))
        return interrupted();
    while (!interrupted())
        if (!stand_and_lead(&self, err))
            return false;
    return true;
}
