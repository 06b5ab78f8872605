/* List, then watch from the list's version, and recover from whatever ends that. */
#include "base/encoding.h"
#include "base/interrupt.h"
#include "http/retry.h"
#include "kube/client.h"
#include "value/json.h"

enum {
    /* The server ends each watch after this time, so a longer silence is a dead connection. */
    ROUND_SECONDS = 60,
    SILENCE_SECONDS = ROUND_SECONDS + 15,
    /* A server that has just started can refuse what it will soon allow. */
    WARM_UP_SECONDS = 30,
    BACKOFF_STEP_LIMIT = 5,
    EVENT_SIZE_LIMIT = 64 << 20,
    GARBAGE_ALLOWANCE = 64,
};

/* The objects that have been reported, so that a new list can show which are gone. */
typedef struct {
    Arena *arena;
    Value *uids; /* by "NAMESPACE/NAME"; null once deleted */
    size_t live_count, garbage_count;
} Known;

typedef struct {
    Kube *kube;
    const KubeTarget *target;
    const KubeWatcher *watcher;
    Known known;
    char version[256]; /* where to resume; empty if a list is needed */
    bool ended, has_synced;
    int setbacks; /* since the last progress */
    double last_outage;
} Watch;

/* One list, or one connection's stream of events. */
typedef struct {
    Watch *watch;
    Buf line;
    Error problem;
    int status; /* of the answer, or of an ERROR event */
    double delay_asked;
    bool made_progress;
} Round;

static void known_release(Known *known) {
    arena_free(known->arena);
}

static void known_compact(Known *known) {
    if (known->garbage_count <= known->live_count + GARBAGE_ALLOWANCE)
        return;
    Arena *arena = arena_new();
    Value *uids = map_new(arena);
    for (size_t i = 0; i < known->uids->count; i++) {
        MapEntry entry = known->uids->entries[i];
        if (!value_is_none(entry.value))
            map_put(arena, uids, value_copy(arena, entry.key), value_copy(arena, entry.value));
    }
    known_release(known);
    *known = (Known){.arena = arena, .uids = uids, .live_count = uids->count};
}

static void known_forget(Known *known, Str key) {
    if (value_is_none(map_get_str(known->uids, key)))
        return;
    map_set_str(known->arena, known->uids, key, &value_null);
    known->live_count--;
    known->garbage_count++;
}

static Str key_of(Arena *arena, const Value *object) {
    const Value *metadata = map_get(object, "metadata");
    return str_format(arena, "%.*s/%.*s", STR_ARG(kube_text(metadata, "namespace")),
                      STR_ARG(kube_text(metadata, "name")));
}

static void notify(Watch *watch, KubeChange change, const Value *object) {
    SCRATCH(scratch);
    watch->ended =
        watch->ended || !watch->watcher->notify(watch->watcher->context, scratch, change, object);
}

static void report_missed_deletion(Watch *watch, Str key) {
    SCRATCH(arena);
    Value *object = map_new(arena), *metadata = map_new(arena);
    Str namespace, name;
    str_cut(key, S("/"), &namespace, &name);
    map_set(arena, metadata, "name", value_string(arena, name));
    if (namespace.len)
        map_set(arena, metadata, "namespace", value_string(arena, namespace));
    map_set(arena, metadata, "uid", map_get_str(watch->known.uids, key));
    const KubeKind *kind = &watch->target->kind;
    map_set(arena, object, "apiVersion", value_c_string(arena, kube_api_version(arena, kind)));
    map_set(arena, object, "kind", value_c_string(arena, kind->kind));
    map_set(arena, object, "metadata", metadata);
    notify(watch, KUBE_DELETED, object);
    known_forget(&watch->known, key);
}

static void report_present(Watch *watch, Str key, const Value *object) {
    Known *known = &watch->known;
    Str uid = str_from(kube_metadata(object, "uid"));
    Str known_uid = value_text(map_get_str(known->uids, key));
    bool is_new = !known_uid.ptr || !str_equal(known_uid, uid);
    if (is_new && known_uid.ptr)
        report_missed_deletion(watch, key);
    if (is_new) {
        map_put(known->arena, known->uids, value_string(known->arena, key),
                value_string(known->arena, uid));
        known->live_count++;
    }
    notify(watch, KUBE_PRESENT, object);
}

