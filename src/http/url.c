#include "http/url.h"

#include "base/credentials.h"
#include "http/http.h"

#include <arpa/inet.h>

UrlParts split_url(const char *url) {
    UrlParts parts = {0};
    const char *separator = strstr(url, "://");
    parts.scheme = (Str){url, separator ? (size_t)(separator - url) + 3 : 0};
    Str authority = {url + parts.scheme.len, strcspn(url + parts.scheme.len, "/?#")};
    size_t at = str_find_last(authority, S("@"));
    parts.host = at == STR_NOT_FOUND ? authority : str_skip(authority, at + 1);
    parts.path = str_from(authority.ptr + authority.len);
    return parts;
}

const char *http_public_url(Arena *arena, const char *url) {
    UrlParts parts = split_url(url);
    return urls_mask(arena, str_format(arena, "%.*s%.*s%s", STR_ARG(parts.scheme),
                                       STR_ARG(parts.host), parts.path.ptr))
        .ptr;
}

bool http_same_origin(const char *first, const char *second) {
    UrlParts a = split_url(first), b = split_url(second);
    return str_equal_folded(a.scheme, b.scheme) && str_equal_folded(a.host, b.host);
}

Str http_last_name(const char *url) {
    Str path = split_url(url).path;
    path.len = strcspn(path.ptr, "?#");
    return str_skip(path, str_find_last(path, S("/")) + 1);
}

Str url_host_name(Str host) {
    size_t colon = str_find_last(host, S(":"));
    return str_ends_with(host, S("]")) ? host : str_slice(host, 0, colon);
}

bool http_is_loopback(const char *url) {
    SCRATCH(scratch);
    Str name = url_host_name(split_url(url).host);
    struct in_addr address;
    if (inet_pton(AF_INET, str_to_c(scratch, name), &address) == 1)
        return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return str_is(name, "[::1]") || str_equal_folded(name, S("localhost"));
}

bool http_is_web_url(const char *url) {
    return str_starts_with(str_from(url), S("http://")) ||
           str_starts_with(str_from(url), S("https://"));
}
