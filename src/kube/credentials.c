#include "kube/credentials.h"

#include "base/encoding.h"
#include "base/process.h"
#include "value/json.h"
#include "value/yaml.h"

#include <errno.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

enum { PLUGIN_TIMEOUT_SECONDS = 300, EXPIRY_MARGIN_SECONDS = 10 };

struct CredentialCache {
    pthread_mutex_t lock;
    Arena *arena;
    Credentials held;
    time_t expiry; /* 0 for never */
};

CredentialCache *credential_cache_new(Arena *arena) {
    CredentialCache *cache = arena_one(arena, CredentialCache);
    pthread_mutex_init(&cache->lock, NULL);
    cache->arena = arena_new();
    arena_adopt(arena, cache->arena);
    return cache;
}

static bool describe_cluster(Arena *arena, const Connection *connection, Value *spec, Error *err) {
    Str authorities;
    if (!material_read(arena, connection->authorities, &authorities, err))
        return false;
    Value *cluster = map_new(arena);
    map_set(arena, cluster, "server", value_c_string(arena, connection->server));
    if (authorities.len)
        map_set(arena, cluster, "certificate-authority-data",
                value_borrow(arena, base64_encode(arena, authorities)));
    if (connection->tls_server_name)
        map_set(arena, cluster, "tls-server-name",
                value_c_string(arena, connection->tls_server_name));
    if (connection->proxy)
        map_set(arena, cluster, "proxy-url", value_c_string(arena, connection->proxy));
    if (connection->skip_verification)
        map_set(arena, cluster, "insecure-skip-tls-verify", &value_true);
    if (connection->plugin.cluster_config)
        map_set(arena, cluster, "config", connection->plugin.cluster_config);
    map_set(arena, spec, "cluster", cluster);
    return true;
}

static bool add_exec_info(Argv *environment, const Connection *connection, bool interactive,
                          Error *err) {
    Arena *arena = environment->arena;
    Value *info = map_new(arena), *spec = map_new(arena);
    map_set(arena, spec, "interactive", value_bool(interactive));
    if (connection->plugin.wants_cluster && !describe_cluster(arena, connection, spec, err))
        return false;
    map_set(arena, info, "kind", value_borrow(arena, S("ExecCredential")));
    map_set(arena, info, "apiVersion", value_c_string(arena, connection->plugin.api_version));
    map_set(arena, info, "spec", spec);
    Buf variable = {.arena = arena};
    buf_add_c(&variable, "KUBERNETES_EXEC_INFO=");
    if (!json_write(&variable, info, &(JsonStyle){.item_separator = ",", .key_separator = ":"},
                    err))
        return false;
    argv_add(environment, buf_str(&variable).ptr);
    return true;
}

static bool run_plugin(Arena *arena, const Connection *connection, Str *output, Error *err) {
    const ExecPlugin *plugin = &connection->plugin;
    bool interactive = strcmp(plugin->interactive_mode, "Never") != 0 && isatty(STDIN_FILENO);
    if (!interactive && strcmp(plugin->interactive_mode, "Always") == 0)
        return fail(err, "its interactiveMode is Always, but standard input is not a terminal");
    Argv environment = argv_of_words(arena, plugin->environment.items);
    if (!add_exec_info(&environment, connection, interactive, err))
        return false;
    Program program = {.argv = plugin->command.items,
                       .env = environment.items,
                       .share_stdin = interactive,
                       .share_stderr = true,
                       .timeout = PLUGIN_TIMEOUT_SECONDS};
    Outcome outcome;
    if (!process_run(arena, &program, &outcome, err)) {
        bool is_missing = err->kind == ERROR_GENERAL && errno == ENOENT;
        return is_missing && plugin->install_hint &&
               fail(err, "%s\n%s", err->message.ptr, plugin->install_hint);
    }
    *output = outcome.out;
    return outcome.status == 0 ||
           fail(err, "it %s", process_describe_status(arena, outcome.status));
}

static bool read_expiry(const char *text, time_t *expiry, Error *err) {
    *expiry = 0;
    if (!text)
        return true;
    struct tm fields = {0};
    const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &fields);
    if (!rest || !strptime(rest + strspn(rest, ".0123456789"), "%z", &fields))
        return fail(err, "its expirationTimestamp is not an RFC 3339 time: %s", text);
    long offset = fields.tm_gmtoff;
    *expiry = MAX(1, timegm(&fields) - offset);
    return true;
}

static Credentials credentials_copy(Arena *arena, Credentials from) {
    return (Credentials){str_copy(arena, from.token), str_copy(arena, from.certificate),
                         str_copy(arena, from.key), from.issue};
}

static bool renew(const Connection *connection, CredentialCache *cache, Error *err) {
    SCRATCH(scratch);
    Str output = {0};
    const Value *answer;
    if (!run_plugin(scratch, connection, &output, err))
        return false;
    if (!json_or_yaml_parse(scratch, output, (YamlSource){0}, &answer,
                            &(Error){.arena = scratch}) ||
        !str_is(value_text(map_get(answer, "kind")), "ExecCredential") ||
        !str_is(value_text(map_get(answer, "apiVersion")), connection->plugin.api_version))
        return fail(err, "it printed no ExecCredential of %s", connection->plugin.api_version);
    const Value *status = map_get(answer, "status");
    Credentials fresh = {.token = value_text(map_get(status, "token")),
                         .certificate = value_text(map_get(status, "clientCertificateData")),
                         .key = value_text(map_get(status, "clientKeyData")),
                         .issue = cache->held.issue + 1};
    if (!fresh.token.len && !(fresh.certificate.len && fresh.key.len))
        return fail(err, "it gave neither a token nor a certificate with its key");
    time_t expiry;
    if (!read_expiry(value_text(map_get(status, "expirationTimestamp")).ptr, &expiry, err))
        return false;
    arena_reset(cache->arena);
    cache->held = credentials_copy(cache->arena, fresh);
    cache->expiry = expiry;
    return true;
}

static bool ask_plugin(Arena *arena, const Connection *connection, CredentialCache *cache,
                       Credentials *credentials, Error *err) {
    pthread_mutex_lock(&cache->lock);
    bool usable = cache->held.issue != credentials->issue &&
                  (!cache->expiry || time(NULL) + EXPIRY_MARGIN_SECONDS < cache->expiry);
    usable = usable || renew(connection, cache, err);
    if (usable)
        *credentials = credentials_copy(arena, cache->held);
    else if (err->kind == ERROR_TIMEOUT)
        error_add_context(err, "it has at most %d s", PLUGIN_TIMEOUT_SECONDS);
    pthread_mutex_unlock(&cache->lock);
    return usable ||
           fail_context(err, "the credential plugin %s", connection->plugin.command.items[0]);
}

bool credentials_get(Arena *arena, const Connection *connection, CredentialCache *cache,
                     Credentials *credentials, Error *err) {
    bool has_others = material_is_given(connection->token) || connection->user ||
                      material_is_given(connection->certificate);
    if (connection->plugin.command.count && !has_others)
        return ask_plugin(arena, connection, cache, credentials, err);
    return material_read(arena, connection->token, &credentials->token, err) &&
           material_read(arena, connection->certificate, &credentials->certificate, err) &&
           material_read(arena, connection->key, &credentials->key, err);
}
