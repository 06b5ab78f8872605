#include "plan/executors/images/registry.h"

#include "base/hash.h"
#include "http/retry.h"
#include "module/network/body.h"
#include "value/json.h"

#include <ctype.h>

enum { STATUS_OK = 200, STATUS_CREATED = 201, STATUS_UNAUTHORIZED = 401, STATUS_NOT_FOUND = 404 };

static const char manifest_types[] = "application/vnd.oci.image.index.v1+json, "
                                     "application/vnd.oci.image.manifest.v1+json, "
                                     "application/vnd.docker.distribution.manifest.list.v2+json, "
                                     "application/vnd.docker.distribution.manifest.v2+json";

static int is_separator(int byte) {
    return byte == ',' || isspace(byte);
}

static int is_in_word(int byte) {
    return !is_separator(byte) && byte != '=';
}

static Str take_parameter_value(Arena *arena, Str *rest) {
    if (!str_take_prefix(rest, S("\"")))
        return str_copy(arena, str_take_while(rest, is_in_word));
    Buf value = {.arena = arena};
    while (rest->len && !str_take_prefix(rest, S("\""))) {
        if (rest->len > 1)
            str_take_prefix(rest, S("\\"));
        buf_add_char(&value, str_take_byte(rest));
    }
    return buf_str(&value);
}

Str challenge_parameter(Arena *arena, Str challenge, const char *name) {
    while (challenge.len) {
        str_take_while(&challenge, is_separator);
        Str key = str_take_while(&challenge, is_in_word);
        if (!str_take_prefix(&challenge, S("=")))
            continue;
        Str value = take_parameter_value(arena, &challenge);
        if (str_equal_folded(key, str_from(name)))
            return value;
    }
    return (Str){0};
}

static const char *basic_authorization(Arena *arena, const Login *login) {
    return login->basic.len ? str_format(arena, "Basic %s", login->basic.ptr).ptr : NULL;
}

static bool make_token_request(const Registry *registry, Str challenge, const Login *login,
                               bool pushes, HttpRequest *request, Error *err) {
    Arena *arena = registry->job->arena;
    Str realm = challenge_parameter(arena, challenge, "realm");
    Str service = challenge_parameter(arena, challenge, "service");
    if (!str_starts_with(realm, S("https://")) &&
        !(registry->is_insecure && str_starts_with(realm, S("http://"))))
        return fail(err, "its token service '%.*s' is not an https URL", STR_ARG(realm));
    Value *form = map_new(arena);
    if (service.len)
        map_set(arena, form, "service", value_string(arena, service));
    map_set(arena, form, "scope",
            value_format(arena, "repository:%s:%s", registry->image->repository,
                         pushes ? "pull,push" : "pull"));
    if (login->refresh_token.len) {
        map_set(arena, form, "grant_type", value_c_string(arena, "refresh_token"));
        map_set(arena, form, "client_id", value_c_string(arena, "muster"));
        map_set(arena, form, "refresh_token", value_string(arena, login->refresh_token));
    }
    Body body;
    if (!body_encode(arena, form, BODY_FORM, NULL, &body, err))
        return false;
    if (login->refresh_token.len) {
        *request = (HttpRequest){realm.ptr, "POST", body.bytes, .skip_redirects = true};
        http_add_header(arena, request, "Content-Type", body.type);
    } else {
        *request =
            (HttpRequest){str_format(arena, "%s%c%.*s", realm.ptr,
                                     str_has_byte(realm, '?') ? '&' : '?', STR_ARG(body.bytes))
                              .ptr};
        http_add_header(arena, request, "Authorization", basic_authorization(arena, login));
    }
    request->skip_verification = registry->is_insecure;
    return true;
}

static bool log_in(Registry *registry, Str challenge, bool pushes, Error *err) {
    Arena *arena = registry->job->arena;
    Login login;
    if (!login_find(registry->job, registry->image, registry->logs_in_as_buildah, &login, err))
        return false;
    if (!str_starts_with(str_ascii_lower(arena, challenge), S("bearer "))) {
        registry->authorization = basic_authorization(arena, &login);
        return true;
    }
    HttpRequest request;
    HttpResponse response;
    const Value *answer;
    if (!make_token_request(registry, challenge, &login, pushes, &request, err))
        return false;
    if (!http_send_patiently(arena, &request, &response, err))
        return fail_context(err, "its token service");
    if (response.status != STATUS_OK)
        return fail(err, "its token service answers with the status %d", response.status);
    bool is_json = json_parse(arena, response.body, (JsonSource){0}, &answer, err);
    Str token = is_json ? value_text(map_get(answer, "token")) : (Str){0};
    token = is_json && !token.len ? value_text(map_get(answer, "access_token")) : token;
    registry->authorization = str_format(arena, "Bearer %.*s", STR_ARG(token)).ptr;
    return token.len || fail(err, "its token service gives no token");
}

