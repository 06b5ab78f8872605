/* What the operator does for the Pod that it runs in. */
#pragma once

#include "kube/kube.h"

/* Answers probes on a thread of its own, until `arena` ends. Does nothing without a port. */
MUST_USE bool pod_answer_probes(Arena *arena, Error *err);
/* Keeps the label that the Service selects on the leader alone. `kube` is in the Pod's namespace.
 * Does nothing outside a Pod. */
MUST_USE bool pod_set_leading(Kube *kube, bool is_leading, Error *err);
