#include "cli/plan/session.h"
#include "config/config.h"
#include "plan/executors/outside/callbacks.h"
#include "plan/retention.h"
#include "report/display.h"
#include "server/api/resources/scripts.h"
#include "server/hooks/withheld.h"
#include "server/identity/gate.h"
#include "server/server.h"

SETTING(setting_drain) = {
    .name = "SERVER_DRAIN_TIMEOUT",
    .type = SETTING_SECONDS,
    .env = WORDS("MUSTER_SERVER_DRAIN_TIMEOUT"),
    .key = "server.drain_timeout",
    .fallback = "20s",
    .summary = "How long running actions may go on after SIGTERM.",
};

SETTING(setting_interval) = {
    .name = "SERVER_INTERVAL",
    .type = SETTING_SECONDS,
    .env = WORDS("MUSTER_SERVER_INTERVAL"),
    .key = "server.interval",
    .fallback = "5s",
    .check = config_check_positive,
    .summary = "How often a plan that heals itself looks at what cannot be watched.",
};

SETTING(setting_parallel) = {
    .name = "SERVER_PARALLEL",
    .type = SETTING_INT,
    .env = WORDS("MUSTER_SERVER_PARALLEL"),
    .key = "server.parallel",
    .check = config_check_positive,
    .summary = "Actions that may run at once, in all plans together.",
};

SETTING(setting_skips_healing) = {
    .name = "SERVER_NO_HEAL",
    .type = SETTING_BOOL,
    .env = WORDS("MUSTER_SERVER_NO_HEAL"),
    .key = "server.no_heal",
    .fallback = "false",
    .summary = "Leave plans alone once they have succeeded, and restore nothing that drifts.",
};

SETTING(setting_healing_rate) = {
    .name = "SERVER_HEALING_RATE",
    .type = SETTING_INT,
    .env = WORDS("MUSTER_SERVER_HEALING_RATE"),
    .key = "server.healing_rate",
    .check = config_check_positive,
    .summary = "Observations a second that self-healing may make, in all plans together.",
};

SETTING(setting_watch_limit) = {
    .name = "SERVER_WATCH_LIMIT",
    .type = SETTING_INT,
    .env = WORDS("MUSTER_SERVER_WATCH_LIMIT"),
    .key = "server.watch_limit",
    .check = config_check_positive,
    .summary = "Actions that self-healing may watch at once. Others are observed in turn.",
};

typedef struct {
    const char *listen, *url, *certificate, *key, *behind_proxy;
    const char *policy, *default_role, *issuer, *client_id, *client_secret_file;
    const char *config_map_path, *scripts, *loads_settings, *settings_namespace;
    const char *parallel, *interval, *drain, *skips_healing;
    ServiceOptions place;
} ServeOptions;

static bool override_settings(const ServeOptions *given, Error *err) {
    const struct {
        const char *key, *flag, *text;
    } overrides[] = {
        {"server.listen", "--listen", given->listen},
        {"server.url", "--url", given->url},
        {"server.tls_cert", "--tls-cert", given->certificate},
        {"server.tls_key", "--tls-key", given->key},
        {"server.behind_tls_proxy", "--behind-tls-proxy", given->behind_proxy},
        {"server.policy", "--policy", given->policy},
        {"server.default_role", "--default-role", given->default_role},
        {"server.oidc.issuer", "--oidc-issuer", given->issuer},
        {"server.oidc.client_id", "--oidc-client-id", given->client_id},
        {"server.oidc.client_secret_file", "--oidc-client-secret-file", given->client_secret_file},
        {"server.argocd_cm_path", "--argocd-cm-path", given->config_map_path},
        {"server.scripts", "--scripts", given->scripts},
        {"server.load_cluster_settings", "--load-cluster-settings", given->loads_settings},
        {"server.argocd_namespace", "--argocd-namespace", given->settings_namespace},
        {"server.parallel", "--parallel", given->parallel},
        {"server.interval", "--interval", given->interval},
        {"server.drain_timeout", "--drain-timeout", given->drain},
        {"server.no_heal", "--no-heal", given->skips_healing},
    };
    for (size_t i = 0; i < COUNT_OF(overrides); i++)
        if (!config_override(overrides[i].key, overrides[i].flag, overrides[i].text, err))
            return false;
    return true;
}

static bool announce(Arena *arena, const Server *server, Error *err) {
    Str link;
    if (!gate_first_link(arena, server_gate(server), server_url(server), &link, err))
        return false;
    Buf text = {.arena = arena};
    buf_format(&text, "Listening on %s\n", server_address(server));
    if (link.ptr)
        buf_format(&text, "Sign in with this link, which works once: %s\n", link.ptr);
    else
        buf_add_c(&text, "`muster token link` prints a link to sign in with\n");
    display_line(DISPLAY_OUT, COLOR_NONE, buf_str(&text));
    display_flush();
    return true;
}

