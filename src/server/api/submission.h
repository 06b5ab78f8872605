/* A plan in the body of a request. */
#pragma once

#include "plan/control.h"
#include "server/api/common.h"

enum { SUBMISSION_SIZE_LIMIT = 16 << 20 };

#define SUBMISSION_QUERY                                                                           \
    QUERY({"variables", "For a body that is the plan itself: a JSON object."},                     \
          {"folder", "Likewise, as in a Submission."}, {"file", "Likewise."},                      \
          {"commit", "Likewise."}, {"parallel", "Likewise."})

/* A route's `object_of`. The name is empty if the body has none. */
bool submitted_name(Request *request, Str *name, Error *err);
MUST_USE bool submitted_source(Request *request, PlanSource *source, size_t *parallel, Error *err);
/* `*plan` is NULL if it is invalid, and then the request has been answered. */
MUST_USE bool submitted_plan(Request *request, PlanSource source, const Plan **plan, Error *err);
/* Answers once the submission is committed. */
MUST_USE bool submit_and_reply(Request *request, const Plan *plan, Submission submission,
                               Error *err);
