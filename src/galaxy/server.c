#include "galaxy/server.h"

#include "galaxy/requirements.h"
#include "value/json.h"

SETTING(setting_server) = {
    .name = "GALAXY_SERVER",
    .env = WORDS("ANSIBLE_GALAXY_SERVER"),
    .ini = WORDS("galaxy.server"),
    .fallback = "https://galaxy.ansible.com",
    .summary = "The Galaxy server to use when server_list names none.",
};

SETTING(setting_server_list) = {
    .name = "GALAXY_SERVER_LIST",
    .type = SETTING_LIST,
    .env = WORDS("ANSIBLE_GALAXY_SERVER_LIST"),
    .ini = WORDS("galaxy.server_list"),
    .summary = "The Galaxy servers to try, each described by a [galaxy_server.NAME] section.",
};

SETTING(setting_timeout) = {
    .name = "GALAXY_SERVER_TIMEOUT",
    .type = SETTING_INT,
    .env = WORDS("ANSIBLE_GALAXY_SERVER_TIMEOUT"),
    .ini = WORDS("galaxy.server_timeout"),
    .fallback = "60",
    .summary = "How many seconds a Galaxy server may stay silent.",
};

SETTING(setting_ignore_certs) = {
    .name = "GALAXY_IGNORE_CERTS",
    .type = SETTING_BOOL,
    .env = WORDS("ANSIBLE_GALAXY_IGNORE"),
    .ini = WORDS("galaxy.ignore_certs"),
    .summary = "Do not verify the certificates of Galaxy servers.",
};

SETTING(setting_token_path) = {
    .name = "GALAXY_TOKEN_PATH",
    .type = SETTING_PATH,
    .env = WORDS("ANSIBLE_GALAXY_TOKEN_PATH"),
    .ini = WORDS("galaxy.token_path"),
    .fallback = "~/.ansible/galaxy_token",
    .summary = "A YAML file whose `token` is for a server that has no section.",
};

static const Setting section_options[] = {
    {"url"},
    {"username"},
    {"password"},
    {"token"},
    {"auth_url"},
    {"client_id"},
    {"client_secret"},
    {"api_version", .type = SETTING_INT},
    {"validate_certs", .type = SETTING_BOOL},
    {"timeout", .type = SETTING_INT},
};

static const char *const *only_word(Arena *arena, Str word) {
    const char **words = arena_array(arena, const char *, 2);
    words[0] = word.ptr;
    return words;
}

bool galaxy_server_sections(Arena *arena, ServerSections *out, Error *err) {
    const Value *names = config_value(&setting_server_list);
    *out = (ServerSections){0};
    for (size_t i = 0; i < list_count(names); i++) {
        ServerSection section = {.name = names->items[i]->text.ptr};
        for (size_t at = 0; at < COUNT_OF(section_options); at++) {
            Setting *setting = arena_one(arena, Setting);
            *setting = section_options[at];
            Str variable =
                str_format(arena, "ANSIBLE_GALAXY_SERVER_%s_%s", section.name, setting->name);
            setting->env = only_word(arena, str_ascii_upper(arena, variable));
            setting->ini = only_word(
                arena, str_format(arena, "galaxy_server.%s.%s", section.name, setting->name));
            ConfigEntry entry = {.setting = setting};
            if (!config_read(arena, &entry, err))
                return false;
            vec_push(arena, &section.entries, entry);
        }
        vec_push(arena, out, section);
    }
    return true;
}

bool ignores_certs(const GalaxyOptions *options) {
    return options->ignore_certs || config_bool(&setting_ignore_certs);
}

/* `section` is a map of its options. */
static Server *server_new(Arena *arena, const GalaxyOptions *options, const char *name,
                          const Value *section) {
    const Value *timeout = map_get(section, "timeout"),
                *validate = map_get(section, "validate_certs");
    Server *server = arena_one(arena, Server);
    *server = (Server){
        .name = name,
        .url = entry_field(arena, section, "url"),
        .token = entry_field(arena, section, "token"),
        .user = entry_field(arena, section, "username"),
        .password = entry_field(arena, section, "password"),
        .auth_url = entry_field(arena, section, "auth_url"),
        .timeout = (double)(!value_is_none(timeout) ? timeout->integer
                            : options->timeout      ? options->timeout
                                                    : config_int(&setting_timeout)),
        .ignore_certs = value_is_none(validate) ? ignores_certs(options)
                                                : options->ignore_certs || !value_truthy(validate),
    };
    return server;
}

static Server *server_at(Arena *arena, const GalaxyOptions *options, const char *url) {
    Server *server = server_new(arena, options, http_public_url(arena, url), NULL);
    server->url = url;
    return server;
}

static bool listed_servers(Arena *arena, const GalaxyOptions *options, Servers *out, Error *err) {
    ServerSections sections;
    *out = (Servers){0};
    if (!galaxy_server_sections(arena, &sections, err))
        return false;
    for (size_t i = 0; i < sections.count; i++) {
        const ServerSection *section = &sections.items[i];
        Value *values = map_new(arena);
        for (size_t at = 0; at < section->entries.count; at++)
            map_set(arena, values, section->entries.items[at].setting->name,
                    section->entries.items[at].value);
        vec_push(arena, out, server_new(arena, options, section->name, values));
        if (!out->items[i]->url)
            return fail_usage(err, "[galaxy_server.%s] has no url", section->name);
    }
    return true;
}

static Server *find_server(Servers servers, const char *name) {
    for (size_t i = 0; i < servers.count; i++)
        if (strcmp(servers.items[i]->name, name) == 0 || strcmp(servers.items[i]->url, name) == 0)
            return servers.items[i];
    return NULL;
}