static bool serve_run(Invocation *invocation, const void *given, Error *err) {
    const ServeOptions *options = given;
    Arena *arena = invocation->arena;
    Store *store;
    Server *server;
    if (!session_configure(&options->place, err) || !override_settings(options, err) ||
        !scripts_check(err))
        return false;
    SupervisorOptions work = {.actor = audit_local_actor(arena),
                              .parallel = (size_t)config_int(&setting_parallel),
                              .interval = (double)config_int(&setting_interval),
                              .healing_rate = (double)config_int(&setting_healing_rate),
                              .skips_healing = config_bool(&setting_skips_healing),
                              .watch_limit = (size_t)config_int(&setting_watch_limit),
                              .drain_seconds = (double)config_int(&setting_drain),
                              .list_withheld = withheld_list,
                              .counts = arena_one(arena, SupervisorCounts)};
    if (!store_open(arena, options->place.state, STORE_CREATE, &store, err) ||
        !server_start(arena, store,
                      &(ServerOptions){.counts = work.counts,
                                       .drain_seconds = work.drain_seconds,
                                       .skips_healing = work.skips_healing},
                      &server, err))
        return false;
    callbacks_set_address(server_url(server));
    return announce(arena, server, err) && retention_start(arena, store, work.actor, err) &&
           supervisor_run(store, &work, err);
}

COMMAND(command_serve) = {
    .name = "serve",
    .summary = "Drive all plans, and serve their web page and API",
    .example = "muster serve --listen 127.0.0.1:8080 --policy policy.csv",
    .options = OPTIONS(
        OPTION_TEXT(ServeOptions, listen, "--listen", "ADDR",
                    "127.0.0.1:8080 by default. Any but a loopback address needs TLS"),
        OPTION_TEXT(ServeOptions, url, "--url --external-url", "URL",
                    "Where people and other services reach the server"),
        OPTION_TEXT(ServeOptions, certificate, "--tls-cert", "FILE",
                    "The certificate and its chain; SIGHUP reads it again"),
        OPTION_TEXT(ServeOptions, key, "--tls-key", "FILE", "The certificate's private key"),
        OPTION_SWITCH(ServeOptions, behind_proxy, "--behind-tls-proxy",
                      "Clients come only through a proxy that provides TLS"),
        OPTION_TEXT(ServeOptions, policy, "--policy --policy-file", "FILE",
                    "Who may do what, as policy.csv"),
        OPTION_TEXT(ServeOptions, default_role, "--default-role", "ROLE",
                    "A role for everyone who is signed in"),
        OPTION_TEXT(ServeOptions, issuer, "--oidc-issuer", "URL",
                    "Let people sign in through this OpenID Connect provider"),
        OPTION_TEXT(ServeOptions, client_id, "--oidc-client-id", "ID",
                    "What that provider calls this server"),
        OPTION_TEXT(ServeOptions, client_secret_file, "--oidc-client-secret-file", "FILE",
                    "The file with that client's secret"),
        OPTION_TEXT(ServeOptions, config_map_path, "--argocd-cm-path", "FILE",
                    "The argocd-cm ConfigMap whose scripts give objects their health and buttons"),
        OPTION_TEXT(ServeOptions, scripts, "--scripts", "DIR",
                    "A resource_customizations tree, for what the ConfigMap does not define"),
        OPTION_SWITCH(ServeOptions, loads_settings, "--load-cluster-settings",
                      "Take argocd-cm from each object's cluster, unless a file is named"),
        OPTION_TEXT(ServeOptions, settings_namespace, "--argocd-namespace", "NAME",
                    "The namespace of that ConfigMap; implies --load-cluster-settings"),
        OPTION_TEXT(ServeOptions, parallel, "--parallel", "N",
                    "Actions that may run at once, in all plans together"),
        OPTION_TEXT(ServeOptions, interval, "--interval", "DURATION",
                    "How often self-healing looks at what cannot be watched; 5s by default"),
        OPTION_TEXT(ServeOptions, drain, "--drain-timeout", "DURATION",
                    "How long running actions may go on after SIGTERM; 20s by default"),
        OPTION_SWITCH(ServeOptions, skips_healing, "--no-heal",
                      "Do not restore what drifts after a plan has succeeded"),
        OPTION_GROUP(ServeOptions, place, state_options)),
    .options_size = sizeof(ServeOptions),
    .run = serve_run,
};
