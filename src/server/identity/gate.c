#include "access/secret.h"
#include "plan/tenancy.h"
#include "server/identity/browser.h"
#include "server/identity/internal.h"
#include "store/audit.h"

bool gate_open_for_callbacks(Arena *arena, Store *store, Gate **out, Error *err) {
    Gate *gate = *out = arena_one(arena, Gate);
    gate->store = store;
    return refusals_open(arena, store, &gate->refusals, err);
}

bool gate_open(Arena *arena, Store *store, Gate **out, Error *err) {
    if (!gate_open_for_callbacks(arena, store, out, err))
        return false;
    Gate *gate = *out;
    return provider_open(arena, &gate->provider, err) &&
           live_policy_open(arena, &gate->policy, err) &&
           token_file_open(arena, store, &gate->token_file, err);
}

void gate_refresh(Gate *gate) {
    live_policy_refresh(gate->policy);
    followed_file_refresh(gate->token_file);
}

bool gate_first_link(Arena *arena, Gate *gate, const char *url, Str *link, Error *err) {
    bool is_first;
    *link = (Str){0};
    return link_keep_url(gate->store, url, &is_first, err) &&
           (!is_first || link_create(arena, gate->store, url, audit_local_actor(arena), link, err));
}

static bool forbid(const char *reason, Error *err) {
    return fail_as(err, ERROR_FORBIDDEN, (Pos){0}, "%s", reason);
}

static bool challenge(Request *request, const char *reason, Error *err) {
    reply_status(request, 401);
    reply_header(request, "WWW-Authenticate", "Bearer realm=\"muster\"");
    return forbid(reason, err);
}

static void note_refusal(Request *request, const char *reason) {
    refusals_add(server_gate(request->server)->refusals, request, (Str){0}, str_from(reason));
}

bool gate_refuse(Request *request, const char *reason, Error *err) {
    note_refusal(request, reason);
    return challenge(request, reason, err);
}

bool refuse_login(Request *request, const char *code, const char *reason) {
    note_refusal(request, reason);
    return reply_redirect(request, str_format(request->arena, "/?login_error=%s", code).ptr);
}

/* Another scheme of Authorization may be meant for a proxy in front. */
Proof proof_of(const Request *request) {
    Str rest = request_header(request, "Authorization"), scheme;
    if (str_next_word(&rest, &scheme) && str_equal_folded(scheme, S("Bearer")))
        return (Proof){str_trim(rest)};
    return (Proof){cookie_read(request, &session_cookie), .is_cookie = true};
}

const char *credential_flaw(Arena *arena, const Credential *credential, CredentialKind kind) {
    const char *noun = kind == CREDENTIAL_TOKEN ? "token" : "session";
    if (!credential->hash.ptr || credential->kind != kind)
        return kind == CREDENTIAL_TOKEN
                   ? "the token is not known; `muster token create` needs this server's --state"
                   : "the session is not known";
    if (credential_is_active(credential))
        return NULL;
    return str_format(arena, "the %s of %s is %s", noun, credential->name.ptr,
                      credential_state(credential))
        .ptr;
}

/* `*flaw` is NULL if the proof holds; then the request has its identity. */
static bool identify(Request *request, Proof proof, const char **flaw, Error *err) {
    Arena *arena = request->arena;
    Credential found;
    gate_refresh(server_gate(request->server));
    if (!credential_find(arena, request->store, proof.secret, &found, err))
        return false;
    if (proof.is_cookie && found.kind == CREDENTIAL_OFFER && credential_is_active(&found) &&
        (!offer_accept(request->store, &found, request->peer, err) ||
         !credential_find(arena, request->store, proof.secret, &found, err)))
        return false;
    *flaw = credential_flaw(arena, &found, proof.is_cookie ? CREDENTIAL_SESSION : CREDENTIAL_TOKEN);
    if (!*flaw)
        request->identity = found.identity;
    return true;
}

bool gate_forbid(Request *request, const char *reason, Error *err) {
    note_refusal(request, reason);
    return forbid(reason, err);
}

bool gate_check_origin(Request *request, Error *err) {
    return origin_is_own(request) ||
           gate_forbid(request, "CSRF: the request comes from another site", err);
}

static bool check_csrf(Request *request, Str session_secret, Error *err) {
    Str given = request_header(request, "X-CSRF-Token");
    return gate_check_origin(request, err) &&
           (secret_equal(given, csrf_token(request->arena, session_secret)) ||
            gate_forbid(request, "CSRF: the header X-CSRF-Token is missing or wrong", err));
}

