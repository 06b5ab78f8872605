/* The audit log says what has changed. It also goes to standard output and into Events, since the
 * store keeps only its end. */
#include "base/file.h"
#include "operator/objects.h"
#include "operator/status/budget.h"
#include "operator/term/term.h"
#include "report/display.h"
#include "store/audit.h"
#include "value/json.h"

#include <malloc.h>

enum { AUDIT_ENTRIES_KEPT = 5000, LOG_BYTES_KEPT = 4 << 20, TRIM_SECONDS = 5 };
/* A plan may record so many Events at once, and then one for each EVENT_SECONDS. */
enum { EVENT_BURST = 50, WARNING_BURST = 60, EVENT_SECONDS = 20, EVENT_MESSAGE_LIMIT = 1024 };

typedef void EntryReader(Term *term, const AuditEntry *entry);

static bool read_new(Term *term, int64_t *last, EntryReader *read, Error *err) {
    for (bool has_more = true; has_more;) {
        SCRATCH(scratch);
        AuditEntries page;
        if (!audit_page(scratch, term->store, (Str){0}, *last, &page, err))
            return false;
        for (size_t i = 0; i < page.count && !interrupted(); i++) {
            read(term, &page.items[i]);
            *last = page.items[i].id;
        }
        has_more = page.count && !interrupted();
    }
    return true;
}

static void print_entry(const AuditEntry *entry) {
    SCRATCH(arena);
    Str namespace, name;
    Value *fields = map_new(arena);
    Buf line = {.arena = arena};
    str_cut(entry->plan, S("."), &namespace, &name);
    field_set_time(arena, fields, "at", entry->at);
    field_set_text(arena, fields, "event", entry->event);
    field_set_text(arena, fields, "namespace", namespace);
    field_set_text(arena, fields, "plan", name);
    field_set_text(arena, fields, "action", entry->action);
    field_set_text(arena, fields, "actor", entry->actor);
    field_set_text(arena, fields, "detail", entry->detail);
    if (json_write(&line, fields, &(JsonStyle){.keep_unicode = true}, &(Error){.arena = arena}))
        display_line(DISPLAY_OUT, COLOR_NONE, buf_str(&line));
}

static void follow_entry(Term *term, const AuditEntry *entry) {
    SCOPED(tenant_release) Tenant *tenant = tenants_find(term->tenants, entry->plan);
    if (tenant)
        tenant_stir(tenant);
    print_entry(entry);
}

bool feed_catch_up(Term *term, Error *err) {
    return read_new(term, &term->followed, follow_entry, err);
}

static bool trim(Term *term, Error *err) {
    malloc_trim(0);
    return store_run(term->store,
                     SQL("DELETE FROM audit WHERE id <= $1",
                         sql_int(term->followed - AUDIT_ENTRIES_KEPT)),
                     err) &&
           store_run(term->store,
                     SQL("DELETE FROM logs WHERE id <= (SELECT max(id) FROM (SELECT id,"
                         " sum(length(text)) OVER (ORDER BY id DESC) AS size FROM logs) AS sizes"
                         " WHERE size > $1)",
                         sql_int(LOG_BYTES_KEPT)),
                     err);
}

static bool await_progress(int progress, double deadline, Error *err) {
    bool has_heard = interruptible_poll(&(struct pollfd){progress, POLLIN}, 1, deadline, err);
    store_heard(progress);
    return has_heard || err->kind == ERROR_TIMEOUT;
}

bool feed_follow(Term *term, UNUSED void *argument, Error *err) {
    SCOPED(fd_close) int progress = -1;
    if (!store_listen(term->store, CHANNEL_PROGRESS, &progress, err))
        return false;
    for (double trim_at = 0; feed_catch_up(term, err);) {
        SCRATCH(scratch);
        if (trim_at > 0 && monotonic_seconds() >= trim_at) {
            trim_at = 0;
            if (!trim(term, err))
                return false;
        } else if (trim_at <= 0) {
            trim_at = deadline_after(TRIM_SECONDS);
        }
        if (!await_progress(progress, trim_at, &(Error){.arena = scratch}))
            return true;
    }
    return false;
}

static bool is_warning(Str event) {
    return str_is_one_of(event, WORDS("Failed", "Interrupted", "Rejected", "Troubled"));
}

static bool is_worth_an_event(const AuditEntry *entry) {
    if (is_warning(entry->event) || str_is_one_of(entry->event, WORDS("Cancelled", "Superseded")))
        return true;
    if (!entry->action.len)
        return str_is_one_of(entry->event, WORDS("Applied", "Retried", "Succeeded"));
    return str_is_one_of(entry->event, WORDS("Running", "Waiting", "Approved", "Succeeded")) &&
           !str_is(entry->detail, "unchanged");
}

static bool can_afford_event(Tenant *tenant, bool is_urgent) {
    double now = monotonic_seconds(), paid_at = MAX(tenant->events_paid_at, now) + EVENT_SECONDS;
    if (paid_at > now + (is_urgent ? WARNING_BURST : EVENT_BURST) * EVENT_SECONDS)
        return false;
    tenant->events_paid_at = paid_at;
    return true;
}

static KubeEvent event_of(Arena *arena, const AuditEntry *entry, Str problems) {
    Str message = entry->detail.len ? entry->detail : str_ascii_lower(arena, entry->event);
    Str reason = str_format(arena, "%s%s", entry->action.len ? "Action" : "", entry->event.ptr);
    if (str_is_one_of(entry->event, WORDS("Approved", "Rejected")))
        message = str_format(arena, "by %s", entry->actor.ptr);
    if (entry->action.len) {
        message = str_format(arena, "%s: %s", entry->action.ptr, message.ptr);
    } else if (problems.len && is_warning(entry->event)) {
        reason = S("Invalid");
        message = str_copy(arena, problems);
    }
    return (KubeEvent){reason.ptr, budget_cut(arena, message, EVENT_MESSAGE_LIMIT).ptr,
                       is_warning(entry->event)};
}

/* An Event that cannot be recorded is lost, as the status and the log say the same. */
static void record_event(Term *term, const AuditEntry *entry) {
    SCRATCH(arena);
    SCOPED(tenant_release) Tenant *tenant = tenants_find(term->tenants, entry->plan);
    if (!tenant || !is_worth_an_event(entry) || !can_afford_event(tenant, is_warning(entry->event)))
        return;
    tenant_lock(tenant);
    const Value *uid = value_c_string(arena, tenant->is_leaving ? NULL : tenant->object.uid);
    KubeEvent event = event_of(arena, entry, buf_str(&tenant->object.problems));
    tenant_unlock(&tenant);
    if (!value_is_none(uid))
        (void)!kube_record_event(term->kube,
                                 object_with(arena, object_new_at(arena, &tenant->target),
                                             WORDS("metadata", "uid"), uid),
                                 &event, &(Error){.arena = arena});
}

bool feed_record_events(Term *term, UNUSED void *argument, Error *err) {
    SCOPED(fd_close) int progress = -1;
    int64_t last = 0;
    if (!store_listen(term->store, CHANNEL_PROGRESS, &progress, err))
        return false;
    while (read_new(term, &last, record_event, err) && await_progress(progress, 0, err))
        continue;
    return false;
}
