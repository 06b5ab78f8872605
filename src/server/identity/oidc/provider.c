#include "server/identity/oidc/provider.h"

#include "access/secret.h"
#include "base/encoding.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/utf8.h"
#include "config/config.h"
#include "server/identity/oidc/claims.h"
#include "server/identity/oidc/id_token.h"
#include "value/json.h"

#include <pthread.h>
#include <stdlib.h>

#define SECRET_VARIABLE "MUSTER_OIDC_CLIENT_SECRET"

SETTING(setting_issuer) = {
    .name = "SERVER_OIDC_ISSUER",
    .env = WORDS("MUSTER_OIDC_ISSUER"),
    .key = "server.oidc.issuer",
    .summary = "The URL of the OpenID Connect provider that people sign in with.",
};

SETTING(setting_client_id) = {
    .name = "SERVER_OIDC_CLIENT_ID",
    .env = WORDS("MUSTER_OIDC_CLIENT_ID"),
    .key = "server.oidc.client_id",
    .summary = "The name that the provider knows this server by.",
};

SETTING(setting_client_secret_file) = {
    .name = "SERVER_OIDC_CLIENT_SECRET_FILE",
    .type = SETTING_PATH,
    .env = WORDS("MUSTER_OIDC_CLIENT_SECRET_FILE"),
    .key = "server.oidc.client_secret_file",
    .summary = "The file of the client's secret, in place of " SECRET_VARIABLE ".",
};

SETTING(setting_scopes) = {
    .name = "SERVER_OIDC_SCOPES",
    .type = SETTING_LIST,
    .env = WORDS("MUSTER_OIDC_SCOPES"),
    .key = "server.oidc.scopes",
    .summary = "The scopes to ask for besides openid. Unset, they are those of profile, email and "
               "groups that the provider offers.",
};

SETTING(setting_ca_file) = {
    .name = "SERVER_OIDC_CA_FILE",
    .type = SETTING_PATH,
    .env = WORDS("MUSTER_OIDC_CA_FILE"),
    .key = "server.oidc.ca_file",
    .summary = "The authorities that sign the provider's certificate, if not the system's.",
};

enum {
    ANSWER_LIMIT = 1 << 20,
    ANSWER_SECONDS = 10,
    DISCOVERY_SECONDS = 300,
};

struct Provider {
    Str issuer, client_id, client_secret;
    pthread_mutex_t lock; /* guards the rest */
    Arena *discovery_arena;
    const Value *discovery;
    double discovery_ends;
};

static bool is_protected(const char *url) {
    return str_starts_with(str_from(url), S("https://")) ||
           (str_starts_with(str_from(url), S("http://")) && http_is_loopback(url));
}

/* The variable is wiped where it lies, so that neither a plan's commands nor /proc have it. */
static bool take_secret(Arena *arena, Str *secret, Error *err) {
    char *variable = getenv(SECRET_VARIABLE);
    const char *path = config_string(&setting_client_secret_file);
    *secret = str_copy(arena, str_from(variable));
    if (variable)
        explicit_bzero(variable, secret->len);
    if (path && !file_read(arena, path, secret, err))
        return false;
    *secret = str_trim(utf8_skip_bom(*secret));
    return !path || secret->len || fail(err, "%s is empty", path);
}

static void release(void *given) {
    Provider *provider = given;
    arena_free(provider->discovery_arena);
}

static Str without_final_slash(Str url) {
    str_take_suffix(&url, S("/"));
    return url;
}

bool provider_open(Arena *arena, Provider **out, Error *err) {
    Str issuer = str_from(config_string(&setting_issuer)), secret;
    Str client_id = str_from(config_string(&setting_client_id));
    *out = NULL;
    if (!take_secret(arena, &secret, err))
        return false;
    if (!issuer.len && !client_id.len)
        return true;
    if (!issuer.len || !client_id.len)
        return fail_usage(err, "OIDC needs both server.oidc.issuer and server.oidc.client_id");
    if (!is_protected(issuer.ptr))
        return fail_usage(err,
                          "server.oidc.issuer must start with https://, unless it is on loopback");
    Provider *provider = *out = arena_one(arena, Provider);
    *provider = (Provider){without_final_slash(issuer), client_id, secret,
                           .lock = PTHREAD_MUTEX_INITIALIZER, .discovery_arena = arena_new()};
    arena_defer(arena, release, provider);
    return true;
}

static bool receive(void *context, Str bytes) {
    Buf *body = context;
    buf_add(body, bytes);
    return body->len <= ANSWER_LIMIT;
}

