#include "base/draft.h"
#include "base/path.h"
#include "module/packages/repositories/repositories.h"
#include "module/packages/rpm/rpm.h"

typedef struct {
    const char *key;
    StrList fingerprint;
    int state;
    bool validate_certs;
} RpmKey;

/* rpm keeps each key as a package, whose description is the armored key. Gives the name of the
 * package that has `id`, or the absent text. */
static bool find_imported(Task *task, Str id, Str *package, Error *err) {
    Outcome listed;
    const char *format = "%{NAME}-%{VERSION}-%{RELEASE}\\n%{DESCRIPTION}\\f";
    Program query = {.argv = WORDS("rpm", "-qa", "--queryformat", format, "gpg-pubkey")};
    if (!tool_run(task, &rpm_tool, query, &listed, err))
        return false;
    *package = (Str){0};
    for (Str entry, name; str_cut(listed.out, S("\f"), &entry, &listed.out);) {
        PgpKeys keys = {0};
        Error too_old = {.arena = task->arena};
        if (str_next_line(&entry, &name) && pgp_read_keys(task->arena, entry, &keys, &too_old) &&
            pgp_find_key(keys, id))
            *package = str_copy(task->arena, name);
    }
    return true;
}

static bool check_fingerprints(Arena *arena, StrList expected, PgpKeys keys, Error *err) {
    StrList actual = {0};
    bool matches = package_names(arena, expected).count == 0;
    for (size_t i = 0; i < keys.count; i++)
        for (size_t j = 0; j < keys.items[i].fingerprints.count; j++)
            vec_push(arena, &actual, keys.items[i].fingerprints.items[j]);
    for (size_t i = 0; i < expected.count; i++)
        matches |= strlist_has(actual, pgp_parse_id(arena, expected.items[i]));
    return matches ||
           fail(err, "The specified fingerprint, '%s', does not match any key fingerprints in '%s'",
                str_join(arena, expected, S(", ")).ptr, str_join(arena, actual, S(", ")).ptr);
}

static bool change_keys(Task *task, const char *const *argv, Error *err) {
    if (!task_in_check_mode(task) && !tool_run(task, &rpm_tool, (Program){.argv = argv}, NULL, err))
        return false;
    task_changed(task);
    return true;
}

/* rpm gets a copy of what was checked, not the source again. */
static bool import_keys(Task *task, PgpKeys keys, Error *err) {
    Arena *arena = task->arena;
    Buf text = {.arena = arena};
    for (size_t i = 0; i < keys.count; i++)
        buf_add(&text, pgp_write_keys(arena, (PgpKeys){&keys.items[i], 1, 1}, true));
    const char *folder;
    if (!folder_make_temporary(arena, &folder, err))
        return false;
    const char *path = path_join(arena, folder, "key.asc");
    return file_publish(path, buf_str(&text), 0600, err) &&
           change_keys(task, WORDS("rpm", "--import", path), err);
}

static bool rpm_key_apply(Task *task, const void *args, Error *err) {
    const RpmKey *wanted = args;
    Str id = pgp_parse_id(task->arena, str_from(wanted->key)), package;
    PgpKeys keys = {0};
    if (!id.ptr) {
        if (!is_url(wanted->key) && !file_is_regular(wanted->key))
            return fail(err, "Not a valid key %s", wanted->key);
        DownloadOptions options = {.skip_verification = !wanted->validate_certs};
        if (!keys_from_source(task, wanted->key, options, &keys, err))
            return false;
        id = keys.items[0].fingerprints.items[0];
    }
    if (!find_imported(task, id, &package, err))
        return false;
    if (wanted->state == STATE_ABSENT)
        return !package.ptr ||
               change_keys(task, WORDS("rpm", "--erase", "--allmatches", "--", package.ptr), err);
    if (package.ptr)
        return true;
    if (keys.count == 0)
        return fail(err, "When importing a key, a valid file must be given");
    return check_fingerprints(task->arena, wanted->fingerprint, keys, err) &&
           import_keys(task, keys, err);
}

MODULE(module_rpm_key) = {
    .name = "rpm_key",
    .summary = "Adds or removes a key that rpm trusts.",
    .flags = MODULE_CHECK,
    .args = ARGS(ARG_STR(RpmKey, key, .required = true,
                         .help = "A URL, a file on the host, or the id of a key that rpm has."),
                 ARG_PRESENCE(RpmKey, "Whether rpm should have the key."),
                 ARG_STRINGS(RpmKey, fingerprint,
                             .help = "The keys are imported only if one of them has one of these."),
                 ARG_BOOL(RpmKey, validate_certs, .fallback = "yes",
                          .help = "Whether the server's certificate is checked.")),
    .args_size = sizeof(RpmKey),
    .apply = rpm_key_apply,
};
