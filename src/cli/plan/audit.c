#include "cli/plan/session.h"
#include "cli/print.h"
#include "cli/table.h"
#include "plan/show/describe.h"
#include "value/json.h"

#include <inttypes.h>

typedef struct {
    const char *plan;
    ShowOptions show;
} ListOptions;

static bool show_json(Arena *arena, AuditEntries page, bool is_first, Error *err) {
    Buf out = {.arena = arena};
    buf_add_c(&out, is_first ? "[" : "");
    for (size_t i = 0; i < page.count; i++) {
        buf_add_c(&out, is_first && i == 0 ? "\n" : ",\n");
        if (!json_write(&out, describe_audit_entry(arena, &page.items[i]), &(JsonStyle){0}, err))
            return false;
    }
    buf_add_c(&out, page.count ? "" : "\n]\n");
    return print_text(buf_str(&out), err);
}

static void show_table(Arena *arena, AuditEntries page, bool is_first) {
    Table table = {arena};
    if (is_first)
        table_add(&table, COLOR_NONE, S("ID"), S("TIME"), S("WHO"), S("PLAN"), S("ACTION"),
                  S("EVENT"), S("DETAIL"));
    for (size_t i = 0; i < page.count; i++) {
        const AuditEntry *entry = &page.items[i];
        table_add(&table, COLOR_NONE, str_format(arena, "%" PRId64, entry->id),
                  time_for_people(arena, entry->at), entry->actor, entry->plan, entry->action,
                  entry->event, entry->detail);
    }
    table_show(&table);
}

static bool list_run(Invocation *invocation, const void *given, Error *err) {
    const ListOptions *options = given;
    Service *service;
    if (!session_open(invocation->arena, &options->show.service, &service, err))
        return false;
    for (int64_t after = 0;;) {
        SCRATCH(scratch);
        AuditEntries page;
        if (!service->read_audit(service, scratch, str_from(options->plan), after, &page, err) ||
            (options->show.json && !show_json(scratch, page, after == 0, err)))
            return false;
        if (!options->show.json)
            show_table(scratch, page, after == 0);
        if (page.count == 0)
            return true;
        after = page.items[page.count - 1].id;
    }
}

COMMAND(command_audit_list) = {
    .name = "audit list",
    .summary = "Print the audit log: every transition, executor call and approval",
    .example = "muster audit list --plan user-service",
    .options = OPTIONS(OPTION_TEXT(ListOptions, plan, "--plan", "NAME",
                                   "Only the entries of this plan"),
                       OPTION_GROUP(ListOptions, show, show_options)),
    .options_size = sizeof(ListOptions),
    .run = list_run,
};

typedef struct {
    const char *anchor;
    ServiceOptions service;
} VerifyOptions;

static bool verify_run(Invocation *invocation, const void *given, Error *err) {
    const VerifyOptions *options = given;
    Arena *arena = invocation->arena;
    Service *service;
    AuditEntry last;
    if (!session_open(arena, &options->service, &service, err) ||
        !service->verify_audit(service, str_from(options->anchor), &last, err))
        return false;
    display_line(DISPLAY_OUT, COLOR_OK,
                 last.id ? str_format(arena, "ok: %" PRId64 " entries; the last has the hash %s",
                                      last.id, last.hash.ptr)
                         : S("ok: no entries"));
    return true;
}

COMMAND(command_audit_verify) = {
    .name = "audit verify",
    .summary = "Check that no entry of the audit log was changed, added or removed",
    .example = "muster audit verify --anchor \"$(cat last-hash.txt)\"",
    .options = OPTIONS(
        OPTION_TEXT(VerifyOptions, anchor, "--anchor", "HASH",
                    "A hash that an earlier check printed, which must still be in the chain"),
        OPTION_GROUP(VerifyOptions, service, service_options)),
    .options_size = sizeof(VerifyOptions),
    .run = verify_run,
};