static void resume_from(Watch *watch, Str version) {
    size_t length = version.len < sizeof watch->version ? version.len : 0;
    if (length)
        memcpy(watch->version, version.ptr, length);
    watch->version[length] = '\0';
}

/* Adds the keys of the page's objects to `listed`. What is kept of the page is in `arena`. */
static bool report_page(Arena *arena, Round *round, KubePage *page, Value *listed) {
    Watch *watch = round->watch;
    SCRATCH(scratch);
    bool got = kube_turn_page(scratch, watch->kube, watch->target, watch->watcher->deadline, page,
                              &round->problem);
    round->status = page->status;
    if (!got)
        return false;
    for (size_t i = 0; i < page->objects->count && !watch->ended; i++) {
        Str key = key_of(arena, page->objects->items[i]);
        map_set_str(arena, listed, key, &value_true);
        report_present(watch, key, page->objects->items[i]);
    }
    page->next = page->next ? str_to_c(arena, str_from(page->next)) : NULL;
    page->version = str_to_c(arena, str_from(page->version));
    return true;
}

static bool list_round(Round *round) {
    Watch *watch = round->watch;
    SCRATCH(arena);
    Value *listed = map_new(arena);
    KubePage page = {0};
    do {
        if (!report_page(arena, round, &page, listed))
            return false;
    } while (page.next && !watch->ended);
    for (size_t i = 0; i < watch->known.uids->count && !watch->ended; i++) {
        MapEntry entry = watch->known.uids->entries[i];
        if (!value_is_none(entry.value) && !map_lookup(listed, entry.key))
            report_missed_deletion(watch, entry.key->text);
    }
    known_compact(&watch->known);
    notify(watch, KUBE_SYNCED, NULL);
    watch->has_synced = true;
    resume_from(watch, str_from(page.version));
    return watch->ended || *watch->version ||
           fail(&round->problem, "the cluster's list has no resourceVersion to watch from");
}

static bool fail_by_event(Round *round, const Value *status) {
    const Value *code = map_get(status, "code");
    const Value *delay = map_get(map_get(status, "details"), "retryAfterSeconds");
    round->status = value_is(code, VALUE_INT) ? (int)code->integer : 500;
    if (value_is(delay, VALUE_INT))
        round->delay_asked = (double)MIN(delay->integer, HTTP_RETRY_AFTER_LIMIT_SECONDS);
    kube_set_refusal(&round->problem, round->status, status);
    return false;
}

static bool take_event(Round *round, Str text) {
    Watch *watch = round->watch;
    SCRATCH(scratch);
    const Value *event;
    if (!json_parse(scratch, text, (JsonSource){0}, &event, &round->problem))
        return fail_context(&round->problem, "the cluster sent a broken event");
    Str type = kube_text(event, "type");
    const Value *object = map_get(event, "object");
    if (str_is(type, "ERROR"))
        return fail_by_event(round, object);
    if (!str_is_one_of(type, WORDS("ADDED", "MODIFIED", "DELETED", "BOOKMARK")) ||
        !kube_metadata(object, "resourceVersion"))
        return fail(&round->problem, "the cluster sent an event of no known form");
    if (str_is(type, "DELETED")) {
        known_forget(&watch->known, key_of(scratch, object));
        notify(watch, KUBE_DELETED, object);
    } else if (!str_is(type, "BOOKMARK")) {
        report_present(watch, key_of(scratch, object), object);
    }
    known_compact(&watch->known);
    resume_from(watch, str_from(kube_metadata(object, "resourceVersion")));
    round->made_progress = true;
    return !watch->ended;
}

