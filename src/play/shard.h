/* A run that has only its share of each play's hosts, and knows nothing of what happens to the
 * rest. The inventory stays whole. Whatever would make its result differ from that of an undivided
 * run is refused: by `shard_adopt` where that shows in the files, and otherwise here. */
#pragma once

#include "play/state.h"

#include <pthread.h>

#define SHARD_REFUSAL "cannot be split into shards: "

struct RunShard {
    size_t index, count;

    /* What `shard_adopt` has found. The maps are sets of names. */
    Value *set_by_tasks;
    Value *in_inventory; /* of any host; empty unless `reads_others` */
    bool reads_others;   /* through hostvars */
    bool may_set_more;   /* it has tasks or files of variables that only a run can name */
    ValueList reads;     /* the names that it reads from other hosts, each with its place */
    size_t mentions, own_mentions; /* of hostvars; the latter for the running host */

    pthread_mutex_t lock;
    Error refusal; /* the first that a template met, which `ignore_errors` must not hide */
};

/* `text` is "2/8", counted from 1. */
MUST_USE bool shard_parse(Arena *arena, Str text, RunShard **out, Error *err);
/* Leaves those of this shard. */
MUST_USE bool shard_select(const RunShard *shard, const Play *play, HostSet *hosts, Error *err);

/* Why the step cannot be split, or NULL. With `inherits`, what its parents have counts too. */
const char *shard_step_fault(const Step *step, bool inherits, Pos *pos);
/* The same for a variable of the running host. */
bool shard_lacks_variable(Str name);
/* Whether a variable of another host is known without running its tasks. */
bool shard_shares_variable(const RunShard *shard, const Run *run, Str name);

/* A failure in place of a variable that the shard cannot know; NULL for any other. */
const Value *shard_guard_variable(const Scope *scope, Arena *arena, Str name);
/* `step` is about to run; NULL at the end of a play. */
MUST_USE bool shard_guard_step(RunShard *shard, const Step *step, Error *err);
/* A task is about to give a host these variables. */
MUST_USE bool shard_guard_store(const RunShard *shard, const Step *step, const Value *vars,
                                Error *err);
