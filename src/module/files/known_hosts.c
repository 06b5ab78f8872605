#include "base/encoding.h"
#include "base/hash.h"
#include "module/files/edit.h"

#include <fnmatch.h>
#include <stdlib.h>

enum { STATE_ABSENT, STATE_PRESENT };
static const char *const states[] = {"absent", "present", NULL};

typedef struct {
    const char *name, *path;
    Str key;
    bool hash_host;
    int state;
} KnownHosts;

typedef struct {
    Str marker; /* "@cert-authority", "@revoked" or absent */
    Str hosts, type, key;
} HostKey;

enum { SHA1_SIZE = 20, SHA1_BLOCK = 64 };

static bool parse_host_key(Str line, HostKey *entry) {
    *entry = (HostKey){0};
    if (str_starts_with(str_trim_start(line), S("@")))
        str_next_word(&line, &entry->marker);
    return str_next_word(&line, &entry->hosts) && entry->hosts.ptr[0] != '#' &&
           str_next_word(&line, &entry->type) && str_next_word(&line, &entry->key);
}

static Str keyed_sha1(Arena *arena, Str key, char pad, Str data) {
    char block[SHA1_BLOCK];
    for (size_t i = 0; i < sizeof block; i++)
        block[i] = (char)(pad ^ (i < key.len ? key.ptr[i] : 0));
    Hasher *hasher = hasher_new(arena, HASH_SHA1);
    hasher_add(hasher, (Str){block, sizeof block});
    hasher_add(hasher, data);
    return hasher_finish(hasher);
}

/* OpenSSH's "|1|SALT|HMAC". */
static Str hash_name(Arena *arena, Str salt, Str name) {
    Str hmac = keyed_sha1(arena, salt, 0x5C, keyed_sha1(arena, salt, 0x36, name));
    return str_format(arena, "|1|%s|%s", base64_encode(arena, salt).ptr,
                      base64_encode(arena, hmac).ptr);
}

static bool is_hashed(Str hosts) {
    return str_starts_with(hosts, S("|1|"));
}

static bool names_host(Str hosts, Str name) {
    SCRATCH(scratch);
    Str salt, hash;
    if (is_hashed(hosts))
        return str_cut(str_skip(hosts, 3), S("|"), &salt, &hash) &&
               base64_decode(scratch, salt, &salt) &&
               str_equal(hosts, hash_name(scratch, salt, name));
    /* Only "*" and "?" are special: brackets go around a name that has a port. */
    hosts = str_replace(scratch, str_ascii_lower(scratch, hosts), S("["), S("[[]"));
    StrList patterns = str_split(scratch, hosts, S(","));
    bool named = false;
    for (size_t i = 0; i < patterns.count; i++) {
        bool negated = str_take_prefix(&patterns.items[i], S("!"));
        if (fnmatch(str_to_c(scratch, patterns.items[i]), name.ptr, FNM_NOESCAPE) != 0)
            continue;
        if (negated)
            return false;
        named = true;
    }
    return named;
}

typedef struct {
    Arena *arena;
    const KnownHosts *args;
    Str name;
    StrList lines; /* a removed one is emptied */
} Book;

/* The line that says the same as `wanted`, or else one that it replaces, or NULL. A scan may
 * also have lines about other hosts, which are not looked up `by_name`. */
static Str *find_key(const Book *book, const HostKey *wanted, bool by_name, bool *same) {
    Str *replaced = NULL;
    for (Str *line = book->lines.items; line != book->lines.items + book->lines.count; line++) {
        HostKey has;
        if (!parse_host_key(*line, &has) || !str_equal(has.type, wanted->type) ||
            !str_equal(has.marker, wanted->marker) ||
            !(str_equal(has.hosts, wanted->hosts) ||
              (by_name && names_host(has.hosts, book->name))))
            continue;
        *same =
            str_equal(has.key, wanted->key) &&
            (is_hashed(has.hosts) ? is_hashed(wanted->hosts) : str_equal(has.hosts, wanted->hosts));
        if (*same)
            return line;
        if (!replaced && !has.marker.len)
            replaced = line;
    }
    return replaced;
}

