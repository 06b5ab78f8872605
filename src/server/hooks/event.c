#include "server/hooks/event.h"

#include "access/secret.h"
#include "access/signature.h"
#include "base/encoding.h"
#include "base/utf8.h"
#include "http/form.h"
#include "value/json.h"

enum { TIMESTAMP_SLACK_SECONDS = 5 * 60 };

const char *const sender_names[] = {"github", "gitlab"};

static Str header(HttpHeaders headers, const char *name) {
    return str_trim(str_from(http_header(headers, name)));
}

/* GitLab's signing token follows standardwebhooks.com. */
static bool has_standard_signature(Arena *arena, HttpHeaders headers, Str body, Str secret,
                                   int64_t now) {
    Str timestamp = header(headers, "webhook-timestamp"), key = secret;
    int64_t sent_at;
    if (!str_to_int(timestamp, 10, &sent_at) || sent_at < now - TIMESTAMP_SLACK_SECONDS ||
        sent_at > now + TIMESTAMP_SLACK_SECONDS ||
        (str_take_prefix(&secret, S("whsec_")) && !base64_decode(arena, secret, &key)) || !key.len)
        return false;
    Buf text = {.arena = arena};
    buf_format(&text, "%.*s.%.*s.", STR_ARG(header(headers, "webhook-id")), STR_ARG(timestamp));
    buf_add(&text, body);
    Str expected = base64_encode(arena, signature_compute(arena, key, buf_str(&text)));
    for (Str rest = header(headers, "webhook-signature"), word; str_next_word(&rest, &word);)
        if (str_take_prefix(&word, S("v1,")) && secret_equal(word, expected))
            return true;
    return false;
}

bool event_is_authentic(HttpHeaders headers, Str body, Str secret, int64_t now, Sender *sender) {
    SCRATCH(scratch);
    Str signature = header(headers, SIGNATURE_HEADER);
    *sender = signature.ptr ? SENDER_GITHUB : SENDER_GITLAB;
    if (!secret.len)
        return false;
    if (signature.ptr)
        return secret_equal(str_ascii_lower(scratch, signature),
                            signature_of_body(scratch, secret, body));
    return secret_equal(header(headers, "X-Gitlab-Token"), secret) ||
           has_standard_signature(scratch, headers, body, secret, now);
}

/* The first text at one of these dotted paths. */
static Str text_at(const Value *payload, const char *const *paths) {
    for (; *paths; paths++) {
        const Value *value = payload;
        for (Str rest = str_from(*paths), key; rest.len;) {
            str_cut(rest, S("."), &key, &rest);
            value = map_get_str(value, key);
        }
        if (value_text(value).len)
            return value->text;
    }
    return S("");
}

static bool is_null_commit(Str commit) {
    return commit.len && strspn(commit.ptr, "0") == commit.len;
}

/* Only a push spells its ref in full. */
static void read_ref(Arena *arena, Event *event) {
    const Value *payload = event->payload;
    Str named = text_at(payload, WORDS("ref", "object_attributes.ref"));
    Str tag = text_at(payload, WORDS("release.tag_name", "tag"));
    Str branch = text_at(payload, WORDS("pull_request.head.ref", "object_attributes.source_branch",
                                        "workflow_run.head_branch"));
    bool names_tag = str_is(text_at(payload, WORDS("ref_type")), "tag") ||
                     value_truthy(map_get(map_get(payload, "object_attributes"), "tag")) ||
                     value_equal(map_get(payload, "tag"), &value_true);
    if (str_starts_with(named, S("refs/")))
        event->ref = named;
    else if (tag.len || (named.len && names_tag))
        event->ref = str_format(arena, "refs/tags/%s", tag.len ? tag.ptr : named.ptr);
    else if (branch.len || named.len)
        event->ref = str_format(arena, "refs/heads/%s", branch.len ? branch.ptr : named.ptr);
    else
        event->ref = S("");
    event->branch = event->tag = event->ref;
    if (!str_take_prefix(&event->branch, S("refs/heads/")))
        event->branch = S("");
    if (!str_take_prefix(&event->tag, S("refs/tags/")))
        event->tag = S("");
}

