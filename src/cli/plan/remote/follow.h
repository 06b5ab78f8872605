/* Tells a spectator what a server does with a plan, as a drive in this process would. */
#pragma once

#include "cli/plan/remote/client.h"

/* `accepted` is the server's answer to a submission or a retry. */
MUST_USE bool remote_follow(Remote *remote, const Value *accepted, Delivery delivery,
                            PlanStatus *outcome, Error *err);
/* The same for its answer to a dry run. */
MUST_USE bool remote_replay(Remote *remote, const Value *dry_run, Spectator *spectator,
                            PlanStatus *outcome, Error *err);
