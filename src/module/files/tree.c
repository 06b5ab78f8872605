#include "module/files/tree.h"

#include "base/draft.h"
#include "base/path.h"
#include "module/files/mode.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static bool create_folder(Task *task, FileState *folder, const FileAttributes *attributes,
                          Error *err);

static bool fail_not_folder(const FileState *file, Error *err) {
    return fail(err, "%s already exists as a %s", file->path, file_state_name(file));
}

bool file_make_parents(Task *task, FileState *file, const FileAttributes *attributes, Error *err) {
    if (file->folder >= 0)
        return true;
    if (!file->path[0])
        return fail(err, "the path is empty");
    SCRATCH(scratch);
    FileState parent;
    if (!file_may_change(file, err) ||
        !file_observe(scratch, path_parent(scratch, file->real), LINK_TARGET, &parent, err))
        return false;
    if (parent.exists && !S_ISDIR(parent.info.st_mode))
        return fail_not_folder(&parent, err);
    if (!parent.exists && !create_folder(task, &parent, attributes, err))
        return false;
    if (task_in_check_mode(task))
        return true;
    const char *path = file->path;
    bool found = file_observe(task->arena, file->real, LINK_ITSELF, file, err);
    file->path = path;
    return found;
}

static bool create_folder(Task *task, FileState *folder, const FileAttributes *attributes,
                          Error *err) {
    FileAttributes resolved = attributes ? *attributes : (FileAttributes){0};
    mode_t usual = ACCESSPERMS & ~mode_umask(), mode = usual;
    if (!file_may_change(folder, err) || !file_attributes_resolve(task, &resolved, err) ||
        (resolved.mode && !mode_apply(resolved.mode, S_IFDIR | usual, &mode, err)) ||
        !file_make_parents(task, folder, &resolved, err))
        return false;
    if (task_in_check_mode(task))
        return true;
    /* It is never more open than it will be. Another process may be making it too. */
    mode_t at_first = ACCESSPERMS & ~(usual & ~mode);
    if (mkdirat(folder->folder, folder->name, at_first | S_IRWXU) < 0 && errno != EEXIST)
        return fail_errno(err, "There was an issue creating %s as requested", folder->path);
    if (!file_refresh(folder, err))
        return false;
    if (!S_ISDIR(folder->info.st_mode))
        return fail_not_folder(folder, err);
    if (resolved.mode) {
        /* Symbols start from the usual mode, with what the folder has inherited. */
        if (!mode_apply(resolved.mode, folder->info.st_mode | usual, &mode, err))
            return false;
        resolved.mode = value_int(task->arena, mode);
    }
    return file_init_attributes(task, folder, &resolved, err);
}

bool file_make_folder(Task *task, FileState *folder, const FileAttributes *attributes, Error *err) {
    if (!create_folder(task, folder, attributes, err))
        return false;
    task_change_file(task, folder->path, "state", "absent", "directory");
    return true;
}

/* A hard link to `source`, or else a symbolic one to `target`. */
static bool put_link(FileState *file, const FileState *source, const char *target, Error *err) {
    char temporary[32];
    draft_pick_name(temporary);
    const char *name = file->exists ? temporary : file->name;
    errno = ENOENT;
    if (file->folder < 0 || (source ? linkat(source->folder, source->name, file->folder, name, 0)
                                    : symlinkat(target, file->folder, name)) < 0)
        return fail_errno(err, "Error while linking %s", file->path);
    if (file->exists &&
        ((S_ISDIR(file->info.st_mode) && unlinkat(file->folder, file->name, AT_REMOVEDIR) < 0) ||
         renameat(file->folder, temporary, file->folder, file->name) < 0)) {
        error_set_errno(err, "Error while replacing %s", file->path);
        unlinkat(file->folder, temporary, 0);
        return false;
    }
    return file_refresh(file, err);
}

bool file_ensure_link(Task *task, FileState *file, const char *target, Error *err) {
    const char *old_target = NULL, *old_state = file_state_name(file);
    if (S_ISLNK(file->info.st_mode) && !file_link_target(task->arena, file, &old_target, err))
        return false;
    if (old_target && strcmp(old_target, target) == 0)
        return true;
    if (!file_may_change(file, err) ||
        (!task_in_check_mode(task) && !put_link(file, NULL, target, err)))
        return false;
    if (old_target)
        task_change_file(task, file->path, "src", old_target, target);
    else
        task_change_file(task, file->path, "state", old_state, "link");
    return true;
}

bool file_ensure_hard_link(Task *task, FileState *file, const FileState *original, Error *err) {
    if (file->exists && file_is_same(&file->info, &original->info))
        return true;
    const char *old_state = file_state_name(file);
    if (!file_may_change(file, err) || !file_may_change(original, err) ||
        (!task_in_check_mode(task) && !put_link(file, original, NULL, err)))
        return false;
    task_change_file(task, file->path, "state", old_state, "hard");
    return true;
}

static bool delete_tree(UNUSED void *context, FileState *file, Error *err) {
    bool is_folder = S_ISDIR(file->info.st_mode);
    if (is_folder && !folder_visit(file, delete_tree, NULL, err))
        return false;
    return unlinkat(file->folder, file->name, is_folder ? AT_REMOVEDIR : 0) == 0 ||
           errno == ENOENT || fail_errno(err, "cannot remove %s", file->path);
}

typedef struct {
    Arena *arena;
    Value *folders, *files;
} Listing;

static bool list_child(void *context, FileState *file, Error *err) {
    Listing *listing = context;
    bool is_folder = S_ISDIR(file->info.st_mode);
    list_push(listing->arena, is_folder ? listing->folders : listing->files,
              value_c_string(listing->arena, file->path));
    return !is_folder || folder_visit(file, list_child, listing, err);
}

static bool diff_removal(Task *task, const FileState *file, Error *err) {
    Arena *arena = task->arena;
    Value *entry =
        file_diff_entry(arena, file->path, "state", value_c_string(arena, file_state_name(file)),
                        value_c_string(arena, "absent"));
    if (S_ISDIR(file->info.st_mode)) {
        Listing listing = {arena, list_new(arena), list_new(arena)};
        if (!folder_visit(file, list_child, &listing, err))
            return false;
        Value *before = map_clone(arena, map_get(entry, "before")), *content = map_new(arena);
        map_set(arena, content, "directories", listing.folders);
        map_set(arena, content, "files", listing.files);
        map_set(arena, before, "path_content", content);
        map_set(arena, entry, "before", before);
    }
    task_diff_entry(task, entry);
    return true;
}

bool file_ensure_absent(Task *task, const char *path, Error *err) {
    FileState file;
    if (!file_observe(task->arena, path, LINK_ITSELF, &file, err))
        return false;
    if (!file.exists)
        return true;
    /* The system would refuse these only after the folder had been emptied. */
    if (str_is_one_of(str_from(file.name), WORDS(".", "..")))
        return fail(err, "refusing to remove %s: name the folder itself", path);
    if (!file_may_change(&file, err) || (task->diff_mode && !diff_removal(task, &file, err)) ||
        (!task_in_check_mode(task) && !delete_tree(NULL, &file, err)))
        return false;
    task_changed(task);
    return true;
}
