#include "module/files/content.h"

#include "base/draft.h"
#include "base/hash.h"
#include "base/path.h"
#include "module/files/rivals.h"
#include "module/files/validate.h"
#include "value/convert.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

const ArgSpec file_option_args[] = {
    ARG_GROUP(FileOptions, attributes, file_attribute_args),
    ARG_BOOL(FileOptions, backup, .fallback = "no",
             .help = "Keep the old content under a dated name beside the file."),
    ARG_STR(FileOptions, validate,
            .help = "A command that must accept the new content, with `%s` for its path."),
    {0},
};

static const FileOptions no_options;

bool content_measure(Arena *arena, Content *content, Error *err) {
    if (content->checksum.ptr)
        return true;
    if (content->kind == CONTENT_TEXT) {
        content->size = (int64_t)content->text.len;
        content->checksum = hash_text(arena, HASH_SHA1, content->text);
        return true;
    }
    struct stat info;
    content->size = fstat(content->fd, &info) == 0 ? info.st_size : 0;
    return hash_file(arena, HASH_SHA1, content->fd, "the source", &content->checksum, err);
}

bool file_has_content(Arena *arena, const FileState *file, const Content *content, bool *same,
                      Error *err) {
    *same = false;
    /* Files that the kernel makes up, as in /proc, have no blocks and no true size. */
    bool sizes_count = file->info.st_blocks && content->size;
    if (!S_ISREG(file->info.st_mode) || (sizes_count && file->info.st_size != content->size))
        return true;
    SCOPED(fd_close) int fd = file_open(file, O_RDONLY, err);
    /* Whoever cannot read a file may still be allowed to replace it. */
    if (fd < 0)
        return errno == EACCES;
    Str checksum;
    if (!hash_file(arena, HASH_SHA1, fd, file->path, &checksum, err))
        return false;
    *same = str_equal(checksum, content->checksum);
    return true;
}

static bool content_write(Task *task, const Content *content, int fd, const char *path,
                          Error *err) {
    if (content->kind == CONTENT_TEXT)
        return fd_write_all(fd, content->text, path, err);
    if (content->kind == CONTENT_FILE)
        return fd_copy(content->fd, fd, path, err);
    Str received;
    if (!task->courier->receive(task->courier, content->offer, fd, err))
        return fail_context(err, "cannot write %s", path);
    if (content->trust_size && lseek(fd, 0, SEEK_CUR) == content->size)
        return true;
    if (!hash_file(task->arena, HASH_SHA1, fd, path, &received, err))
        return false;
    return str_equal(received, content->checksum) ||
           fail(err, "the source of %s changed while it was being sent", path);
}

static bool content_load(Task *task, Content *content, const char *path, Error *err) {
    if (content->kind == CONTENT_TEXT)
        return true;
    SCOPED(fd_close) int memory = memfd_create("content", MFD_CLOEXEC);
    if (memory < 0)
        return fail_errno(err, "cannot compare %s", path);
    if (!content_write(task, content, memory, path, err))
        return false;
    lseek(memory, 0, SEEK_SET);
    content->kind = CONTENT_TEXT;
    return fd_read_all(task->arena, memory, path, &content->text, err);
}

typedef struct {
    const char *text, *header, *binary, *larger;
} DiffKeys;

/* An absent `text` is one that is too large. */
static void add_diff_side(Arena *arena, Value *entry, DiffKeys keys, const char *header, Str text) {
    map_set(arena, entry, keys.header, value_c_string(arena, header));
    if (!text.ptr)
        map_set(arena, entry, keys.larger, value_int(arena, CONTENT_DIFF_LIMIT));
    else if (memchr(text.ptr, '\0', text.len))
        map_set(arena, entry, keys.binary, value_int(arena, 1));
    else
        map_set(arena, entry, keys.text, value_string(arena, text));
}

