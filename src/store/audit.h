/* The audit log. Each entry's hash covers its fields and the hash before it, so that no entry can
 * be changed, added or removed without changing all later hashes. */
#pragma once

#include "store/store.h"

typedef struct {
    int64_t id; /* counts from 1; set by the log */
    int64_t at; /* milliseconds since 1970 */
    Str actor, event, plan, action, detail;
    Str hash; /* set by the log */
} AuditEntry;

typedef VEC(AuditEntry) AuditEntries;

/* Who runs this process: "ana@web1", or "root@web1 (sudo by ana)". */
Str audit_local_actor(Arena *arena);

/* Text that a stranger chose, made printable and cut after about `limit` bytes. */
Str audit_quote(Arena *arena, Str text, size_t limit);

/* Entries are added inside the transaction of the change that they record. */
MUST_USE bool audit_append(const Transaction *transaction, const AuditEntry *entries, size_t count,
                           Error *err);

/* Each text may be absent, to match any. */
typedef struct {
    Str plan, action, actor, event;
    Str words;             /* a part of any of its texts, in any case */
    int64_t after, before; /* ids; a `before` of 0 is no bound */
    int64_t limit;
    bool newest_first;
} AuditQuery;

MUST_USE bool audit_search(Arena *arena, Store *store, AuditQuery query, AuditEntries *found,
                           Error *err);
/* The id of the newest entry, or 0. `plan` may be absent. */
MUST_USE bool audit_last_id(Store *store, Str plan, int64_t *id, Error *err);

/* The next page of entries after the id `after`; empty at the end. `plan` may be absent. */
MUST_USE bool audit_page(Arena *arena, Store *store, Str plan, int64_t after, AuditEntries *page,
                         Error *err);

/* Fails, naming the first entry that is wrong. `anchor`, unless absent, is a hash that was noted
 * earlier, and must be in the chain. `*last` has the id and hash of the newest entry. */
MUST_USE bool audit_verify(Arena *arena, Store *store, Str anchor, AuditEntry *last, Error *err);
