#include "base/accounts.h"
#include "base/path.h"
#include "http/http.h"
#include "module/files/edit.h"
#include "module/files/tree.h"
#include "module/network/download.h"

enum { STATE_ABSENT, STATE_PRESENT };
static const char *const states[] = {"absent", "present", NULL};

typedef struct {
    const char *user, *path;
    Str key, key_options, comment;
    int state;
    bool manage_dir, exclusive, follow, validate_certs;
} AuthorizedKey;

typedef struct {
    StrList options;
    Str type, key, comment;
} PublicKey;

/* Takes what stands before the first of `stops` that is not in quotes. */
static Str take_unquoted(Str *rest, const char *stops) {
    size_t end = 0;
    for (bool quoted = false; end < rest->len; end++) {
        char byte = rest->ptr[end];
        if (!quoted && str_has_byte(str_from(stops), byte))
            break;
        if (byte == '\\')
            end++;
        else if (byte == '"')
            quoted = !quoted;
    }
    Str taken = str_slice(*rest, 0, end);
    *rest = str_skip(*rest, end + 1);
    return taken;
}

static StrList split_options(Arena *arena, Str text) {
    StrList options = {0};
    while (text.len) {
        Str option = str_trim(take_unquoted(&text, ","));
        if (option.len)
            vec_push(arena, &options, option);
    }
    return options;
}

static bool starts_with_key_type(Str text) {
    for (const char *const *family =
             WORDS("ssh-", "ecdsa-sha2-", "sk-", "rsa-sha2-", "webauthn-sk-");
         *family; family++)
        if (str_starts_with(text, str_from(*family)))
            return true;
    return false;
}

/* Leaves `key->key` empty if the line holds no key. */
static void parse_key(Arena *arena, Str line, PublicKey *key) {
    *key = (PublicKey){0};
    line = str_trim(line);
    if (str_starts_with(line, S("#")))
        return;
    if (!starts_with_key_type(line))
        key->options = split_options(arena, take_unquoted(&line, " \t"));
    if (str_next_word(&line, &key->type) && starts_with_key_type(key->type) &&
        str_next_word(&line, &key->key))
        key->comment = str_trim(line);
}

static bool same_details(const PublicKey *a, const PublicKey *b) {
    for (size_t i = 0; i < a->options.count; i++)
        if (!strlist_has(b->options, a->options.items[i]))
            return false;
    return a->options.count == b->options.count && str_equal(a->type, b->type) &&
           str_equal(a->comment, b->comment);
}

static Str key_line(Arena *arena, const PublicKey *key) {
    return str_format(arena, "%s%s%.*s %.*s %.*s\n", str_join(arena, key->options, S(",")).ptr,
                      key->options.count ? " " : "", STR_ARG(key->type), STR_ARG(key->key),
                      STR_ARG(key->comment));
}

typedef VEC(PublicKey) PublicKeys;

/* Replaces each line that is a web address with the keys there. */
static bool download_keys(Task *task, const AuthorizedKey *args, Str *text, Error *err) {
    Buf keys = {.arena = task->arena};
    DownloadOptions options = {.skip_verification = !args->validate_certs};
    for (Str line; str_next_line(text, &line); buf_add_char(&keys, '\n')) {
        const char *url = str_to_c(task->arena, str_trim(line));
        if (http_is_web_url(url) && !download_text(task, url, options, &line, err))
            return fail_context(err, "Error getting key from the web");
        buf_add(&keys, line);
    }
    *text = buf_str(&keys);
    return true;
}

static bool parse_wanted(Task *task, const AuthorizedKey *args, PublicKeys *keys, Error *err) {
    Arena *arena = task->arena;
    Str rest = args->key, line;
    if (str_has_byte(args->comment, '\n') || str_has_byte(str_trim(args->key_options), '\n'))
        return fail(err, "comment and key_options must each be one line");
    if (str_take_prefix(&rest, S("file://"))
            ? !file_read(arena, str_to_c(arena, str_trim(rest)), &rest, err)
            : !download_keys(task, args, &rest, err))
        return false;
    while (str_next_line(&rest, &line)) {
        if (!str_trim(line).len || str_starts_with(str_trim(line), S("#")))
            continue;
        PublicKey key;
        parse_key(arena, line, &key);
        if (!key.key.len)
            return fail(err, "invalid key specified: %.*s", STR_ARG(line));
        if (args->key_options.ptr)
            key.options = split_options(arena, args->key_options);
        if (args->comment.ptr)
            key.comment = str_trim(args->comment);
        vec_push(arena, keys, key);
    }
    return true;
}

/* A key that is given twice counts as it is given last. */
static Value *index_keys(Arena *arena, PublicKeys keys) {
    Value *index = map_new(arena);
    for (size_t i = 0; i < keys.count; i++)
        map_set_str(arena, index, keys.items[i].key, value_int(arena, (int64_t)i));
    return index;
}

