#include "base/path.h"
#include "module/archives/pack.h"
#include "module/files/content.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <unistd.h>

static const char *const formats[] = {"tar", "gz", "bz2", "xz", "zip", NULL};
static const Packing packings[] = {PACKING_TAR, PACKING_GZIP, PACKING_BZIP2, PACKING_XZ,
                                   PACKING_ZIP};

typedef struct {
    StrList path, exclude_path, exclusion_patterns;
    const char *dest;
    int format;
    bool force_archive, remove;
    FileAttributes attributes;
} Archive;

typedef struct {
    Arena *arena;
    const Archive *args;
    StrList targets, missing;
    Str root;         /* what the names in the archive leave out */
    bool is_compress; /* of a single file, which keeps no name */
    FileState dest;
    PackedFiles files;
} Plan;

static bool is_glob(const char *path) {
    return strpbrk(path, "*?");
}

static StrList expand(Arena *arena, StrList patterns) {
    StrList paths = {0};
    for (size_t i = 0; i < patterns.count; i++) {
        const char *pattern = path_expand(arena, patterns.items[i].ptr);
        glob_t found = {0};
        if (!is_glob(pattern))
            vec_push(arena, &paths, str_from(pattern));
        else if (glob(pattern, GLOB_NOESCAPE, NULL, &found) == 0)
            for (size_t match = 0; match < found.gl_pathc; match++)
                vec_push(arena, &paths, str_copy(arena, str_from(found.gl_pathv[match])));
        globfree(&found);
    }
    return paths;
}

/* The deepest folder above all the paths, with its slash. */
static Str common_root(StrList paths) {
    Str root = paths.items[0];
    for (size_t i = 0; i < paths.count; i++) {
        root.len = str_find_last(root, S("/")) + 1;
        while (!str_starts_with(paths.items[i], root))
            root.len = str_find_last(str_slice(root, 0, root.len - 1), S("/")) + 1;
    }
    return root;
}

static bool choose_sources(Task *task, Plan *plan, Error *err) {
    const Archive *args = plan->args;
    Arena *arena = task->arena;
    StrList expanded = expand(arena, args->path), excluded = expand(arena, args->exclude_path),
            paths = {0};
    task_set(task, "expanded_paths", list_of_strings(arena, expanded));
    task_set(task, "expanded_exclude_paths", list_of_strings(arena, excluded));
    strlist_sort(expanded);
    for (size_t i = 0; i < expanded.count; i++) {
        Str path = expanded.items[i];
        if (strlist_has(excluded, path) || (i && str_equal(path, expanded.items[i - 1])))
            continue;
        vec_push(arena, &paths, path);
        StrList *list =
            file_exists(path.ptr) || file_is_link(path.ptr) ? &plan->targets : &plan->missing;
        vec_push(arena, list, path);
    }
    if (!paths.count)
        return fail(err, "Error, no source paths were found");
    plan->root = common_root(paths);
    plan->is_compress =
        !args->force_archive && paths.count == 1 && !file_is_folder(paths.items[0].ptr);
    for (size_t i = 0; i < args->path.count; i++)
        plan->is_compress &= !is_glob(args->path.items[i].ptr);
    if (!args->dest && !plan->is_compress)
        return fail(err, "Error, must specify \"dest\" when archiving multiple files or trees");
    const char *dest =
        args->dest ? args->dest
                   : str_format(arena, "%s.%s", paths.items[0].ptr, formats[args->format]).ptr;
    return file_observe(arena, dest, LINK_TARGET, &plan->dest, err);
}

static bool is_left_out(const Plan *plan, const PackedFile *file) {
    StrList patterns = plan->args->exclusion_patterns;
    for (size_t i = 0; i < patterns.count; i++)
        if (fnmatch(patterns.items[i].ptr, file->name, FNM_NOESCAPE) == 0 ||
            fnmatch(patterns.items[i].ptr, file->path, FNM_NOESCAPE) == 0)
            return true;
    return S_ISSOCK(file->info.st_mode) ||
           (plan->dest.exists && file_is_same(&file->info, &plan->dest.info));
}

static void add_file(Plan *plan, const char *path, const struct stat *info) {
    PackedFile file = {.path = str_to_c(plan->arena, str_from(path)), .info = *info};
    file.name = file.path + plan->root.len;
    if (!is_left_out(plan, &file))
        vec_push(plan->arena, &plan->files, file);
}

static bool add_tree(void *plan, FileState *file, Error *err) {
    add_file(plan, file->path, &file->info);
    return !S_ISDIR(file->info.st_mode) || folder_visit(file, add_tree, plan, err);
}

/* As in Ansible, a folder that `path` names has no entry of its own. */
static bool add_target(Plan *plan, const char *path, Error *err) {
    SCRATCH(scratch);
    FileState file;
    bool follows = plan->is_compress || file_is_folder(path);
    if (!file_observe(scratch, path, follows ? LINK_TARGET : LINK_ITSELF, &file, err) ||
        (plan->args->remove && !file_may_change(&file, err)))
        return false;
    if (!S_ISDIR(file.info.st_mode)) {
        add_file(plan, path, &file.info);
        return true;
    }
    if (plan->args->remove &&
        str_starts_with(str_from(plan->dest.real), str_from(path_join(scratch, file.real, ""))))
        return fail(err,
                    "Error, created archive can not be contained in source paths when remove=true");
    return folder_visit(&file, add_tree, plan, err);
}

