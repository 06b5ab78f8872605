/* The local files that actions name. */
#include "base/file.h"
#include "base/hash.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "plan/job/job.h"
#include "plan/reconcile/inputs.h"
#include "plan/template.h"
#include "plan/tenancy.h"

#include <fcntl.h>

bool job_is_state_file(const Job *job, const char *path) {
    const Store *store = job->inside->host->store;
    return store && store_owns_file(store, path);
}

static void digest_tree(Buf *digest, const Store *store, const char *path, int depth) {
    enum { DEPTH_LIMIT = 16 };
    SCRATCH(scratch);
    if (depth > DEPTH_LIMIT || interrupted() || store_owns_file(store, path))
        return;
    StrList names = folder_list_optional(scratch, path);
    for (size_t i = 0; i < names.count; i++)
        if (!str_is(names.items[i], ".git"))
            digest_tree(digest, store, path_join(scratch, path, names.items[i].ptr), depth + 1);
    SCOPED(fd_close) int fd = file_is_regular(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    Str hash;
    if (fd >= 0 && hash_file(scratch, HASH_SHA256, fd, path, &hash, &(Error){.arena = scratch}))
        buf_format(digest, "%s/%s", path_name(path), hash.ptr);
}

StrList files_named(Arena *arena, const Plan *plan, const PlanAction *action) {
    StrList found = {0};
    for (const char *const *key = action->executor->files; key && *key; key++) {
        const Value *root = inputs_common(arena, plan), *rendered;
        const Value *items = list_wrap(arena, map_get(action->parameters, *key));
        for (size_t i = 0; i < items->count; i++) {
            if (!plan_render_value(arena, items->items[i], root, &rendered,
                                   &(Error){.arena = arena}))
                continue;
            const Value *paths = list_wrap(arena, rendered);
            for (size_t j = 0; j < paths->count; j++)
                if (value_text(paths->items[j]).len)
                    vec_push(arena, &found,
                             str_from(path_expand_home(arena, paths->items[j]->text.ptr)));
        }
    }
    return found;
}

Token files_digest(const JobHost *host) {
    SCRATCH(scratch);
    const Plan *plan = host->plan;
    Buf digest = {.arena = scratch};
    for (size_t i = 0; i < plan->actions.count && !tenancy_get(); i++) {
        StrList paths = files_named(scratch, plan, &plan->actions.items[i]);
        for (size_t j = 0; j < paths.count; j++)
            digest_tree(&digest, host->store,
                        path_join(scratch, plan->source.folder, paths.items[j].ptr), 0);
    }
    return token_of(buf_str(&digest));
}
