/* Signing in through the provider. Until that succeeds, only the browser's cookie knows of the
 * login, so strangers store nothing and any server can finish what another began. */
#include "access/secret.h"
#include "base/encoding.h"
#include "server/identity/browser.h"
#include "server/identity/internal.h"

/* It holds "SECRET.PLACE", and must come along when the provider sends the browser back. */
static const CookieKind login_cookie = {"muster_login", "Lax", .seconds = 900};

static Login login_with(const Request *request, Str secret) {
    return (Login){str_format(request->arena, "%s/auth/callback", server_url(request->server)).ptr,
                   secret};
}

static bool find_provider(const Request *request, Provider **out, Error *err) {
    *out = server_gate(request->server)->provider;
    return *out || fail_as(err, ERROR_NOT_FOUND, (Pos){0}, "OIDC is not set up on this server");
}

static bool refuse_for(Request *request, const Error *problem) {
    return refuse_login(request, problem->kind == ERROR_FORBIDDEN ? "denied" : "provider",
                        problem->message.ptr);
}

/* The cookie must be set at the address that the provider returns to. */
static bool move_to_own_address(Request *request, Str place) {
    Buf url = {.arena = request->arena};
    buf_format(&url, "%s/auth/login?moved=1&return=", server_url(request->server));
    percent_encode(&url, place, true);
    return reply_redirect(request, buf_str(&url).ptr);
}

static bool login_get(Request *request, Error *err) {
    Arena *arena = request->arena;
    Str place = safe_return_path(request_query(request, "return")), secret, url;
    Provider *provider;
    if (!find_provider(request, &provider, err) || !secret_new(arena, "", &secret, err))
        return false;
    if (!request_query(request, "moved").ptr &&
        !http_same_origin(visited_origin(request), server_url(request->server)))
        return move_to_own_address(request, place);
    if (!provider_login_url(arena, provider, login_with(request, secret), &url, err))
        return refuse_for(request, err);
    cookie_write(request, &login_cookie,
                 str_format(arena, "%s.%s", secret.ptr, base64url_encode(arena, place).ptr));
    return reply_redirect(request, url.ptr);
}

ROUTE(route_oidc_login) = {
    .method = "GET",
    .path = "/auth/login",
    .summary = "Send a browser to the OIDC provider",
    .guard = GUARD_OPEN,
    .query = QUERY({"return", "The path on this server to come back to"},
                   {"moved", "Set by the server, once it has sent the browser to its own URL"}),
    .status = 303,
    .handle = login_get,
};

static bool finish_login(Request *request, Credential *session, Str place, Error *err) {
    Arena *arena = request->arena;
    Str secret, how = str_format(arena, "through OIDC as %s, from %.*s", session->name.ptr,
                                 STR_ARG(request->peer));
    if (!session_start(arena, request->store, session, how, &secret, err))
        return false;
    cookie_write(request, &session_cookie, secret);
    return reply_redirect(request, str_to_c(arena, safe_return_path(place)));
}

static bool callback_get(Request *request, Error *err) {
    Arena *arena = request->arena;
    Str secret, encoded_place, place, code = request_query(request, "code");
    Provider *provider;
    Credential session;
    if (!find_provider(request, &provider, err))
        return false;
    str_cut(cookie_read(request, &login_cookie), S("."), &secret, &encoded_place);
    Login login = login_with(request, secret);
    if (!secret.len || !base64url_decode(arena, encoded_place, &place) ||
        !secret_equal(request_query(request, "state"), login_state(arena, login)))
        return refuse_login(request, "expired", "this browser has not started that login");
    cookie_write(request, &login_cookie, (Str){0});
    if (!code.len)
        return refuse_login(request, "denied",
                            str_format(arena, "the provider gave no code: %.*s",
                                       STR_ARG(request_query(request, "error")))
                                .ptr);
    if (!provider_identify(arena, provider, login, code, request_query(request, "iss"), &session,
                           err))
        return refuse_for(request, err);
    return finish_login(request, &session, place, err);
}

ROUTE(route_oidc_callback) = {
    .method = "GET",
    .path = "/auth/callback",
    .summary = "Take a browser back from the OIDC provider",
    .guard = GUARD_OWN,
    .query = QUERY({"code", "The provider's authorization code"},
                   {"state", "What the login was started with"}, {"iss", "The provider's name"},
                   {"error", "Why the provider gives no code"}),
    .ignores_unknown_query = true,
    .status = 303,
    .handle = callback_get,
};
