/* What hosts say about themselves, and the cache that keeps it between runs. */
#pragma once

#include "play/state.h"

/* The facts that a host may set: none that decides how, where or as whom tasks run. */
const Value *facts_accept(Arena *arena, const Value *reported);
/* `known`, which may be NULL, and `facts` under the names that they have in `ansible_facts`. */
const Value *facts_without_prefix(Arena *arena, const Value *known, const Value *facts);

/* These do nothing unless a cache is configured. */
MUST_USE bool fact_cache_read(HostState *host, Error *err);
MUST_USE bool fact_cache_write(const HostState *host, Error *err);
MUST_USE bool fact_cache_forget(HostState *host, Error *err);
/* Hosts' facts are much alike, so what they have in common with the first host's is kept once. */
const Value *facts_share(Run *run, Arena *arena, const Value *facts);
