#include "plan/job/secrets.h"

#include "base/encoding.h"
#include "base/file.h"
#include "base/path.h"
#include "base/space.h"
#include "base/utf8.h"
#include "plan/job/job.h"
#include "value/json.h"

#include <pthread.h>
#include <stdlib.h>

/* A part of a secret that is shorter, such as a line of one brace, is common in any text. */
enum { SHORTEST_PART = 4 };

struct Secrets {
    pthread_mutex_t lock;
    Arena *arena;
    StrList hidden;
    size_t longest;
};

Secrets *secrets_new(Arena *arena) {
    Secrets *secrets = arena_one(arena, Secrets);
    *secrets = (Secrets){PTHREAD_MUTEX_INITIALIZER, arena_new()};
    arena_adopt(arena, secrets->arena);
    return secrets;
}

static void hide_exactly(Secrets *secrets, Str text) {
    pthread_mutex_lock(&secrets->lock);
    if (text.len && !strlist_has(secrets->hidden, text)) {
        vec_push(secrets->arena, &secrets->hidden, str_copy(secrets->arena, text));
        secrets->longest = MAX(secrets->longest, text.len);
    }
    pthread_mutex_unlock(&secrets->lock);
}

static void hide_part(Secrets *secrets, Str part) {
    if (part.len >= SHORTEST_PART)
        hide_exactly(secrets, part);
}

/* A group of three bytes may be shared with what comes before or after, as in "user:secret\n". */
static void hide_base64(Secrets *secrets, Str secret) {
    enum { GROUP = 3 };
    SCRATCH(scratch);
    hide_part(secrets, base64_encode(scratch, secret));
    for (size_t start = 0; start < MIN(GROUP, secret.len); start++) {
        size_t end = start + (secret.len - start) / GROUP * GROUP;
        hide_part(secrets, base64_encode(scratch, str_slice(secret, start, end)));
    }
}

static Str escaped_for_json(Arena *arena, Str text, bool keep_unicode) {
    Buf json = {.arena = arena};
    return json_write(&json, value_string(arena, text), &(JsonStyle){.keep_unicode = keep_unicode},
                      &(Error){.arena = arena})
               ? str_slice(buf_str(&json), 1, json.len - 1)
               : text;
}

/* As most programs, Python and Go write it. An output that holds such JSON is escaped once more. */
static void hide_json(Secrets *secrets, Str secret) {
    SCRATCH(scratch);
    Str usual = escaped_for_json(scratch, secret, true), by_go = usual;
    by_go = str_replace(scratch, by_go, S("&"), S("\\u0026"));
    by_go = str_replace(scratch, by_go, S("<"), S("\\u003c"));
    by_go = str_replace(scratch, by_go, S(">"), S("\\u003e"));
    Str forms[] = {usual, escaped_for_json(scratch, secret, false), by_go};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        hide_part(secrets, forms[i]);
        hide_part(secrets, escaped_for_json(scratch, forms[i], true));
    }
}

void secrets_hide(Secrets *secrets, Str secret) {
    SCRATCH(scratch);
    hide_exactly(secrets, secret);
    for (Str rest = secret, line; str_next_line(&rest, &line);)
        hide_part(secrets, str_trim(line));
    hide_base64(secrets, secret);
    Buf in_url = {.arena = scratch};
    percent_encode(&in_url, secret, true);
    hide_part(secrets, buf_str(&in_url));
    hide_json(secrets, secret);
}

/* Which bytes belong to a secret, or NULL if none does. Secrets may overlap. */
static bool *mark_secrets(Secrets *secrets, Arena *arena, Str text) {
    bool *marks = NULL;
    pthread_mutex_lock(&secrets->lock);
    for (size_t i = 0; i < secrets->hidden.count; i++) {
        Str secret = secrets->hidden.items[i];
        for (size_t at = 0, found; (found = str_find(str_skip(text, at), secret)) != STR_NOT_FOUND;
             at += found + secret.len) {
            marks = marks ? marks : arena_array(arena, bool, text.len);
            memset(marks + at + found, true, secret.len);
        }
    }
    pthread_mutex_unlock(&secrets->lock);
    return marks;
}

Str secrets_mask(Secrets *secrets, Arena *arena, Str text) {
    const bool *marks = mark_secrets(secrets, arena, text);
    if (!marks)
        return text;
    Buf out = {.arena = arena};
    for (size_t i = 0; i < text.len; i++)
        if (!marks[i])
            buf_add_char(&out, text.ptr[i]);
        else if (i == 0 || !marks[i - 1])
            buf_add_c(&out, SECRET_MASK);
    return buf_str(&out);
}

Str secrets_sanitize(Secrets *secrets, Arena *arena, Str text) {
    text = secrets_mask(secrets, arena, text);
    if (utf8_is_valid(text) && !str_has_byte(text, '\0'))
        return text;
    Buf out = {.arena = arena};
    while (text.len) {
        uint32_t code = utf8_next(&text);
        utf8_add(&out, code == 0 || utf8_is_stray_byte(code) ? 0xFFFD : code);
    }
    return buf_str(&out);
}

void secrets_find(Secrets *secrets, Arena *arena, Str text, StrList *found) {
    pthread_mutex_lock(&secrets->lock);
    for (size_t i = 0; i < secrets->hidden.count; i++)
        if (str_contains(text, secrets->hidden.items[i]))
            strlist_add_new(arena, found, secrets->hidden.items[i]);
    pthread_mutex_unlock(&secrets->lock);
}

