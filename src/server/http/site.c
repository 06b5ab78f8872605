#include "server/http/site.h"

#include "base/file.h"
#include "config/config.h"
#include "http/http.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <netdb.h>
#include <netinet/tcp.h>

enum { PORT_LIMIT = 65535, BACKLOG = 4096 };

SETTING(setting_listen) = {
    .name = "SERVER_LISTEN",
    .env = WORDS("MUSTER_SERVER_LISTEN"),
    .key = "server.listen",
    .fallback = "127.0.0.1:8080",
    .summary = "The address and port on which the server listens.",
};

SETTING(setting_url) = {
    .name = "SERVER_URL",
    .env = WORDS("MUSTER_SERVER_URL"),
    .key = "server.url",
    .summary = "Where people and other services reach the server, if not where it listens.",
};

SETTING(setting_allowed_hosts) = {
    .name = "SERVER_ALLOWED_HOSTS",
    .type = SETTING_LIST,
    .env = WORDS("MUSTER_SERVER_ALLOWED_HOSTS"),
    .key = "server.allowed_hosts",
    .summary = "More names that a request's Host header may have.",
};

SETTING(setting_certificate) = {
    .name = "SERVER_TLS_CERT",
    .type = SETTING_PATH,
    .env = WORDS("MUSTER_SERVER_TLS_CERT"),
    .key = "server.tls_cert",
    .summary = "The server's certificate, followed by its chain, as PEM.",
};

SETTING(setting_key) = {
    .name = "SERVER_TLS_KEY",
    .type = SETTING_PATH,
    .env = WORDS("MUSTER_SERVER_TLS_KEY"),
    .key = "server.tls_key",
    .summary = "The private key of that certificate, as PEM.",
};

SETTING(setting_behind_proxy) = {
    .name = "SERVER_BEHIND_TLS_PROXY",
    .type = SETTING_BOOL,
    .env = WORDS("MUSTER_SERVER_BEHIND_TLS_PROXY"),
    .key = "server.behind_tls_proxy",
    .fallback = "false",
    .summary = "Clients reach the server only through a proxy that provides TLS.",
};

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} Address;

static int is_name_byte(int byte) {
    return isalnum(byte) || byte == '-' || byte == '.' || byte == '_';
}

static bool address_parse(Str name, Address *address) {
    char text[INET6_ADDRSTRLEN] = {0};
    if (!name.len || name.len >= sizeof text || str_has_byte(name, '\0'))
        return false;
    memcpy(text, name.ptr, name.len);
    *address = (Address){.v6 = {.sin6_family = str_has_byte(name, ':') ? AF_INET6 : AF_INET}};
    if (address->any.sa_family == AF_INET)
        return inet_pton(AF_INET, text, &address->v4.sin_addr) == 1;
    return inet_pton(AF_INET6, text, &address->v6.sin6_addr) == 1;
}

