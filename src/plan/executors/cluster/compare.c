/* How the cluster differs from the declared objects. */
#include "plan/executors/cluster/objects.h"
#include "plan/job/job.h"
#include "resource/object.h"

static bool note_difference(Job *job, Object *object, const Value *before, const Value *after,
                            Error *err) {
    SCRATCH(scratch);
    job->differs = object->differs = true;
    return resource_write_redacted_diff(
        &job->diff, str_from(object_name_in_cluster(scratch, object)),
        job_sanitize_value(job, scratch, before), job_sanitize_value(job, scratch, after), err);
}

/* The server says what an apply would leave, with its defaults and other managers' fields. If the
 * object changed between the two requests, the difference may not be ours. */
static bool read_both(Arena *arena, Objects *objects, Object *object, const Value **live,
                      const Value **applied, Error *err) {
    enum { TRIES = 10 };
    KubeWrite trial = {KUBE_APPLY, object->manifest, .force = true, .dry_run = true};
    for (int tries = 0; tries < TRIES; tries++) {
        if (!kube_find(arena, objects->kube, &object->target, live, err))
            return false;
        /* The server would accept an apply, and delete the object all the same. Healing need not
         * wait for that, as it looks again. */
        object->is_leaving = !objects->job->is_healing && kube_metadata(*live, "deletionTimestamp");
        if (object->is_leaving) {
            *live = NULL;
            return true;
        }
        /* What a new object needs may not be there before the rest is applied. */
        if (!*live)
            return !objects->job->is_dry_run ||
                   kube_write(arena, objects->kube, &object->target, &trial, NULL, err) ||
                   err->kind == ERROR_NOT_FOUND;
        if (!kube_write(arena, objects->kube, &object->target, &trial, applied, err))
            return false;
        if (str_equal(str_from(kube_metadata(*live, "resourceVersion")),
                      str_from(kube_metadata(*applied, "resourceVersion"))))
            break;
    }
    return true;
}

static bool compare(Objects *objects, Object *object, Error *err) {
    SCRATCH(scratch);
    const Value *live = NULL, *applied = NULL;
    if (object->is_located && !read_both(scratch, objects, object, &live, &applied, err))
        return fail_context(err, "%s", object_name_in_cluster(scratch, object));
    /* A Job is a one-shot step, and the cluster may clear it away once it has ended. */
    bool has_run = !objects->job->is_new && object_says(object->manifest, "kind", "Job");
    object->is_settled = live ? object_is_bare_namespace(object) : has_run;
    if (object->is_settled)
        return true;
    if (!live)
        return note_difference(objects->job, object, NULL, object->manifest, err);
    live = object_declared_part(scratch, live);
    applied = object_declared_part(scratch, applied);
    if (!value_equal(live, applied))
        return note_difference(objects->job, object, live, applied, err);
    object->is_settled = has_run;
    return true;
}

/* Only a hint: the server may spell a value in its own way, or add to a list. */
static bool shows(const Value *live, const Value *declared) {
    if (declared->kind != VALUE_MAP && declared->kind != VALUE_LIST)
        return value_is_none(declared) || (live && value_equal(live, declared));
    for (size_t i = 0; i < map_count(declared); i++)
        if (!shows(map_get_str(live, value_text(declared->entries[i].key)),
                   declared->entries[i].value))
            return false;
    for (size_t i = 0; i < list_count(declared); i++)
        if (i >= list_count(live) || !shows(live->items[i], declared->items[i]))
            return false;
    return true;
}

static Str collection_of(Arena *arena, const KubeTarget *target) {
    return str_format(arena, "%s %s %s", kube_api_version(arena, &target->kind),
                      target->kind.plural, target->kind.namespaced ? target->namespace : "");
}

static Str place_of(Arena *arena, const KubeTarget *target, const char *name) {
    return str_format(arena, "%s %s", collection_of(arena, target).ptr, name ? name : "");
}

/* One list takes the place of many reads. Those that it lacks, also if it is refused, are read. */
static const Value *list_crowded(Arena *arena, const Objects *objects) {
    enum { CROWD = 16 };
    Value *counts = map_new(arena), *listed = map_new(arena);
    for (size_t i = 0; i < objects->objects.count; i++) {
        if (!objects->objects.items[i].is_located)
            continue;
        KubeTarget all = objects->objects.items[i].target;
        Str collection = collection_of(arena, &all);
        const Value *earlier = map_get_str(counts, collection), *found;
        int64_t count = earlier ? earlier->integer + 1 : 1;
        map_set_str(arena, counts, collection, value_int(arena, count));
        all.name = NULL;
        if (count != CROWD ||
            !kube_list(arena, objects->kube, &all, &found, &(Error){.arena = arena}))
            continue;
        for (size_t j = 0; j < found->count; j++)
            map_set_str(arena, listed,
                        place_of(arena, &all, kube_metadata(found->items[j], "name")),
                        found->items[j]);
    }
    return listed;
}

static bool compare_if_suspect(Objects *objects, Object *object, const Value *listed, Error *err) {
    SCRATCH(scratch);
    const KubeTarget *target = &object->target;
    if (!object->is_located)
        return compare(objects, object, err);
    const Value *live = map_get_str(listed, place_of(scratch, target, target->name));
    return (live || kube_find(scratch, objects->kube, target, &live, err)) &&
           ((live && shows(live, object->manifest)) || compare(objects, object, err));
}

static bool compare_suspects(Objects *objects, Error *err) {
    SCRATCH(scratch);
    const Value *listed = list_crowded(scratch, objects);
    for (size_t i = 0; i < objects->objects.count; i++)
        if (!objects->objects.items[i].is_foreign &&
            !compare_if_suspect(objects, &objects->objects.items[i], listed, err))
            return false;
    return true;
}

bool objects_compare(Objects *objects, Error *err) {
    Job *job = objects->job;
    /* What is missing or plainly edited does not wait for the dry runs of hundreds of others.
     * Restoring it brings another observation. */
    if (job->is_healing && !compare_suspects(objects, err))
        return false;
    if (job->is_healing && job->differs)
        return true;
    for (size_t i = 0; i < objects->objects.count; i++)
        if (!objects->objects.items[i].is_foreign &&
            !compare(objects, &objects->objects.items[i], err))
            return false;
    return true;
}

const char *objects_describe_differing(const Objects *objects) {
    Arena *arena = objects->job->arena;
    const char *first = "nothing";
    size_t count = 0;
    for (size_t i = 0; i < objects->objects.count; i++)
        if (objects->objects.items[i].differs && count++ == 0)
            first = object_name_in_cluster(arena, &objects->objects.items[i]);
    return count > 1 ? str_format(arena, "%s and %zu more", first, count - 1).ptr : first;
}
