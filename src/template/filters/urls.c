/* Filters and tests on URLs, with the meanings of Python's urllib.parse. */
#include "template/filters/urls.h"

#include "base/encoding.h"
#include "base/utf8.h"
#include "template/filters/support.h"

#include <arpa/inet.h>
#include <ctype.h>

typedef struct {
    Str scheme, netloc, path, query, fragment;
    Str username, password, hostname, port; /* absent if the netloc has none */
} Url;

Str url_take_scheme(Arena *arena, Str *text) {
    size_t length = 0;
    while (length < text->len &&
           (isalnum((unsigned char)text->ptr[length]) || str_has_byte(S("+-."), text->ptr[length])))
        length++;
    if (!str_starts_with(str_skip(*text, length), S(":")) || !isalpha((unsigned char)text->ptr[0]))
        return S("");
    Str scheme = str_ascii_lower(arena, str_slice(*text, 0, length));
    *text = str_skip(*text, length + 1);
    return scheme;
}

static bool is_bracketed_host(Arena *arena, Str host) {
    host = str_slice(host, 0, str_find(host, S("%")));
    return (str_starts_with(host, S("v")) && str_has_byte(host, '.')) ||
           inet_pton(AF_INET6, str_to_c(arena, host), &(struct in6_addr){0}) == 1;
}

static bool split_netloc(Arena *arena, Url *url, Error *err) {
    Str host = url->netloc;
    size_t at = str_find_last(host, S("@"));
    if (at != STR_NOT_FOUND) {
        str_cut(str_slice(host, 0, at), S(":"), &url->username, &url->password);
        host = str_skip(host, at + 1);
    }
    if (!str_has_byte(url->netloc, '[') && !str_has_byte(url->netloc, ']'))
        str_cut(host, S(":"), &host, &url->port);
    else if (!str_take_prefix(&host, S("[")) || !str_cut(host, S("]"), &host, &url->port) ||
             (url->port.len && !str_take_prefix(&url->port, S(":"))) ||
             !is_bracketed_host(arena, host))
        return fail(err, "Invalid IPv6 URL");
    /* The zone of an IPv6 address keeps its case. */
    size_t zone = str_find(host, S("%"));
    if (host.len)
        url->hostname =
            str_format(arena, "%s%.*s", str_ascii_lower(arena, str_slice(host, 0, zone)).ptr,
                       STR_ARG(str_skip(host, zone)));
    return true;
}

static bool input_url(Call *call, Url *url, Error *err) {
    Str written;
    if (!input_text(call, &written, err))
        return false;
    Buf clean = {.arena = call->arena};
    for (size_t i = 0; i < written.len; i++)
        if (clean.len ? !str_has_byte(S("\t\r\n"), written.ptr[i]) : (uint8_t)written.ptr[i] > ' ')
            buf_add_char(&clean, written.ptr[i]);
    Str text = buf_str(&clean);
    *url = (Url){.scheme = url_take_scheme(call->arena, &text)};
    str_cut(text, S("#"), &text, &url->fragment);
    str_cut(text, S("?"), &text, &url->query);
    if (str_take_prefix(&text, S("//")))
        url->netloc = str_slice(text, 0, str_find(text, S("/")));
    url->path = str_skip(text, url->netloc.len);
    return split_netloc(call->arena, url, err);
}

static bool urlsplit_apply(Call *call, const Value **out, Error *err) {
    Arena *arena = call->arena;
    Url url;
    if (!input_url(call, &url, err))
        return false;
    int64_t port = 0;
    if (url.port.len && !(isdigit((unsigned char)url.port.ptr[0]) &&
                          str_to_int(url.port, 10, &port) && port <= UINT16_MAX))
        return fail(err, "Port '%.*s' is no integer from 0 to 65535", STR_ARG(url.port));
    Value *parts = map_new(arena);
    map_set(arena, parts, "fragment", value_string(arena, url.fragment));
    map_set(arena, parts, "hostname", value_string_or_null(arena, url.hostname));
    map_set(arena, parts, "netloc", value_string(arena, url.netloc));
    map_set(arena, parts, "password", value_string_or_null(arena, url.password));
    map_set(arena, parts, "path", value_string(arena, url.path));
    map_set(arena, parts, "port", url.port.len ? value_int(arena, port) : &value_null);
    map_set(arena, parts, "query", value_string(arena, url.query));
    map_set(arena, parts, "scheme", value_string(arena, url.scheme));
    map_set(arena, parts, "username", value_string_or_null(arena, url.username));
    *out = call_flag(call, 0, false) ? map_lookup(parts, call->args[0]) : parts;
    return *out ||
           fail(err, "urlsplit: unknown URL component: %s", value_to_str(arena, call->args[0]).ptr);
}

