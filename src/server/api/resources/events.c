/* A plan's objects as they change in their clusters. */
#include "base/interrupt.h"
#include "base/thread.h"
#include "server/api/resources/holdings.h"

#include <stdatomic.h>

/* Each has threads that watch. */
enum { STREAM_LIMIT = 64 };
static atomic_int streams;

/* After a pass of this length, what has been found is sent before the rest is looked at. */
static const double PASS_SECONDS = 1;
/* A watch that has failed starts again after this, and its objects are read again. */
static const double REWATCH_SECONDS = 5;

typedef struct {
    atomic_bool is_stale;
    Arena *arena; /* holds the description */
    const Value *description;
} Shown;

typedef struct {
    Store *store;
    const Cluster *cluster;
    VEC(KubeTarget) targets;
    VEC(Shown *) shown; /* as the targets */
    Stop *stop;
    pthread_t thread;
} Lookout;

/* What the stream knows while the plan holds the same objects. */
typedef struct {
    Holdings holdings;
    Shown *shown;
} Scene;

typedef struct {
    Stream stream;
    int64_t plan_id;
    uint64_t signs, sent; /* hashes of what the scene was made from, and of what was last sent */
    Arena *home;          /* of the scene; resetting it ends the lookouts */
    Scene scene;
} ResourceStream;

static void mark_stale(const Lookout *lookout, size_t index) {
    if (!atomic_exchange(&lookout->shown.items[index]->is_stale, true))
        store_notify(lookout->store, CHANNEL_PROGRESS);
}

static void notice(void *lookout, UNUSED Arena *arena, size_t index, KubeChange change,
                   UNUSED const Value *object) {
    if (change != KUBE_SYNCED)
        mark_stale(lookout, index);
}

static void *look_out(void *context) {
    Lookout *lookout = context;
    KubeWatchers watchers = {lookout->targets.items, lookout->targets.count, notice, lookout};
    stop_obey(lookout->stop);
    for (;;) {
        SCRATCH(scratch);
        Error err = {.arena = scratch};
        Kube *kube;
        bool has_failed = !cluster_reach(scratch, lookout->cluster, &kube, &err) ||
                          !kube_watch_each(kube, &watchers, &err);
        if (has_failed && !interruptible_sleep(REWATCH_SECONDS, &err))
            return NULL;
        for (size_t i = 0; i < watchers.count; i++)
            mark_stale(lookout, i);
    }
}

static void end_lookout(void *context) {
    const Lookout *lookout = context;
    stop_raise(lookout->stop);
    pthread_join(lookout->thread, NULL);
}

static bool post_lookout(Arena *arena, Store *store, Scene *scene, const Cluster *cluster,
                         Error *err) {
    Lookout *lookout = arena_one(arena, Lookout);
    *lookout = (Lookout){store, cluster};
    for (size_t i = 0; i < scene->holdings.objects.count; i++)
        if (scene->holdings.objects.items[i].cluster == cluster) {
            vec_push(arena, &lookout->targets, scene->holdings.objects.items[i].target);
            vec_push(arena, &lookout->shown, &scene->shown[i]);
        }
    if (!stop_new(arena, &lookout->stop, err))
        return false;
    if (!thread_start(&lookout->thread, look_out, lookout))
        return fail_errno(err, "cannot start a thread");
    arena_defer(arena, end_lookout, lookout);
    return true;
}

static bool set_scene(ResourceStream *following, const Request *request, Error *err) {
    Arena *arena = following->home;
    Scene *scene = &following->scene;
    PlanState state;
    arena_reset(arena);
    if (!request_state(request, arena, &state, err) ||
        !holdings_read(arena, request->store, &state, &scene->holdings, err))
        return false;
    scene->shown = arena_array(arena, Shown, scene->holdings.objects.count);
    for (size_t i = 0; i < scene->holdings.objects.count; i++) {
        scene->shown[i] = (Shown){true, arena_new()};
        arena_adopt(arena, scene->shown[i].arena);
    }
    for (size_t i = 0; i < scene->holdings.clusters.count; i++)
        if (!post_lookout(arena, request->store, scene, scene->holdings.clusters.items[i], err))
            return false;
    return true;
}

