/* The calls of a remote service that send a plan. */
#pragma once

#include "cli/plan/remote/client.h"

bool remote_load(Service *service, PlanSource source, const Plan **out, Error *err);
bool remote_apply(Service *service, const Plan *plan, Delivery delivery, PlanStatus *outcome,
                  Error *err);
bool remote_retry(Service *service, Str name, Delivery delivery, PlanStatus *outcome, Error *err);
/* The plan's folder on the server; empty if it is to get a workspace. */
Str remote_folder(const Remote *remote, const PlanSource *source);
