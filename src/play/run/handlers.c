/* Notifications are kept by name until a flush, because a role included meanwhile may bring
 * handlers of its own for them. */
#include "base/suggest.h"
#include "config/config.h"
#include "play/run/flow.h"
#include "value/convert.h"

#include <stdlib.h>

SETTING(setting_missing_handler) = {
    .name = "ERROR_ON_MISSING_HANDLER",
    .type = SETTING_BOOL,
    .env = WORDS("ANSIBLE_ERROR_ON_MISSING_HANDLER"),
    .ini = WORDS("defaults.error_on_missing_handler"),
    .fallback = "true",
    .summary = "Whether notifying a handler that does not exist is an error or a warning.",
};

/* Absent if the handler has no name, or one that needs a host's variables. */
static Str handler_name(const PlayRun *play_run, const Step *handler, Arena *arena) {
    const Value *name = step_own(handler, KEY_NAME);
    Error err = {.arena = arena};
    Templar templar;
    if (name && name->flags & VALUE_UNRESOLVED &&
        !(play_templar(play_run->run, play_run->play, play_run, handler, arena, &templar, &err) &&
          template_resolve(&templar, name, &name, &err))) {
        if (!step_raw(handler, KEY_LISTEN))
            warning("Handler '%s' is unusable because it has no listen topics and the name could "
                    "not be templated (host-specific variables are not supported in handler "
                    "names). The error: %s",
                    value_text(step_own(handler, KEY_NAME)).ptr, err.message.ptr);
        return (Str){0};
    }
    return value_is_none(name) ? (Str){0} : value_to_str(arena, name);
}

static bool answers_to(const Step *handler, Str name, Str asked, Arena *arena) {
    return strlist_has(handler_spellings(arena, handler->role, name), asked);
}

static bool listens_to(const Step *handler, Str topic, Arena *arena) {
    const Value *topics = step_raw(handler, KEY_LISTEN);
    for (size_t i = 0; i < list_count(topics); i++)
        if (answers_to(handler, value_to_str(arena, topics->items[i]), topic, arena))
            return true;
    return false;
}

/* They point into the play's `handlers`, so they hold only until more are loaded. */
typedef VEC(const Handler *) Handlers;

static int compare_precedence(const void *left, const void *right) {
    const Handler *a = *(const Handler *const *)left, *b = *(const Handler *const *)right;
    return a->group != b->group ? (a->group < b->group) - (a->group > b->group) : (a > b) - (a < b);
}

/* Those that a notification could mean: the last group first, and each group in its order. */
static Handlers list_candidates(const Play *play, Str asked, Arena *arena) {
    const Value *lists[] = {map_get_str(play->handler_index, asked),
                            map_lookup(play->handler_index, &value_null)};
    Handlers candidates = {0};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (size_t j = 0; j < list_count(lists[i]); j++)
            vec_push(arena, &candidates, &play->handlers.items[lists[i]->items[j]->integer]);
    if (candidates.count)
        qsort(candidates.items, candidates.count, sizeof(Handler *), compare_precedence);
    return candidates;
}

/* The one handler of that name, and of the listeners to that topic one for each name. */
static Handlers find_handlers(const PlayRun *play_run, Str asked, Arena *arena) {
    Handlers candidates = list_candidates(play_run->play, asked, arena), found = {0};
    Value *listeners = map_new(arena);
    bool named = false;
    for (size_t i = 0; i < candidates.count; i++) {
        const Step *handler = candidates.items[i]->step;
        Str name = handler_name(play_run, handler, arena);
        bool wanted = !named && answers_to(handler, name, asked, arena);
        named |= wanted;
        if (listens_to(handler, asked, arena)) {
            if (!name.len)
                name = str_format(arena, "%s:%u:%u", handler->pos.file, handler->pos.line,
                                  handler->pos.column);
            wanted |= !map_get_str(listeners, name);
            map_set_str(arena, listeners, name, &value_true);
        }
        if (wanted)
            vec_push(arena, &found, candidates.items[i]);
    }
    return found;
}

