/* Takes a set of hosts through a play's steps together. Under the free strategies each host goes
 * through them on a thread of its own, as a set of one. False is an error that ends the run. */
#pragma once

#include "play/state.h"

/* The steps that follow, if all goes well. */
typedef struct Ahead {
    StepList steps;
    const struct Ahead *outer;
} Ahead;

static inline Ahead ahead_after(StepList steps, size_t index, const Ahead *outer) {
    return (Ahead){{.items = steps.items + index + 1, .count = steps.count - index - 1}, outer};
}

/* Where in the tree of blocks the hosts are. */
typedef struct {
    PlayRun *play_run;
    bool rescuable; /* a `rescue` awaits a host that fails here */
    bool guarded;   /* a `rescue` or an `always` does */
    bool flushing;  /* handlers are running */
    unsigned includes;
    const Ahead *ahead;
} Flow;

/* The whole of the current batch's play. */
MUST_USE bool flow_play(PlayRun *play_run, HostSet hosts, Error *err);
MUST_USE bool flow_step(Flow flow, const Step *step, HostSet hosts, Error *err);
/* Whether a play that does not say gathers facts from every host. */
bool flow_always_gathers(void);
/* Whether tags let the task run. Those that cannot be evaluated are reported when it is reached. */
bool flow_selects(Flow flow, const Step *task);
/* Sends a host on its way to the next `rescue` or `always`, or out of the run. */
void flow_fail_host(Flow flow, HostState *host);

MUST_USE bool flow_task(Flow flow, const Step *task, HostSet hosts, Error *err);
MUST_USE bool flow_meta(Flow flow, const Step *task, HostSet hosts, Error *err);
/* Fails if the task names no meta action. */
MUST_USE bool meta_check(const Step *task, Error *err);

/* `names` is a map with the notifications as its keys. */
MUST_USE bool handlers_notify(Flow flow, HostState *host, const Value *names, Pos pos, Error *err);
MUST_USE bool handlers_flush(Flow flow, HostSet hosts, Error *err);

/* A step's own and inherited tags, evaluated, as sorted text. */
MUST_USE bool step_tags(const Run *run, const Play *play, const Step *step, Arena *arena,
                        StrList *tags, Error *err);
bool tags_select(const RunOptions *options, StrList tags);

/* Asks a play's vars_prompt questions. `*answers` is a map in `arena`. */
MUST_USE bool prompt_for_vars(const Run *run, const Play *play, Arena *arena, const Value **answers,
                              Error *err);

/* Runs the batch under a free strategy. With `pinned`, a host keeps its fork until it is done. */
MUST_USE bool turns_run(PlayRun *play_run, bool pinned, Error *err);
/* These do nothing for NULL. Between the first two, other hosts may change the run's state. */
void turn_give_up(Turns *turns);
void turn_take(Turns *turns);
/* Waits for a fork, and until fewer than `throttle` hosts are in the task; 0 is no limit. */
void turn_enter_task(Turns *turns, const Step *task, size_t throttle);
void turn_leave_task(Turns *turns, const Step *task);