static bool remove_path(const char *path, Error *err) {
    SCRATCH(scratch);
    FileState file;
    return file_observe(scratch, path, LINK_ITSELF, &file, err) && file_may_change(&file, err) &&
           (unlinkat(file.folder, file.name, S_ISDIR(file.info.st_mode) ? AT_REMOVEDIR : 0) == 0 ||
            errno == ENOENT || errno == ENOTEMPTY || fail_errno(err, "Error deleting %s", path));
}

/* Only what is in the archive goes, and the folders that this leaves empty. */
static bool remove_sources(Task *task, const Plan *plan, Error *err) {
    if (plan->files.count)
        task_changed(task);
    if (task_in_check_mode(task))
        return true;
    SCOPED(fd_close) int archive = file_open(&plan->dest, O_RDONLY, err);
    if (archive < 0 || fsync(archive) < 0)
        return fail_errno(err, "cannot be sure that %s is on the disk", plan->dest.path);
    for (size_t i = plan->files.count; i-- > 0;)
        if (!remove_path(plan->files.items[i].path, err))
            return false;
    for (size_t i = 0; i < plan->targets.count; i++)
        if (file_is_folder(plan->targets.items[i].ptr) &&
            !remove_path(plan->targets.items[i].ptr, err))
            return false;
    return true;
}

static bool has_only_folders(PackedFiles files) {
    for (size_t i = 0; i < files.count; i++)
        if (!S_ISDIR(files.items[i].info.st_mode))
            return false;
    return true;
}

static bool write_archive(Task *task, Plan *plan, Error *err) {
    const Archive *args = plan->args;
    if (!task_need_libraries(task, err))
        return false;
    for (size_t i = 0; i < plan->targets.count; i++)
        if (!add_target(plan, plan->targets.items[i].ptr, err))
            return false;
    Packing packing = packings[args->format];
    if (plan->is_compress && !plan->files.count)
        return fail(err, "%s is excluded, or is the destination itself",
                    plan->targets.items[0].ptr);
    /* The folders that an earlier `remove` had to leave must not replace its archive. */
    if (args->remove && plan->dest.exists && has_only_folders(plan->files))
        return file_ensure_attributes(task, &plan->dest, &args->attributes, err);
    SCOPED(draft_discard) Draft spool = DRAFT_NONE;
    if (!file_open_spool(task, &plan->dest, &spool, err) ||
        !pack_files(plan->files, packing, plan->is_compress && packing != PACKING_TAR, spool.fd,
                    err) ||
        !file_ensure_content(task, &plan->dest, &(Content){.kind = CONTENT_FILE, .fd = spool.fd},
                             &(FileOptions){.attributes = args->attributes}, err))
        return false;
    return !args->remove || remove_sources(task, plan, err);
}

static const char *dest_state(const Plan *plan) {
    if (plan->targets.count)
        return plan->missing.count ? "incomplete" : plan->is_compress ? "compress" : "archive";
    if (!plan->dest.exists)
        return "absent";
    bool holds_many =
        str_contains(str_from(plan->dest.name), S(".tar")) ||
        str_is_one_of(str_from(path_extension(plan->dest.name)), WORDS(".tgz", ".tbz2", ".zip"));
    return holds_many ? "archive" : "compress";
}

static bool archive_apply(Task *task, const void *parsed, Error *err) {
    Arena *arena = task->arena;
    Plan plan = {.arena = arena, .args = parsed};
    if (!choose_sources(task, &plan, err))
        return false;
    task_set_string(task, "dest", plan.dest.path);
    task_set_text(task, "arcroot", plan.root);
    task_set(task, "missing", list_of_strings(arena, plan.missing));
    if (!(plan.targets.count
              ? write_archive(task, &plan, err)
              : file_ensure_attributes(task, &plan.dest, &plan.args->attributes, err)))
        return false;
    Value *archived = list_new(arena);
    for (size_t i = 0; i < plan.files.count; i++)
        list_push(arena, archived, value_c_string(arena, plan.files.items[i].path));
    task_set(task, "archived", archived);
    task_set_string(task, "dest_state", dest_state(&plan));
    return true;
}

MODULE(module_archive) = {
    .name = "community.general.archive",
    .summary = "Packs files on the host into an archive, or compresses one file.",
    .notes =
        "The same files give the same bytes, so the archive is replaced only when they change.",
    .flags = MODULE_CHECK | MODULE_DIFF,
    .args = ARGS(
        ARG_STRINGS(Archive, path, .required = true, .help = "Files, folders or globs."),
        ARG_PATH(Archive, dest,
                 .help = "The archive; for a single file, its name and the format by default."),
        ARG_CHOICE(Archive, format, .choices = formats, .fallback = "gz",
                   .help = "How to pack them."),
        ARG_STRINGS(Archive, exclude_path, .help = "Paths or globs to take out of `path`."),
        ARG_STRINGS(Archive, exclusion_patterns,
                    .help = "Shell patterns for what to leave out, at any depth."),
        ARG_BOOL(Archive, force_archive, .fallback = "no",
                 .help = "Make a tar archive even of a single file."),
        ARG_BOOL(Archive, remove, .fallback = "no", .help = "Remove what was packed."),
        ARG_GROUP(Archive, attributes, file_attribute_args)),
    .args_size = sizeof(Archive),
    .apply = archive_apply,
};