size_t secrets_longest(Secrets *secrets) {
    pthread_mutex_lock(&secrets->lock);
    size_t longest = secrets->longest;
    pthread_mutex_unlock(&secrets->lock);
    return longest;
}

static bool fetch_from_file(Arena *arena, const char *path, Str *out, Error *err) {
    if (!file_read(arena, path, out, err))
        return false;
    /* An editor adds these, and they are not meant. A key of several lines keeps its last end. */
    Str text = utf8_skip_bom(*out), rest = text, line;
    *out = next_saved_line(&rest, &line) && !str_trim(rest).len ? line : text;
    return true;
}

bool secret_reference_read(Arena *arena, const Value *written, const char *folder,
                           SecretReference *out, Error *err) {
    Str variable = value_text(map_get(written, "env")), file = value_text(map_get(written, "file"));
    if (map_count(written) != 1 || !(variable.len || file.len))
        return fail_syntax(err, (Pos){0}, "it must be a reference: {env: NAME} or {file: PATH}");
    *out = variable.len
               ? (SecretReference){.source = SECRET_FROM_ENVIRONMENT, variable.ptr}
               : (SecretReference){.source = SECRET_FROM_FILE,
                                   path_join(arena, folder, path_expand_home(arena, file.ptr))};
    return true;
}

static const char *secret_path(Arena *arena, const char *folder, const SecretReference *reference) {
    return path_join(arena, folder, path_expand_home(arena, reference->place));
}

bool secret_read_local(Arena *arena, const char *folder, const SecretReference *reference, Str *out,
                       Error *err) {
    if (reference->source == SECRET_FROM_FILE)
        return fetch_from_file(arena, secret_path(arena, folder, reference), out, err);
    *out = str_from(getenv(reference->place));
    return out->len ||
           fail(err, "the environment variable %s is empty or not set", reference->place);
}

static bool fetch_from_kubernetes(Job *job, const SecretReference *reference, double timeout,
                                  Str *out, Error *err) {
    Arena *arena = job->arena;
    Kube *kube;
    const Value *secret;
    if (!job_open_cluster(arena, job,
                          &(KubeOptions){.namespace = reference->namespace, .timeout = timeout},
                          &kube, err))
        return false;
    KubeTarget target = {KUBE_SECRET, kube_namespace(kube), reference->place};
    if (!kube_get(arena, kube, &target, &secret, err))
        return false;
    Str encoded = value_text(map_get(map_get(secret, "data"), reference->key));
    return (encoded.ptr && base64_decode(arena, encoded, out)) ||
           fail(err, "the Secret %s has no key '%s'", reference->place, reference->key);
}

bool secret_read_from_cluster(Job *job, const SecretReference *reference, Str *out, Error *err) {
    return fetch_from_kubernetes(job, reference, 0, out, err);
}

static bool fetch_local(Arena *arena, const Plan *plan, const SecretReference *reference, Str *out,
                        Error *err) {
    return secret_read_local(arena, plan->source.folder, reference, out, err);
}

bool secrets_fetch(Job *job, Str name, Str *out, Error *err) {
    const Plan *plan = job->inside->host->plan;
    const SecretReference *reference = plan->secrets.items;
    while (!str_equal(reference->name, name))
        reference++;
    if (reference->source == SECRET_FROM_KUBERNETES
            ? !secret_read_from_cluster(job, reference, out, err)
            : !fetch_local(job->arena, plan, reference, out, err))
        return fail_context(err, "cannot read the secret '%.*s'", STR_ARG(name));
    job_hide(job, *out);
    return true;
}

/* Reading a pipe could wait for ever. */
static bool is_at_hand(Arena *arena, const Plan *plan, const SecretReference *reference) {
    return reference->source == SECRET_FROM_ENVIRONMENT ||
           (reference->source == SECRET_FROM_FILE &&
            file_is_regular(secret_path(arena, plan->source.folder, reference)));
}

void secrets_hide_local(Secrets *secrets, const Plan *plan) {
    SCRATCH(scratch);
    for (size_t i = 0; i < plan->secrets.count; i++) {
        const SecretReference *reference = &plan->secrets.items[i];
        Str secret;
        /* One that cannot be read fails the action that needs it. */
        if (is_at_hand(scratch, plan, reference) &&
            fetch_local(scratch, plan, reference, &secret, &(Error){.arena = scratch}))
            secrets_hide(secrets, secret);
    }
}

void secrets_hide_remote(Job *job) {
    enum { PATIENCE_SECONDS = 3 };
    const Plan *plan = job->inside->host->plan;
    Error err = {.arena = job->arena};
    for (size_t i = 0;
         i < plan->secrets.count && err.kind != ERROR_UNREACHABLE && err.kind != ERROR_TIMEOUT;
         i++) {
        const SecretReference *reference = &plan->secrets.items[i];
        Str secret;
        if (reference->source == SECRET_FROM_KUBERNETES &&
            !strlist_has(job->inside->action->secrets, reference->name) &&
            fetch_from_kubernetes(job, reference, PATIENCE_SECONDS, &secret, &err))
            job_hide(job, secret);
    }
}