bool file_diff_content(Task *task, const FileState *file, Content *content, Error *err) {
    if (!task->diff_mode)
        return true;
    Str before = S(""), after = {0};
    if (file->info.st_size > CONTENT_DIFF_LIMIT && S_ISREG(file->info.st_mode))
        before = (Str){0};
    else if (S_ISREG(file->info.st_mode) && !file_text(task->arena, file, &before, err))
        return false;
    if (content->size <= CONTENT_DIFF_LIMIT) {
        if (!content_load(task, content, file->path, err))
            return false;
        after = content->text.ptr ? content->text : S("");
    }
    Value *entry = map_new(task->arena);
    add_diff_side(task->arena, entry,
                  (DiffKeys){"before", "before_header", "dst_binary", "dst_larger"}, file->path,
                  before);
    add_diff_side(task->arena, entry,
                  (DiffKeys){"after", "after_header", "src_binary", "src_larger"},
                  content->label ? content->label : file->path, after);
    task_diff_entry(task, entry);
    return true;
}

/* Ansible's form: NAME.PID.DATE@TIME~. One agent makes many, so the number counts on. */
static const char *free_backup_path(Arena *arena, const FileState *file) {
    char date[32];
    struct tm now;
    strftime(date, sizeof date, "%Y-%m-%d@%H:%M:%S", localtime_r(&(time_t){time(NULL)}, &now));
    for (long number = getpid();; number++) {
        const char *path = str_format(arena, "%s.%ld.%s~", file->real, number, date).ptr;
        if (faccessat(file->folder, path_name(path), F_OK, AT_SYMLINK_NOFOLLOW) < 0)
            return path;
    }
}

static bool file_back_up(Task *task, const FileState *file, Error *err) {
    if (task_in_check_mode(task) || !S_ISREG(file->info.st_mode))
        return true;
    const char *path = free_backup_path(task->arena, file);
    SCOPED(fd_close) int old = file_open(file, O_RDONLY, err);
    SCOPED(draft_discard) Draft draft = DRAFT_NONE;
    if (old < 0 || !file_may_change(file, err) || !draft_open_in(&draft, file->folder, path, err) ||
        !fd_copy(old, draft.fd, path, err) || !file_dress_draft(task, file, draft.fd, NULL, err))
        return false;
    futimens(draft.fd, (struct timespec[]){file->info.st_atim, file->info.st_mtim});
    if (!draft_publish(&draft, err))
        return false;
    task_set_string(task, "backup_file", path);
    return true;
}

/* Whether the error in errno is one that `unsafe_writes` gets around. */
static bool may_write_in_place(Arena *arena, const FileState *file, const FileOptions *options) {
    int code = errno;
    bool allowed = options->attributes.unsafe_writes == MAYBE_YES;
    if (options->attributes.unsafe_writes == MAYBE_UNSET &&
        !value_to_bool(value_c_string(arena, getenv("ANSIBLE_UNSAFE_WRITES")), &allowed))
        return false;
    return allowed && S_ISREG(file->info.st_mode) && code != ENOSPC && code != EDQUOT &&
           code != EIO;
}

/* The mode comes first, as the new content may be secret. */
static bool write_in_place(Task *task, FileState *file, int draft, const FileOptions *options,
                           Error *err) {
    FileAttributes unlocked = options->attributes;
    unlocked.attributes = NULL;
    if (!file_init_attributes(task, file, &unlocked, err))
        return false;
    SCOPED(fd_close) int fd = file_open(file, O_WRONLY | O_TRUNC, err);
    return fd >= 0 && fd_copy(draft, fd, file->path, err);
}

/* Tasks can follow each other within one tick of the file system's clock, and whoever compares
 * times must still see that the file is newer. */
static void date_after(int draft, const struct stat *old) {
    struct stat info;
    if (fstat(draft, &info) < 0)
        return;
    struct timespec last = old->st_mtim;
    if (old->st_atim.tv_sec == info.st_mtim.tv_sec && old->st_atim.tv_nsec >= info.st_mtim.tv_nsec)
        last = old->st_atim;
    if (last.tv_sec != info.st_mtim.tv_sec || last.tv_nsec < info.st_mtim.tv_nsec)
        return;
    last.tv_nsec = MIN(last.tv_nsec + 1000, 999999999);
    futimens(draft, (struct timespec[]){last, last});
}

