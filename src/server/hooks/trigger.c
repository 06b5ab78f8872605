#include "server/hooks/trigger.h"

#include "access/secret.h"
#include "base/hash.h"
#include "base/interrupt.h"
#include "base/suggest.h"
#include "plan/control.h"

enum { SUFFIX_LENGTH = 10, CAUSE_LIMIT = 1000 };

Trigger trigger_by_hand(Arena *arena, Str actor, Str key, const Value *fields) {
    Trigger trigger = {.actor = actor,
                       .cause = S("a request"),
                       .variables = map_get(fields, "variables"),
                       .commit = value_text(map_get(fields, "commit"))};
    if (!trigger.commit.len)
        trigger.commit = value_text(map_get(trigger.variables, "gitCommit"));
    if (!key.len)
        return trigger;
    Buf content = {.arena = arena};
    fingerprint_add(&content, trigger.variables ? trigger.variables : &value_empty_map);
    buf_add(&content, trigger.commit);
    trigger.content = hash_text(arena, HASH_SHA256, buf_str(&content));
    trigger.cause = str_format(arena, "a request with the key %.*s", STR_ARG(key));
    vec_push(arena, &trigger.marks, str_format(arena, "key %.*s", STR_ARG(key)));
    return trigger;
}

static SqlParameter stored_mark(Arena *arena, const PlanTemplate *template, Str mark) {
    Buf text = {.arena = arena};
    buf_format(&text, "%s ", template->name.ptr);
    buf_add(&text, mark);
    return sql_text(hash_text(arena, HASH_SHA256, buf_str(&text)));
}

/* `out->plan` stays absent unless the trigger is a repeat. */
static bool find_earlier(Arena *arena, Store *store, const PlanTemplate *template,
                         const Trigger *trigger, Triggered *out, Error *err) {
    const Value *row = NULL;
    for (size_t i = 0; i < trigger->marks.count && !row; i++)
        if (!store_query_one(arena, store,
                             SQL("SELECT plan, content FROM deliveries WHERE mark = $1",
                                 stored_mark(arena, template, trigger->marks.items[i])),
                             &row, err))
            return false;
    if (!row)
        return true;
    out->plan = row_text(row, 0);
    return str_equal(row_text(row, 1), trigger->content) ||
           fail_as(err, ERROR_CONFLICT, (Pos){0}, "that key has made %s, from other variables",
                   out->plan.ptr);
}

static bool check_declared(Arena *arena, const Value *declared, Str name, Error *err) {
    Suggestion near = {.typed = name};
    if (map_get_str(declared, name))
        return true;
    for (size_t i = 0; i < map_count(declared); i++)
        suggestion_offer(&near, value_text(declared->entries[i].key));
    return fail_usage(err, "the template declares no variable '%.*s'%s", STR_ARG(name),
                      suggestion_text(arena, &near));
}

static bool load(Arena *arena, const PlanTemplate *template, const Trigger *trigger, Plan **out,
                 Error *err) {
    const Value *declared = template_declared(arena, template);
    PlanSource source = {.commit = trigger->commit};
    Str random;
    for (size_t i = 0; i < map_count(trigger->variables); i++)
        if (!check_declared(arena, declared, trigger->variables->entries[i].key->text, err))
            return false;
    if (!plan_overrides_from(arena, trigger->variables, &source.overrides, err) ||
        !secret_new(arena, "", &random, err))
        return false;
    source.name = str_format(arena, "%s-%.*s", template->name.ptr, SUFFIX_LENGTH,
                             hash_text(arena, HASH_SHA256, random).ptr);
    return template_plan(arena, template, source, PLAN_TO_RUN, out, err);
}

static bool remember(Arena *arena, Store *store, const PlanTemplate *template,
                     const Trigger *trigger, Str plan, Error *err) {
    for (size_t i = 0; i < trigger->marks.count; i++)
        if (!store_run(store,
                       SQL("INSERT INTO deliveries VALUES ($1, $2, $3, $4)",
                           stored_mark(arena, template, trigger->marks.items[i]),
                           sql_text(trigger->content), sql_text(plan),
                           sql_int(wall_milliseconds())),
                       err))
            return false;
    return true;
}

bool trigger_fire(Arena *arena, Store *store, const PlanTemplate *template, const Trigger *trigger,
                  Triggered *out, Error *err) {
    SCOPED(transaction_end) Transaction transaction = {0};
    Plan *plan;
    *out = (Triggered){0};
    /* A repeat gets its answer even if the template has changed since, and no longer takes it. */
    if (!find_earlier(arena, store, template, trigger, out, err))
        return false;
    if (out->plan.ptr)
        return true;
    if (!load(arena, template, trigger, &plan, err) ||
        !transaction_begin(&transaction, store, err) ||
        !find_earlier(arena, store, template, trigger, out, err))
        return false;
    if (out->plan.ptr)
        return true;
    *out = (Triggered){plan->name, .is_new = true};
    AuditEntry entry = {.at = wall_milliseconds(),
                        .actor = trigger->actor,
                        .event = S("Triggered"),
                        .plan = plan->name,
                        .detail = str_format(arena, "template %s, by %s", template->name.ptr,
                                             audit_quote(arena, trigger->cause, CAUSE_LIMIT).ptr)};
    return remember(arena, store, template, trigger, plan->name, err) &&
           audit_append(&transaction, &entry, 1, err) &&
           plan_submit(&transaction, plan, (Submission){trigger->actor}, err) &&
           plan_commit(&transaction, err);
}

Value *triggered_describe(Arena *arena, Triggered triggered) {
    Value *fields = map_new(arena);
    map_set(arena, fields, "name", value_c_string(arena, triggered.plan.ptr));
    map_set(arena, fields, "created", value_bool(triggered.is_new));
    return fields;
}
