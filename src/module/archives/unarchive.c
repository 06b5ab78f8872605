#include "module/archives/unarchive.h"

#include "http/http.h"
#include "module/archives/unpack.h"
#include "module/files/content.h"
#include "module/network/download.h"
#include "wire/codec.h"

#include <fcntl.h>

typedef struct {
    const char *src, *dest, *creates;
    StrList include, exclude, extra_opts;
    Maybe copy, remote_src;
    bool decrypt, keep_newer, list_files, validate_certs;
    int64_t io_buffer_size;
    FileAttributes attributes;
} Unarchive;

static const char *const handlers[] = {
    [PACKING_TAR] = "TarArchive",       [PACKING_GZIP] = "TgzArchive",
    [PACKING_BZIP2] = "TarBzipArchive", [PACKING_XZ] = "TarXzArchive",
    [PACKING_ZSTD] = "TarZstdArchive",  [PACKING_ZIP] = "ZipArchive"};

static bool locate(Task *task, const Unarchive *args, const char **path, Error *err) {
    Str problem = value_text(map_get(task->extra, "problem"));
    if (problem.ptr)
        return fail(err, "%s", problem.ptr);
    if (!task_need_libraries(task, err))
        return false;
    *path = args->src;
    if (args->remote_src != MAYBE_YES && args->copy != MAYBE_NO)
        return file_receive(task, OFFER_ARCHIVE, "source", path, err);
    if (is_url(args->src))
        return download_file(task, args->src,
                             (DownloadOptions){.skip_verification = !args->validate_certs}, path,
                             err);
    return file_exists(*path) || fail(err, "Source '%s' does not exist", *path);
}

static void report(Task *task, const Unarchive *args, const Unpacking *unpacking) {
    task_set_string(task, "handler", handlers[unpacking->packing]);
    if (!args->list_files)
        return;
    Value *files = list_new(task->arena);
    for (size_t i = 0; i < unpacking->members.count; i++)
        if (!unpacking->members.items[i].implied)
            list_push(task->arena, files,
                      value_c_string(task->arena, unpacking->members.items[i].entry.name));
    task_set(task, "files", files);
}

/* Whether the listing shows that nothing must be written. A fault is left for the archive. */
static bool listing_suffices(Unpacking *unpacking) {
    Task *task = unpacking->task;
    Error ignored = {.arena = task->arena};
    const char *path;
    Str encoded;
    const Value *listing;
    return map_get(task->extra, "listed") &&
           file_receive(task, OFFER_LISTING, "listing", &path, &ignored) &&
           file_map(task->arena, path, &encoded, &ignored) &&
           wire_decode(task->arena, encoded, &listing, &ignored) &&
           unpack_survey(unpacking, listing, &ignored) && !unpack_must_write(unpacking);
}

static bool open_archive(Task *task, const Unarchive *args, int *fd, Error *err) {
    const char *path;
    FileState source;
    return locate(task, args, &path, err) &&
           file_observe(task->arena, path, LINK_TARGET, &source, err) &&
           (*fd = file_open(&source, O_RDONLY, err)) >= 0;
}

static bool unpack(Task *task, const Unarchive *args, const FileState *destination, Error *err) {
    Unpacking unpacking = {.task = task,
                           .destination = destination,
                           .selection = {.include = args->include,
                                         .exclude = args->exclude,
                                         .keep_newer = args->keep_newer},
                           .attributes = args->attributes,
                           .chunk = (size_t)MIN(MAX(args->io_buffer_size, 4096), 64 << 20)};
    if (!selection_add_options(task->arena, &unpacking.selection, args->extra_opts, err) ||
        !file_attributes_resolve(task, &unpacking.attributes, err))
        return false;
    SCOPED(fd_close) int fd = -1;
    bool is_surveyed = listing_suffices(&unpacking);
    if (!is_surveyed && !open_archive(task, args, &fd, err))
        return false;
    unpacking.archive = fd;
    if (!(is_surveyed || unpack_survey(&unpacking, NULL, err)) || !unpack_apply(&unpacking, err))
        return fail_context(err, "failed to unpack %s to %s",
                            http_public_url(task->arena, args->src), args->dest);
    report(task, args, &unpacking);
    return true;
}

static bool unarchive_apply(Task *task, const void *parsed, Error *err) {
    const Unarchive *args = parsed;
    if (args->creates && file_exists(args->creates)) {
        task_set_bool(task, "skipped", true);
        task_set(task, "msg", value_format(task->arena, "skipped, since %s exists", args->creates));
        return true;
    }
    FileState destination;
    if (!file_observe(task->arena, args->dest, LINK_TARGET, &destination, err) ||
        !file_may_change(&destination, err))
        return false;
    if (!S_ISDIR(destination.info.st_mode))
        return fail(err, "dest '%s' must be an existing dir", args->dest);
    if (args->dest[0] != '/')
        task_warn(task, "dest '%s' is relative, and stands for the absolute path '%s'", args->dest,
                  destination.real);
    task_set_string(task, "dest", args->dest);
    task_set_string(task, "src", args->src);
    return unpack(task, args, &destination, err);
}

MODULE(module_unarchive) = {
    .name = "unarchive",
    .summary = "Unpacks a zip or tar archive (plain, gzip, bzip2, xz or zstd) on the host.",
    .notes =
        "The host needs neither tar nor unzip. Only what differs from the archive is written, and "
        "nothing is written outside `dest`, not even through a link. An archive on the controller "
        "is sent only if its list of members and checksums shows that something must be written. "
        "`extra_opts` takes names to include and --strip-components, --transform, --exclude, "
        "--add-file, --no-anchored, --no-same-owner, --numeric-owner, --no-same-permissions, "
        "--same-permissions, --no-overwrite-dir, --skip-old-files, --keep-newer-files, --touch, "
        "and unzip's -j and -n.",
    .flags = MODULE_CHECK | MODULE_DIFF,
    .args = ARGS(ARG_PATH(Unarchive, src, .required = true,
                          .help = "The archive; with `remote_src`, also a URL."),
                 ARG_PATH(Unarchive, dest, .required = true,
                          .help = "The folder to unpack into, which must exist."),
                 ARG_MAYBE(Unarchive, remote_src, .excludes = WORDS("copy"),
                           .help = "The archive is not on the controller."),
                 ARG_MAYBE(Unarchive, copy, .help = "The opposite of `remote_src`."),
                 ARG_PATH(Unarchive, creates, .help = "Do nothing if this path exists."),
                 ARG_STRINGS(Unarchive, include, .excludes = WORDS("exclude"),
                             .help = "Unpack only what matches these patterns."),
                 ARG_STRINGS(Unarchive, exclude, .help = "Leave out what matches these patterns."),
                 ARG_STRINGS(Unarchive, extra_opts,
                             .help = "Options of tar or unzip, one word in each item."),
                 ARG_BOOL(Unarchive, keep_newer, .fallback = "no",
                          .help = "Keep files that are newer than the archive's."),
                 ARG_BOOL(Unarchive, list_files, .fallback = "no",
                          .help = "Return the members' names as `files`."),
                 ARG_BOOL(Unarchive, decrypt, .fallback = "yes",
                          .help = "Decrypt an archive that is a vault."),
                 ARG_BOOL(Unarchive, validate_certs, .fallback = "yes",
                          .help = "Verify the certificate of an https address."),
                 ARG_INT(Unarchive, io_buffer_size, .fallback = "131072",
                         .help = "How many bytes to unpack at a time."),
                 ARG_GROUP(Unarchive, attributes, file_attribute_args)),
    .args_size = sizeof(Unarchive),
    .apply = unarchive_apply,
};