static bool is_loopback(const Address *address) {
    if (address->any.sa_family == AF_INET)
        return ntohl(address->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
}

static bool is_wildcard(const Address *address) {
    if (address->any.sa_family == AF_INET)
        return address->v4.sin_addr.s_addr == htonl(INADDR_ANY);
    return IN6_IS_ADDR_UNSPECIFIED(&address->v6.sin6_addr);
}

bool name_is_address(Str name) {
    Address address;
    return address_parse(name, &address);
}

bool authority_split(Str authority, Str *name, Str *port) {
    uint64_t number;
    *port = (Str){0};
    if (!str_take_prefix(&authority, S("[")))
        *name = str_take_while(&authority, is_name_byte);
    else if (!str_cut(authority, S("]"), name, &authority) || !name_is_address(*name))
        return false;
    if (!authority.len)
        return true;
    *port = str_skip(authority, 1);
    return *authority.ptr == ':' && str_to_unsigned(*port, &number) && number <= PORT_LIMIT;
}

bool site_has_name(const Site *site, Str name) {
    Address address;
    str_take_suffix(&name, S("."));
    for (size_t i = 0; i < site->names.count; i++)
        if (str_equal_folded(name, site->names.items[i]))
            return true;
    return address_parse(name, &address) && (site->is_on_all_addresses || is_loopback(&address));
}

static bool read_url(Arena *arena, Site *site, Error *err) {
    Str url = value_text(config_value(&setting_url)), name, port;
    if (!url.len)
        return true;
    str_take_suffix(&url, S("/"));
    Str rest = url = str_ascii_lower(arena, url);
    bool is_https = str_take_prefix(&rest, S("https://"));
    if ((!is_https && !str_take_prefix(&rest, S("http://"))) ||
        !authority_split(rest, &name, &port) || !name.len)
        return fail_usage(err, "the server's URL is like https://NAME[:PORT], with no path, not %s",
                          url.ptr);
    str_take_suffix(&url, is_https ? S(":443") : S(":80"));
    site->url = str_to_c(arena, url);
    site->asks_for_https = is_https && !http_is_loopback(site->url);
    vec_push(arena, &site->names, name);
    return true;
}

static bool read_names(Arena *arena, Site *site, Error *err) {
    const Value *allowed = config_value(&setting_allowed_hosts);
    vec_push(arena, &site->names, S("localhost"));
    for (size_t i = 0; i < list_count(allowed); i++) {
        Str given = value_text(allowed->items[i]), name, port;
        if (!authority_split(given, &name, &port) || !name.len)
            return fail_usage(err, "server.allowed_hosts takes whole host names, not '%.*s'",
                              STR_ARG(given));
        vec_push(arena, &site->names, name);
    }
    return read_url(arena, site, err);
}

/* Of a name with several addresses, clients most surely reach the one of IPv4. */
static bool resolve(const char *name, const char *port, Address *address, Error *err) {
    struct addrinfo *found, hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int code = getaddrinfo(name, port, &hints, &found);
    if (code)
        return fail_usage(err, "cannot listen on %s: %s", name, gai_strerror(code));
    const struct addrinfo *chosen = found;
    while (chosen->ai_family != AF_INET && chosen->ai_next)
        chosen = chosen->ai_next;
    memcpy(address, chosen->ai_addr, MIN(chosen->ai_addrlen, sizeof *address));
    freeaddrinfo(found);
    return true;
}

static bool read_address(Arena *arena, Str given, Str *name, Address *address, Error *err) {
    Str port;
    uint64_t number;
    if (str_to_unsigned(given, &number))
        given = str_format(arena, "127.0.0.1:%s", given.ptr);
    if (!authority_split(given, name, &port) || !port.len)
        return fail_usage(err, "the address to listen on is like 127.0.0.1:8080, not '%.*s'",
                          STR_ARG(given));
    if (!name->len)
        *name = S("0.0.0.0");
    return resolve(str_to_c(arena, *name), str_to_c(arena, port), address, err);
}

static void close_listener(void *site) {
    fd_close(&((Site *)site)->listener);
}

/* Connections inherit TCP_NODELAY. */
static bool listen_on(Site *site, Address *address) {
    const int on = 1;
    socklen_t size = sizeof *address;
    int fd = site->listener =
        socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    return fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
           setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0 &&
           bind(fd, &address->any, size) == 0 && listen(fd, BACKLOG) == 0 &&
           getsockname(fd, &address->any, &size) == 0;
}

static const char *spell_url(Arena *arena, const Site *site, Str name, const Address *address) {
    const char *format = str_has_byte(name, ':') ? "%s://[%.*s]:%u" : "%s://%.*s:%u";
    in_port_t port =
        address->any.sa_family == AF_INET ? address->v4.sin_port : address->v6.sin6_port;
    return str_format(arena, format, site->certificate ? "https" : "http", STR_ARG(name),
                      ntohs(port))
        .ptr;
}

static bool read_settings(Arena *arena, Site *site, Error *err) {
    site->certificate = config_string(&setting_certificate);
    site->key = config_string(&setting_key);
    site->is_behind_proxy = config_bool(&setting_behind_proxy);
    if (!site->certificate != !site->key)
        return fail_usage(err, "--tls-cert and --tls-key go together");
    return read_names(arena, site, err);
}

bool site_open(Arena *arena, const char *loopback, Site *site, Error *err) {
    Str name;
    Address address = {0};
    const char *listen = loopback ? loopback : config_string(&setting_listen);
    *site = (Site){.listener = -1};
    if ((!loopback && !read_settings(arena, site, err)) ||
        !read_address(arena, str_from(listen), &name, &address, err))
        return false;
    if (!is_loopback(&address) && !site->certificate && !site->is_behind_proxy)
        return fail_usage(err,
                          "%s is not a loopback address, so it needs TLS: give --tls-cert and "
                          "--tls-key, or --behind-tls-proxy if a proxy provides it",
                          listen);
    arena_defer(arena, close_listener, site);
    if (!listen_on(site, &address))
        return fail_errno(err, "cannot listen on %s", listen);
    site->is_on_all_addresses = is_wildcard(&address);
    site->address = spell_url(arena, site, name, &address);
    if (!site->url)
        site->url =
            spell_url(arena, site, site->is_on_all_addresses ? S("localhost") : name, &address);
    vec_push(arena, &site->names, name);
    return true;
}
