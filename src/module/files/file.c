#include "base/accounts.h"
#include "base/path.h"
#include "module/files/mode.h"
#include "module/files/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

enum { STATE_ABSENT, STATE_DIRECTORY, STATE_FILE, STATE_HARD, STATE_LINK, STATE_TOUCH };
static const char *const states[] = {"absent", "directory", "file", "hard", "link", "touch", NULL};

typedef struct {
    const char *path, *src;
    int state;
    bool recurse, force, follow, _diff_peek;
    const char *access_time, *access_time_format, *modification_time, *modification_time_format;
    FileAttributes attributes;
} FileArgs;

enum { ACCESS, MODIFICATION };

typedef struct {
    Task *task;
    const FileArgs *args;
    FileAttributes attributes;
    struct timespec times[2];
} Job;

static bool parse_time(const char *text, const char *format, bool touching, struct timespec *out,
                       Error *err) {
    text = text ? text : touching ? "now" : "preserve";
    if (strcmp(text, "now") == 0 || strcmp(text, "preserve") == 0) {
        *out = (struct timespec){.tv_nsec = strcmp(text, "now") == 0 ? UTIME_NOW : UTIME_OMIT};
        return true;
    }
    struct tm parts = {.tm_mday = 1, .tm_isdst = -1};
    const char *rest = strptime(text, format, &parts);
    if (!rest || *rest)
        return fail(err, "Error while obtaining timestamp for time %s using format %s", text,
                    format);
    *out = (struct timespec){.tv_sec = mktime(&parts)};
    return true;
}

static const Value *time_value(Arena *arena, struct timespec time) {
    return time.tv_nsec == UTIME_NOW ? value_c_string(arena, "now")
                                     : value_float(arena, timespec_seconds(time));
}

static bool time_differs(struct timespec wanted, struct timespec has) {
    return wanted.tv_nsec != UTIME_OMIT &&
           (wanted.tv_sec != has.tv_sec || wanted.tv_nsec != has.tv_nsec);
}

static bool set_times(const Job *job, const FileState *file, Error *err) {
    return task_in_check_mode(job->task) ||
           utimensat(file->folder, file->name, job->times, AT_SYMLINK_NOFOLLOW) == 0 ||
           fail_errno(err, "Error while updating modification or access time of %s", file->path);
}

static bool ensure_times(const Job *job, const FileState *file, Error *err) {
    Task *task = job->task;
    const struct timespec has[] = {file->info.st_atim, file->info.st_mtim};
    bool differs = false;
    for (int i = ACCESS; i <= MODIFICATION; i++) {
        if (!file->exists || !time_differs(job->times[i], has[i]))
            continue;
        differs = true;
        if (task->diff_mode)
            task_diff_entry(task, file_diff_entry(task->arena, file->path,
                                                  i == ACCESS ? "atime" : "mtime",
                                                  time_value(task->arena, has[i]),
                                                  time_value(task->arena, job->times[i])));
    }
    if (!differs)
        return true;
    if (!file_may_change(file, err) || !set_times(job, file, err))
        return false;
    task_changed(task);
    return true;
}

static bool ensure_details(const Job *job, FileState *file, Error *err) {
    return file_ensure_attributes(job->task, file, &job->attributes, err) &&
           ensure_times(job, file, err);
}

static bool observe(const Job *job, const char *path, FileState *file, Error *err) {
    bool follow = job->args->follow || str_ends_with(str_from(path), S("/"));
    return file_observe(job->task->arena, path, follow ? LINK_TARGET : LINK_ITSELF, file, err);
}

/* The result names what a link leads to. */
static bool observe_subject(const Job *job, FileState *file, Error *err) {
    const char *path = job->args->path;
    if (!observe(job, path, file, err))
        return false;
    task_set_string(job->task, "path", file_is_link(path) ? file->real : path);
    return true;
}