/* The CI run of a pull request names only its source branch, which a fork may call anything. */
static bool is_run_of_fork(const Event *event) {
    Str source = text_at(event->payload, WORDS("workflow_run.head_repository.full_name"));
    const Value *merge = map_get(event->payload, "merge_request");
    const Value *project = map_get(merge, "source_project_id");
    return (source.len && !str_equal(source, event->repository_name)) ||
           (project && !value_equal(project, map_get(merge, "target_project_id")));
}

static void read_facts(Arena *arena, Event *event) {
    const Value *payload = event->payload;
    /* For an annotated tag, `after` is the tag's own object. */
    event->commit =
        text_at(payload, WORDS("pull_request.head.sha", "checkout_sha", "head_commit.id", "after",
                               "workflow_run.head_sha", "object_attributes.last_commit.id",
                               "object_attributes.sha", "commit.id", "sha"));
    event->base =
        text_at(payload, WORDS("pull_request.base.ref", "object_attributes.target_branch"));
    event->repository_url = text_at(
        payload, WORDS("repository.clone_url", "project.git_http_url", "repository.git_http_url"));
    event->repository_name =
        text_at(payload, WORDS("repository.full_name", "project.path_with_namespace"));
    event->user = text_at(payload, WORDS("sender.login", "user_username", "user.username"));
    event->is_deletion = str_is(event->kind, "delete") ||
                         value_truthy(map_get(payload, "deleted")) ||
                         is_null_commit(text_at(payload, WORDS("after")));
    event->is_run_of_fork = is_run_of_fork(event);
    read_ref(arena, event);
}

static bool parse_payload(Arena *arena, Str body, const Value **out, Error *err) {
    const Value *form;
    body = utf8_skip_bom(body);
    if (str_starts_with(body, S("payload="))) {
        if (!form_parse(arena, body, &form, err))
            return false;
        body = value_text(map_get(form, "payload"));
    }
    if (!utf8_is_valid(body))
        return fail_syntax(err, (Pos){0}, "the payload is not UTF-8");
    if (!json_parse(arena, body, (JsonSource){0}, out, err))
        return fail_context(err, "the payload is not JSON");
    return (*out)->kind == VALUE_MAP || fail_syntax(err, (Pos){0}, "the payload is no JSON object");
}

/* "Merge Request Hook" in the header is "merge_request" in the payload. */
static Str gitlab_kind(Arena *arena, HttpHeaders headers, const Value *payload) {
    Str kind = text_at(payload, WORDS("object_kind")), named = header(headers, "X-Gitlab-Event");
    if (!kind.len && str_take_suffix(&named, S(" Hook")))
        kind = str_replace(arena, str_ascii_lower(arena, named), S(" "), S("_"));
    return str_is(kind, "tag_push") ? S("push") : kind;
}

bool event_parse(Arena *arena, Sender sender, HttpHeaders headers, Str body, Event *out,
                 Error *err) {
    *out = (Event){.sender = sender};
    if (!parse_payload(arena, body, &out->payload, err))
        return false;
    if (sender == SENDER_GITHUB) {
        out->kind = header(headers, "X-GitHub-Event");
        out->id = header(headers, "X-GitHub-Delivery");
    } else {
        out->kind = gitlab_kind(arena, headers, out->payload);
        /* The signature covers the first, which GitLab sets to the same as the second. */
        out->id = header(headers, "webhook-id");
        out->id = out->id.len ? out->id : header(headers, "Idempotency-Key");
        out->is_id_trusted = out->id.len;
        out->id = out->id.len ? out->id : header(headers, "X-Gitlab-Event-UUID");
    }
    if (!out->kind.len)
        return fail_syntax(err, (Pos){0}, "no X-GitHub-Event or X-Gitlab-Event names the event");
    read_facts(arena, out);
    return !str_is(out->kind, "push") || out->is_deletion || (out->ref.len && out->commit.len) ||
           fail_syntax(err, (Pos){0}, "a push needs a ref and a commit");
}
