#include "server/api/common.h"

#include <inttypes.h>

enum { USUAL_PAGE = 100 };

bool page_open(const Request *request, Page *out, Error *err) {
    *out = (Page){USUAL_PAGE, list_new(request->arena)};
    return request_number(request, "limit", &out->limit, err) &&
           ((out->limit >= 1 && out->limit <= PAGE_LIMIT) ||
            fail_usage(err, "limit is from 1 to %d", PAGE_LIMIT));
}

const Value *page_describe(Arena *arena, const Page *page) {
    Value *map = map_new(arena);
    map_set(arena, map, "items", page->items);
    map_set(arena, map, "next", page->next.ptr ? value_string(arena, page->next) : &value_null);
    return map;
}

Str cursor_of(Arena *arena, int64_t number) {
    return str_format(arena, "%" PRId64, number);
}

bool cursor_parse(Str cursor, int64_t *numbers, size_t count, Error *err) {
    Str rest = cursor;
    for (size_t i = 0; cursor.len && i < count; i++) {
        Str digits;
        if (str_cut(rest, S("-"), &digits, &rest) != (i + 1 < count) ||
            !str_to_int(digits, 10, &numbers[i]))
            return fail_usage(err, "the cursor or event id is not one that this route gave");
    }
    return true;
}

Str request_resume_id(const Request *request) {
    Str id = request_header(request, "Last-Event-ID");
    return id.len ? id : request_query(request, "after");
}

bool request_choice(const Request *request, const char *name, const char *const *choices, int *out,
                    Error *err) {
    Str given = request_query(request, name);
    StrList words = {0};
    *out = given.len ? str_index_in(given, choices) : 0;
    for (; *out < 0 && *choices; choices++)
        vec_push(request->arena, &words, str_from(*choices));
    return *out >= 0 ||
           fail_usage(err, "%s is one of: %s", name, str_join(request->arena, words, S(", ")).ptr);
}

bool request_statuses(const Request *request, bool wanted[static PLAN_STATUS_COUNT], Error *err) {
    Str rest = request_query(request, "status");
    for (size_t i = 0; i < PLAN_STATUS_COUNT; i++)
        wanted[i] = !rest.len;
    while (rest.len) {
        Str word;
        size_t status = 0;
        str_cut(rest, S(","), &word, &rest);
        while (status < PLAN_STATUS_COUNT &&
               !str_equal_folded(str_trim(word), str_from(plan_status_names[status])))
            status++;
        if (status == PLAN_STATUS_COUNT)
            return fail_usage(err, "'%.*s' is not a status", STR_ARG(word));
        wanted[status] = true;
    }
    return true;
}

bool request_record(const Request *request, Arena *arena, PlanRecord *out, Error *err) {
    Str name = request_parameter(request, "plan");
    if (!name.ptr)
        name = request_query(request, "plan");
    return records_find(arena, request->store, name, out, err) &&
           (out->id ||
            fail_as(err, ERROR_NOT_FOUND, (Pos){0}, "there is no plan '%.*s'", STR_ARG(name)));
}

bool request_state(const Request *request, Arena *arena, PlanState *out, Error *err) {
    return request_record(request, arena, &out->record, err) &&
           records_show(arena, request->store, out->record.name, out, err);
}

bool state_find_action(const PlanState *state, Str name, size_t *index, Error *err) {
    if (plan_find_action(state->plan, name, index, err))
        return true;
    err->kind = ERROR_NOT_FOUND;
    return false;
}

Value *describe_name(Arena *arena, Str name) {
    Value *map = map_new(arena);
    map_set_text(arena, map, "name", name);
    return map;
}

static bool read_counts(Arena *arena, Store *store, PlanRecords records, const Value **rows,
                        Error *err) {
    SqlParameter *ids = arena_array(arena, SqlParameter, records.count);
    for (size_t i = 0; i < records.count; i++)
        ids[i] = sql_int(records.items[i].id);
    return store_query_keys(
        arena, store,
        "SELECT plan_id, status, count(*) FROM actions WHERE plan_id IN " SQL_KEYS
        " GROUP BY plan_id, status ORDER BY plan_id, status",
        ids, records.count, rows, err);
}

bool summaries_read(Arena *arena, Store *store, StrList names, const Value **out, Error *err) {
    PlanRecords records;
    const Value *rows;
    if (!records_show_each(arena, store, names, &records, err) ||
        !read_counts(arena, store, records, &rows, err))
        return false;
    Value *summaries = map_new(arena), *places = map_new(arena);
    Value **counts = arena_array(arena, Value *, records.count);
    for (size_t i = 0; i < records.count; i++) {
        Value *summary = describe_record(arena, &records.items[i], DESCRIBE_FULLY);
        counts[i] = map_new(arena);
        map_set(arena, summary, "counts", counts[i]);
        map_set_str(arena, summaries, records.items[i].name, summary);
        map_put(arena, places, value_int(arena, records.items[i].id), value_int(arena, (int64_t)i));
    }
    for (size_t i = 0; i < rows->count; i++) {
        const Value *const *row = rows->items[i]->items;
        map_put(arena, counts[map_lookup(places, row[0])->integer], row[1], row[2]);
    }
    *out = summaries;
    return true;
}

static Value *with_counts(Arena *arena, Value *summary, const PlanState *state) {
    int64_t numbers[PLAN_STATUS_COUNT] = {0};
    Value *counts = map_new(arena);
    for (size_t i = 0; i < state->plan->actions.count; i++)
        numbers[state->actions[i].status]++;
    for (size_t i = 0; i < PLAN_STATUS_COUNT; i++)
        if (numbers[i])
            map_set(arena, counts, plan_status_names[i], value_int(arena, numbers[i]));
    map_set(arena, summary, "counts", counts);
    return summary;
}

Value *summary_of(Arena *arena, const PlanState *state) {
    return with_counts(arena, describe_record(arena, &state->record, DESCRIBE_FULLY), state);
}

const Value *describe_plan_for(const Request *request, Arena *arena, const PlanState *state) {
    Value *plan = with_counts(arena, describe_state(arena, state, DESCRIBE_FULLY), state);
    Value *may = map_new(arena);
    Str name = state->record.name;
    for (const char *const *deed = WORDS("submit", "approve", "retry", "cancel", "delete"); *deed;
         deed++)
        map_set(arena, may, *deed, value_bool(request_may(request, "plans", *deed, name)));
    map_set(arena, may, "logs", value_bool(request_may(request, "logs", "get", name)));
    map_set(arena, plan, "may", may);
    return plan;
}