static bool take_bytes(void *context, Str bytes) {
    Round *round = context;
    for (bool is_whole = true; is_whole;) {
        Str part;
        is_whole = str_cut(bytes, S("\n"), &part, &bytes);
        if (part.len > EVENT_SIZE_LIMIT - round->line.len)
            return fail(&round->problem, "an event is larger than %d MiB", EVENT_SIZE_LIMIT >> 20);
        buf_add(&round->line, part);
        if (is_whole && str_trim(buf_str(&round->line)).len &&
            !take_event(round, buf_str(&round->line)))
            return false;
        if (is_whole)
            round->line.len = 0;
    }
    return true;
}

static bool watch_round(Round *round) {
    Watch *watch = round->watch;
    SCRATCH(arena);
    Buf path = {.arena = arena};
    if (!kube_add_selection(&path, watch->target, &round->problem))
        return false;
    query_add(&path, "watch", S("true"));
    query_add(&path, "allowWatchBookmarks", S("true"));
    query_add(&path, "timeoutSeconds", str_format(arena, "%d", ROUND_SECONDS));
    query_add(&path, "resourceVersion", str_from(watch->version));
    KubeRequest request = {.path = buf_str(&path).ptr,
                           .stream = {take_bytes, round},
                           .deadline = watch->watcher->deadline,
                           .timeout = SILENCE_SECONDS};
    KubeResponse response;
    double start = monotonic_seconds();
    bool answered = kube_send(arena, watch->kube, &request, &response, &round->problem);
    round->made_progress |= answered && monotonic_seconds() - start > 1;
    if (!round->status)
        round->status = response.status;
    if (answered && !round->problem.message.ptr)
        return true;
    /* A cut or busy server can go on where it was. After anything else that is in doubt. */
    if (round->status && round->status != KUBE_STATUS_BUSY)
        resume_from(watch, S(""));
    return false;
}

static bool can_recover(Watch *watch, const Round *round) {
    ErrorKind kind = round->problem.kind;
    if (kind == ERROR_INTERRUPTED)
        return false;
    if (kind == ERROR_UNREACHABLE || round->status >= 500) {
        watch->last_outage = monotonic_seconds();
        return true;
    }
    if (round->status / 100 == 4)
        return round->status == KUBE_STATUS_GONE ||
               (watch->last_outage > 0 &&
                monotonic_seconds() < watch->last_outage + WARM_UP_SECONDS);
    return watch->has_synced;
}

static bool wait_after(Watch *watch, const Round *round, Error *err) {
    const char *problem = round->problem.kind == ERROR_TIMEOUT ? NULL : round->problem.message.ptr;
    if (round->made_progress)
        watch->setbacks = 0;
    if (problem && watch->setbacks == BACKOFF_STEP_LIMIT - 1)
        warning("still trying to watch %s: %s", watch->target->kind.plural, problem);
    double delay = round->made_progress ? 0 : http_retry_delay(watch->setbacks, NULL);
    watch->setbacks = MIN(watch->setbacks + !round->made_progress, BACKOFF_STEP_LIMIT);
    if (kube_pause(MAX(delay, round->delay_asked), watch->watcher->deadline, err))
        return true;
    return problem && err->kind == ERROR_TIMEOUT &&
           fail_as(err, ERROR_TIMEOUT, (Pos){0}, "timed out: %s", problem);
}

static bool run_rounds(Watch *watch, Error *err) {
    while (true) {
        SCRATCH(arena);
        Round round = {.watch = watch, .line = {.arena = arena}, .problem = {.arena = arena}};
        bool lists = !*watch->version;
        bool went_well = lists ? list_round(&round) : watch_round(&round);
        if (watch->ended)
            return true;
        if (!went_well && !can_recover(watch, &round))
            return fail_as(err, round.problem.kind, (Pos){0}, "%s", round.problem.message.ptr);
        if (!(lists && went_well) && !wait_after(watch, &round, err))
            return false;
    }
}

bool kube_watch(Kube *kube, const KubeTarget *target, const KubeWatcher *watcher, Error *err) {
    Watch watch = {.kube = kube, .target = target, .watcher = watcher, .known.arena = arena_new()};
    watch.known.uids = map_new(watch.known.arena);
    bool ended = run_rounds(&watch, err);
    known_release(&watch.known);
    return ended;
}