bool server_named(Arena *arena, const GalaxyOptions *options, const char *name, Server **out,
                  Error *err) {
    Servers listed;
    if (!listed_servers(arena, options, &listed, err))
        return false;
    *out = find_server(listed, name);
    *out = *out ? *out : server_at(arena, options, name);
    return true;
}

bool servers_configured(Arena *arena, const GalaxyOptions *options, Servers *out, Error *err) {
    if (!listed_servers(arena, options, out, err))
        return false;
    if (out->count && !options->server) {
        if (options->token)
            warning("--token is not sent to the servers of server_list: name its server with -s");
        return true;
    }
    const char *name = options->server ? options->server : config_string(&setting_server);
    Server *server = find_server(*out, name);
    if (!server) {
        const char *token_path = config_string(&setting_token_path);
        server = server_at(arena, options, name);
        server->token = entry_field(arena, data_if_readable(arena, token_path), "token");
    }
    server->token = options->token ? options->token : server->token;
    out->count = 0;
    vec_push(arena, out, server);
    return true;
}

static const char *absolute_url(Arena *arena, const Server *server, const char *url) {
    if (url[0] != '/')
        return url;
    const char *scheme_end = strstr(server->url, "://");
    const char *path = strchrnul(scheme_end ? scheme_end + 3 : server->url, '/');
    return str_format(arena, "%.*s%s", (int)(path - server->url), server->url, url).ptr;
}

static bool fetch(Arena *arena, const Server *server, const char *url, HttpResponse *response,
                  Error *err) {
    HttpRequest request = {.url = absolute_url(arena, server, url),
                           .timeout = server->timeout,
                           .skip_verification = server->ignore_certs};
    if (http_same_origin(request.url, server->url)) {
        if (server->auth_url)
            return fail(err,
                        "the Galaxy server %s signs in through auth_url, which muster does not "
                        "support",
                        server->name);
        request.user = server->user;
        request.password = server->password;
        request.send_basic_auth_unasked = true;
        if (server->token && !server->user)
            vec_push(arena, &request.headers,
                     (HttpHeader){"Authorization", str_format(arena, "Token %s", server->token).ptr,
                                  .first_request_only = true});
    }
    return http_get(arena, &request, response, err);
}

static bool check_status(const char *url, HttpResponse response, Error *err) {
    return response.status == 200 || response.status == 0 ||
           fail(err, "%s answered with HTTP status %d", http_public_url(err->arena, url),
                response.status);
}

bool server_download(Arena *arena, const Server *server, const char *url, Str *body, Error *err) {
    HttpResponse response;
    if (!fetch(arena, server, url, &response, err))
        return false;
    *body = response.body;
    return check_status(url, response, err);
}

static bool fetch_json(Arena *arena, const Server *server, const char *url, const Value **out,
                       Error *err) {
    HttpResponse response;
    *out = NULL;
    if (!fetch(arena, server, url, &response, err))
        return false;
    return response.status == 404 ||
           (check_status(url, response, err) &&
            (json_parse(arena, response.body, (JsonSource){0}, out, err) ||
             fail(err, "the answer of %s is not JSON", http_public_url(arena, url))));
}

/* The API is at the server's URL, or below it at "api/". */
static bool discover(Arena *arena, Server *server, Error *err) {
    Str base = str_from(server->url);
    str_take_suffix(&base, S("/"));
    const char *root = str_format(arena, "%.*s/", STR_ARG(base)).ptr;
    const Value *index;
    bool answered = fetch_json(arena, server, root, &index, err);
    if (!map_get(index, "available_versions") && !str_ends_with(base, S("/api"))) {
        root = str_format(arena, "%sapi/", root).ptr;
        answered = fetch_json(arena, server, root, &index, err);
    }
    const Value *versions = map_get(index, "available_versions");
    if (!answered)
        return false;
    if (!value_is(versions, VALUE_MAP))
        return fail(err, "%s is not a Galaxy server: it lists no available_versions", server->name);
    Value *apis = map_new(arena);
    for (size_t i = 0; i < versions->count; i++) {
        Str path = value_text(versions->entries[i].value);
        str_take_prefix(&path, S("/"));
        str_take_suffix(&path, S("/"));
        map_put(arena, apis, versions->entries[i].key,
                value_format(arena, "%s%.*s/", root, STR_ARG(path)));
    }
    server->apis = apis;
    return true;
}

bool server_get(Arena *arena, Server *server, const char *version, const char *path,
                const Value **out, Error *err) {
    *out = NULL;
    if (!server->apis && !discover(arena, server, err))
        return false;
    const Value *api = map_get(server->apis, version);
    return !api ||
           fetch_json(arena, server, str_format(arena, "%s%s", api->text.ptr, path).ptr, out, err);
}

static const char *next_page(Arena *arena, const Value *page) {
    const char *next = entry_field(arena, map_get(page, "links"), "next");
    next = next ? next : entry_field(arena, page, "next_link");
    return next ? next : entry_field(arena, page, "next");
}

bool server_list(Arena *arena, Server *server, const char *version, const char *path,
                 const Value **out, Error *err) {
    const Value *page;
    if (!server_get(arena, server, version, path, &page, err))
        return false;
    Value *items = page ? list_new(arena) : NULL;
    *out = items;
    for (int pages = 1; page; pages++) {
        list_extend(arena, items, map_get(page, map_get(page, "data") ? "data" : "results"));
        const char *next = next_page(arena, page);
        if (!next)
            break;
        if (pages == GALAXY_PAGE_LIMIT)
            return fail(err, "%s lists more than %d pages", server->name, GALAXY_PAGE_LIMIT);
        if (!fetch_json(arena, server, next, &page, err))
            return false;
        if (!page)
            return fail(err, "%s has no page %d of a list that it began", server->name, pages + 1);
    }
    return true;
}
