#include "base/argv.h"
#include "base/draft.h"
#include "base/path.h"
#include "module/accounts/ssh_key.h"
#include "module/files/content.h"
#include "module/files/tree.h"
#include "module/presence.h"

enum { TYPE_RSA, TYPE_DSA, TYPE_ECDSA, TYPE_ED25519 };
enum { FORMAT_AUTO, FORMAT_SSH, FORMAT_PKCS1, FORMAT_PKCS8 };
enum { RENEW_NEVER, RENEW_FAIL, RENEW_MISMATCHED, RENEW_UNREADABLE, RENEW_ALWAYS };

static const char *const type_names[] = {"rsa", "dsa", "ecdsa", "ed25519", NULL};

typedef struct {
    const char *path, *comment, *passphrase;
    int state, type, private_key_format, regenerate, backend;
    MaybeInt size;
    bool force;
    FileAttributes attributes;
} KeypairArgs;

typedef struct {
    Task *task;
    const KeypairArgs *args;
    int64_t bits;
    FileState private_file, public_file;
    Str private_text, public_text;
    SshKey key; /* its `kind` is NULL while there is no readable private key */
} Keypair;

static bool choose_size(const KeypairArgs *args, int64_t *bits, Error *err) {
    static const int usual[] = {4096, 1024, 256, 256};
    *bits = args->size.set && args->type != TYPE_ED25519 ? args->size.value : usual[args->type];
    if (args->type == TYPE_RSA && *bits < 1024)
        return fail(err,
                    "For RSA keys, the minimum size is 1024 bits and the default is 4096 bits");
    if (args->type == TYPE_DSA && *bits != 1024)
        return fail(err, "DSA keys must be exactly 1024 bits");
    if (args->type == TYPE_ECDSA && *bits != 256 && *bits != 384 && *bits != 521)
        return fail(err, "For ECDSA keys, size must be 256, 384 or 521 bits");
    if (args->type == TYPE_ED25519 && args->private_key_format > FORMAT_SSH)
        return fail(err, "ed25519 keys can only be represented in the SSH format");
    return true;
}

/* ssh-keygen only ever sees a private copy, whatever the mode and owner of the real file. */
static bool prepare_keygen(Keypair *pair, Argv argv, const char **copy, Program *keygen,
                           Error *err) {
    Arena *arena = pair->task->arena;
    const char *workshop;
    if (!folder_make_temporary(arena, &workshop, err))
        return false;
    *copy = path_join(arena, workshop, "key");
    argv_add(&argv, "-f", *copy);
    return (!pair->private_text.len || file_publish(*copy, pair->private_text, 0600, err)) &&
           ssh_keygen_program(arena, argv.items, pair->args->passphrase, keygen, err);
}

static bool read_private_key(Keypair *pair, Error *err) {
    Arena *arena = pair->task->arena;
    const char *passphrase = pair->args->passphrase, *copy;
    bool encrypted = str_contains(pair->private_text, S("ENCRYPTED"));
    Str line = ssh_key_public_half(arena, pair->private_text, &encrypted);
    if (!pair->private_text.len || encrypted != (passphrase && *passphrase))
        return true;
    if (encrypted || !line.ptr) {
        Program keygen;
        Outcome outcome;
        if (!prepare_keygen(pair, argv_new(arena, "-y"), &copy, &keygen, err) ||
            !task_try(pair->task, keygen, &outcome, err))
            return false;
        line = outcome.out;
    }
    if (!ssh_key_parse(arena, line, &pair->key))
        pair->key = (SshKey){0};
    return true;
}

static int format_of(Str private_text) {
    if (str_contains(private_text, S(SSH_KEY_HEADER)))
        return FORMAT_SSH;
    bool is_pkcs8 = str_contains(private_text, S("BEGIN PRIVATE")) ||
                    str_contains(private_text, S("BEGIN ENCRYPTED"));
    return is_pkcs8 ? FORMAT_PKCS8 : FORMAT_PKCS1;
}

static bool key_fits(const Keypair *pair) {
    int format = pair->args->private_key_format;
    return str_equal_folded(str_from(pair->key.kind), str_from(type_names[pair->args->type])) &&
           (int64_t)pair->key.bits == pair->bits &&
           (format == FORMAT_AUTO || format == format_of(pair->private_text));
}

