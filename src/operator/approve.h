/* Decides on a Plan object's waiting action as the client's user, by making an Approval. */
#pragma once

#include "kube/kube.h"
#include "plan/state.h"

/* The Plan is in the client's namespace. `action` may be absent if only one waits. Of `decision`,
 * the verdict and the comment count. `*outcome` says what the operator has made of it. */
MUST_USE bool approve_in_cluster(Arena *arena, Kube *kube, Str plan, Str action, Decision decision,
                                 Str *outcome, Error *err);
