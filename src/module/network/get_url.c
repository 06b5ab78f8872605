#include "base/draft.h"
#include "base/hash.h"
#include "base/path.h"
#include "module/files/content.h"
#include "module/network/checksum.h"
#include "module/network/download.h"
#include "module/network/web.h"

#include <fcntl.h>

typedef struct {
    WebArgs web;
    const char *dest, *tmp_dest, *checksum;
    double timeout;
    FileOptions options;
} GetUrl;

static bool fail_status(Task *task, const HttpResponse *response, Error *err) {
    task_set_int(task, "status_code", response->status);
    task_set_string(task, "response", web_summary(task->arena, response));
    return fail(err, "Request failed");
}

static bool download_checksums(Task *task, const GetUrl *args, const char *url, Str *text,
                               Error *err) {
    WebArgs web = args->web;
    web.url = url;
    /* Any header may hold a token. */
    bool is_elsewhere = !http_same_origin(url, str_trim_start(str_from(args->web.url)).ptr);
    if (is_elsewhere) {
        web.url_username = web.url_password = NULL;
        web.headers = NULL;
    }
    HttpRequest request;
    HttpResponse response;
    if (!web_prepare(task, &web, NULL, &request, err))
        return false;
    request.timeout = args->timeout;
    if (!web_send(task, &request, &response, err))
        return false;
    *text = response.body;
    if (http_succeeded(&response))
        return true;
    fail_status(task, &response, err);
    if (is_elsewhere && (args->web.url_username || map_count(args->web.headers)))
        return fail(
            err,
            "Request failed for the checksum at %s. It is not on the file's server, so it got "
            "neither the credentials nor `headers`; give it its own in its URL or in ~/.netrc",
            http_public_url(task->arena, url));
    return false;
}

static bool read_checksum(Task *task, const GetUrl *args, Checksum *checksum, Error *err) {
    Arena *arena = task->arena;
    *checksum = (Checksum){0};
    if (!args->checksum || !*args->checksum)
        return true;
    Str algorithm, digest, list;
    if (!str_cut(str_from(args->checksum), S(":"), &algorithm, &digest))
        return fail(err, "The checksum parameter has to be in format <algorithm>:<checksum>");
    if (is_url(digest.ptr)) {
        const char *url = digest.ptr, *name = web_url_name(arena, args->web.url);
        if (!download_checksums(task, args, url, &list, err))
            return false;
        digest = checksum_find(list, str_from(name));
        if (!digest.ptr)
            return fail(err, "Unable to find a checksum for file '%s' in '%s'", name,
                        http_public_url(arena, url));
    }
    return checksum_parse(arena, algorithm, digest, checksum, err);
}

static bool report_digest(Task *task, const char *key, HashKind kind, int fd, Error *err) {
    Str digest;
    if (!hash_file(task->arena, kind, fd, "the download", &digest, err))
        return false;
    task_set_text(task, key, digest);
    return true;
}

static bool has_checksum(Task *task, const FileState *file, Checksum checksum, bool *same,
                         Error *err) {
    SCOPED(fd_close) int fd = file_open(file, O_RDONLY, err);
    Str digest;
    if (fd < 0 || !hash_file(task->arena, checksum.kind, fd, file->path, &digest, err))
        return false;
    *same = str_equal(digest, checksum.digest);
    return true;
}

static bool keep_file(Task *task, const GetUrl *args, FileState *file, const char *reason,
                      Error *err) {
    if (!file_ensure_attributes(task, file, &args->options.attributes, err))
        return false;
    task_set(task, "msg",
             value_format(task->arena, "%s%s", reason,
                          task_has_changed(task) ? " but file attributes changed" : ""));
    return true;
}

static bool verify(Task *task, Checksum checksum, int fd, const char *path, Error *err) {
    Str digest;
    if (!checksum.digest.ptr)
        return true;
    return hash_file(task->arena, checksum.kind, fd, path, &digest, err) &&
           (str_equal(digest, checksum.digest) ||
            fail(err, "The checksum for %s did not match %s; it was %s.", path, checksum.digest.ptr,
                 digest.ptr));
}

static bool install(Task *task, const GetUrl *args, FileState *file, int fd, Error *err) {
    Content content = {.kind = CONTENT_FILE, .fd = fd};
    if (S_ISREG(file->info.st_mode)) {
        SCOPED(fd_close) int old = file_open(file, O_RDONLY, err);
        if (old < 0 || !report_digest(task, "checksum_dest", HASH_SHA1, old, err))
            return false;
    }
    if (!file_ensure_content(task, file, &content, &args->options, err))
        return false;
    task_set_text(task, "checksum_src", content.checksum);
    return report_digest(task, "md5sum", HASH_MD5, fd, err);
}

