#include "operator/lease.h"

#include "base/interrupt.h"
#include "operator/objects.h"

#include <stdatomic.h>

/* As parts of the duration. */
static const double SURE_PART = 0.7, RENEWAL_PART = 0.2;
static const double LOOK_SECONDS = 0.25;

struct Lease {
    Kube *kube;
    KubeTarget target;
    Str identity;
    int64_t seconds;
    Buf version; /* as it was last seen */
    double seen_at;
    int64_t acquired_at, transitions;
    _Atomic double sure_until;
    atomic_bool is_winding_down;
};

Lease *lease_new(Arena *arena, Kube *kube, const char *name, Str identity, int64_t seconds) {
    Lease *lease = arena_one(arena, Lease);
    *lease = (Lease){.kube = kube_vary(arena, kube, NULL, (double)seconds * SURE_PART / 2),
                     .target = {{"coordination.k8s.io", "v1", "Lease", "leases", true},
                                kube_namespace(kube),
                                name},
                     .identity = identity,
                     .seconds = seconds,
                     .version = {.arena = arena_new()}};
    arena_adopt(arena, lease->version.arena);
    return lease;
}

static void note_version(Lease *lease, const Value *object) {
    Str version = str_from(kube_metadata(object, "resourceVersion"));
    if (str_equal(version, buf_str(&lease->version)))
        return;
    lease->version.len = 0;
    buf_add(&lease->version, version);
    lease->seen_at = monotonic_seconds();
}

/* It succeeds only if nobody has written since the Lease was last seen. */
static bool write_holder(Lease *lease, Str holder, Error *err) {
    SCRATCH(arena);
    double start = monotonic_seconds();
    Value *spec = map_new(arena), *object = object_new_at(arena, &lease->target);
    field_set_text(arena, spec, "holderIdentity", holder);
    field_set_number(arena, spec, "leaseDurationSeconds", lease->seconds);
    field_set_number(arena, spec, "leaseTransitions", lease->transitions);
    field_set_time(arena, spec, "acquireTime", lease->acquired_at);
    field_set_time(arena, spec, "renewTime", wall_milliseconds());
    map_set(arena, object, "spec", spec);
    KubeWrite write = {lease->version.len ? KUBE_REPLACE : KUBE_CREATE,
                       object_with(arena, object, WORDS("metadata", "resourceVersion"),
                                   value_string(arena, buf_str(&lease->version)))};
    const Value *written;
    if (!kube_write(arena, lease->kube, &lease->target, &write, &written, err))
        return false;
    note_version(lease, written);
    lease->sure_until = holder.len ? start + (double)lease->seconds * SURE_PART : 0;
    return true;
}

static bool is_ours(const Lease *lease, const Value *object) {
    return str_equal(object_text(object, "spec.holderIdentity"), lease->identity);
}

/* The holder of a Lease that has been deleted does not know that yet. */
static bool is_free(const Lease *lease, const Value *object) {
    int64_t seconds = object ? object_number(object, "spec.leaseDurationSeconds") : lease->seconds;
    bool is_unheld = object ? !object_text(object, "spec.holderIdentity").len : lease->seen_at <= 0;
    return is_unheld || is_ours(lease, object) ||
           monotonic_seconds() >= lease->seen_at + (double)seconds;
}

/* Another's hold is ERROR_CONFLICT. */
static bool try_to_acquire(Lease *lease, Error *err) {
    SCRATCH(arena);
    const Value *object;
    if (!kube_find(arena, lease->kube, &lease->target, &object, err)) {
        /* The holder could not renew it either. */
        lease->seen_at = lease->seen_at > 0 ? monotonic_seconds() : 0;
        return false;
    }
    note_version(lease, object);
    if (!is_free(lease, object))
        return fail_as(err, ERROR_CONFLICT, (Pos){0}, "another operator leads");
    lease->acquired_at = wall_milliseconds();
    lease->transitions = object ? object_number(object, "spec.leaseTransitions") + 1 : 0;
    return write_holder(lease, lease->identity, err);
}

bool lease_acquire(Lease *lease, Error *err) {
    bool is_first = true, has_warned = false;
    do {
        SCRATCH(scratch);
        Error fault = {.arena = scratch};
        if (try_to_acquire(lease, &fault))
            return true;
        bool is_fault = fault.kind != ERROR_CONFLICT && fault.kind != ERROR_INTERRUPTED;
        if (is_fault && is_first && fault.kind != ERROR_UNREACHABLE)
            return fail(err, "cannot use the Lease %s in %s: %s", lease->target.name,
                        lease->target.namespace, fault.message.ptr);
        if (is_fault && !has_warned)
            warning("still waiting for the Lease: %s", fault.message.ptr);
        has_warned = is_fault;
        is_first = false;
    } while (interruptible_sleep(LOOK_SECONDS, err));
    return false;
}

/* A renewal may have been stored although its answer never came. */
static bool has_been_taken(Lease *lease) {
    SCRATCH(arena);
    const Value *object;
    if (!kube_find(arena, lease->kube, &lease->target, &object, &(Error){.arena = arena}))
        return false;
    if (is_ours(lease, object))
        note_version(lease, object);
    return !is_ours(lease, object);
}

bool lease_keep(Lease *lease) {
    for (bool is_renewed = true;;) {
        SCRATCH(scratch);
        Error err = {.arena = scratch};
        if (!interruptible_sleep(is_renewed ? (double)lease->seconds * RENEWAL_PART : LOOK_SECONDS,
                                 &err))
            return false;
        /* Writing to a Lease that has been deleted would make it anew. */
        if (has_been_taken(lease)) {
            lease->sure_until = 0;
            return true;
        }
        bool was_renewed = is_renewed;
        is_renewed = write_holder(lease, lease->identity, &err);
        if (was_renewed && !is_renewed && err.kind != ERROR_INTERRUPTED)
            warning("cannot renew the Lease, so work will pause: %s", err.message.ptr);
    }
}

bool lease_await(Lease *lease, Error *err) {
    while (monotonic_seconds() >= lease->sure_until) {
        if (lease->is_winding_down)
            return fail_as(err, ERROR_INTERRUPTED, (Pos){0}, "the Lease has run out");
        if (!interruptible_sleep(LOOK_SECONDS, err))
            return false;
    }
    return true;
}

void lease_wind_down(Lease *lease) {
    lease->is_winding_down = true;
}

void lease_release(Lease *lease) {
    SCRATCH(scratch);
    Error err = {.arena = scratch};
    if (!has_been_taken(lease) && !write_holder(lease, S(""), &err))
        warning("cannot release the Lease: %s", err.message.ptr);
}
