#include "module/files/copy.h"

#include "base/hash.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "module/files/source.h"
#include "module/files/tree.h"

#include <fcntl.h>

/* A larger file is not read a second time, for MD5 or to verify what SSH has delivered. */
enum { LARGE_FILE = 64 << 20 };

typedef struct {
    Task *task;
    const Copy *args;
    Source source;
    FileOptions options; /* without the mode "preserve" */
    bool preserve;
    bool *outdated; /* by entry: a file needs its content, or a new folder its source's mode */
} Job;

static const Value *own_mode(const Job *job, const SourceEntry *entry) {
    return value_int(job->task->arena, entry->mode & ALLPERMS);
}

/* A file on the target is opened as `*fd`. */
static bool entry_content(const Job *job, size_t index, int *fd, Content *content, Error *err) {
    SourceEntry *entry = &job->source.items[index];
    *content =
        (Content){CONTENT_OFFER, .offer = index, .size = entry->size, .checksum = entry->checksum};
    content->trust_size = entry->size > LARGE_FILE && !job->args->checksum;
    if (!job->args->remote_src)
        return true;
    content->kind = CONTENT_FILE;
    content->label = entry->path;
    content->fd = *fd = open(entry->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (*fd < 0)
        return fail_errno(err, "Source %s not readable", entry->path);
    if (!content_measure(job->task->arena, content, err))
        return false;
    entry->checksum = content->checksum;
    return true;
}

static bool is_kept(const Job *job, const FileState *file) {
    return file->exists && !job->args->target.force;
}

static bool compare_file(const Job *job, size_t index, FileState *file, Error *err) {
    SCOPED(fd_close) int fd = -1;
    Content content;
    bool same = is_kept(job, file);
    if (!same && !(entry_content(job, index, &fd, &content, err) &&
                   file_has_content(job->task->arena, file, &content, &same, err)))
        return false;
    job->outdated[index] = !same;
    return true;
}

static bool copy_file(const Job *job, size_t index, FileState *file, Error *err) {
    FileOptions options = job->options;
    bool in_remote_tree = job->args->remote_src && index > 0;
    if (job->preserve || (in_remote_tree && job->outdated[index]))
        options.attributes.mode = own_mode(job, &job->source.items[index]);
    else if (in_remote_tree)
        options.attributes.mode = NULL;
    if (!job->outdated[index])
        return is_kept(job, file) ||
               file_ensure_attributes(job->task, file, &options.attributes, err);
    SCOPED(fd_close) int fd = -1;
    Content content;
    return entry_content(job, index, &fd, &content, err) && file_may_change(file, err) &&
           file_diff_content(job->task, file, &content, err) &&
           file_replace(job->task, file, &content, &options, err);
}

static bool copy_link(const Job *job, size_t index, FileState *link, Error *err) {
    bool was_link = S_ISLNK(link->info.st_mode);
    const FileAttributes *attributes = &job->options.attributes;
    return is_kept(job, link) ||
           (file_ensure_link(job->task, link, job->source.items[index].target, err) &&
            (was_link ? file_ensure_attributes : file_init_attributes)(job->task, link, attributes,
                                                                       err));
}

static FileAttributes new_folder_attributes(const Job *job) {
    FileAttributes attributes = job->options.attributes;
    attributes.mode = job->args->target.directory_mode;
    attributes.attributes = NULL;
    return attributes;
}

static size_t count_files(const SourceEntry *folder) {
    size_t count = 0;
    for (size_t i = 1; i <= folder->inside; i++)
        count += S_ISREG(folder[i].mode);
    return count;
}

/* As in Ansible, a folder that exists is left alone if it gets files from the controller. */
static bool copy_folder(const Job *job, size_t index, FileState *folder, Error *err) {
    FileAttributes attributes = new_folder_attributes(job);
    if (folder->exists && !S_ISDIR(folder->info.st_mode))
        return fail(err, "%s already exists as a %s", folder->path, file_state_name(folder));
    if (folder->exists) {
        const SourceEntry *entry = &job->source.items[index];
        if (job->args->remote_src)
            attributes.mode = NULL;
        else if (!entry->name[0] || count_files(entry))
            return true;
        return file_ensure_attributes(job->task, folder, &attributes, err);
    }
    bool is_named_by_dest = !job->source.items[index].name[0] &&
                            str_ends_with(str_from(job->args->target.dest), S("/"));
    job->outdated[index] = job->args->remote_src && !is_named_by_dest;
    if (job->outdated[index])
        attributes.mode =
            value_int(job->task->arena, (job->source.items[index].mode & ALLPERMS) | S_IRWXU);
    return file_make_folder(job->task, folder, &attributes, err);
}

/* A folder whose source is read-only had to be writable while it was filled. */
static bool finish_folder(const Job *job, size_t index, FileState *folder, Error *err) {
    FileAttributes attributes = {.mode = own_mode(job, &job->source.items[index])};
    return !job->outdated[index] || file_init_attributes(job->task, folder, &attributes, err);
}

/* What one pass over the tree does with each kind of entry. NULL does nothing. */
typedef bool (*Step)(const Job *job, size_t index, FileState *file, Error *err);
typedef struct {
    Step folder, file, link, filled_folder;
} Pass;

static bool walk(const Job *job, const Pass *pass, size_t index, FileState *state, Error *err) {
    SCRATCH(scratch);
    SCOPED(folder_close) Folder folder = FOLDER_NONE;
    if ((pass->folder && !pass->folder(job, index, state, err)) ||
        !folder_open(state, &folder, err))
        return false;
    const SourceEntry *entries = job->source.items;
    for (size_t i = index + 1; i <= index + entries[index].inside; i += entries[i].inside + 1) {
        mode_t type = entries[i].mode;
        FileState child;
        arena_reset(scratch);
        if (!deadline_check(0, err) ||
            !folder_child(scratch, &folder, entries[i].name, &child, err))
            return false;
        bool follow = S_ISDIR(type) || (S_ISREG(type) && job->args->target.follow);
        if (follow && S_ISLNK(child.info.st_mode) &&
            !file_observe(scratch, child.path, LINK_TARGET, &child, err))
            return false;
        Step step = S_ISLNK(type) ? pass->link : pass->file;
        if (S_ISDIR(type) ? !walk(job, pass, i, &child, err) : step && !step(job, i, &child, err))
            return false;
    }
    return !pass->filled_folder || pass->filled_folder(job, index, state, err);
}

static bool ask_for_outdated(const Job *job, Error *err) {
    Task *task = job->task;
    VEC(size_t) wanted = {0};
    for (size_t i = 0; i < job->source.count && !job->args->remote_src; i++) {
        bool shown = task->diff_mode && job->source.items[i].size <= CONTENT_DIFF_LIMIT;
        if (job->outdated[i] && (shown || !task_in_check_mode(task)))
            vec_push(task->arena, &wanted, i);
    }
    return !wanted.count || task->courier->expect(task->courier, wanted.items, wanted.count, err);
}

const Value *copy_md5sum(Arena *arena, int fd) {
    Error ignored = {.arena = arena};
    struct stat info;
    Str sum;
    bool known = fstat(fd, &info) == 0 && info.st_size <= LARGE_FILE &&
                 hash_file(arena, HASH_MD5, fd, "", &sum, &ignored);
    return known ? value_borrow(arena, sum) : &value_null;
}

static void report_content(const Job *job, size_t index, const FileState *file) {
    Task *task = job->task;
    task_set_text(task, "checksum", job->source.items[index].checksum);
    if (!job->outdated[index] && !job->args->remote_src) {
        task_set_string(task, "path", file->path);
    } else if (!task_in_check_mode(task)) {
        SCOPED(fd_close) int fd = file_open(file, O_RDONLY, &(Error){.arena = task->arena});
        task_set(task, "md5sum", copy_md5sum(task->arena, fd));
    }
}

/* The result of a tree from the controller that has just one file is that file's. */
static bool copy_only_file(const Job *job, size_t index, FileState *file, Error *err) {
    task_set_string(job->task, "dest", file->path);
    if (!copy_file(job, index, file, err))
        return false;
    report_content(job, index, file);
    return true;
}

static bool fill_tree(const Job *job, const char *path, const FileAttributes *parents, Step copy,
                      Error *err) {
    FileState top;
    return file_observe(job->task->arena, path, LINK_TARGET, &top, err) &&
           walk(job, &(Pass){.file = compare_file}, 0, &top, err) && ask_for_outdated(job, err) &&
           file_make_parents(job->task, &top, parents, err) &&
           walk(job, &(Pass){copy_folder, copy, copy_link, finish_folder}, 0, &top, err);
}

/* As in Ansible, `mode` is for the top of the copy and not for what is in it. A `dest` that is new
 * and does not end in a slash counts as a top too. */
static bool copy_remote_tree(const Job *job, const char *top, Error *err) {
    Task *task = job->task;
    const char *dest = job->args->target.dest;
    bool is_new = !file_exists(top);
    bool dest_is_top = !file_exists(dest) && !str_ends_with(str_from(dest), S("/"));
    FileAttributes parents = new_folder_attributes(job);
    if (dest_is_top)
        parents.mode = NULL;
    task_set_string(task, "dest", dest_is_top ? dest : top);
    task_set(task, "checksum", NULL);
    task_set(task, "md5sum", NULL);
    if (!fill_tree(job, top, &parents, copy_file, err))
        return false;
    for (const char *const *path = WORDS(top, dest_is_top ? dest : NULL); *path; path++) {
        FileState folder;
        if (!file_observe(task->arena, *path, LINK_TARGET, &folder, err) ||
            !(is_new ? file_init_attributes
                     : file_ensure_attributes)(task, &folder, &job->options.attributes, err))
            return false;
    }
    return true;
}

static bool copy_tree(Job *job, Error *err) {
    Task *task = job->task;
    const char *dest = job->args->target.dest;
    /* The source has no name if its path ends in a slash. */
    const char *top = path_join(task->arena, dest, job->source.items[0].name);
    job->options.in_bulk = true;
    if (job->args->remote_src)
        return copy_remote_tree(job, top, err);
    FileAttributes parents = new_folder_attributes(job);
    Step copy = count_files(job->source.items) == 1 ? copy_only_file : copy_file;
    task_set_string(task, "dest", path_join(task->arena, dest, ""));
    return job->source.count == 1 || fill_tree(job, top, &parents, copy, err);
}

static bool copy_one(const Job *job, Error *err) {
    Task *task = job->task;
    const Copy *args = job->args;
    const SourceEntry *entry = job->source.items;
    const char *dest = args->target.dest;
    bool into_folder = str_ends_with(str_from(dest), S("/"));
    if (into_folder || file_is_folder(dest)) {
        if (!entry->name[0])
            return fail(err, "can not use content with a dir as dest");
        dest = path_join(task->arena, dest, entry->name);
    }
    bool follow = args->target.follow && file_is_link(dest) && file_exists(dest);
    FileState file;
    if (!file_observe(task->arena, dest, follow ? LINK_TARGET : LINK_ITSELF, &file, err) ||
        !compare_file(job, 0, &file, err))
        return false;
    task_set_string(task, "dest", follow ? file.real : dest);
    if (is_kept(job, &file))
        return true;
    if (args->checksum && job->outdated[0] && !str_is(entry->checksum, args->checksum)) {
        task_set_text(task, "checksum", entry->checksum);
        task_set_string(task, "expected_checksum", args->checksum);
        return fail(err, "Copied file does not match the expected checksum. Transfer failed.");
    }
    FileAttributes attributes = new_folder_attributes(job);
    if ((into_folder && !file_make_parents(task, &file, &attributes, err)) ||
        !copy_file(job, 0, &file, err))
        return false;
    report_content(job, 0, &file);
    return true;
}

static bool find_source(Job *job, Error *err) {
    const Copy *args = job->args;
    if (!args->remote_src) {
        job->source = source_unpack(job->task->arena, map_get(job->task->extra, "source"));
        return job->source.count || fail(err, "src (or content) is required");
    }
    task_set_string(job->task, "src", args->src);
    if (!args->src || !file_exists(args->src))
        return fail(err, "Source %s not found", args->src ? args->src : "");
    return source_scan(job->task->arena, args->src, args->local_follow == MAYBE_YES, &job->source,
                       err);
}

static bool copy_apply(Task *task, const void *parsed, Error *err) {
    const Copy *args = parsed;
    Job job = {.task = task, .args = args, .options = args->target.options};
    job.preserve = str_is(value_text(job.options.attributes.mode), "preserve");
    if (job.preserve)
        job.options.attributes.mode = NULL;
    task->diff_as_list = true;
    if (!find_source(&job, err))
        return false;
    job.outdated = arena_array(task->arena, bool, job.source.count);
    if (!S_ISDIR(job.source.items[0].mode))
        return copy_one(&job, err);
    return file_attributes_resolve(task, &job.options.attributes, err) && copy_tree(&job, err);
}

const ArgSpec copy_target_args[] = {
    ARG_PATH(CopyTarget, dest, .required = true,
             .help = "Where it goes; a path that ends in `/` is a folder, made if need be."),
    ARG_BOOL(CopyTarget, force, .fallback = "yes",
             .help = "With `no`, a file that exists is left as it is."),
    ARG_BOOL(CopyTarget, follow, .fallback = "no",
             .help = "Write to what a link at `dest` leads to, and do not replace the link."),
    ARG_ANY(CopyTarget, directory_mode,
            .help = "The mode of new folders; those in a `remote_src` tree get their source's."),
    ARG_GROUP(CopyTarget, options, file_option_args),
    {0},
};

const ArgSpec copy_args[] = {
    ARG_PATH(Copy, src, .excludes = WORDS("content"),
             .help = "A file or a folder; with a final `/`, what the folder holds."),
    ARG_ANY(Copy, content,
            .help = "The file's text, in place of `src`. A list or map becomes JSON."),
    ARG_BOOL(Copy, remote_src, .fallback = "no", .help = "`src` is on the target."),
    ARG_BOOL(Copy, decrypt, .fallback = "yes", .help = "Decrypt sources that are vaults."),
    ARG_MAYBE(Copy, local_follow,
              .help = "Copy what the links in `src` lead to; the default unless `remote_src`."),
    ARG_STR(Copy, checksum, .help = "The SHA-1 that the source must have."),
    ARG_GROUP(Copy, target, copy_target_args),
    {0},
};

MODULE(module_copy) = {
    .name = "copy",
    .summary = "Copies a file, a folder or a text to the target.",
    .notes = "`mode: preserve` gives each file the mode of its source.",
    .flags = MODULE_CHECK | MODULE_DIFF | MODULE_AHEAD,
    .args = copy_args,
    .args_size = sizeof(Copy),
    .apply = copy_apply,
};
