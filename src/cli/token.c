#include "access/policy.h"
#include "base/duration.h"
#include "base/interrupt.h"
#include "cli/plan/session.h"
#include "cli/print.h"
#include "cli/table.h"
#include "config/config.h"
#include "plan/show/describe.h"
#include "server/identity/live_policy.h"
#include "server/identity/sessions.h"
#include "server/identity/tokens.h"
#include "store/audit.h"

#define USUAL_LIFETIME "90d"

typedef struct {
    const char *state;
} PlaceOptions;

static const Option place_options[] = {
    OPTION_TEXT(PlaceOptions, state, "--state", "PATH", "The server's state"),
    OPTION_CONFIG("-c --config", "Read this in place of muster.yml"),
    {0},
};

typedef struct {
    const char *role, *expires, *policy;
    PlaceOptions place;
} CreateOptions;

/* `*moment` is 0 for never. */
static bool read_expiry(Str text, int64_t *moment, Error *err) {
    int64_t nanoseconds;
    *moment = 0;
    if (str_is(text, "never"))
        return true;
    if (!duration_parse_with_days(text, &nanoseconds, err) || nanoseconds <= 0)
        return fail_usage(err, "--expires is a duration such as 30d or 12h, or never; not '%.*s'",
                          STR_ARG(text));
    *moment = wall_milliseconds() + nanoseconds / 1000000;
    return true;
}

/* The server may have a policy that this command has not been told of, so it is no error. */
static bool check_role(Arena *arena, Str role, Error *err) {
    const AccessPolicy *policy;
    if (!policy_read_configured(arena, &policy, err))
        return false;
    if (!policy_role(policy, role).ptr)
        warning("the role '%.*s' allows nothing unless the server's policy defines it",
                STR_ARG(role));
    return true;
}

static bool create_run(Invocation *invocation, const void *given, Error *err) {
    const CreateOptions *options = given;
    Arena *arena = invocation->arena;
    TokenOrder order = {invocation->operands.items[0], str_from(options->role),
                        audit_local_actor(arena)};
    Store *store;
    Str secret;
    return token_order_check(arena, &order, err) &&
           read_expiry(str_from(options->expires ? options->expires : USUAL_LIFETIME),
                       &order.expires_at, err) &&
           store_open(arena, options->place.state, STORE_CREATE, &store, err) &&
           config_override("server.policy", "--policy", options->policy, err) &&
           check_role(arena, order.role, err) && token_create(arena, store, order, &secret, err) &&
           print_text(str_format(arena, "%s\n", secret.ptr), err);
}

COMMAND(command_token_create) = {
    .name = "token create",
    .operands = "NAME",
    .summary = "Print a new token for the server; only its hash is kept",
    .example = "muster token create ci --role deployer --expires 30d",
    .options = OPTIONS(OPTION_TEXT(CreateOptions, role, "--role", "ROLE",
                                   "admin, readonly, or a role of the policy"),
                       OPTION_TEXT(CreateOptions, expires, "--expires --expires-in --ttl",
                                   "DURATION",
                                   "Such as 12h or 30d, or never; by default " USUAL_LIFETIME),
                       OPTION_TEXT(CreateOptions, policy, "--policy", "FILE",
                                   "Look the role up in this policy, in place of server.policy"),
                       OPTION_GROUP(CreateOptions, place, place_options)),
    .options_size = sizeof(CreateOptions),
    .run = create_run,
};

typedef struct {
    bool json;
    PlaceOptions place;
} ListOptions;

static const Value *tokens_as_data(Arena *arena, Credentials tokens) {
    Value *list = list_new(arena);
    for (size_t i = 0; i < tokens.count; i++) {
        const Credential *token = &tokens.items[i];
        Value *map = map_new(arena);
        map_set(arena, map, "name", value_string(arena, token->name));
        map_set(arena, map, "role", value_string(arena, token->identity.role));
        map_set(arena, map, "status", value_c_string(arena, credential_state(token)));
        map_set(arena, map, "createdBy", value_string(arena, token->created_by));
        map_set(arena, map, "createdAt", describe_time(arena, token->created_at));
        map_set(arena, map, "expiresAt", describe_time(arena, token->expires_at));
        list_push(arena, list, map);
    }
    return list;
}

