/* What SQLite does not offer, kept in a folder beside the database: notices between processes,
 * named locks, and room for when the disk fills. */
#pragma once

#include "store/internal.h"

MUST_USE bool side_files_open(Arena *arena, Store *store, Error *err);
void side_files_keep_reserve(Store *store);

void side_files_notify(Store *store, Channel channel);
MUST_USE bool side_files_listen(Store *store, Channel channel, int *fd, Error *err);

MUST_USE bool side_files_take_lock(Lock *lock, bool *taken, Error *err);
void side_files_give_lock(Lock *lock);
void side_files_find_locks(Store *store, const int64_t *keys, size_t count, bool *is_locked);