static Str with_hashed_name(const Book *book, Str line, HostKey *entry) {
    char salt[SHA1_SIZE];
    arc4random_buf(salt, sizeof salt);
    size_t start = (size_t)(entry->hosts.ptr - line.ptr), end = start + entry->hosts.len;
    entry->hosts = hash_name(book->arena, (Str){salt, sizeof salt}, book->name);
    return str_format(book->arena, "%.*s%s%.*s", STR_ARG(str_slice(line, 0, start)),
                      entry->hosts.ptr, STR_ARG(str_skip(line, end)));
}

static bool ensure_keys(Book *book, Error *err) {
    bool any = false;
    for (Str rest = book->args->key, line; str_next_line(&rest, &line);) {
        HostKey wanted;
        bool same = false;
        if (!parse_host_key(line, &wanted))
            continue;
        bool named = names_host(wanted.hosts, book->name);
        any = any || named;
        if (book->args->hash_host && named)
            line = with_hashed_name(book, line, &wanted);
        Str *found = find_key(book, &wanted, named, &same);
        bool present = book->args->state == STATE_PRESENT;
        if (found && !(same && present))
            found->len = 0;
        if (present && !same)
            vec_push(book->arena, &book->lines, str_format(book->arena, "%.*s\n", STR_ARG(line)));
    }
    return any || fail(err, "Host parameter does not match hashed host field in supplied key");
}

static void forget_host(const Book *book) {
    for (size_t i = 0; i < book->lines.count; i++) {
        HostKey has;
        if (parse_host_key(book->lines.items[i], &has) && !has.marker.len &&
            names_host(has.hosts, book->name))
            book->lines.items[i].len = 0;
    }
}

static bool known_hosts_apply(Task *task, const void *parsed, Error *err) {
    const KnownHosts *args = parsed;
    Arena *arena = task->arena;
    if (!args->key.len && args->state == STATE_PRESENT)
        return fail(err, "No key specified when adding a host");
    if (strchr(args->name, ','))
        return fail(err, "Comma separated list of names is not supported. Please pass a single "
                         "name to lookup in the known_hosts file.");
    FileState file;
    Str before;
    if (!file_observe(arena, args->path, LINK_TARGET, &file, err) ||
        !file_text(arena, &file, &before, err))
        return false;
    Book book = {arena, args, str_ascii_lower(arena, str_from(args->name)),
                 lines_split(arena, before)};
    if (!args->key.len)
        forget_host(&book);
    else if (!ensure_keys(&book, err))
        return false;
    Str after = lines_join(arena, book.lines);
    if (!str_equal(before, after) &&
        !file_replace(task, &file, &(Content){.text = after, .basis = before}, NULL, err))
        return false;
    task_set_string(task, "name", args->name);
    task_set_string(task, "key", args->key.ptr);
    task_set_string(task, "path", args->path);
    task_set_string(task, "state", states[args->state]);
    task_set_bool(task, "hash_host", args->hash_host);
    /* Ansible returns this one's diff even without --diff. */
    task->diff_mode = true;
    task_diff_text(task, args->path, before, after);
    return true;
}

MODULE(module_known_hosts) = {
    .name = "known_hosts",
    .summary = "Adds a host's key to an OpenSSH known_hosts file, or removes it.",
    .flags = MODULE_CHECK | MODULE_DIFF | MODULE_AHEAD,
    .args = ARGS(
        ARG_STR(KnownHosts, name, .required = true, .aliases = WORDS("host"),
                .help = "The host, or `[host]:port`."),
        ARG_TEXT(KnownHosts, key,
                 .help = "Its lines, as ssh-keyscan prints them. Without any, all are removed."),
        ARG_PATH(KnownHosts, path, .fallback = "~/.ssh/known_hosts", .help = "The file."),
        ARG_BOOL(KnownHosts, hash_host, .fallback = "no", .help = "Write the name hashed."),
        ARG_CHOICE(KnownHosts, state, .choices = states, .fallback = "present",
                   .help = "Whether the key should be there.")),
    .args_size = sizeof(KnownHosts),
    .apply = known_hosts_apply,
};
