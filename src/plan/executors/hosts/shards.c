#include "plan/executors/hosts/shards.h"

#include "plan/executors/hosts/grid.h"
#include "value/convert.h"

#include <inttypes.h>

static void add_texts(Arena *arena, StrList *all, const Value *list) {
    for (size_t i = 0; i < list_count(list); i++)
        vec_push(arena, all, str_copy(arena, value_text(list->items[i])));
}

static void add_recap(Buf *summary, const Shard *shards, size_t count) {
    SCRATCH(scratch);
    StrList lines = {0};
    for (size_t i = 0; i < count; i++)
        add_texts(scratch, &lines, map_get(shards[i].published, SHARD_RECAP));
    strlist_sort(lines);
    if (lines.count)
        buf_format(summary, "\nPLAY RECAP of %zu shards\n%s\n", count,
                   str_join(scratch, lines, S("\n")).ptr);
}

static void publish_grid(Job *job, const Shard *shards, size_t count) {
    SCRATCH(scratch);
    Value *grids = list_new(scratch);
    for (size_t i = 0; i < count; i++)
        if (map_count(map_get(shards[i].published, "grid")))
            list_push(scratch, grids, map_get(shards[i].published, "grid"));
    if (grids->count)
        job_publish(job, "grid", grids_merge(scratch, grids));
}

/* A refusal is the same in every shard, and is said once. */
static bool fail_if_any_did(Arena *arena, const Shard *shards, size_t count, Error *err) {
    StrList causes = {0}, parts = {0};
    size_t failed = 0;
    for (size_t i = 0; i < count; i++) {
        failed += shards[i].error.ptr != NULL;
        if (!shards[i].error.ptr || strlist_has(causes, shards[i].error))
            continue;
        vec_push(arena, &causes, shards[i].error);
        vec_push(arena, &parts,
                 str_format(arena, "shard %zu: %.*s", i + 1, STR_ARG(shards[i].error)));
    }
    if (failed == count && causes.count == 1)
        return fail(err, "%.*s", STR_ARG(causes.items[0]));
    return !failed || fail(err, "%zu of %zu shards failed; %s", failed, count,
                           str_join(arena, parts, S("; ")).ptr);
}

bool shards_merge(Job *job, const Shard *shards, size_t count, Buf *summary, Error *err) {
    Arena *arena = job->arena;
    StrList hosts = {0};
    int64_t changed = 0, own;
    size_t listed = 0;
    for (size_t i = 0; i < count; i++) {
        const Value *hash = map_get(shards[i].outputs, "fileHash");
        const Value *names = map_get(shards[i].outputs, "hosts");
        if (hash)
            job_set_output(job, "fileHash", value_copy(arena, hash));
        listed += names != NULL;
        add_texts(arena, &hosts, names);
        if (value_to_int(map_get(shards[i].outputs, "changed") ?: &value_null, &own))
            changed += own;
    }
    add_recap(summary, shards, count);
    publish_grid(job, shards, count);
    if (!fail_if_any_did(arena, shards, count, err))
        return false;
    /* A shard that has found a difference, or is superseded, names no hosts. */
    if (listed < count)
        return true;
    strlist_sort(hosts);
    job_set_output(job, "hosts", list_of_strings(arena, hosts));
    job_set_output(job, "changed", value_int(arena, changed));
    job_set_message(job, "%" PRId64 " changes on %zu hosts in %zu shards", changed, hosts.count,
                    count);
    return hosts.count || fail(err, "no host matched");
}