static bool decide_renewal(Keypair *pair, bool *renew, Error *err) {
    int policy = pair->args->regenerate;
    *renew = !pair->private_file.exists || pair->args->force || policy == RENEW_ALWAYS;
    if (*renew)
        return true;
    if (!read_private_key(pair, err))
        return false;
    if (!pair->key.kind && policy != RENEW_UNREADABLE)
        return fail(err,
                    "Unable to read the key. The key is protected with a passphrase or broken. "
                    "To replace it, set `regenerate` to `full_idempotence` or `always`.");
    *renew = policy != RENEW_NEVER && !key_fits(pair);
    return !*renew || policy != RENEW_FAIL ||
           fail(err, "Key has wrong type and/or size. To replace it, set `regenerate` to "
                     "`partial_idempotence`, `full_idempotence` or `always`.");
}

/* Replaces both texts with what ssh-keygen makes of the private key. */
static bool run_keygen(Keypair *pair, Argv argv, Error *err) {
    Arena *arena = pair->task->arena;
    Program keygen;
    const char *copy;
    argv_add(&argv, "-C", pair->args->comment ? pair->args->comment : "");
    return prepare_keygen(pair, argv, &copy, &keygen, err) &&
           task_run(pair->task, &keygen, NULL, err) &&
           file_read(arena, copy, &pair->private_text, err) &&
           file_read(arena, str_format(arena, "%s.pub", copy).ptr, &pair->public_text, err) &&
           (ssh_key_parse(arena, pair->public_text, &pair->key) ||
            fail(err, "ssh-keygen made no public key"));
}

static bool generate(Keypair *pair, Error *err) {
    Arena *arena = pair->task->arena;
    int format = pair->args->private_key_format;
    Argv argv = argv_new(arena, "-t", type_names[pair->args->type], "-b",
                         str_format(arena, "%lld", (long long)pair->bits).ptr);
    if (format > FORMAT_SSH)
        argv_add(&argv, "-m", format == FORMAT_PKCS1 ? "PEM" : "PKCS8");
    pair->private_text = (Str){0};
    pair->key = (SshKey){0};
    task_changed(pair->task);
    return task_in_check_mode(pair->task) || run_keygen(pair, argv, err);
}

/* Makes the public text agree with the private key and the wanted comment. */
static bool restore_public_key(Keypair *pair, Error *err) {
    Arena *arena = pair->task->arena;
    const char *comment = pair->args->comment;
    SshKey old;
    bool belongs =
        ssh_key_parse(arena, pair->public_text, &old) && str_equal(old.text, pair->key.text);
    pair->key.comment = comment ? str_trim(str_from(comment)) : belongs ? old.comment : S("");
    if (belongs && str_equal(old.comment, pair->key.comment))
        return true;
    pair->public_text = str_format(arena, "%s%s%.*s\n", pair->key.text.ptr,
                                   pair->key.comment.len ? " " : "", STR_ARG(pair->key.comment));
    /* Only OpenSSH's format has a comment in the private key too. */
    return !comment || task_in_check_mode(pair->task) ||
           format_of(pair->private_text) != FORMAT_SSH ||
           run_keygen(pair, argv_new(arena, "-c"), err);
}

/* The texts stay out of the diff: one is secret, and a new key cannot be predicted. */
static bool save(Keypair *pair, FileState *file, Str text, int usual_mode, Error *err) {
    Task quiet = *pair->task;
    quiet.diff_mode = false;
    FileOptions options = {.attributes = pair->args->attributes};
    if (!options.attributes.mode && !file->exists)
        options.attributes.mode = value_int(quiet.arena, usual_mode);
    bool saved = file_ensure_content(&quiet, file, &(Content){.text = text}, &options, err);
    pair->task->warnings = quiet.warnings;
    return saved;
}

static void report(const Keypair *pair) {
    Task *task = pair->task;
    const SshKey *key = &pair->key;
    task_set_string(task, "filename", pair->args->path);
    task_set_int(task, "size", key->kind ? (int64_t)key->bits : pair->bits);
    task_set_text(task, "type",
                  str_ascii_lower(task->arena,
                                  str_from(key->kind ? key->kind : type_names[pair->args->type])));
    task_set_text(task, "fingerprint", key->fingerprint);
    task_set_text(task, "public_key", key->text);
    task_set_text(task, "comment", key->comment);
}