static bool read_signs(const ResourceStream *following, Store *store, Arena *arena, uint64_t *hash,
                       Error *err) {
    const Value *rows;
    if (!store_query(arena, store,
                     SQL("SELECT action, object, 0 FROM claims WHERE plan_id = $1 UNION ALL"
                         " SELECT action, '', length(value) FROM published"
                         " WHERE plan_id = $1 AND name = 'objects' UNION ALL"
                         " SELECT '', digest, 0 FROM plans WHERE id = $1 ORDER BY 1, 2",
                         sql_int(following->plan_id)),
                     &rows, err))
        return false;
    *hash = value_hash(rows) | 1;
    return true;
}

/* Each pass connects afresh, so it sees edited scripts and a cluster that has come back. */
static void renew_clusters(const Holdings *holdings, Arena *arena) {
    for (size_t i = 0; i < holdings->clusters.count; i++) {
        Cluster *cluster = holdings->clusters.items[i];
        cluster->arena = arena;
        cluster->kube = NULL;
        cluster->fault = (Error){.arena = arena};
    }
}

/* Those that have never been looked at come first, so that a restless one starves none. */
static void refresh(ResourceStream *following, const Request *request, Arena *arena) {
    Scene *scene = &following->scene;
    double deadline = deadline_after(PASS_SECONDS);
    renew_clusters(&scene->holdings, arena);
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < scene->holdings.objects.count; i++) {
            Shown *shown = &scene->shown[i];
            if (!shown->is_stale || (pass == 0 && shown->description))
                continue;
            following->stream.has_more = monotonic_seconds() > deadline;
            if (following->stream.has_more)
                return;
            shown->is_stale = false;
            arena_reset(shown->arena);
            shown->description =
                held_describe(shown->arena, request, &scene->holdings.objects.items[i], false);
        }
}

static void send_if_changed(ResourceStream *following, Request *request, Arena *arena) {
    const Scene *scene = &following->scene;
    Page all = {.items = list_new(arena)};
    for (size_t i = 0; i < scene->holdings.objects.count; i++)
        list_push(arena, all.items,
                  scene->shown[i].description
                      ? scene->shown[i].description
                      : held_describe_unseen(arena, &scene->holdings.objects.items[i]));
    uint64_t hash = value_hash(all.items) | 1;
    if (hash != following->sent)
        stream_send(request, "resources", (Str){0}, page_describe(arena, &all));
    following->sent = hash;
}

static bool pump_resources(Stream *stream, Request *request, Arena *arena, Error *err) {
    ResourceStream *following = (ResourceStream *)stream;
    uint64_t signs;
    if (!read_signs(following, request->store, arena, &signs, err))
        return false;
    if (signs != following->signs && !set_scene(following, request, err))
        return stream->is_done = err->kind == ERROR_NOT_FOUND;
    following->signs = signs;
    refresh(following, request, arena);
    send_if_changed(following, request, arena);
    return true;
}

static void count_out(UNUSED void *nothing) {
    streams--;
}

static bool follow_resources(Request *request, Error *err) {
    Arena *arena = request->arena;
    PlanRecord record;
    if (!request_record(request, arena, &record, err))
        return false;
    arena_defer(arena, count_out, NULL);
    if (streams++ >= STREAM_LIMIT) {
        reply_status(request, STATUS_TOO_MANY);
        return fail(err, "%d streams of objects are open, and no more may be", STREAM_LIMIT);
    }
    ResourceStream *following = arena_one(arena, ResourceStream);
    *following = (ResourceStream){{pump_resources}, record.id, .home = arena_new()};
    arena_adopt(arena, following->home);
    return reply_stream(request, &following->stream);
}

ROUTE(route_follow_resources) = {
    .method = "GET",
    .path = API "/plans/{plan}/resources/events",
    .summary = "Follow a plan's objects: `resources` has a ResourceList of all, at first and after "
               "each change",
    .permission = {"plans", "get", "{plan}"},
    .media_type = EVENT_STREAM,
    .handle = follow_resources,
};