static bool open_spool(Task *task, const GetUrl *args, const FileState *file, Draft *spool,
                       Error *err) {
    if (!args->tmp_dest || !*args->tmp_dest)
        return file_open_spool(task, file, spool, err);
    if (file_is_folder(args->tmp_dest))
        return draft_open(spool, path_join(task->arena, args->tmp_dest, ".muster-download"), err);
    return fail(err,
                file_exists(args->tmp_dest) ? "%s is a file but should be a directory."
                                            : "%s directory does not exist.",
                args->tmp_dest);
}

static bool download(Task *task, const GetUrl *args, FileState *file, Checksum checksum,
                     Error *err) {
    Arena *arena = task->arena;
    WebArgs web = args->web;
    /* A file with the wrong checksum is out of date, however new it is. */
    web.force |= checksum.digest.ptr && S_ISREG(file->info.st_mode);
    HttpRequest request;
    HttpResponse response;
    SCOPED(draft_discard) Draft spool = DRAFT_NONE;
    if (!web_prepare(task, &web, file, &request, err) || !open_spool(task, args, file, &spool, err))
        return false;
    request.timeout = args->timeout;
    request.output_fd = &spool.fd;
    if (!web_send(task, &request, &response, err))
        return false;
    task_set(task, "status_code", response.status ? value_int(arena, response.status) : NULL);
    if (response.status == HTTP_NOT_MODIFIED && S_ISREG(file->info.st_mode))
        return keep_file(task, args, file, web_summary(arena, &response), err);
    if (response.status != 200 && response.status != 0)
        return fail_status(task, &response, err);
    if (!web_name_in_folder(arena, &response, file, err))
        return false;
    task_set_string(task, "dest", file->path);
    task_set_string(task, "src", spool.path);
    task_set_string(task, "msg", web_summary(arena, &response));
    return verify(task, checksum, spool.fd, file->path, err) &&
           install(task, args, file, spool.fd, err);
}

static bool get_url_apply(Task *task, const void *parsed, Error *err) {
    const GetUrl *args = parsed;
    task_set_string(task, "url", args->web.url);
    task_set_string(task, "dest", args->dest);
    task_set(task, "checksum_dest", NULL);
    task_set(task, "checksum_src", NULL);
    task_set_int(task, "elapsed", 0);
    Checksum checksum;
    FileState file;
    if (!read_checksum(task, args, &checksum, err) ||
        !file_observe(task->arena, args->dest, LINK_TARGET, &file, err))
        return false;
    bool is_folder_name = str_ends_with(str_from(args->dest), S("/"));
    if ((file.folder < 0 || (is_folder_name && !file.exists)) && !task_in_check_mode(task))
        return fail(err, "Destination %s does not exist", path_parent(task->arena, args->dest));
    bool current = false;
    if (checksum.digest.ptr && !args->web.force && S_ISREG(file.info.st_mode) &&
        !has_checksum(task, &file, checksum, &current, err))
        return false;
    return current ? keep_file(task, args, &file, "file already exists", err)
                   : download(task, args, &file, checksum, err);
}

MODULE(module_get_url) = {
    .name = "get_url",
    .summary = "Downloads a file to the host, from the host.",
    .notes =
        "A file that has the `checksum` is not asked for again. Without one, an existing file "
        "is asked for only if the server's is newer. Check mode downloads too, and so is exact. "
        "A `checksum` URL with another scheme, host or port gets neither the credentials nor "
        "`headers`.",
    .flags = MODULE_CHECK | MODULE_DIFF,
    .args = ARGS(
        ARG_GROUP(GetUrl, web, web_args),
        ARG_PATH(GetUrl, dest, .required = true,
                 .help = "The file, or a folder in which it takes the server's name for it."),
        ARG_STR(GetUrl, checksum,
                .help = "`ALGORITHM:DIGEST`, or `ALGORITHM:URL` of a list of digests."),
        ARG_PATH(GetUrl, tmp_dest, .help = "The folder that holds it until it is complete."),
        ARG_FLOAT(GetUrl, timeout, .fallback = "10", .help = "Seconds of silence to put up with."),
        ARG_GROUP(GetUrl, options.attributes, file_attribute_args),
        {.name = "backup",
         .kind = ARG_KIND_BOOL,
         .offset = offsetof(GetUrl, options.backup),
         .fallback = "no",
         .help = "Keep the old content under a dated name beside the file."}),
    .args_size = sizeof(GetUrl),
    .apply = get_url_apply,
};