static bool has_validator(const FileOptions *options) {
    return options->validate && *options->validate;
}

/* The disk is waited for first, so that the turn is short. */
static bool publish(Draft *draft, const FileState *file, Str basis, Error *err) {
    if (!basis.ptr)
        return draft_publish(draft, err);
    if (file->exists && !draft_sync(draft, err))
        return false;
    SCOPED(fd_close) UNUSED int turn = folder_take_turn(file->folder, ".");
    return file_check_unchanged(file, basis, err) && draft_publish(draft, err);
}

static bool write_and_publish(Task *task, FileState *file, const Content *content,
                              const FileOptions *options, Error *err) {
    Arena *arena = task->arena;
    if (file->folder < 0)
        return fail(err, "Destination directory %s does not exist", path_parent(arena, file->path));
    SCOPED(draft_discard) Draft draft = DRAFT_NONE;
    bool beside = draft_open_in(&draft, file->folder, file->real, err);
    if (!beside) {
        if (!may_write_in_place(arena, file, options))
            return fail_context(err, "Destination %s not writable", path_parent(arena, file->path));
        draft_discard(&draft);
        if (!draft_open(&draft, path_join(arena, temporary_folder(), file->name), err))
            return false;
    }
    draft.hurried = options->in_bulk;
    if (!content_write(task, content, draft.fd, file->path, err) ||
        !file_dress_draft(task, file, draft.fd, &options->attributes, err) ||
        (has_validator(options) &&
         !validate_draft(task, options->validate, draft.fd, file->name, err)) ||
        (options->backup && !file_back_up(task, file, err)))
        return false;
    if (file->exists)
        date_after(draft.fd, &file->info);
    if (beside && publish(&draft, file, content->basis, err))
        return true;
    if (beside && err->kind == ERROR_CONFLICT) {
        const char *backup = value_text(map_get(task->result, "backup_file")).ptr;
        if (options->backup && backup)
            unlinkat(file->folder, path_name(backup), 0);
        return false;
    }
    return (!beside || may_write_in_place(arena, file, options)) &&
           write_in_place(task, file, draft.fd, options, err);
}

bool file_replace(Task *task, FileState *file, const Content *content, const FileOptions *options,
                  Error *err) {
    options = options ? options : &no_options;
    if (S_ISDIR(file->info.st_mode))
        return fail(err, "Path %s is a directory !", file->path);
    if (file->exists && !S_ISREG(file->info.st_mode) && !S_ISLNK(file->info.st_mode))
        return fail(err, "%s is not a regular file", file->path);
    if (has_validator(options) && !strstr(options->validate, "%s"))
        return fail(err, "validate must contain %%s: %s", options->validate);
    if (!file_may_change(file, err))
        return false;
    if (task_in_check_mode(task)) {
        task_changed(task);
        return file_dress_draft(task, file, -1, &options->attributes, err);
    }
    if (!write_and_publish(task, file, content, options, err))
        return false;
    task_changed(task);
    FileAttributes rest = options->attributes;
    rest.mode = NULL; /* symbols such as "g=u,u=r" must not apply twice */
    return file_refresh(file, err) && file_init_attributes(task, file, &rest, err);
}

bool file_ensure_content(Task *task, FileState *file, Content *content, const FileOptions *options,
                         Error *err) {
    bool same;
    if (!content_measure(task->arena, content, err) ||
        !file_has_content(task->arena, file, content, &same, err))
        return false;
    if (same)
        return file_ensure_attributes(task, file, options ? &options->attributes : NULL, err);
    return file_may_change(file, err) && file_diff_content(task, file, content, err) &&
           file_replace(task, file, content, options, err);
}

bool file_ensure_text(Task *task, const char *path, Str text, const FileOptions *options,
                      Error *err) {
    FileState file;
    return file_observe(task->arena, path, LINK_TARGET, &file, err) &&
           file_ensure_content(task, &file, &(Content){.text = text}, options, err);
}
