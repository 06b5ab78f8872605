#include "module/network/download.h"

#include "base/file.h"
#include "base/path.h"
#include "module/network/web.h"

#include <fcntl.h>

static bool download(Task *task, const char *url, DownloadOptions options, const int *fd,
                     HttpResponse *response, Error *err) {
    HttpRequest request = {.url = url,
                           .output_fd = fd,
                           .use_netrc = true,
                           .skip_verification = options.skip_verification};
    vec_push(task->arena, &request.headers, (HttpHeader){"User-Agent", WEB_AGENT});
    if (!task_need_libraries(task, err))
        return false;
    return (http_send(task->arena, &request, response, err) &&
            (http_succeeded(response) || fail(err, "%s", web_summary(task->arena, response)))) ||
           fail_context(err, "Failure downloading %s", http_public_url(task->arena, url));
}

bool download_text(Task *task, const char *url, DownloadOptions options, Str *text, Error *err) {
    HttpResponse response;
    if (!download(task, url, options, NULL, &response, err))
        return false;
    *text = response.body;
    return true;
}

bool download_file(Task *task, const char *url, DownloadOptions options, const char **path,
                   Error *err) {
    const char *folder;
    if (!folder_make_temporary(task->arena, &folder, err))
        return false;
    *path = path_join(task->arena, folder, web_url_name(task->arena, url));
    SCOPED(fd_close) int fd = open(*path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    return fd >= 0 ? download(task, url, options, &fd, &(HttpResponse){0}, err)
                   : fail_errno(err, "cannot write %s", *path);
}
