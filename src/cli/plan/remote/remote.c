/* The service of a server. */
#include "base/encoding.h"
#include "base/shell.h"
#include "cli/plan/remote/decode.h"
#include "cli/plan/remote/events.h"
#include "cli/plan/remote/submit.h"
#include "plan/show/describe.h"

#include <inttypes.h>

#define LARGEST_PAGE S("1000")

static bool remote_schema(Service *service, const Value **out, Error *err) {
    Remote *remote = (Remote *)service;
    return remote_call(remote, remote->arena, "GET", address_fixed(remote->arena, "/plan-schema"),
                       NULL, out, err);
}

/* Moves `*cursor` on; after the last page it is absent. */
static bool read_page(Remote *remote, Arena *arena, Str path, Buf *cursor, const Value **items,
                      Error *err) {
    Buf address = address_fixed(arena, path.ptr);
    const Value *page;
    query_add(&address, "limit", LARGEST_PAGE);
    if (cursor->len)
        query_add(&address, "cursor", buf_str(cursor));
    if (!remote_call(remote, arena, "GET", address, NULL, &page, err))
        return false;
    cursor->len = 0;
    buf_add(cursor, decode_text(page, "next"));
    *items = map_get(page, "items");
    return true;
}

static bool remote_list(Service *service, PlanRecords *out, Error *err) {
    Remote *remote = (Remote *)service;
    Buf cursor = {.arena = remote->arena};
    *out = (PlanRecords){0};
    do {
        const Value *items;
        if (!read_page(remote, remote->arena, S("/plans?order=name"), &cursor, &items, err))
            return false;
        for (size_t i = 0; i < list_count(items); i++)
            vec_push(remote->arena, out, decode_record(items->items[i]));
    } while (cursor.len);
    return true;
}

static bool remote_show(Service *service, Str name, PlanState *out, Error *err) {
    Remote *remote = (Remote *)service;
    Arena *arena = remote->arena;
    const Value *plan;
    return remote_call(remote, arena, "GET", address_of_plan(arena, name, ""), NULL, &plan, err) &&
           decode_state(arena, plan, out, err);
}

typedef struct {
    Subscriber subscriber;
    const LogQuery *query;
} LogFollower;

static bool log_receive(Subscriber *subscriber, Str event, const Value *data, UNUSED Error *err) {
    const LogQuery *query = ((LogFollower *)subscriber)->query;
    LogEntry entry = decode_log_entry(data);
    if (str_is(event, "log"))
        query->show(query->context, (LogEntries){&entry, 1});
    subscriber->is_done = str_is(event, "end");
    return true;
}

static double log_rest(UNUSED Subscriber *subscriber) {
    return 0;
}

/* `*last_id` is that of the last entry that was shown. */
static bool show_log_pages(Remote *remote, const LogQuery *query, int64_t *last_id, Error *err) {
    Buf path = address_of_plan(remote->arena, query->plan, "/logs");
    Buf cursor = {.arena = remote->arena};
    query_add(&path, "action", query->action);
    do {
        SCRATCH(scratch);
        const Value *items;
        LogEntries page = {0};
        if (!read_page(remote, scratch, buf_str(&path), &cursor, &items, err))
            return false;
        for (size_t i = 0; i < list_count(items); i++) {
            vec_push(scratch, &page, decode_log_entry(items->items[i]));
            *last_id = page.items[i].id;
        }
        query->show(query->context, page);
    } while (cursor.len);
    return true;
}

static bool remote_read_log(Service *service, const LogQuery *query, Error *err) {
    Remote *remote = (Remote *)service;
    LogFollower follower = {{log_receive, log_rest}, query};
    Buf path = address_of_plan(remote->arena, query->plan, "/logs/events?until=finished");
    int64_t last_id = 0;
    query_add(&path, "action", query->action);
    return show_log_pages(remote, query, &last_id, err) &&
           (!query->follow ||
            remote_subscribe(remote, path, str_format(remote->arena, "%" PRId64, last_id),
                             &follower.subscriber, err));
}

static bool remote_decide(Service *service, Str name, Str action, Decision decision, Decided *out,
                          Error *err) {
    Remote *remote = (Remote *)service;
    Arena *arena = remote->arena;
    Value *body = map_new(arena);
    const Value *answer;
    map_set_text(arena, body, "comment", decision.comment);
    if (action.ptr)
        map_set_text(arena, body, "action", action);
    if (!remote_call(remote, arena, "POST",
                     address_of_plan(arena, name, decision.approved ? "/approve" : "/reject"), body,
                     &answer, err))
        return false;
    *out = (Decided){decode_text(answer, "action"), .is_driven = true};
    return true;
}

static bool remote_cancel(Service *service, Str name, Error *err) {
    Remote *remote = (Remote *)service;
    const Value *answer;
    return remote_call(remote, remote->arena, "POST",
                       address_of_plan(remote->arena, name, "/cancel"), &value_empty_map, &answer,
                       err);
}

static bool remote_forget(Service *service, Str name, Error *err) {
    Remote *remote = (Remote *)service;
    const Value *answer;
    return remote_call(remote, remote->arena, "DELETE", address_of_plan(remote->arena, name, ""),
                       NULL, &answer, err);
}

static bool remote_read_audit(Service *service, Arena *arena, Str plan, int64_t after,
                              AuditEntries *page, Error *err) {
    Buf path = address_fixed(arena, "/audit?order=asc"), cursor = {.arena = arena};
    const Value *items;
    query_add(&path, "plan", plan);
    buf_format(&cursor, "%" PRId64, after);
    *page = (AuditEntries){0};
    if (!read_page((Remote *)service, arena, buf_str(&path), &cursor, &items, err))
        return false;
    for (size_t i = 0; i < list_count(items); i++)
        vec_push(arena, page, decode_audit_entry(items->items[i]));
    return true;
}

static bool remote_verify_audit(Service *service, Str anchor, AuditEntry *last, Error *err) {
    Remote *remote = (Remote *)service;
    Buf path = address_fixed(remote->arena, "/audit/verify");
    const Value *verdict;
    query_add(&path, "anchor", anchor);
    if (!remote_call(remote, remote->arena, "GET", path, NULL, &verdict, err))
        return false;
    *last =
        (AuditEntry){.id = decode_number(verdict, "entries"), .hash = decode_text(verdict, "hash")};
    return value_truthy(map_get(verdict, "ok")) ||
           fail(err, "%s", decode_text(verdict, "error").ptr);
}

bool remote_service(Arena *arena, const RemoteOptions *options, Service **out, Error *err) {
    Remote *remote = arena_one(arena, Remote);
    *remote =
        (Remote){{.options = str_format(arena, " --server %s",
                                        shell_quote(arena, str_from(options->url)).ptr),
                  .on_end = "the plan goes on at the server, and `muster plan cancel` ends it",
                  .schema = remote_schema,
                  .load = remote_load,
                  .apply = remote_apply,
                  .retry = remote_retry,
                  .list = remote_list,
                  .show = remote_show,
                  .read_log = remote_read_log,
                  .decide = remote_decide,
                  .cancel = remote_cancel,
                  .forget = remote_forget,
                  .read_audit = remote_read_audit,
                  .verify_audit = remote_verify_audit},
                 arena,
                 *options};
    *out = &remote->service;
    return remote_connect(remote, err);
}
