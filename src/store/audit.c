#include "store/audit.h"

#include "base/accounts.h"
#include "base/hash.h"
#include "base/utf8.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { PAGE_ENTRIES = 1000 };

Str audit_quote(Arena *arena, Str text, size_t limit) {
    Buf out = {.arena = arena};
    while (text.len && out.len < limit) {
        uint32_t code = utf8_next(&text);
        utf8_add(&out, utf8_is_printable(code) ? code : '?');
    }
    return buf_str(&out);
}

Str audit_local_actor(Arena *arena) {
    const UserAccount *user = user_by_id(arena, geteuid());
    /* Only root's environment was set by sudo and not by the user. */
    const char *behind = geteuid() == 0 ? getenv("SUDO_USER") : NULL;
    struct utsname system;
    uname(&system);
    Buf actor = {.arena = arena};
    if (user)
        buf_format(&actor, "%s@%s", user->name, system.nodename);
    else
        buf_format(&actor, "%u@%s", geteuid(), system.nodename);
    if (behind && *behind)
        buf_format(&actor, " (sudo by %s)", behind);
    return buf_str(&actor);
}

/* Each text comes after its length, so that none can pass for part of the next. */
static Str chain_hash(Arena *arena, Str previous, const AuditEntry *entry) {
    const Str texts[] = {previous,    entry->actor,  entry->event,
                         entry->plan, entry->action, entry->detail};
    Buf all = {.arena = arena};
    buf_format(&all, "%" PRId64 ",%" PRId64, entry->id, entry->at);
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        buf_format(&all, ",%zu:", texts[i].len);
        buf_add(&all, texts[i]);
    }
    return hash_text(arena, HASH_SHA256, buf_str(&all));
}

static bool read_head(Arena *arena, Store *store, AuditEntry *head, Error *err) {
    const Value *row;
    if (!store_query_one(arena, store, SQL("SELECT id, hash FROM audit_head"), &row, err))
        return false;
    if (!row)
        return fail(err, "the audit log is broken: the record of its last entry is missing");
    *head = (AuditEntry){.id = row_int(row, 0), .hash = row_text(row, 1)};
    return true;
}