typedef struct {
    const char *method;
    const char *reference; /* a tag or a digest */
    Str body;
    const char *type;
} ManifestRequest;

static bool send_once(Registry *registry, ManifestRequest asked, HttpResponse *response,
                      Error *err) {
    Arena *arena = registry->job->arena;
    const ImageReference *image = registry->image;
    bool is_hub = strcmp(image->registry, DOCKER_HUB) == 0;
    Str url = str_format(
        arena, "%s://%s/v2/%s/manifests/%s", registry->speaks_plain_http ? "http" : "https",
        is_hub ? "registry-1." DOCKER_HUB : image->registry, image->repository, asked.reference);
    HttpRequest request = {url.ptr, asked.method, asked.body,
                           .skip_verification = registry->is_insecure,
                           .skip_proxy = reference_is_on_loopback(image)};
    http_add_header(arena, &request, "Accept", manifest_types);
    http_add_header(arena, &request, "Content-Type", asked.type);
    http_add_header(arena, &request, "Authorization", registry->authorization);
    if (http_send_patiently(arena, &request, response, err))
        return true;
    if (!registry->is_insecure || registry->speaks_plain_http || err->kind == ERROR_INTERRUPTED)
        return false;
    registry->speaks_plain_http = true;
    return send_once(registry, asked, response, err);
}

/* It succeeds with what was asked for, or with "not found". */
static bool send_request(Registry *registry, ManifestRequest asked, HttpResponse *response,
                         Error *err) {
    const ImageReference *image = registry->image;
    bool answered = send_once(registry, asked, response, err);
    if (answered && response->status == STATUS_UNAUTHORIZED) {
        Str challenge = str_from(http_header(response->headers, "WWW-Authenticate"));
        answered = log_in(registry, challenge, asked.body.len, err) &&
                   send_once(registry, asked, response, err);
    }
    if (!answered)
        return fail_context(err, "the registry %s", image->registry);
    int status = response->status;
    return status == STATUS_OK || status == STATUS_CREATED || status == STATUS_NOT_FOUND ||
           fail(err, "the registry answers with the status %d for %s%s", status, image->text,
                status == STATUS_UNAUTHORIZED ? ": log in to it" : "");
}

static Str digest_of(Arena *arena, Str manifest) {
    return str_format(arena, "sha256:%s", hash_text(arena, HASH_SHA256, manifest).ptr);
}

bool registry_digest(Registry *registry, Str *digest, Error *err) {
    HttpResponse response;
    *digest = (Str){0};
    if (!send_request(registry, (ManifestRequest){"HEAD", registry->image->tag}, &response, err))
        return false;
    if (response.status == STATUS_NOT_FOUND)
        return true;
    *digest = str_from(http_header(response.headers, "Docker-Content-Digest"));
    if (image_digest_is_valid(*digest))
        return true;
    if (!send_request(registry, (ManifestRequest){"GET", registry->image->tag}, &response, err))
        return false;
    *digest =
        response.status == STATUS_OK ? digest_of(registry->job->arena, response.body) : (Str){0};
    return true;
}

bool registry_retag(Registry *registry, Str digest, bool *is_done, Error *err) {
    HttpResponse found, stored;
    *is_done = false;
    if (!send_request(registry, (ManifestRequest){"GET", digest.ptr}, &found, err))
        return false;
    if (found.status != STATUS_OK ||
        !str_equal(digest_of(registry->job->arena, found.body), digest))
        return true;
    ManifestRequest store = {"PUT", registry->image->tag, found.body,
                             http_header(found.headers, "Content-Type")};
    if (!send_request(registry, store, &stored, err))
        return false;
    *is_done = stored.status != STATUS_NOT_FOUND;
    return true;
}