static const char *how_to_be_known(const Request *request) {
    bool is_delivery = request_header(request, "X-GitHub-Event").ptr ||
                       request_header(request, "X-Gitlab-Event").ptr;
    return is_delivery ? "a webhook goes to /api/v1/templates/NAME/webhook"
                       : "sign in, or send a token as 'Authorization: Bearer TOKEN'";
}

bool gate_authenticate(Request *request, Error *err) {
    const char *flaw = how_to_be_known(request);
    Proof proof = server_gate(request->server)->policy ? proof_of(request) : (Proof){0};
    /* This is how the page learns that nobody is signed in. */
    if (!proof.secret.len && request->route->guard == GUARD_SIGNED_IN)
        return challenge(request, flaw, err);
    if (proof.secret.len && !identify(request, proof, &flaw, err))
        return false;
    if (flaw && proof.is_cookie && proof.secret.len)
        cookie_write(request, &session_cookie, (Str){0});
    if (flaw)
        return gate_refuse(request, flaw, err);
    return !proof.is_cookie || str_is(str_from(request->route->method), "GET") ||
           check_csrf(request, proof.secret, err);
}

static bool concerns_plan(const char *resource) {
    return str_is_one_of(str_from(resource), WORDS("plans", "logs"));
}

static bool policy_says(const Request *request, AccessRequest question) {
    const Identity *identity = &request->identity;
    question.user = identity->user;
    question.groups = identity->groups;
    question.role = identity->role;
    question.is_for_server = true;
    question.is_from_provider = !identity->role.len;
    return identity->user.len && question.resource.len &&
           live_policy_allows(server_gate(request->server)->policy, &question);
}

bool request_may(const Request *request, const char *resource, const char *action, Str object) {
    SCRATCH(scratch);
    Str namespace, name;
    if (tenancy_get() && concerns_plan(resource) && str_cut(object, S("."), &namespace, &name))
        object = str_format(scratch, "%.*s/%.*s", STR_ARG(namespace), STR_ARG(name));
    return policy_says(request, (AccessRequest){.resource = str_from(resource),
                                                .action = str_from(action),
                                                .object = object});
}

bool request_require(Request *request, const char *resource, const char *action, Str object,
                     Error *err) {
    if (request_may(request, resource, action, object))
        return true;
    Str kind = str_from(resource), subject = object.len ? object : S("*");
    Str reason =
        str_format(request->arena, "permission denied: %.*s lacks '%.*s, %s, %.*s'",
                   STR_ARG(request->identity.actor), STR_ARG(kind), action, STR_ARG(subject));
    refusals_add(server_gate(request->server)->refusals, request,
                 concerns_plan(resource) ? object : (Str){0}, reason);
    return forbid(reason.ptr, err);
}

/* With each {name} replaced by that part of the path. */
static Str filled_in(const Request *request, const char *pattern) {
    Buf out = {.arena = request->arena};
    Str rest = str_from(pattern), before, name;
    while (str_cut(rest, S("{"), &before, &rest)) {
        str_cut(rest, S("}"), &name, &rest);
        buf_add(&out, before);
        buf_add(&out, value_text(map_get_str(request->parameters, name)));
    }
    buf_add(&out, before);
    return buf_str(&out);
}

/* One who may not is refused a list, and is not told why a body names no object. */
static bool may_do_to_some(const Request *request) {
    Permission permission = request->route->permission;
    return policy_says(request, (AccessRequest){.resource = str_from(permission.resource),
                                                .action = str_from(permission.action),
                                                .is_for_any_object = true});
}

static bool check_permission(Request *request, Error *err) {
    const Route *route = request->route;
    Permission permission = route->permission;
    if (route->guard == GUARD_FILTER ? may_do_to_some(request) : route->guard != GUARD_POLICY)
        return true;
    Str object = filled_in(request, permission.object);
    if (route->object_of && !route->object_of(request, &object, err))
        return false;
    return (route->object_of && !object.len && may_do_to_some(request)) ||
           request_require(request, permission.resource, filled_in(request, permission.action).ptr,
                           object, err);
}

bool gate_admit(Request *request, Error *err) {
    return !route_needs_identity(request->route) ||
           (gate_authenticate(request, err) && check_permission(request, err));
}

bool gate_readmit(const Request *request, Error *err) {
    if (!route_needs_identity(request->route))
        return true;
    SCRATCH(scratch);
    Request again = *request;
    const char *flaw;
    again.arena = scratch;
    if (!identify(&again, proof_of(&again), &flaw, err))
        return false;
    return flaw ? gate_forbid(&again, flaw, err) : check_permission(&again, err);
}
