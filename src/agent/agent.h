/* The static program on a target. Its first argument names its role. */
#pragma once

#include "module/module.h"
#include "wire/frame.h"

/* `self` is the path of this program. */
MUST_USE bool hub_serve(const char *self, Error *err);
/* `pending` is -1, or holds the request that the small agent was given. */
MUST_USE bool worker_serve(const char *self, int pending, Error *err);
/* Runs the request on standard input as an `async` job. */
MUST_USE bool job_serve(Error *err);
/* Answers one of ssh's questions, on the controller. */
MUST_USE bool askpass_answer(const char *self, const char *question, Error *err);

/* Checks an uploaded agent in the current folder against `name`, gives it that name and removes
 * the versions that are no longer in use. */
MUST_USE bool cache_install(const char *upload, const char *name, Error *err);
/* Whether the content of `fd` is that of the agent called `name`. */
MUST_USE bool cache_verify(Arena *arena, int fd, const char *path, const char *name, Error *err);

/* A worker's streams, and the frame that it has yet to answer. */
typedef struct {
    int in, out;
    Str request;
} Handover;

/* Replaces this process with the full agent that `offer` names. Returns only on failure. */
MUST_USE bool upgrade_worker(Arena *arena, const char *self, const Value *offer, Courier *courier,
                             Handover handover, Error *err);

/* `self`, or another way to this program if a task has emptied the cache. */
const char *agent_path(const char *self);

/* Runs a request's module in this process. `courier` may be NULL if no file can travel, and
 * so may `observation`. */
Value *request_run(Arena *arena, const Value *request, Courier *courier, Observation *observation);
/* Its folder, and its environment until `arena` ends. */
MUST_USE bool request_enter_surroundings(Arena *arena, const Value *request, Error *err);
/* See ANSWERS_AHEAD. */
Value *probe_requests(Arena *arena, const Value *requests);
/* Starts a request as a job, once its parcels are here, and gives the result that says so. */
MUST_USE bool job_start(Arena *arena, const char *self, const Value *request, Courier *courier,
                        Value **result, Error *err);
/* The answer that makes the controller send the request again, with the full agent on offer. */
Value *request_for_full_agent(Arena *arena);
/* Whether a request cannot wait to find that out: a job has no way to ask. */
bool request_needs_full_agent(const Value *request);
/* {failed: true, msg: message} */
Value *request_failure(Arena *arena, Str message);

/* Once `fd` hangs up (-1 never does), `deadline` passes or a signal comes, interrupts the module
 * so that it cleans up. If it does not, ends the process with EXIT_STOPPED. */
MUST_USE bool watchdog_start(int fd, double deadline, Error *err);
enum { EXIT_STOPPED = 3 };

/* Changes when a new session of this user may differ from ours. A worker that sees it change ends
 * with EXIT_OUTDATED, and leaves the request that it has just been given untouched. */
Str session_stamp(Arena *arena);
enum { EXIT_OUTDATED = 4 };