static bool ensure_file(const Job *job, Error *err) {
    FileState file;
    if (!observe_subject(job, &file, err))
        return false;
    if (!file.exists || S_ISDIR(file.info.st_mode) || S_ISLNK(file.info.st_mode)) {
        task_set_string(job->task, "state", file_state_name(&file));
        return fail(err, "file (%s) is %s, cannot continue", file.path, file_state_name(&file));
    }
    return ensure_details(job, &file, err);
}

/* A folder and those that it is in, to notice a link that leads back. */
typedef struct Descent {
    const Job *job;
    const FileState *folder;
    const struct Descent *outer;
} Descent;

static bool ensure_child(void *context, FileState *file, Error *err);

static bool ensure_recursively(const Job *job, const Descent *outer, FileState *file, Error *err) {
    for (const Descent *above = outer; above; above = above->outer)
        if (file_is_same(&above->folder->info, &file->info))
            return true;
    return ensure_details(job, file, err) &&
           (!S_ISDIR(file->info.st_mode) ||
            folder_visit(file, ensure_child, &(Descent){job, file, outer}, err));
}

/* What is below the top folder gets its turn without the help of a link. */
static bool is_below_top(Arena *arena, const Descent *descent, const FileState *file) {
    while (descent->outer)
        descent = descent->outer;
    return str_starts_with(str_from(file->real),
                           str_from(path_join(arena, descent->folder->real, "")));
}

/* A link that cannot or must not be followed costs only a warning. */
static bool ensure_link_target(const Descent *descent, const FileState *link, Error *err) {
    SCRATCH(scratch);
    Error obstacle = {.arena = scratch};
    FileState target;
    if (file_observe(scratch, link->real, LINK_TARGET, &target, &obstacle)) {
        if (!target.exists || is_below_top(scratch, descent, &target))
            return true;
        if (file_may_change(&target, &obstacle))
            return ensure_recursively(descent->job, descent, &target, err);
    }
    task_warn(descent->job->task, "%s", obstacle.message.ptr);
    return true;
}

static bool ensure_child(void *context, FileState *file, Error *err) {
    const Descent *descent = context;
    bool follow = S_ISLNK(file->info.st_mode) && descent->job->args->follow;
    return (!follow || ensure_link_target(descent, file, err)) &&
           ensure_recursively(descent->job, descent, file, err);
}

static bool ensure_directory(const Job *job, Error *err) {
    FileState folder;
    if (!observe_subject(job, &folder, err))
        return false;
    if (!folder.exists)
        return file_make_folder(job->task, &folder, &job->attributes, err) &&
               set_times(job, &folder, err);
    if (!S_ISDIR(folder.info.st_mode))
        return fail(err, "%s already exists as a %s", folder.path, file_state_name(&folder));
    return job->args->recurse ? ensure_recursively(job, NULL, &folder, err)
                              : ensure_details(job, &folder, err);
}

static bool create_empty(const Job *job, FileState *file, Error *err) {
    /* Nobody may open it before it has its mode, and keep reading what is written later. */
    FileAttributes attributes = job->attributes;
    mode_t mode = DEFFILEMODE;
    if (attributes.mode) {
        if (!mode_apply(attributes.mode, DEFFILEMODE & ~mode_umask(), &mode, err))
            return false;
        attributes.mode = value_int(job->task->arena, mode);
    }
    if (task_in_check_mode(job->task))
        return true;
    errno = ENOENT;
    if (file->folder < 0 ||
        mknodat(file->folder, file->name, S_IFREG | (mode & ACCESSPERMS), 0) < 0)
        return fail_errno(err, "Error, could not touch target %s", file->path);
    if (file_refresh(file, err) && set_times(job, file, err) &&
        file_init_attributes(job->task, file, &attributes, err))
        return true;
    unlinkat(file->folder, file->name, 0);
    return false;
}

static bool ensure_touched(const Job *job, Error *err) {
    FileState file;
    task_set_string(job->task, "dest", job->args->path);
    if (!observe(job, job->args->path, &file, err))
        return false;
    if (file.exists)
        return ensure_details(job, &file, err);
    if (!file_may_change(&file, err) || !create_empty(job, &file, err))
        return false;
    task_change_file(job->task, file.path, "state", "absent", "touch");
    return true;
}

