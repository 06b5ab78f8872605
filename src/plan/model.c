#include "plan/model.h"

#include "base/hash.h"
#include "base/suggest.h"
#include "template/go/format.h"
#include "value/convert.h"

bool plan_find_action(const Plan *plan, Str name, size_t *index, Error *err) {
    const Value *found = map_get_str(plan->indexes, name);
    if (value_is(found, VALUE_INT)) {
        *index = (size_t)found->integer;
        return true;
    }
    if (found)
        return fail(err, "several phases have an action '%.*s': write PHASE/%.*s", STR_ARG(name),
                    STR_ARG(name));
    Suggestion near = {.typed = name};
    for (size_t i = 0; i < plan->indexes->count; i++)
        suggestion_offer(&near, plan->indexes->entries[i].key->text);
    return fail(err, "unknown action '%.*s'%s", STR_ARG(name), suggestion_text(err->arena, &near));
}

Token token_from(Str text) {
    Token token = {0};
    if (text.len)
        memcpy(token.text, text.ptr, MIN(text.len, sizeof token.text - 1));
    return token;
}

Token token_of(Str text) {
    SCRATCH(scratch);
    return token_from(hash_text(scratch, HASH_SHA256, text));
}

/* Stored tokens are made from this form, so changing it would redo every stored action. */
void fingerprint_add(Buf *out, const Value *value) {
    bool is_list = value_is(value, VALUE_LIST), is_map = value_is(value, VALUE_MAP);
    if (!is_list && !is_map) {
        Str text = value ? value_to_str(out->arena, value) : S("");
        buf_add_char(out, value_is(value, VALUE_STRING) ? 's' : 'v');
        int_write(out, (int64_t)text.len);
        buf_add_char(out, ':');
        buf_add(out, text);
        return;
    }
    buf_add_char(out, is_list ? '[' : '{');
    const MapEntry *entries = is_map ? go_sorted_entries(out->arena, value) : NULL;
    for (size_t i = 0; i < value->count; i++) {
        if (entries)
            fingerprint_add(out, entries[i].key);
        fingerprint_add(out, entries ? entries[i].value : value->items[i]);
    }
    buf_add_char(out, ']');
}

Str problems_summarize(Arena *arena, Problems problems) {
    return str_format(arena, "the plan is invalid: %s%zu problem%s",
                      problems.count >= PLAN_PROBLEM_LIMIT ? "at least " : "", problems.count,
                      problems.count == 1 ? "" : "s");
}

Str action_image(const PlanAction *action) {
    const Value *own = map_get(action->policy.job, "image");
    if (own || !action->executor)
        return value_text(own);
    return value_text(map_get(map_get(action->policy.job, "images"), action->executor->name));
}