/* An answer of 400 or 401 that names an OAuth error is ERROR_FORBIDDEN. */
static bool ask(Arena *arena, HttpRequest request, const Value **out, Error *err) {
    Buf body = {.arena = arena};
    HttpResponse response;
    request.stream = (HttpStream){receive, &body};
    request.deadline = deadline_after(ANSWER_SECONDS);
    request.ca_path = config_string(&setting_ca_file);
    request.skip_redirects = true;
    request.skip_proxy = http_is_loopback(request.url);
    vec_push(arena, &request.headers, (HttpHeader){"Accept", "application/json"});
    if (!http_get(arena, &request, &response, err))
        return false;
    Str text = body.len ? buf_str(&body) : response.body;
    if (text.len > ANSWER_LIMIT || !json_parse(arena, text, (JsonSource){0}, out, err))
        *out = NULL;
    Str code = str_slice(value_text(map_get(*out, "error")), 0, 100);
    if (code.len && (response.status == 400 || response.status == 401))
        return fail_as(err, ERROR_FORBIDDEN, (Pos){0}, "the provider answered %.*s", STR_ARG(code));
    if (response.status != 200)
        return fail(err, "%s answered %d", request.url, response.status);
    return value_is(*out, VALUE_MAP) ||
           fail(err, "%s answered no JSON object of up to 1 MiB", request.url);
}

static const char *endpoint(const Value *discovery, const char *name) {
    return value_text(map_get(discovery, name)).ptr;
}

static bool check_discovery(const Provider *provider, const Value *discovery, Error *err) {
    Str issuer = value_text(map_get(discovery, "issuer"));
    if (!str_equal(without_final_slash(issuer), provider->issuer))
        return fail(err, "the provider calls itself '%.*s', not '%.*s'", STR_ARG(issuer),
                    STR_ARG(provider->issuer));
    const char *const *names =
        WORDS("userinfo_endpoint", "authorization_endpoint", "token_endpoint", "jwks_uri");
    for (size_t i = endpoint(discovery, names[0]) ? 0 : 1; names[i]; i++)
        if (!is_protected(endpoint(discovery, names[i])))
            return fail(err, "the provider's %s is missing, or not https", names[i]);
    return true;
}

static bool discover(Arena *arena, Provider *provider, const Value **out, Error *err) {
    pthread_mutex_lock(&provider->lock);
    bool is_fresh = provider->discovery && monotonic_seconds() < provider->discovery_ends;
    *out = is_fresh ? value_copy(arena, provider->discovery) : NULL;
    pthread_mutex_unlock(&provider->lock);
    if (is_fresh)
        return true;
    Str url = str_format(arena, "%.*s/.well-known/openid-configuration", STR_ARG(provider->issuer));
    if (!ask(arena, (HttpRequest){.url = url.ptr}, out, err) ||
        !check_discovery(provider, *out, err))
        return false;
    pthread_mutex_lock(&provider->lock);
    arena_reset(provider->discovery_arena);
    provider->discovery = value_copy(provider->discovery_arena, *out);
    provider->discovery_ends = deadline_after(DISCOVERY_SECONDS);
    pthread_mutex_unlock(&provider->lock);
    return true;
}

Str login_state(Arena *arena, Login login) {
    return secret_derive(arena, "state:", login.secret);
}

static Str login_nonce(Arena *arena, Login login) {
    return secret_derive(arena, "nonce:", login.secret);
}

static Str login_verifier(Arena *arena, Login login) {
    return secret_derive(arena, "verifier:", login.secret);
}

static void add_field(Buf *form, const char *name, Str value) {
    buf_format(form, "&%s=", name);
    percent_encode_except(form, value, S(""));
}

static Str scopes_for(Arena *arena, const Value *discovery) {
    const Value *set = config_value(&setting_scopes);
    const Value *offered = map_get(discovery, "scopes_supported");
    StrList scopes = {0};
    vec_push(arena, &scopes, S("openid"));
    for (size_t i = 0; i < list_count(set); i++)
        strlist_add_new(arena, &scopes, value_text(set->items[i]));
    for (const char *const *usual = WORDS("profile", "email", "groups"); *usual; usual++)
        if (!list_count(set) && (!offered || list_has_string(offered, str_from(*usual))))
            vec_push(arena, &scopes, str_from(*usual));
    return str_join(arena, scopes, S(" "));
}

