/* The request that tells an outside service of its task or its question. */
#pragma once

#include "http/http.h"
#include "plan/executor.h"

/* What every such body starts with: plan, phase, action and variables. */
Value *post_body(Job *job);
/* Issues a callback for that body and token, and adds taskId, callbackUrl and attempt to it. */
MUST_USE bool post_add_callback(Job *job, Value *body, Str token, Error *err);
/* It is sent once, to that URL and no other. `token` may be absent. */
MUST_USE bool post_prepare(Job *job, const char *url, const Value *body, Str token,
                           HttpRequest *out, Error *err);