FILTER(filter_urlsplit) = {
    .name = "urlsplit",
    .params = WORDS("query"),
    .apply = urlsplit_apply,
    .summary = "The parts of a URL, or the one that is named.",
};

static void add_encoded(Buf *out, const Value *value, bool in_query) {
    percent_encode(out, value_to_str(out->arena, value), in_query);
}

static bool urlencode_apply(Call *call, const Value **out, Error *err) {
    Buf encoded = {.arena = call->arena};
    const Value *pairs = call->input;
    if (pairs->kind == VALUE_MAP && !input_pairs(call, &pairs, err))
        return false;
    if (pairs->kind != VALUE_LIST)
        add_encoded(&encoded, call->input, false);
    for (size_t i = 0; i < list_count(pairs); i++) {
        const Value *pair;
        if (!op_iterate(call->templar, pairs->items[i], &pair, err))
            return false;
        if (pair->count != 2)
            return fail(err, "each item must be a key and a value, not %u values", pair->count);
        buf_add_c(&encoded, i ? "&" : "");
        add_encoded(&encoded, pair->items[0], true);
        buf_add_char(&encoded, '=');
        add_encoded(&encoded, pair->items[1], true);
    }
    return give_buf(out, &encoded);
}

FILTER(filter_urlencode) = {
    .name = "urlencode",
    .apply = urlencode_apply,
    .summary = "Text escaped for a URL's path, or a mapping as a query.",
};

static bool urldecode_apply(Call *call, const Value **out, Error *err) {
    Str text;
    if (!input_text(call, &text, err))
        return false;
    Buf bytes = {.arena = call->arena};
    percent_decode(&bytes, str_replace(call->arena, text, S("+"), S(" ")));
    return give_text(call, out, utf8_mended(call->arena, buf_str(&bytes)));
}

FILTER(filter_urldecode) = {
    .name = "urldecode",
    .apply = urldecode_apply,
    .summary = "Text without a URL's escapes.",
};

static bool is_uri(Call *call, Url *url, Error *err) {
    bool allowed = true;
    return input_url(call, url, err) &&
           (!call_flag(call, 0, false) ||
            op_contains(call->templar, call->args[0], value_string(call->arena, url->scheme),
                        &allowed, err)) &&
           allowed;
}

static bool uri_apply(Call *call, const Value **out, Error *err) {
    Url url;
    return give_bool(out, is_uri(call, &url, err));
}

static bool url_apply(Call *call, const Value **out, Error *err) {
    Url url;
    return give_bool(out,
                     is_uri(call, &url, err) && (url.netloc.len || str_is(url.scheme, "file")));
}

static bool urn_apply(Call *call, const Value **out, Error *err) {
    Url url;
    return give_bool(out, is_uri(call, &url, err) && str_is(url.scheme, "urn"));
}

TEST(test_uri) = {
    .name = "uri",
    .params = WORDS("schemes"),
    .apply = uri_apply,
    .summary = "Whether it reads as a URI, with one of these schemes if any are given.",
};

TEST(test_url) = {
    .name = "url",
    .params = WORDS("schemes"),
    .apply = url_apply,
    .summary = "Whether it is a URI that names a host or a file.",
};

TEST(test_urn) = {
    .name = "urn",
    .apply = urn_apply,
    .summary = "Whether it is a URN.",
};