/* Says whether that changes anything. */
static bool set_due(const Play *play, HostState *host, size_t position, bool is_due) {
    while (host->in_play.due.count <= position)
        vec_push(play->arena, &host->in_play.due, false);
    if (host->in_play.due.items[position] == is_due)
        return false;
    host->in_play.due.items[position] = is_due;
    host->in_play.due_count += is_due ? 1 : -1;
    return true;
}

static void make_due(PlayRun *play_run, HostState *host, Handlers handlers, Arena *arena) {
    const Play *play = play_run->play;
    for (size_t i = 0; i < handlers.count; i++) {
        const Step *handler = handlers.items[i]->step;
        if (!set_due(play, host, (size_t)(handlers.items[i] - play->handlers.items), true))
            continue;
        TaskInfo info = {.name = step_title(arena, NULL, handler),
                         .action = handler->action->text,
                         .pos = handler->pos,
                         .is_handler = true};
        report_emit(play_run->run->report,
                    &(Event){.kind = EVENT_NOTIFIED, .task = &info, .host = host_name(host)});
    }
}

static bool report_missing(const PlayRun *play_run, Str asked, Pos pos, Arena *arena, Error *err) {
    Suggestion near = {.typed = asked};
    for (size_t i = 0; i < play_run->play->handlers.count; i++)
        suggestion_offer(&near,
                         handler_name(play_run, play_run->play->handlers.items[i].step, arena));
    Str message = str_format(arena,
                             "The requested handler '%s' was not found in either the main handlers "
                             "list nor in the listening handlers list%s",
                             asked.ptr, suggestion_text(arena, &near));
    if (config_bool(&setting_missing_handler))
        return fail_at(err, pos, "%s", message.ptr);
    warning("%s", message.ptr);
    return true;
}

bool handlers_notify(Flow flow, HostState *host, const Value *names, Pos pos, Error *err) {
    PlayRun *play_run = flow.play_run;
    Arena *arena = play_run->play->arena;
    for (size_t i = 0; i < map_count(names); i++) {
        SCRATCH(scratch);
        Str asked = value_to_str(scratch, names->entries[i].key);
        if (!flow.flushing && map_get_str(host->in_play.notified, asked))
            continue;
        Handlers handlers = find_handlers(play_run, asked, scratch);
        if (handlers.count == 0) {
            if (!report_missing(play_run, asked, pos, scratch, err))
                return false;
        } else if (flow.flushing) {
            make_due(play_run, host, handlers, scratch);
        } else {
            if (!host->in_play.notified)
                host->in_play.notified = map_new(arena);
            map_set_str(arena, host->in_play.notified, asked, &value_true);
        }
    }
    return true;
}

bool handlers_flush(Flow flow, HostSet hosts, Error *err) {
    SCRATCH(scratch);
    PlayRun *play_run = flow.play_run;
    HostSet waiting = {0};
    for (size_t i = 0; i < hosts.count; i++) {
        HostState *host = hosts.items[i];
        if (!host_is_active(host))
            continue;
        const Value *notified = host->in_play.notified;
        host->in_play.notified = NULL;
        for (size_t j = 0; j < map_count(notified); j++)
            make_due(play_run, host,
                     find_handlers(play_run, notified->entries[j].key->text, scratch), scratch);
        if (host->in_play.due_count) {
            vec_push(scratch, &waiting, host);
            run_note(play_run->run, "META: triggered running handlers for %s", host_name(host).ptr);
        }
    }
    flow.flushing = true;
    for (size_t i = 0; waiting.count && i < play_run->play->handlers.count; i++) {
        const Step *handler = play_run->play->handlers.items[i].step;
        HostSet due = {0};
        for (size_t j = 0; j < waiting.count; j++)
            if (host_is_active(waiting.items[j]) &&
                set_due(play_run->play, waiting.items[j], i, false))
                vec_push(scratch, &due, waiting.items[j]);
        if (due.count && !flow_step(flow, handler, due, err))
            return false;
    }
    return true;
}
