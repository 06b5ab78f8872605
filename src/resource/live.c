/* Takes an action from its dry run through approval to the cluster, whoever else writes there. */
#include "base/accounts.h"
#include "base/interrupt.h"
#include "http/retry.h"
#include "resource/object.h"
#include "resource/rehearsal.h"

#include <unistd.h>

typedef struct {
    Arena *arena;
    const LiveAction *action;
    Value *schemas;
    Value *created;      /* the objects that are made already, as the script gave them */
    const Value *object; /* the latest that we know */
    Rehearsal rehearsal;
    size_t next_write;
    bool is_patched;
    int conflicts;
    Operations written;
} LiveRun;

static bool read_after_conflict(LiveRun *run, Error *err) {
    if (run->conflicts == LIVE_CONFLICT_LIMIT)
        return fail_as(err, ERROR_CONFLICT, (Pos){0},
                       "%s keeps changing: gave up after %d conflicts",
                       object_describe(run->arena, run->object), LIVE_CONFLICT_LIMIT);
    /* Short waits with jitter let rivals take turns. */
    double delay = http_retry_delay(run->conflicts++ / 3, NULL) / 4;
    return interruptible_sleep(delay, err) &&
           kube_get(run->arena, run->action->kube, &run->action->target, &run->object, err);
}

static bool run_script(Arena *arena, const LiveAction *action, const Value *object, Operations *out,
                       Error *err) {
    ActionRequest request = {object, action->action, action->parameters};
    return resource_run_action(arena, action->customizations, request, out, err);
}

/* A second run of the script must not make anything twice. */
static bool leave_out_created(const LiveRun *run, Operations *operations, Error *err) {
    Operations rest = {0};
    size_t matched = 0;
    for (size_t i = 0; i < operations->count; i++) {
        Operation operation = operations->items[i];
        if (operation.kind == OPERATION_CREATE && matched < run->created->count &&
            object_same_identity(operation.object, run->created->items[matched]))
            matched++;
        else
            vec_push(run->arena, &rest, operation);
    }
    *operations = rest;
    return matched == run->created->count ||
           fail_as(err, ERROR_CONFLICT, (Pos){0},
                   "%s changed meanwhile, and the action would now create other objects",
                   object_describe(run->arena, run->object));
}

static bool prepare(LiveRun *run, Error *err) {
    run->next_write = 0;
    while (true) {
        Operations operations;
        if (!run_script(run->arena, run->action, run->object, &operations, err) ||
            !leave_out_created(run, &operations, err))
            return false;
        if (rehearse(run->arena, run->action, run->object, operations, run->schemas,
                     &run->rehearsal, err))
            return true;
        if (!run->rehearsal.is_stale)
            return fail_context(err, "action %.*s", STR_ARG(run->action->action));
        if (!read_after_conflict(run, err))
            return false;
    }
}

static bool prepare_and_approve(LiveRun *run, bool is_revision, Error *err) {
    const LiveAction *action = run->action;
    return prepare(run, err) &&
           (!run->rehearsal.writes.count || !action->approve ||
            action->approve(action->context, &run->rehearsal.preview, is_revision, err));
}

const Value *live_effect(Arena *arena, const LiveAction *action, const Value *object) {
    Operations operations;
    if (!run_script(arena, action, object, &operations, &(Error){.arena = arena}))
        return NULL;
    Value *effect = list_new(arena);
    for (size_t i = 0; i < operations.count; i++) {
        const Value *before = operations.items[i].kind == OPERATION_PATCH ? object : NULL;
        list_push(arena, effect, resource_merge_patch(arena, before, operations.items[i].object));
        if (before)
            list_push(arena, effect,
                      resource_merge_patch(arena, operations.items[i].object, before));
    }
    return effect;
}

static bool is_same_object(const Value *a, const Value *b) {
    return str_equal(object_text(a, "metadata.uid"), object_text(b, "metadata.uid"));
}

/* A script may read the clock, so it is run on the old object afresh, on both sides of a tick. */
static bool approval_holds(const LiveRun *run) {
    const Value *approved = run->rehearsal.source;
    const Value *earlier = live_effect(run->arena, run->action, approved),
                *effect = live_effect(run->arena, run->action, run->object);
    return effect && is_same_object(approved, run->object) &&
           (json_equal(effect, earlier) ||
            json_equal(effect, live_effect(run->arena, run->action, approved)));
}

