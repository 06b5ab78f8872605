/* Signing in with a token or a login link, asking who one is, and signing out. */
#include "plan/show/describe.h"
#include "server/identity/browser.h"
#include "server/identity/internal.h"

static const Value *permissions_of(const Request *request) {
    static const struct {
        const char *name, *resource, *action;
    } coarse[] = {
        {"submit", "plans", "submit"},
        {"audit", "audit", "get"},
        {"templates", "templates", "get"},
        {"metrics", "metrics", "get"},
    };
    Value *map = map_new(request->arena);
    for (size_t i = 0; i < COUNT_OF(coarse); i++)
        map_set(request->arena, map, coarse[i].name,
                value_bool(request_may(request, coarse[i].resource, coarse[i].action, S("*"))));
    return map;
}

static Value *options_of(const Request *request) {
    Value *map = map_new(request->arena);
    map_set(request->arena, map, "oidc", value_bool(server_gate(request->server)->provider));
    return map;
}

static bool reply_session(Request *request, const Credential *credential, Proof proof) {
    Arena *arena = request->arena;
    const Identity *identity = &credential->identity;
    Value *map = options_of(request);
    map_set(arena, map, "user", value_string(arena, identity->user));
    map_set(arena, map, "name", value_string(arena, credential->name));
    map_set(arena, map, "groups", list_of_strings(arena, identity->groups));
    map_set(arena, map, "role", value_string(arena, identity->role));
    map_set(arena, map, "actor", value_string(arena, identity->actor));
    map_set(arena, map, "csrfToken",
            value_string(arena, proof.is_cookie ? csrf_token(arena, proof.secret) : S("")));
    map_set(arena, map, "expiresAt", describe_time(arena, credential->expires_at));
    map_set(arena, map, "permissions", permissions_of(request));
    return reply_json(request, map);
}

static bool options_get(Request *request, UNUSED Error *err) {
    return reply_json(request, options_of(request));
}

ROUTE(route_login_options) = {
    .method = "GET",
    .path = "/auth/options",
    .summary = "Say whether people can sign in through OIDC",
    .guard = GUARD_OPEN,
    .schema = "LoginOptions",
    .handle = options_get,
};

static bool session_get(Request *request, Error *err) {
    Proof proof = proof_of(request);
    Credential credential;
    return credential_find(request->arena, request->store, proof.secret, &credential, err) &&
           reply_session(request, &credential, proof);
}

ROUTE(route_session_get) = {
    .method = "GET",
    .path = "/api/v1/session",
    .summary = "Say who the caller is",
    .guard = GUARD_SIGNED_IN,
    .schema = "Session",
    .handle = session_get,
};

static bool session_delete(Request *request, Error *err) {
    Proof proof = proof_of(request);
    Credential session;
    if (!proof.is_cookie)
        return fail_usage(err, "a token has no session; `muster token revoke` ends it");
    cookie_write(request, &session_cookie, (Str){0});
    return credential_find(request->arena, request->store, proof.secret, &session, err) &&
           (!session.hash.ptr || session_end(request->store, &session, err)) &&
           reply_bytes(request, "text/plain", S(""));
}

ROUTE(route_session_delete) = {
    .method = "DELETE",
    .path = "/api/v1/session",
    .summary = "Sign out",
    .guard = GUARD_SIGNED_IN,
    .status = 204,
    .handle = session_delete,
};

static bool token_post(Request *request, Error *err) {
    Arena *arena = request->arena;
    const Value *body;
    Credential token;
    gate_refresh(server_gate(request->server));
    if (!gate_check_origin(request, err) || !request_json(request, &body, err) ||
        !credential_find(arena, request->store, str_trim(value_text(map_get(body, "token"))),
                         &token, err))
        return false;
    const char *flaw = credential_flaw(arena, &token, CREDENTIAL_TOKEN);
    if (flaw)
        return gate_refuse(request, flaw, err);
    Credential session = {.parent = token.hash,
                          .identity = token.identity,
                          .name = token.name,
                          .expires_at = token.expires_at};
    Proof proof = {.is_cookie = true};
    Str how = str_format(arena, "with the token, from %.*s", STR_ARG(request->peer));
    if (!session_start(arena, request->store, &session, how, &proof.secret, err))
        return false;
    request->identity = session.identity;
    cookie_write(request, &session_cookie, proof.secret);
    return reply_session(request, &session, proof);
}

ROUTE(route_login_token) = {
    .method = "POST",
    .path = "/auth/token",
    .summary = "Sign a browser in with a token",
    .guard = GUARD_OWN,
    .body_schema = "TokenLogin",
    .schema = "Session",
    .body_limit = 4096,
    .handle = token_post,
};

static bool link_get(Request *request, Error *err) {
    Credential link;
    Str secret;
    if (!credential_find(request->arena, request->store, request_query(request, "code"), &link,
                         err))
        return false;
    if (link.kind != CREDENTIAL_LINK || !credential_is_active(&link))
        return refuse_login(request, "link", "the login link is unknown, used or expired");
    if (!link_offer(request->arena, request->store, &link, &secret, err))
        return false;
    cookie_write(request, &session_cookie, secret);
    return reply_redirect(request, "/");
}

ROUTE(route_login_link) = {
    .method = "GET",
    .path = "/auth/link",
    .summary = "Sign a browser in with a one-time link",
    .guard = GUARD_OWN,
    .query = QUERY({"code", "The link's secret"}),
    .ignores_unknown_query = true,
    .status = 303,
    .handle = link_get,
};