static bool check_link_may_replace(const Job *job, const FileState *file, Error *err) {
    if (!file->exists || S_ISLNK(file->info.st_mode))
        return true;
    if (!job->args->force)
        return fail(err, "refusing to convert from %s to symlink for %s", file_state_name(file),
                    file->path);
    if (S_ISDIR(file->info.st_mode) && folder_list_optional(job->task->arena, file->real).count)
        return fail(err, "the directory %s is not empty, refusing to convert it", file->path);
    return true;
}

static bool ensure_symbolic_link(const Job *job, Error *err) {
    Task *task = job->task;
    const char *source = job->args->src;
    FileState link, target;
    task_set_string(task, "dest", job->args->path);
    if (!file_observe(task->arena, job->args->path, LINK_ITSELF, &link, err))
        return false;
    bool was_link = S_ISLNK(link.info.st_mode);
    if (!source && !was_link)
        return fail(err, "src is required for creating new symlinks");
    if (!source && !file_link_target(task->arena, &link, &source, err))
        return false;
    task_set_string(task, "src", source);

    const char *led_to = path_join(task->arena, path_parent(task->arena, link.path), source);
    bool leads_somewhere = file_exists(led_to);
    if (!leads_somewhere && job->args->src && !job->args->force)
        return fail(err,
                    "src file does not exist, use 'force=yes' if you really want to create the "
                    "link: %s",
                    led_to);
    if (!check_link_may_replace(job, &link, err) || !file_ensure_link(task, &link, source, err))
        return false;
    if (!job->args->follow)
        return was_link ? ensure_details(job, &link, err)
                        : file_init_attributes(task, &link, &job->attributes, err) &&
                              set_times(job, &link, err);
    if (!leads_somewhere) {
        task_warn(task, "Cannot set fs attributes on a non-existent symlink target. follow should "
                        "be set to False to avoid this.");
        return true;
    }
    /* Without `src`, whoever made the link has chosen its target. */
    return observe(job, job->args->src ? led_to : link.path, &target, err) &&
           ensure_details(job, &target, err);
}

static bool ensure_hard_link(const Job *job, Error *err) {
    Task *task = job->task;
    const char *path = job->args->path, *source = job->args->src;
    if (source && file_is_folder(path))
        path = path_join(task->arena, path, path_name(source));
    task_set_string(task, "dest", path);
    task_set_string(task, "src", source);
    FileState link, original;
    if (!file_observe(task->arena, path, LINK_ITSELF, &link, err))
        return false;
    bool was_hard = strcmp(file_state_name(&link), "hard") == 0;
    if (!source)
        return was_hard ? ensure_details(job, &link, err)
                        : fail(err, "src is required for creating new hardlinks");
    if (!observe(job, source, &original, err))
        return false;
    if (!original.exists)
        return fail(err, "src does not exist");
    if (link.exists && !S_ISLNK(link.info.st_mode) && !file_is_same(&link.info, &original.info) &&
        !job->args->force)
        return fail(err, "Cannot link, %s exists at destination",
                    was_hard ? "different hard link" : file_state_name(&link));
    return file_ensure_hard_link(task, &link, &original, err) &&
           ensure_details(job, &original, err);
}

static void warn_of_unknown_numbers(Task *task, const FileAttributes *attributes) {
    int64_t id;
    if (str_to_int(str_from(attributes->owner), 10, &id) && !user_by_id(task->arena, (uid_t)id))
        task_warn(task,
                  "failed to look up user with uid %s. Create user up to this point in real play",
                  attributes->owner);
    if (str_to_int(str_from(attributes->group), 10, &id) && !group_by_id(task->arena, (gid_t)id))
        task_warn(task,
                  "failed to look up group with gid %s. Create group up to this point in real play",
                  attributes->group);
}

static bool peek(Task *task, const char *path) {
    char start[8192];
    SCOPED(fd_close) int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    ssize_t count = read(fd, start, sizeof start);
    task_set_string(task, "path", path);
    task_set_bool(task, "appears_binary", count > 0 && memchr(start, '\0', (size_t)count));
    return true;
}