static bool patched_fields_agree(const Value *patch, const Value *a, const Value *b) {
    if (!map_count(patch))
        return json_equal(a, b);
    for (size_t i = 0; i < patch->count; i++) {
        MapEntry entry = patch->entries[i];
        if (!patched_fields_agree(entry.value, map_lookup(a, entry.key), map_lookup(b, entry.key)))
            return false;
    }
    return true;
}

static bool resolve_conflict(LiveRun *run, const Value *patch, Error *err) {
    const Value *expected = run->object;
    if (!read_after_conflict(run, err))
        return false;
    if (!run->is_patched)
        return approval_holds(run) || prepare_and_approve(run, true, err);
    /* On an object that it has half changed, the script would do that half twice. */
    return (is_same_object(expected, run->object) &&
            patched_fields_agree(patch, expected, run->object)) ||
           fail_as(err, ERROR_CONFLICT, (Pos){0}, "someone else changed the same fields of %s",
                   object_describe(run->arena, run->object));
}

static void note_written(LiveRun *run, const LiveWrite *write, const Value *result) {
    Operations *written = &run->written;
    if (write->kind == OPERATION_CREATE) {
        list_push(run->arena, run->created, write->body);
    } else {
        run->object = result;
        run->is_patched = true;
        if (written->count && written->items[written->count - 1].kind == OPERATION_PATCH)
            written->count--;
    }
    vec_push(run->arena, written, (Operation){write->kind, result});
    run->next_write++;
}

static bool send_writes(LiveRun *run, Error *err) {
    while (run->next_write < run->rehearsal.writes.count) {
        LiveWrite write = run->rehearsal.writes.items[run->next_write];
        const Value *result;
        if (live_write_send(run->arena, run->action->kube, &write, run->object, false, &result,
                            err))
            note_written(run, &write, result);
        else if (err->kind == ERROR_UNREACHABLE)
            return fail_context(err, "%s may or may not have been written",
                                kube_target_name(run->arena, &write.target));
        else if (err->kind != ERROR_CONFLICT || write.kind != OPERATION_PATCH ||
                 !resolve_conflict(run, write.body, err))
            return false;
    }
    return true;
}

static const char *actor_of(const LiveRun *run) {
    const char *actor = run->action->actor;
    if (actor ||
        kube_who_am_i(run->arena, run->action->kube, &actor, &(Error){.arena = run->arena}))
        return actor;
    const UserAccount *account = user_by_id(run->arena, getuid());
    return account ? str_format(run->arena, "local user %s", account->name).ptr
                   : str_format(run->arena, "local user %u", getuid()).ptr;
}

/* The change is made, so a refused Event does not fail the action. */
static void record(const LiveRun *run, bool is_complete) {
    Str message =
        str_format(run->arena, "%s ran action %.*s%s", actor_of(run), STR_ARG(run->action->action),
                   is_complete ? "" : ", which stopped midway");
    KubeEvent event = {"ResourceActionRan", message.ptr, .is_warning = !is_complete};
    Error err = {.arena = run->arena};
    if (!kube_record_event(run->action->kube, run->object, &event, &err))
        warning("the action is not recorded in an Event: %s", err.message.ptr);
}

static void add_written(Error *err, Operations written) {
    Buf message = {.arena = err->arena};
    buf_format(&message, "%s\nThe action stopped midway, and these writes stay:", err->message.ptr);
    for (size_t i = 0; i < written.count; i++)
        buf_format(&message, "\n  %s %s",
                   written.items[i].kind == OPERATION_CREATE ? "created" : "patched",
                   object_describe(err->arena, written.items[i].object));
    err->message = buf_str(&message);
}

static LiveRun run_new(Arena *arena, const LiveAction *action) {
    return (LiveRun){arena, action, .schemas = map_new(arena), .created = list_new(arena),
                     .object = action->object};
}

bool live_preview(Arena *arena, const LiveAction *action, LivePreview *out, Error *err) {
    LiveRun run = run_new(arena, action);
    bool prepared = prepare(&run, err);
    *out = run.rehearsal.preview;
    return prepared;
}

bool live_run(Arena *arena, const LiveAction *action, LiveResult *out, Error *err) {
    LiveRun run = run_new(arena, action);
    bool is_complete = prepare_and_approve(&run, false, err) && send_writes(&run, err);
    *out = (LiveResult){run.rehearsal.preview, run.written};
    if (is_complete || run.written.count)
        record(&run, is_complete);
    if (!is_complete && run.written.count)
        add_written(err, run.written);
    return is_complete;
}
