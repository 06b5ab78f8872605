/* The web page's files. They hold no data, so anyone may have them. */
#include "server/page.h"
#include "base/hash.h"
#include "server/http/internal.h"

static const struct {
    const char *suffix, *type;
} media_types[] = {
    {".html", "text/html; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".svg", "image/svg+xml"},
};

static const char *media_type_of(const char *name) {
    for (size_t i = 0; i < COUNT_OF(media_types); i++)
        if (str_ends_with(str_from(name), str_from(media_types[i].suffix)))
            return media_types[i].type;
    return "application/octet-stream";
}

/* The page draws its own addresses. */
static const EmbeddedSource *file_at(Str path) {
    if (str_is_one_of(path, WORDS("/", "/plans", "/audit")) || str_starts_with(path, S("/plans/")))
        path = S("/index.html");
    if (!str_take_prefix(&path, S("/")))
        return NULL;
    const EmbeddedSource *file = page_files;
    while (file->path && !str_is(path, file->path))
        file++;
    return file->path ? file : NULL;
}

bool page_serves(const Request *request) {
    return str_is_one_of(request->exchange->method, WORDS("GET", "HEAD")) && file_at(request->path);
}

static bool serve_file(Request *request, Error *err UNUSED) {
    const EmbeddedSource *file = file_at(request->path);
    Str tag = str_format(request->arena, "\"%s\"",
                         hash_text(request->arena, HASH_SHA256, file->text).ptr);
    reply_header(request, "ETag", tag.ptr);
    reply_header(request, "Cache-Control", "no-cache");
    if (str_contains(request_header(request, "If-None-Match"), tag))
        reply_status(request, HTTP_NOTMODIFIED);
    return reply_bytes(request, media_type_of(file->path), file->text);
}

const Route page_route = {
    .method = "GET",
    .path = "page",
    .guard = GUARD_OPEN,
    .ignores_unknown_query = true,
    .handle = serve_file,
};
