#include "operator/status/budget.h"

#include "base/utf8.h"
#include "value/json.h"

enum {
    OBJECT_ROOM = 1400 << 10,    /* etcd takes 1.5 MiB */
    ANNOTATION_ROOM = 256 << 10, /* where kubectl keeps a copy of the spec */
    ACTION_OVERHEAD = 520,       /* its times, fingerprints and field names */
    NAME_COPIES = 3,
    LEAST_SHARE = 400,
    GREATEST_SHARE = 256 << 10,
    /* An output that no template reads is kept only for the executor's next look. */
    UNREAD_OUTPUT_LIMIT = 1024,
    /* A message is both shown and kept, and what is kept grows by its encoding. */
    MESSAGE_PARTS = 6,
    OUTPUT_PARTS = 3,
};

/* The spec counts twice, for the claims on the objects that it declares. */
static size_t share_of(const Plan *plan) {
    size_t text = plan->source.text.len, count = MAX(plan->actions.count, 1);
    size_t used = 2 * text + MIN(text, ANNOTATION_ROOM) + count * ACTION_OVERHEAD;
    for (size_t i = 0; i < plan->actions.count; i++)
        used += NAME_COPIES * plan->actions.items[i].name.len;
    return used < OBJECT_ROOM ? MIN((OBJECT_ROOM - used) / count, GREATEST_SHARE) : 0;
}

bool budget_check(const Plan *plan, Error *err) {
    return share_of(plan) >= LEAST_SHARE ||
           fail(err,
                "the plan is too large: its status would not fit into one object, with %zu actions "
                "and a spec of %zu KiB; split it",
                plan->actions.count, plan->source.text.len >> 10);
}

size_t budget_for_message(const Plan *plan) {
    return MIN(MAX(share_of(plan), LEAST_SHARE) / MESSAGE_PARTS, JOB_MESSAGE_LIMIT + sizeof "...");
}

Str budget_cut(Arena *arena, Str text, size_t limit) {
    if (text.len <= limit)
        return text;
    return str_format(arena, "%.*s...", STR_ARG(utf8_head(text, limit - sizeof "...")));
}

static bool is_read(const Plan *plan, size_t index, Str output) {
    const PlanAction *action = &plan->actions.items[index];
    for (size_t i = 0; i < action->dependents.count; i++) {
        const PlanAction *reader = &plan->actions.items[action->dependents.items[i]];
        for (size_t j = 0; j < reader->readings.count; j++) {
            const Reading *reading = &reader->readings.items[j];
            if (reading->action == index && (!reading->key.ptr || reading->path.count < 2 ||
                                             str_equal(reading->path.items[1], output)))
                return true;
        }
    }
    return false;
}

/* The store keeps outputs as JSON text, which the status then keeps as a JSON string. */
static size_t kept_size(const Value *value) {
    SCRATCH(scratch);
    Buf once = {.arena = scratch}, twice = {.arena = scratch};
    Error err = {.arena = scratch};
    return json_write(&once, value, &(JsonStyle){0}, &err) &&
                   json_write(&twice, value_borrow(scratch, buf_str(&once)), &(JsonStyle){0}, &err)
               ? twice.len
               : 0;
}

static const Value *largest_key(const Value *outputs) {
    const Value *key = NULL;
    size_t largest = 0;
    for (size_t i = 0; i < outputs->count; i++) {
        size_t size = kept_size(outputs->entries[i].value);
        if (size >= largest) {
            largest = size;
            key = outputs->entries[i].key;
        }
    }
    return key;
}

void budget_trim_outputs(Job *job) {
    const Plan *plan = job->inside->host->plan;
    size_t room = share_of(plan) / OUTPUT_PARTS;
    Value *kept = map_new(job->arena);
    for (size_t i = 0; i < job->outputs->count; i++) {
        MapEntry output = job->outputs->entries[i];
        if (kept_size(output.value) <= UNREAD_OUTPUT_LIMIT ||
            is_read(plan, job->inside->index, output.key->text))
            map_put(job->arena, kept, output.key, output.value);
    }
    while (kept->count && kept_size(kept) > room) {
        const Value *key = largest_key(kept);
        map_remove(kept, key);
        job_set_message(job, "%.*s; the output '%s' is too large for the status",
                        STR_ARG(job->message), key->text.ptr);
    }
    job->outputs = kept;
}
