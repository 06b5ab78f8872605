/* Edits apt's keyrings itself, so a host needs neither apt-key nor GnuPG. */
#include "base/path.h"
#include "module/packages/packages.h"
#include "module/packages/repositories/repositories.h"

#include <time.h>

typedef struct {
    const char *id, *data, *file, *url, *keyserver, *keyring;
    int state;
    bool validate_certs;
} AptKey;

typedef struct {
    const char *path;
    Str stored;
    PgpKeys keys;
    bool edited;
} Keyring;

/* New keys go into the first. */
typedef VEC(Keyring) Keyrings;

static bool read_keyring(Arena *arena, const char *path, Keyrings *rings, Error *err) {
    Keyring ring = {.path = path, .stored = S("")};
    if (file_exists(path) && !file_read(arena, path, &ring.stored, err))
        return false;
    if (!pgp_read_keys(arena, ring.stored, &ring.keys, err))
        return fail_context(err, "Unable to list public keys in %s", path);
    vec_push(arena, rings, ring);
    return true;
}

/* From 2.9.24 on, apt no longer reads trusted.gpg. */
static bool find_usual_keyring(Task *task, const char **path, Error *err) {
    PackageSet installed;
    if (!packages_installed(task, package_format_find(S("apt")), &installed, err))
        return false;
    PackageRequest new_apt = {.name = S("apt"), .version = S("2.9.24"), .at_least = true};
    *path = packages_best(&installed, &new_apt, PACKAGE_BROKEN) ? APT_KEYS_FOLDER "/muster.gpg"
                                                                : "/etc/apt/trusted.gpg";
    return true;
}

static bool read_keyrings(Task *task, const char *only, Keyrings *rings, Error *err) {
    Arena *arena = task->arena;
    const char *first = only;
    if ((!only && !find_usual_keyring(task, &first, err)) ||
        !read_keyring(arena, first, rings, err))
        return false;
    StrList names = only ? (StrList){0} : folder_list_optional(arena, APT_KEYS_FOLDER);
    for (size_t i = 0; i < names.count; i++) {
        const char *path = path_join(arena, APT_KEYS_FOLDER, names.items[i].ptr);
        Error unreadable = {.arena = arena};
        if ((path_has_extension(path, ".gpg") || path_has_extension(path, ".asc")) &&
            strcmp(path, first) != 0 && !read_keyring(arena, path, rings, &unreadable))
            task_warn(task, "%s", unreadable.message.ptr);
    }
    return true;
}

static Value *all_ids(Arena *arena, Keyrings rings) {
    Value *ids = list_new(arena);
    for (size_t i = 0; i < rings.count; i++)
        for (size_t j = 0; j < rings.items[i].keys.count; j++)
            list_extend(arena, ids, list_of_strings(arena, rings.items[i].keys.items[j].ids));
    return ids;
}

static bool has_live_key(Keyrings rings, Str id) {
    for (size_t i = 0; i < rings.count; i++) {
        const PgpKey *key = pgp_find_key(rings.items[i].keys, id);
        if (key && (!key->expires || key->expires > time(NULL)))
            return true;
    }
    return false;
}

static void add_key(Arena *arena, Keyring *ring, const PgpKey *key) {
    PgpKey *old = pgp_find_key(ring->keys, key->fingerprints.items[0]);
    ring->edited |= !old || !str_equal(old->packets, key->packets);
    if (old)
        *old = *key;
    else
        vec_push(arena, &ring->keys, *key);
}

static void remove_key(Keyring *ring, Str id) {
    size_t kept = 0;
    for (size_t i = 0; i < ring->keys.count; i++)
        if (!pgp_key_has_id(&ring->keys.items[i], id))
            ring->keys.items[kept++] = ring->keys.items[i];
    ring->edited |= kept < ring->keys.count;
    ring->keys.count = kept;
}

static bool fetch_keys(Task *task, const AptKey *wanted, Str id, PgpKeys *keys, Error *err) {
    DownloadOptions options = {.skip_verification = !wanted->validate_certs};
    if (wanted->keyserver && !id.ptr)
        return fail(err, "Missing key_id, required with keyserver.");
    if (wanted->keyserver)
        return keys_from_server(task, wanted->keyserver, id, options, keys, err);
    if (wanted->data)
        return keys_from_text(task->arena, str_from(wanted->data), "data", keys, err);
    if (!wanted->url && !wanted->file)
        return fail(err, "No key to add: give data, file, keyserver or url");
    return keys_from_source(task, wanted->url ? wanted->url : wanted->file, options, keys, err);
}

