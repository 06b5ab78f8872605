/* A stream that is driven by the audit log, which has an entry for every change. */
#pragma once

#include "server/api/common.h"

typedef struct {
    Stream stream;
    AuditQuery query;
} Feed;

/* From where the request resumes, or else from now. */
MUST_USE bool feed_start(Request *request, Feed *feed, Error *err);
/* Reads a page of what is new, and moves the query past it. */
MUST_USE bool feed_read(Feed *feed, Store *store, Arena *arena, AuditEntries *entries, Error *err);
