/* Suspects drift whenever the declared part of an object changes. */
#include "plan/executors/cluster/objects.h"

typedef struct {
    Job *job;
    uint64_t *hashes; /* of what each object last was */
} Watching;

static void notice(void *context, Arena *arena, size_t index, KubeChange change,
                   const Value *object) {
    Watching *watching = context;
    bool is_news = change == KUBE_SYNCED;
    if (!is_news) {
        uint64_t hash =
            change == KUBE_PRESENT ? value_hash(object_declared_part(arena, object)) : 0;
        is_news = hash != watching->hashes[index];
        watching->hashes[index] = hash;
    }
    if (is_news)
        job_suspect_drift(watching->job);
}

bool objects_watch(Objects *objects, Error *err) {
    Arena *arena = objects->job->arena;
    size_t count = objects->objects.count;
    Watching watching = {objects->job, arena_array(arena, uint64_t, count)};
    KubeTarget *targets = arena_array(arena, KubeTarget, count);
    for (size_t i = 0; i < count; i++) {
        Object *object = &objects->objects.items[i];
        if (!object_locate(objects, object, err) || !object->is_located)
            return false;
        targets[i] = object->target;
    }
    return kube_watch_each(objects->kube, &(KubeWatchers){targets, count, notice, &watching}, err);
}