static Str decide(Arena *arena, const AuthorizedKey *args, PublicKeys wanted, Str text) {
    bool present = args->state == STATE_PRESENT;
    const Value *index = index_keys(arena, wanted);
    bool *there = arena_array(arena, bool, wanted.count);
    StrList lines = lines_split(arena, text);
    for (size_t i = 0; i < lines.count; i++) {
        PublicKey has;
        parse_key(arena, lines.items[i], &has);
        const Value *at = map_get_str(index, has.key);
        if (at && present && same_details(&has, &wanted.items[at->integer]))
            there[at->integer] = true;
        else if (at || (present && args->exclusive))
            lines.items[i].len = 0;
    }
    for (size_t i = 0; present && i < index->count; i++) {
        int64_t at = index->entries[i].value->integer;
        if (!there[at])
            vec_push(arena, &lines, key_line(arena, &wanted.items[at]));
    }
    return lines_join(arena, lines);
}

static FileAttributes private_to(Arena *arena, const UserAccount *user, mode_t mode) {
    if (!user)
        return (FileAttributes){0};
    return (FileAttributes){.mode = value_int(arena, mode),
                            .owner = str_format(arena, "%u", user->uid).ptr,
                            .group = str_format(arena, "%u", user->gid).ptr};
}

static bool prepare_folder(Task *task, const AuthorizedKey *args, const UserAccount *user,
                           const char *path, Error *err) {
    FileState folder;
    FileAttributes attributes = private_to(task->arena, user, 0700);
    if (!file_observe(task->arena, path_parent(task->arena, path), LINK_TARGET, &folder, err))
        return false;
    if (!args->manage_dir)
        return folder.exists || file_make_folder(task, &folder, NULL, err);
    if (folder.exists)
        return file_ensure_attributes(task, &folder, &attributes, err);
    if (folder.folder < 0 && !task_in_check_mode(task))
        return fail(err, "Failed to create directory %s : No such file or directory", folder.path);
    return file_make_folder(task, &folder, &attributes, err);
}

static void report(Task *task, const AuthorizedKey *args, const char *path) {
    task_set_string(task, "user", args->user);
    task_set_text(task, "key", args->key);
    task_set_string(task, "key_options", args->key_options.ptr);
    task_set_string(task, "comment", args->comment.ptr);
    task_set_string(task, "path", args->path);
    task_set_string(task, "keyfile", path);
    task_set_string(task, "state", states[args->state]);
    task_set_bool(task, "manage_dir", args->manage_dir);
    task_set_bool(task, "exclusive", args->exclusive);
    task_set_bool(task, "follow", args->follow);
    task_set_bool(task, "validate_certs", args->validate_certs);
}

static bool authorized_key_apply(Task *task, const void *parsed, Error *err) {
    const AuthorizedKey *args = parsed;
    Arena *arena = task->arena;
    const UserAccount *user = user_by_name(arena, args->user);
    if (!user && !task_in_check_mode(task))
        return fail(err, "Failed to lookup user %s: name not found", args->user);
    if (!user && !args->path)
        return fail(err, "Either user must exist or you must provide full path to key file in "
                         "check mode");
    EditArgs target = {args->path ? args->path
                                  : path_join(arena, user->home, ".ssh/authorized_keys"),
                       .options.attributes = private_to(arena, user, 0600)};
    LinkMeaning links = args->follow ? LINK_TARGET : LINK_ITSELF;
    PublicKeys wanted = {0};
    Edit edit;
    if (!parse_wanted(task, args, &wanted, err) || !edit_open(task, &target, links, &edit, err))
        return false;
    report(task, args, target.path);
    Str text = decide(arena, args, wanted, edit.text);
    if (str_equal(text, edit.text))
        return true;
    return prepare_folder(task, args, user, target.path, err) &&
           file_observe(arena, target.path, links, &edit.file, err) && edit_write(&edit, text, err);
}

MODULE(module_authorized_key) = {
    .name = "ansible.posix.authorized_key",
    .summary = "Adds SSH public keys to those that may log in as a user, or removes them.",
    .flags = MODULE_CHECK | MODULE_DIFF | MODULE_AHEAD,
    .args = ARGS(
        ARG_STR(AuthorizedKey, user, .required = true, .help = "Whose keys these are."),
        ARG_TEXT(AuthorizedKey, key, .required = true,
                 .help = "Keys, one on each line, or a URL; `file://` is a file on the target."),
        ARG_CHOICE(AuthorizedKey, state, .choices = states, .fallback = "present",
                   .help = "Whether they should be there."),
        ARG_TEXT(AuthorizedKey, key_options, .help = "sshd's options, to put before each key."),
        ARG_TEXT(AuthorizedKey, comment, .help = "Replaces each key's comment."),
        ARG_BOOL(AuthorizedKey, exclusive, .fallback = "no", .help = "Remove every other line."),
        ARG_PATH(AuthorizedKey, path, .help = "The file, if not ~/.ssh/authorized_keys."),
        ARG_BOOL(AuthorizedKey, manage_dir, .fallback = "yes",
                 .help = "On a change, make its folder private to the user."),
        ARG_BOOL(AuthorizedKey, follow, .fallback = "no",
                 .help = "Write to what a link leads to, and do not replace the link."),
        ARG_BOOL(AuthorizedKey, validate_certs, .fallback = "yes",
                 .help = "Verify the certificate of an https address.")),
    .args_size = sizeof(AuthorizedKey),
    .apply = authorized_key_apply,
};