bool provider_login_url(Arena *arena, Provider *provider, Login login, Str *url, Error *err) {
    const Value *discovery;
    if (!discover(arena, provider, &discovery, err))
        return false;
    const char *start = endpoint(discovery, "authorization_endpoint");
    Buf out = {.arena = arena};
    buf_format(&out, "%s%cresponse_type=code", start, strchr(start, '?') ? '&' : '?');
    add_field(&out, "client_id", provider->client_id);
    add_field(&out, "redirect_uri", str_from(login.redirect_uri));
    add_field(&out, "scope", scopes_for(arena, discovery));
    add_field(&out, "state", login_state(arena, login));
    add_field(&out, "nonce", login_nonce(arena, login));
    add_field(&out, "code_challenge", secret_derive(arena, "", login_verifier(arena, login)));
    add_field(&out, "code_challenge_method", S("S256"));
    *url = buf_str(&out);
    return true;
}

static void add_authorization(Arena *arena, HttpRequest *request, const char *scheme, Str proof) {
    const char *value = str_format(arena, "%s %.*s", scheme, STR_ARG(proof)).ptr;
    vec_push(arena, &request->headers, (HttpHeader){"Authorization", value, .is_credential = true});
}

static void authenticate_client(const Provider *provider, const Value *discovery,
                                HttpRequest *request, Buf *form) {
    Arena *arena = form->arena;
    const Value *methods = map_get(discovery, "token_endpoint_auth_methods_supported");
    if (provider->client_secret.len &&
        (!methods || list_has_string(methods, S("client_secret_basic")))) {
        Buf pair = {.arena = arena};
        percent_encode(&pair, provider->client_id, true);
        buf_add_char(&pair, ':');
        percent_encode(&pair, provider->client_secret, true);
        add_authorization(arena, request, "Basic", base64_encode(arena, buf_str(&pair)));
        return;
    }
    add_field(form, "client_id", provider->client_id);
    if (provider->client_secret.len)
        add_field(form, "client_secret", provider->client_secret);
}

static bool trade_code(Arena *arena, Provider *provider, const Value *discovery, Login login,
                       Str code, const Value **tokens, Error *err) {
    HttpRequest request = {
        .url = endpoint(discovery, "token_endpoint"), .method = "POST", .send_only_once = true};
    Buf form = {.arena = arena};
    buf_add_c(&form, "grant_type=authorization_code");
    add_field(&form, "code", code);
    add_field(&form, "redirect_uri", str_from(login.redirect_uri));
    add_field(&form, "code_verifier", login_verifier(arena, login));
    authenticate_client(provider, discovery, &request, &form);
    vec_push(arena, &request.headers,
             (HttpHeader){"Content-Type", "application/x-www-form-urlencoded"});
    request.body = buf_str(&form);
    return ask(arena, request, tokens, err);
}

static bool add_user_info(Arena *arena, const Value *discovery, const Value *tokens,
                          const Value **claims, Error *err) {
    HttpRequest request = {.url = endpoint(discovery, "userinfo_endpoint")};
    const Value *more;
    if (!request.url || claims_are_complete(*claims))
        return true;
    add_authorization(arena, &request, "Bearer", value_text(map_get(tokens, "access_token")));
    if (!ask(arena, request, &more, err))
        return false;
    if (!str_equal(value_text(map_get(more, "sub")), value_text(map_get(*claims, "sub"))))
        return fail_as(err, ERROR_FORBIDDEN, (Pos){0}, "userinfo describes another subject");
    Value *all = map_clone(arena, *claims);
    const Value *email = map_get(more, "email");
    if (email && !str_equal(value_text(email), value_text(map_get(all, "email"))))
        map_remove_c(all, "email_verified");
    map_update(arena, all, more);
    *claims = all;
    return true;
}

/* The keys are fetched for each login, so a new one works and a withdrawn one fails at once. */
bool provider_identify(Arena *arena, Provider *provider, Login login, Str code, Str issuer,
                       Credential *session, Error *err) {
    const Value *discovery, *tokens, *claims;
    if (!discover(arena, provider, &discovery, err))
        return false;
    IdTokenExpectation expected = {.issuer = value_text(map_get(discovery, "issuer")),
                                   .client_id = provider->client_id,
                                   .nonce = login_nonce(arena, login),
                                   .now = wall_milliseconds() / 1000};
    if (issuer.ptr && !str_equal(issuer, expected.issuer))
        return fail_as(err, ERROR_FORBIDDEN, (Pos){0}, "the answer is from another provider");
    return trade_code(arena, provider, discovery, login, code, &tokens, err) &&
           ask(arena, (HttpRequest){.url = endpoint(discovery, "jwks_uri")}, &expected.key_set,
               err) &&
           id_token_verify(arena, value_text(map_get(tokens, "id_token")), &expected, &claims,
                           err) &&
           add_user_info(arena, discovery, tokens, &claims, err) &&
           claims_identify(arena, claims, session, err);
}
