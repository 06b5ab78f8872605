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
#include <sys/stat.h>
#include <unistd.h>

bool job_is_state_file(const Job *job, const char *path) {
    const Store *store = job->inside->host->store;
    return store && store_owns_file(store, path);
}

/* The folders that lead to a path. A link to one of them would be followed without end. */
typedef struct Trail {
    const struct Trail *outer;
    struct stat folder;
} Trail;

static bool trail_has(const Trail *trail, const struct stat *folder) {
    for (; trail; trail = trail->outer)
        if (trail->folder.st_dev == folder->st_dev && trail->folder.st_ino == folder->st_ino)
            return true;
    return false;
}

typedef struct {
    Arena *arena;
    const Store *store;
    Value *hashes;
} Tree;

static void hash_entry(const Tree *tree, const Trail *trail, const char *path, const char *name) {
    SCRATCH(scratch);
    struct stat status;
    if (interrupted() || (tree->store && store_owns_file(tree->store, path)) ||
        stat(path, &status) < 0 || trail_has(trail, &status))
        return;
    StrList names = S_ISDIR(status.st_mode) ? folder_list_optional(scratch, path) : (StrList){0};
    for (size_t i = 0; i < names.count; i++)
        if (!str_is(names.items[i], ".git"))
            hash_entry(tree, &(Trail){trail, status}, path_join(scratch, path, names.items[i].ptr),
                       path_join(scratch, name, names.items[i].ptr));
    SCOPED(fd_close) int fd = S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    Str hash;
    if (fd >= 0 && hash_file(scratch, HASH_SHA256, fd, path, &hash, &(Error){.arena = scratch}))
        map_put(tree->arena, tree->hashes, value_c_string(tree->arena, name),
                value_string(tree->arena, hash));
}

bool job_hash_files(Job *job, const char *path, const char *name, Value *hashes, Error *err) {
    if (access(path, R_OK) < 0)
        return fail_errno(err, "cannot read %s", path);
    hash_entry(&(Tree){job->arena, job->inside->host->store, hashes}, NULL, path, name);
    return deadline_check(0, err);
}

static void digest_tree(Buf *digest, const Store *store, const char *path) {
    SCRATCH(scratch);
    Value *hashes = map_new(scratch);
    hash_entry(&(Tree){scratch, store, hashes}, NULL, path,
               file_is_folder(path) ? "" : path_name(path));
    for (size_t i = 0; i < hashes->count; i++)
        buf_format(digest, "%s/%s", hashes->entries[i].key->text.ptr,
                   hashes->entries[i].value->text.ptr);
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
                        path_join(scratch, plan->source.folder, paths.items[j].ptr));
    }
    return token_of(buf_str(&digest));
}
