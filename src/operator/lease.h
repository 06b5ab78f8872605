/* Elects one leader through a Lease. No two clocks are compared: a candidate takes a Lease that it
 * has seen unchanged for its whole duration, and the holder acts only for a part of that. */
#pragma once

#include "kube/kube.h"

typedef struct Lease Lease;

/* In the client's namespace, for one leadership. `identity` is that of no other process. */
Lease *lease_new(Arena *arena, Kube *kube, const char *name, Str identity, int64_t seconds);
/* Waits until it is ours. It outlasts an outage, but a refusal of its first try is an error. */
MUST_USE bool lease_acquire(Lease *lease, Error *err);
/* Renews it until another has taken it, which gives true, or until the thread's Stop is raised. */
bool lease_keep(Lease *lease);
/* Waits until nobody else can be leading. Any thread may call it. Once the Lease is lost, only the
 * thread's Stop ends the wait; after `lease_wind_down` it fails rather than wait. */
MUST_USE bool lease_await(Lease *lease, Error *err);
void lease_wind_down(Lease *lease);
/* Lets a candidate take it at once. `lease_keep` has ended. */
void lease_release(Lease *lease);