static void report_id(Task *task, const char *given, Str id) {
    task_set_string(task, "id", given ? given : str_skip(id, id.len - 16).ptr);
    task_set_text(task, "key_id", id);
    task_set_text(task, "fp", str_skip(id, id.len - MIN(id.len, 16)));
    task_set_text(task, "short_id", str_skip(id, id.len - 8));
}

static bool edit_keyrings(Task *task, const AptKey *wanted, Keyrings rings, Error *err) {
    Str id = wanted->id ? pgp_parse_id(task->arena, str_from(wanted->id)) : (Str){0};
    if (wanted->id && !id.ptr)
        return fail(err, "Invalid key_id: it must be 8, 16 or more hexadecimal digits");
    PgpKeys keys = {0};
    if ((!id.ptr || (wanted->state == STATE_PRESENT && !has_live_key(rings, id))) &&
        !fetch_keys(task, wanted, id, &keys, err))
        return false;
    if (id.ptr && keys.count && !pgp_find_key(keys, id))
        return fail(err, "The key that was given does not have the id %s", id.ptr);
    if (!id.ptr)
        id = keys.items[0].ids.items[0];
    report_id(task, wanted->id, id);
    if (wanted->state == STATE_ABSENT)
        for (size_t i = 0; i < rings.count; i++)
            remove_key(&rings.items[i], id);
    else if (!has_live_key(rings, id))
        for (size_t i = 0; i < keys.count; i++)
            add_key(task->arena, &rings.items[0], &keys.items[i]);
    return true;
}

static bool apt_key_apply(Task *task, const void *args, Error *err) {
    const AptKey *wanted = args;
    Arena *arena = task->arena;
    Keyrings rings = {0};
    if (!read_keyrings(task, wanted->keyring, &rings, err))
        return false;
    task_set(task, "before", all_ids(arena, rings));
    if (!edit_keyrings(task, wanted, rings, err))
        return false;
    for (size_t i = 0; i < rings.count; i++) {
        const Keyring *ring = &rings.items[i];
        if (!ring->edited)
            continue;
        /* apt reads its keyrings as a user of its own, whatever the umask was. */
        const Value *mode = file_exists(ring->path) ? NULL : value_int(arena, 0644);
        Str data = pgp_write_keys(arena, ring->keys, path_has_extension(ring->path, ".asc"));
        if (!repository_file_write(task, ring->path, (Content){.text = data, .basis = ring->stored},
                                   mode, err))
            return false;
    }
    if (task_has_changed(task))
        task_set(task, "after", all_ids(arena, rings));
    return true;
}

MODULE(module_apt_key) = {
    .name = "apt_key",
    .summary = "Adds or removes a key that apt trusts.",
    .notes =
        "It needs neither apt-key nor GnuPG. A key that has expired is fetched again. "
        "A new key goes into /etc/apt/trusted.gpg or, from apt 2.9.24 on, into " APT_KEYS_FOLDER
        "/muster.gpg.",
    .flags = MODULE_CHECK | MODULE_DIFF,
    .args = ARGS(
        ARG_STR(AptKey, id,
                .help = "The key's id or fingerprint; nothing is fetched if apt has that key."),
        ARG_STR(AptKey, data, .excludes = WORDS("file", "keyserver", "url"),
                .help = "The key itself."),
        ARG_PATH(AptKey, file, .excludes = WORDS("keyserver", "url"),
                 .help = "A file on the host that holds the key."),
        ARG_STR(AptKey, url, .excludes = WORDS("keyserver"), .help = "Where to download the key."),
        ARG_STR(AptKey, keyserver, .help = "A server to ask for `id`."),
        ARG_PATH(AptKey, keyring, .help = "The one keyring to look at and to change."),
        ARG_PRESENCE(AptKey, "Whether apt should have the key."),
        ARG_BOOL(AptKey, validate_certs, .fallback = "yes",
                 .help = "Whether the server's certificate is checked.")),
    .args_size = sizeof(AptKey),
    .apply = apt_key_apply,
};