static bool list_run(Invocation *invocation, const void *given, Error *err) {
    const ListOptions *options = given;
    Arena *arena = invocation->arena;
    Store *store;
    Credentials tokens;
    if (!store_open(arena, options->place.state, STORE_PEEK, &store, err) ||
        !credentials_list(arena, store, CREDENTIAL_TOKEN, &tokens, err))
        return false;
    if (options->json)
        return print_data(tokens_as_data(arena, tokens), "json", err);
    Table table = {arena};
    table_add(&table, COLOR_NONE, S("NAME"), S("ROLE"), S("STATUS"), S("EXPIRES"), S("CREATED BY"));
    for (size_t i = 0; i < tokens.count; i++) {
        const Credential *token = &tokens.items[i];
        table_add(&table, COLOR_NONE, token->name, token->identity.role,
                  str_from(credential_state(token)), time_for_people(arena, token->expires_at),
                  token->created_by);
    }
    table_show(&table);
    return true;
}

COMMAND(command_token_list) = {
    .name = "token list",
    .summary = "List the server's tokens",
    .example = "muster token list",
    .options = OPTIONS(OPTION_FLAG(ListOptions, json, "--json", "Print JSON"),
                       OPTION_GROUP(ListOptions, place, place_options)),
    .options_size = sizeof(ListOptions),
    .run = list_run,
};

static bool revoke_run(Invocation *invocation, const void *given, Error *err) {
    const PlaceOptions *options = given;
    Arena *arena = invocation->arena;
    Store *store;
    return store_open(arena, options->state, STORE_EXISTING, &store, err) &&
           token_revoke(store, invocation->operands.items[0], audit_local_actor(arena), err);
}

COMMAND(command_token_revoke) = {
    .name = "token revoke",
    .operands = "NAME",
    .summary = "End a token at once, with its sessions and streams",
    .example = "muster token revoke ci",
    .options = place_options,
    .options_size = sizeof(PlaceOptions),
    .run = revoke_run,
};

static bool sign_out_run(Invocation *invocation, const void *given, Error *err) {
    const PlaceOptions *options = given;
    Arena *arena = invocation->arena;
    Store *store;
    return store_open(arena, options->state, STORE_EXISTING, &store, err) &&
           sessions_end_of(store, invocation->operands.items[0], audit_local_actor(arena), err);
}

COMMAND(command_token_sign_out) = {
    .name = "token sign-out",
    .operands = "USER",
    .summary = "End every session of a user at once",
    .example = "muster token sign-out ann@example.com",
    .options = place_options,
    .options_size = sizeof(PlaceOptions),
    .run = sign_out_run,
};

typedef struct {
    const char *url;
    PlaceOptions place;
} LinkOptions;

static bool link_run(Invocation *invocation, const void *given, Error *err) {
    const LinkOptions *options = given;
    Arena *arena = invocation->arena;
    Store *store;
    Str link;
    const char *url = options->url;
    if (!store_open(arena, options->place.state, STORE_EXISTING, &store, err) ||
        (!url && !link_read_url(arena, store, &url, err)))
        return false;
    if (!url)
        return fail(err, "no server has run on this state: start one, or give --url");
    return link_create(arena, store, url, audit_local_actor(arena), &link, err) &&
           print_text(str_format(arena, "%s\n", link.ptr), err);
}

COMMAND(command_token_link) = {
    .name = "token link",
    .summary = "Print a new one-time link that signs a browser in as admin",
    .example = "muster token link",
    .options = OPTIONS(OPTION_TEXT(LinkOptions, url, "--url", "URL",
                                   "Where the server is, if not where it last started"),
                       OPTION_GROUP(LinkOptions, place, place_options)),
    .options_size = sizeof(LinkOptions),
    .run = link_run,
};