static int wanted_state(const FileArgs *args) {
    FileState file = {.exists = true};
    if (args->state != CHOICE_UNSET)
        return args->state;
    if (lstat(args->path, &file.info) < 0)
        return args->recurse ? STATE_DIRECTORY : STATE_FILE;
    return str_index_in(str_from(file_state_name(&file)), states);
}

static bool ensure_state(Job *job, int state, Error *err) {
    const FileArgs *args = job->args;
    if (state == STATE_ABSENT) {
        task_set_string(job->task, "path", args->path);
        task_set_string(job->task, "state", "absent");
        return file_ensure_absent(job->task, args->path, err);
    }
    if (job->task->is_for_check)
        warn_of_unknown_numbers(job->task, &args->attributes);
    if (!file_attributes_resolve(job->task, &job->attributes, err) ||
        !parse_time(args->access_time, args->access_time_format, state == STATE_TOUCH,
                    &job->times[ACCESS], err) ||
        !parse_time(args->modification_time, args->modification_time_format, state == STATE_TOUCH,
                    &job->times[MODIFICATION], err))
        return false;
    static bool (*const ensure[])(const Job *, Error *) = {
        [STATE_DIRECTORY] = ensure_directory, [STATE_FILE] = ensure_file,
        [STATE_HARD] = ensure_hard_link,      [STATE_LINK] = ensure_symbolic_link,
        [STATE_TOUCH] = ensure_touched,
    };
    return ensure[state](job, err);
}

static bool file_apply(Task *task, const void *parsed, Error *err) {
    const FileArgs *args = parsed;
    if (args->_diff_peek)
        return peek(task, args->path);
    int state = wanted_state(args);
    if (args->recurse && state != STATE_DIRECTORY)
        return fail(err, "recurse option requires state to be 'directory'");
    if (args->src && *args->src && state != STATE_LINK && state != STATE_HARD)
        return fail(err, "src option requires state to be 'link' or 'hard'.");
    if (!ensure_state(&(Job){task, args, args->attributes}, state, err))
        return false;
    if (!task->diffs) {
        const Value *path = value_c_string(task->arena, args->path);
        task_diff_field(task, "path", path, path);
    }
    return true;
}

MODULE(module_file) = {
    .name = "file",
    .summary = "Makes or removes folders and links, and sets the attributes of files.",
    .flags = MODULE_CHECK | MODULE_DIFF | MODULE_AHEAD,
    .args = ARGS(
        ARG_PATH(FileArgs, path, .required = true, .aliases = WORDS("dest", "name"),
                 .help = "The file, folder or link."),
        ARG_CHOICE(FileArgs, state, .choices = states,
                   .help = "What it should be; by default, what it is. `file` creates nothing."),
        ARG_PATH(FileArgs, src, .help = "What a `link` or a `hard` link leads to."),
        ARG_BOOL(FileArgs, recurse, .fallback = "no",
                 .help = "Also set the attributes of everything in a folder."),
        ARG_BOOL(FileArgs, force, .fallback = "no",
                 .help = "Make a link even if its target is missing or a file is in its place."),
        ARG_BOOL(FileArgs, follow, .fallback = "yes",
                 .help = "Change what a link leads to, and not the link."),
        ARG_STR(FileArgs, access_time, .help = "A time, `now` or `preserve`."),
        ARG_STR(FileArgs, access_time_format, .fallback = "%Y%m%d%H%M.%S",
                .help = "How `access_time` is written, as for strptime."),
        ARG_STR(FileArgs, modification_time, .help = "A time, `now` or `preserve`."),
        ARG_STR(FileArgs, modification_time_format, .fallback = "%Y%m%d%H%M.%S",
                .help = "How `modification_time` is written, as for strptime."),
        ARG_BOOL(FileArgs, _diff_peek, .help = "Only report whether the file `appears_binary`."),
        ARG_GROUP(FileArgs, attributes, file_attribute_args)),
    .args_size = sizeof(FileArgs),
    .apply = file_apply,
};
