/* After the recap, lists together what stopped each host, when there were several. */
#include "base/utf8.h"
#include "report/result.h"

enum { MESSAGE_LIMIT = 500 };

typedef struct {
    Str host, description;
} Failure;

typedef VEC(Failure) Failures;

typedef struct {
    Failures all;
    Value *first_items; /* by host: why the first item failed in the loop that it runs, or null */
} Memory;

static bool is_implied(const ReportOptions *options) {
    return !options->adhoc;
}

/* A command's own complaint says more than "non-zero return code". */
static Str explain(Arena *arena, const Value *result) {
    Str message = str_trim(result_message(arena, result));
    Str complaint = str_trim(value_text(map_get(result, "stderr")));
    if (complaint.len && !str_contains(message, complaint))
        message = str_format(arena, "%.*s: %.*s", STR_ARG(message), STR_ARG(complaint));
    if (message.len > MESSAGE_LIMIT)
        message = str_format(arena, "%.*s...", STR_ARG(utf8_head(message, MESSAGE_LIMIT)));
    return str_replace(arena, message, S("\n"), S("\n    "));
}

static bool failures_open(Reader *reader, UNUSED Error *err) {
    ((Memory *)reader->state)->first_items = map_new(reader->arena);
    return true;
}

static void remember(const Reader *reader, const Event *event) {
    Memory *memory = reader->state;
    Str cause = value_text(map_get_str(memory->first_items, event->host));
    if (event->kind == EVENT_RESULT && cause.ptr)
        map_set_str(reader->arena, memory->first_items, event->host, &value_null);
    if (!event_is_failure(event) || event->ignored)
        return;
    if (event->kind == EVENT_ITEM_RESULT) {
        if (!cause.ptr)
            map_set_str(reader->arena, memory->first_items, event->host,
                        value_string(reader->arena, explain(reader->scratch, event->result)));
        return;
    }
    if (!cause.ptr)
        cause = explain(reader->scratch, event->result);
    Str description = str_format(reader->arena, "[%.*s] %s\n    %s", STR_ARG(event->task->name),
                                 pos_path(reader->scratch, event->task->pos).ptr, cause.ptr);
    vec_push(reader->arena, &memory->all,
             (Failure){str_copy(reader->arena, event->host), description});
}

/* A host's earlier failures were rescued, so only as many count as its tally has, from the end. */
static Failures failures_that_count(Arena *arena, const Failures *all, const Event *recap) {
    Value *left = map_new(arena);
    for (size_t i = 0; i < recap->tally_count; i++) {
        const Tally *tally = &recap->tallies[i];
        map_set_str(arena, left, tally->host, value_int(arena, tally->failed + tally->unreachable));
    }
    Failures latest_first = {0};
    for (size_t i = all->count; i--;) {
        const Value *count = map_get_str(left, all->items[i].host);
        if (!value_truthy(count))
            continue;
        map_set_str(arena, left, all->items[i].host, value_int(arena, count->integer - 1));
        vec_push(arena, &latest_first, all->items[i]);
    }
    return latest_first;
}

/* Hosts that failed in the same way share an entry. */
static void show_failures(Arena *arena, Failures latest_first) {
    Value *places = map_new(arena);
    StrList *hosts = arena_array(arena, StrList, latest_first.count);
    for (size_t i = latest_first.count; i--;) {
        Failure failure = latest_first.items[i];
        if (!map_get_str(places, failure.description))
            map_set_str(arena, places, failure.description, value_int(arena, places->count));
        vec_push(arena, &hosts[map_get_str(places, failure.description)->integer], failure.host);
    }
    Buf text = {.arena = arena};
    buf_add_c(&text, "Failures:\n");
    for (size_t i = 0; i < places->count; i++) {
        strlist_sort(hosts[i]);
        buf_format(&text, "  %s: %s\n", str_join(arena, hosts[i], S(", ")).ptr,
                   places->entries[i].key->text.ptr);
    }
    display_line(DISPLAY_ERR, COLOR_ERROR, buf_str(&text));
}

static void failures_read(Reader *reader, const Event *event) {
    if (event->kind == EVENT_RESULT || event->kind == EVENT_ITEM_RESULT)
        remember(reader, event);
    if (event->kind != EVENT_RECAP)
        return;
    Failures counted = failures_that_count(reader->scratch, &((Memory *)reader->state)->all, event);
    if (counted.count > 1)
        show_failures(reader->scratch, counted);
}

FORMAT(format_failures) = {
    .flags = FORMAT_BESIDE,
    .state_size = sizeof(Memory),
    .open = failures_open,
    .is_implied = is_implied,
    .read = failures_read,
};
