/* A playbook that the operator runs in several Pods. */
#pragma once

#include "plan/executors/hosts/child.h"

/* What each shard publishes: the lines of its recap. */
#define SHARD_RECAP "recap"

bool shards_merge(Job *job, const Shard *shards, size_t count, Buf *summary, Error *err);