bool audit_append(const Transaction *transaction, const AuditEntry *entries, size_t count,
                  Error *err) {
    SCRATCH(scratch);
    Store *store = transaction->store;
    AuditEntry last;
    if (count == 0)
        return true;
    if (!read_head(scratch, store, &last, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        AuditEntry entry = entries[i];
        entry.id = last.id + 1;
        entry.hash = chain_hash(scratch, last.hash, &entry);
        if (!store_run(store,
                       SQL("INSERT INTO audit VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
                           sql_int(entry.id), sql_int(entry.at), sql_text(entry.actor),
                           sql_text(entry.event), sql_text(entry.plan), sql_text(entry.action),
                           sql_text(entry.detail), sql_text(entry.hash)),
                       err))
            return false;
        last = entry;
    }
    return store_run(
        store,
        SQL("UPDATE audit_head SET id = $1, hash = $2", sql_int(last.id), sql_text(last.hash)),
        err);
}

/* The condition on the plan is spelled out for each case, so that an index can serve it. */
#define SEARCH(plan_condition, order)                                                              \
    "SELECT id, at, actor, event, plan, action, detail, hash FROM audit WHERE " plan_condition     \
    " AND id > $2 AND id < $3 AND ($4 = '' OR action = $4) AND ($5 = '' OR actor = $5)"            \
    " AND ($6 = '' OR event = $6) AND ($7 = '%%' OR lower(actor || ' ' || event || ' ' || plan"    \
    " || ' ' || action || ' ' || detail) LIKE $7 ESCAPE '!') ORDER BY id " order " LIMIT $8"

bool audit_search(Arena *arena, Store *store, AuditQuery query, AuditEntries *page, Error *err) {
    static const char *const searches[2][2] = {
        {SEARCH("$1 = ''", "ASC"), SEARCH("$1 = ''", "DESC")},
        {SEARCH("plan = $1", "ASC"), SEARCH("plan = $1", "DESC")}};
    const SqlParameter parameters[] = {sql_text(query.plan),
                                       sql_int(query.after),
                                       sql_int(query.before ? query.before : INT64_MAX),
                                       sql_text(query.action),
                                       sql_text(query.actor),
                                       sql_text(query.event),
                                       sql_containing(arena, query.words),
                                       sql_int(query.limit),
                                       {0}};
    const Value *rows;
    *page = (AuditEntries){0};
    if (!store_query(arena, store,
                     (Sql){searches[query.plan.len > 0][query.newest_first], parameters}, &rows,
                     err))
        return false;
    for (size_t i = 0; i < rows->count; i++) {
        const Value *row = rows->items[i];
        vec_push(arena, page,
                 (AuditEntry){row_int(row, 0), row_int(row, 1), row_text(row, 2), row_text(row, 3),
                              row_text(row, 4), row_text(row, 5), row_text(row, 6),
                              row_text(row, 7)});
    }
    return true;
}

bool audit_page(Arena *arena, Store *store, Str plan, int64_t after, AuditEntries *page,
                Error *err) {
    return audit_search(
        arena, store, (AuditQuery){.plan = plan, .after = after, .limit = PAGE_ENTRIES}, page, err);
}

bool audit_last_id(Store *store, Str plan, int64_t *id, Error *err) {
    SCRATCH(scratch);
    const Value *row;
    if (!store_query_one(scratch, store,
                         plan.len ? SQL("SELECT max(id) FROM audit WHERE plan = $1", sql_text(plan))
                                  : SQL("SELECT max(id) FROM audit"),
                         &row, err))
        return false;
    *id = row_int(row, 0);
    return true;
}

static bool fail_broken(Error *err, int64_t id, const char *how) {
    return fail(err, "the audit log is broken: entry %" PRId64 " %s", id, how);
}

/* Checks the entries after `*last` on one page, and moves `*last` to the end of it. */
static bool verify_page(Arena *arena, Store *store, Str *anchor, AuditEntry *last, Error *err) {
    SCRATCH(scratch);
    AuditEntries page;
    AuditEntry previous = *last;
    if (!audit_page(scratch, store, (Str){0}, last->id ? last->id : INT64_MIN, &page, err))
        return false;
    for (size_t i = 0; i < page.count; previous = page.items[i++]) {
        const AuditEntry *entry = &page.items[i];
        if (entry->id != previous.id + 1)
            return fail_broken(err, previous.id + 1, "is missing");
        if (!str_equal(entry->hash, chain_hash(scratch, previous.hash, entry)))
            return fail_broken(err, entry->id, "was changed");
        if (str_equal(entry->hash, *anchor))
            *anchor = (Str){0};
    }
    *last = (AuditEntry){.id = previous.id, .hash = str_copy(arena, previous.hash)};
    return true;
}

bool audit_verify(Arena *arena, Store *store, Str anchor, AuditEntry *last, Error *err) {
    AuditEntry head, later_head;
    Str unseen = anchor, head_hash;
    if (!read_head(arena, store, &head, err))
        return false;
    *last = (AuditEntry){0};
    for (int64_t before = -1; before != last->id;) {
        before = last->id;
        if (!verify_page(arena, store, &unseen, last, err))
            return false;
    }
    /* Others may add entries meanwhile, so the end lies between the two readings of the head. */
    if (!read_head(arena, store, &later_head, err))
        return false;
    if (last->id < head.id)
        return fail_broken(err, last->id + 1, "is missing");
    if (last->id > later_head.id)
        return fail_broken(err, later_head.id + 1, "was added from outside");
    head_hash = last->id == later_head.id ? later_head.hash : last->hash;
    if (!str_equal(head_hash, last->hash))
        return fail_broken(err, last->id, "was changed");
    return !unseen.ptr ||
           fail(err, "the audit log was rewritten: no entry has the hash %.*s", STR_ARG(anchor));
}