static bool ensure_present(Keypair *pair, Error *err) {
    Task *task = pair->task;
    bool renew;
    if (pair->private_file.folder < 0 && !task_in_check_mode(task))
        return fail(err, "The directory %s does not exist or the file is not a directory",
                    path_parent(task->arena, pair->args->path));
    if (!file_text(task->arena, &pair->private_file, &pair->private_text, err) ||
        !file_text(task->arena, &pair->public_file, &pair->public_text, err) ||
        !decide_renewal(pair, &renew, err))
        return false;
    if (renew)
        task_diff_field(task, "key",
                        value_c_string(task->arena, pair->private_file.exists ? "old" : "absent"),
                        value_c_string(task->arena, "new"));
    if (!(renew ? generate(pair, err) : restore_public_key(pair, err)))
        return false;
    /* A new key must not inherit the mode of whatever was in its place. */
    if (renew && !pair->args->attributes.mode)
        pair->private_file.info.st_mode &= ~(mode_t)(S_IRWXG | S_IRWXO);
    return !pair->key.kind || (save(pair, &pair->private_file, pair->private_text, 0600, err) &&
                               save(pair, &pair->public_file, pair->public_text, 0644, err));
}

static bool keypair_apply(Task *task, const void *given, Error *err) {
    const KeypairArgs *args = given;
    Keypair pair = {.task = task, .args = args};
    const char *public_path = str_format(task->arena, "%s.pub", args->path).ptr;
    if (args->comment && strpbrk(args->comment, "\r\n"))
        return fail(err, "comment cannot hold a line break");
    if (!choose_size(args, &pair.bits, err) ||
        !file_observe(task->arena, args->path, LINK_TARGET, &pair.private_file, err) ||
        !file_observe(task->arena, public_path, LINK_TARGET, &pair.public_file, err))
        return false;
    if (S_ISDIR(pair.private_file.info.st_mode) || S_ISDIR(pair.public_file.info.st_mode))
        return fail(err, "%s is a directory. Please specify a path to a file.",
                    S_ISDIR(pair.private_file.info.st_mode) ? args->path : public_path);
    bool done = args->state == STATE_PRESENT ? ensure_present(&pair, err)
                                             : file_ensure_absent(task, args->path, err) &&
                                                   file_ensure_absent(task, public_path, err);
    report(&pair);
    return done;
}

MODULE(module_openssh_keypair) = {
    .name = "community.crypto.openssh_keypair",
    .summary = "Keeps an SSH private key and its public key.",
    .notes = "Keys are always made by ssh-keygen, which gets the passphrase on its standard input. "
             "The type `rsa1` is refused, as OpenSSH has dropped it.",
    .flags = MODULE_CHECK | MODULE_DIFF,
    .args = ARGS(
        ARG_PATH(KeypairArgs, path, .required = true,
                 .help = "The private key; the public one gets `.pub` added."),
        ARG_PRESENCE(KeypairArgs, "Whether both files exist."),
        ARG_CHOICE(KeypairArgs, type, .choices = type_names, .fallback = "rsa",
                   .help = "The key's algorithm."),
        ARG_MAYBE_INT(KeypairArgs, size,
                      .help = "Its bits: by default 4096 for RSA, 256 for ECDSA."),
        ARG_STR(KeypairArgs, comment, .help = "The text after the public key."),
        ARG_STR(KeypairArgs, passphrase, .secret = true, .help = "Protects the private key."),
        ARG_CHOICE(KeypairArgs, private_key_format,
                   .choices = WORDS("auto", "ssh", "pkcs1", "pkcs8"), .fallback = "auto",
                   .help = "How the private key is stored."),
        ARG_CHOICE(
            KeypairArgs, regenerate, .fallback = "partial_idempotence",
            .choices = WORDS("never", "fail", "partial_idempotence", "full_idempotence", "always"),
            .help = "When a key is replaced: `partial_idempotence` if it is of another kind, "
                    "`full_idempotence` also if it cannot be read."),
        ARG_BOOL(KeypairArgs, force, .fallback = "no", .help = "Always makes a new key."),
        ARG_CHOICE(KeypairArgs, backend, .choices = WORDS("auto", "cryptography", "opensshbin"),
                   .fallback = "auto", .help = "Each of these gives the same keys, by ssh-keygen."),
        ARG_GROUP(KeypairArgs, attributes, file_attribute_args)),
    .args_size = sizeof(KeypairArgs),
    .apply = keypair_apply,
};
