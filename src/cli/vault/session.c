#include "cli/vault/session.h"

#include "base/draft.h"
#include "base/path.h"
#include "cli/print.h"
#include "report/display.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

const Option vault_reading_options[] = {
    OPTION_GROUP(VaultOptions, sources, vault_options),
    OPTION_COUNT(VaultOptions, verbosity, "-v --verbose", "List the labels of the passwords"),
    {0},
};

const Option vault_encrypting_options[] = {
    OPTION_GROUP(VaultOptions, sources, vault_reading_options),
    OPTION_TEXT(VaultOptions, encrypt_id, "--encrypt-vault-id", "LABEL",
                "The password to encrypt with, where there are several"),
    {0},
};

_Static_assert(offsetof(VaultOptions, sources) == 0, "the groups nest at the struct's start");

static bool load(Arena *arena, const VaultOptions *options, unsigned flags, Keyring *keyring,
                 Error *err) {
    *keyring = (Keyring){0};
    if (!keyring_load(arena, &options->sources, flags | KEYRING_ASK_IF_EMPTY, keyring, err))
        return false;
    for (size_t i = 0; options->verbosity && i < keyring->secrets.count; i++)
        vault_tell(str_format(arena, "Loaded the vault password '%.*s'",
                              STR_ARG(keyring->secrets.items[i].id))
                       .ptr);
    return true;
}

bool vault_load_keyring(Arena *arena, const VaultOptions *options, Keyring *keyring, Error *err) {
    return load(arena, options, 0, keyring, err);
}

bool vault_load_secret(Arena *arena, const VaultOptions *options, unsigned flags,
                       VaultSecret *secret, Error *err) {
    Keyring keyring;
    return load(arena, options, flags | KEYRING_NEW_PASSWORD, &keyring, err) &&
           keyring_choose(&keyring, keyring_encrypt_id(options->encrypt_id), secret, err);
}

bool vault_read(Arena *arena, const char *path, Str *text, Error *err) {
    if (strcmp(path, "-") != 0)
        return file_read(arena, path, text, err);
    if (isatty(STDIN_FILENO))
        vault_tell("Reading from standard input; end with Ctrl-D.");
    return fd_read_all(arena, STDIN_FILENO, "standard input", text, err);
}

bool vault_read_decrypted(Arena *arena, const char *path, const Keyring *keyring, Str *plain,
                          VaultSecret *used, Error *err) {
    Str vault;
    return vault_read(arena, path, &vault, err) &&
           (vault_open(arena, vault, keyring, plain, used, err) || fail_context(err, "%s", path));
}

/* A stream is written at once, and gets no draft. */
static bool write_draft(Arena *arena, Draft *draft, const char *path, Str text, VaultMode mode,
                        Error *err) {
    if (print_is_stream(path))
        return print_to_stream(path, text, err);
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (!draft_open(draft, path_real(arena, path), err))
        return fail_context(err, "%s is not writable", path);
    if (!fd_write_all(draft->fd, text, path, err))
        return false;
    /* A file that cannot keep its owner and group stays private. */
    bool same_owner = exists && fchown(draft->fd, old.st_uid, old.st_gid) == 0;
    if (same_owner && mode == VAULT_KEEP_MODE && fchmod(draft->fd, old.st_mode & ALLPERMS) < 0)
        return fail_errno(err, "cannot keep the mode of %s", path);
    return draft_sync(draft, err);
}

static void discard_later(void *draft) {
    draft_discard(draft);
}

/* Each draft holds two descriptors. */
static void allow_all_descriptors(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

bool vault_write_all(StrList paths, const Str *texts, VaultMode mode, Error *err) {
    SCRATCH(scratch);
    Draft *drafts = arena_array(scratch, Draft, paths.count);
    if (paths.count > 1)
        allow_all_descriptors();
    for (size_t i = 0; i < paths.count; i++) {
        drafts[i] = DRAFT_NONE;
        arena_defer(scratch, discard_later, &drafts[i]);
        if (!write_draft(scratch, &drafts[i], paths.items[i].ptr, texts[i], mode, err))
            return false;
    }
    for (size_t i = 0; i < paths.count; i++)
        if (drafts[i].fd >= 0 && !draft_publish(&drafts[i], err))
            return false;
    return true;
}

bool vault_write(const char *path, Str text, VaultMode mode, Error *err) {
    Str name = str_from(path);
    return vault_write_all((StrList){.items = &name, .count = 1}, &text, mode, err);
}

void vault_tell(const char *news) {
    display_line(DISPLAY_ERR, COLOR_NONE, str_from(news));
}

void vault_announce(const char *news) {
    if (isatty(STDOUT_FILENO))
        vault_tell(news);
}
