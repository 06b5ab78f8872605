#include "source/keyring.h"

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "base/terminal.h"
#include "config/config.h"
#include "value/convert.h"

#include <sys/stat.h>

SETTING(setting_password_file) = {
    .name = "DEFAULT_VAULT_PASSWORD_FILE",
    .type = SETTING_PATH,
    .env = WORDS("ANSIBLE_VAULT_PASSWORD_FILE"),
    .ini = WORDS("defaults.vault_password_file"),
    .summary = "A file that holds a vault password, or a script that prints one.",
};

SETTING(setting_identity_list) = {
    .name = "DEFAULT_VAULT_IDENTITY_LIST",
    .type = SETTING_LIST,
    .env = WORDS("ANSIBLE_VAULT_IDENTITY_LIST"),
    .ini = WORDS("defaults.vault_identity_list"),
    .summary = "Vault passwords to use, each written as for --vault-id.",
};

SETTING(setting_identity) = {
    .name = "DEFAULT_VAULT_IDENTITY",
    .env = WORDS("ANSIBLE_VAULT_IDENTITY"),
    .ini = WORDS("defaults.vault_identity"),
    .fallback = "default",
    .summary = "The label of a vault password that is given without one.",
};

SETTING(setting_encrypt_identity) = {
    .name = "DEFAULT_VAULT_ENCRYPT_IDENTITY",
    .env = WORDS("ANSIBLE_VAULT_ENCRYPT_IDENTITY"),
    .ini = WORDS("defaults.vault_encrypt_identity"),
    .summary = "The label of the password to encrypt with, where there are several.",
};

SETTING(setting_id_match) = {
    .name = "DEFAULT_VAULT_ID_MATCH",
    .type = SETTING_BOOL,
    .env = WORDS("ANSIBLE_VAULT_ID_MATCH"),
    .ini = WORDS("defaults.vault_id_match"),
    .fallback = "false",
    .summary = "Whether to try only the passwords that have a vault's label.",
};

SETTING(setting_ask) = {
    .name = "DEFAULT_ASK_VAULT_PASS",
    .type = SETTING_BOOL,
    .env = WORDS("ANSIBLE_ASK_VAULT_PASS"),
    .ini = WORDS("defaults.ask_vault_pass"),
    .fallback = "false",
    .summary = "Whether to ask for a vault password.",
};

#define PLAIN_PROMPT "prompt_ask_vault_pass"

typedef struct {
    Str id; /* absent if none was written */
    const char *source;
} Identity;

typedef VEC(Identity) Identities;

static bool ask_password(Arena *arena, const char *label, bool is_new, Str *password, Error *err) {
    const char *prompt =
        str_format(arena, "%s password%s: ", is_new ? "New vault" : "Vault", label).ptr;
    if (!terminal_ask(arena, prompt, true, password, err))
        return false;
    *password = str_trim(*password);
    if (!is_new || !password->len)
        return true;
    Str again;
    prompt = str_format(arena, "Confirm new vault password%s: ", label).ptr;
    return terminal_ask(arena, prompt, true, &again, err) &&
           (str_equal(*password, str_trim(again)) || fail(err, "Passwords do not match"));
}

static Str trim_line_breaks(Str text) {
    while (str_take_suffix(&text, S("\n")) || str_take_suffix(&text, S("\r")) ||
           str_take_prefix(&text, S("\n")) || str_take_prefix(&text, S("\r"))) {
    }
    return text;
}

/* A script whose name ends in "-client" is told which password is wanted. */
static bool run_script(Arena *arena, const char *path, Str id, Str *password, Error *err) {
    enum { UNKNOWN_ID_STATUS = 2 };
    Str stem = {path, strlen(path) - strlen(path_extension(path))};
    bool is_client = str_ends_with(stem, S("-client"));
    const char *argv[] = {path, is_client && id.len ? "--vault-id" : NULL, str_to_c(arena, id),
                          NULL};
    Outcome outcome;
    if (!process_run(arena, &(Program){.argv = argv, .share_stderr = true}, &outcome, err))
        return fail_context(err,
                            "Could not run the vault password script %s (if it is not a script, "
                            "remove its executable bit)",
                            path);
    if (is_client && outcome.status == UNKNOWN_ID_STATUS)
        return fail(err, "Vault password client script %s did not find a secret for vault-id=%.*s",
                    path, STR_ARG(id));
    if (outcome.status != 0)
        return fail(err, "Vault password script %s returned non-zero (%d).", path, outcome.status);
    *password = trim_line_breaks(outcome.out);
    return true;
}

/* A password file may itself be a vault that an earlier password opens. */
static bool read_password_file(Arena *arena, const char *path, const Keyring *keyring,
                               Str *password, Error *err) {
    if (!file_read(arena, path, password, err))
        return false;
    *password = str_trim(*password);
    if (vault_is_encrypted(*password) &&
        !vault_open(arena, *password, keyring, password, NULL, err))
        return fail_context(err, "%s", path);
    *password = trim_line_breaks(*password);
    return true;
}

static bool fetch_password(Arena *arena, Identity identity, Str label, unsigned flags,
                           const Keyring *keyring, Str *password, Error *err) {
    bool is_new = flags & KEYRING_NEW_PASSWORD;
    if (strcmp(identity.source, PLAIN_PROMPT) == 0)
        return ask_password(arena, "", is_new, password, err);
    if (strcmp(identity.source, "prompt") == 0)
        return ask_password(arena, str_format(arena, " (%.*s)", STR_ARG(label)).ptr, is_new,
                            password, err);
    const char *path = path_absolute(arena, path_expand(arena, identity.source));
    struct stat info;
    if (stat(path, &info) < 0)
        return fail(err, "The vault password file %s was not found", path);
    if (S_ISDIR(info.st_mode))
        return fail(err, "The vault password file provided '%s' can not be a directory", path);
    if (S_ISREG(info.st_mode) && info.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH))
        return run_script(arena, path, identity.id, password, err);
    return read_password_file(arena, path, keyring, password, err);
}

static bool add_secret(Arena *arena, Identity identity, unsigned flags, Keyring *keyring,
                       Error *err) {
    VaultSecret secret = {identity.id.len ? identity.id
                                          : str_from(config_string(&setting_identity))};
    if (!fetch_password(arena, identity, secret.id, flags, keyring, &secret.password, err))
        return false;
    if (secret.password.len == 0)
        return fail(err, "Invalid vault password was provided from %s: it is empty",
                    strcmp(identity.source, PLAIN_PROMPT) ? identity.source : "the prompt");
    vec_push(arena, &keyring->secrets, secret);
    return true;
}

/* "LABEL@SOURCE", or a source alone. */
static Identity parse_identity(Arena *arena, Str text) {
    Str label, source;
    if (!str_cut(text, S("@"), &label, &source))
        return (Identity){.source = str_to_c(arena, text)};
    return (Identity){str_copy(arena, label), str_to_c(arena, source)};
}

static Identities list_identities(Arena *arena, const VaultSources *sources, unsigned flags) {
    bool configured = !(flags & KEYRING_IGNORE_CONFIG);
    Identities all = {0};
    const Value *listed = configured ? config_value(&setting_identity_list) : NULL;
    for (size_t i = 0; i < list_count(listed); i++)
        vec_push(arena, &all, parse_identity(arena, value_text(listed->items[i])));
    for (size_t i = 0; i < sources->ids.count; i++)
        vec_push(arena, &all, parse_identity(arena, sources->ids.items[i]));
    Str id = str_from(config_string(&setting_identity));
    for (size_t i = 0; i < sources->password_files.count; i++)
        vec_push(arena, &all, (Identity){id, str_to_c(arena, sources->password_files.items[i])});
    const char *file = configured ? config_string(&setting_password_file) : NULL;
    if (file && *file)
        vec_push(arena, &all, (Identity){id, file});
    if (sources->ask || (configured && config_bool(&setting_ask)) ||
        (!all.count && flags & KEYRING_ASK_IF_EMPTY))
        vec_push(arena, &all, (Identity){id, PLAIN_PROMPT});
    return all;
}

bool keyring_load(Arena *arena, const VaultSources *sources, unsigned flags, Keyring *keyring,
                  Error *err) {
    Identities identities = list_identities(arena, sources, flags);
    keyring->match_ids = config_bool(&setting_id_match);
    for (size_t i = 0; i < identities.count; i++) {
        Identity identity = identities.items[i];
        if (add_secret(arena, identity, flags, keyring, err))
            continue;
        bool last_chance = i + 1 == identities.count && keyring->secrets.count == 0;
        if (last_chance || err->kind == ERROR_INTERRUPTED)
            return false;
        bool exists = file_exists(path_expand(arena, identity.source));
        warning("Error %s (%s): %s",
                exists ? "in vault password file loading" : "getting vault password file",
                identity.id.len ? identity.id.ptr : "default", err->message.ptr);
    }
    return true;
}

const char *keyring_encrypt_id(const char *given) {
    return given ? given : config_string(&setting_encrypt_identity);
}

bool keyring_choose(const Keyring *keyring, const char *id, VaultSecret *secret, Error *err) {
    StrList labels = {0};
    for (size_t i = 0; i < keyring->secrets.count; i++) {
        *secret = keyring->secrets.items[i];
        if (id ? str_is(secret->id, id) : keyring->secrets.count == 1)
            return true;
        vec_push(err->arena, &labels, secret->id);
    }
    const char *known = value_to_repr(err->arena, list_of_strings(err->arena, labels)).ptr;
    if (id)
        return fail(err, "Did not find a match for --encrypt-vault-id=%s in the known vault-ids %s",
                    id, known);
    return fail_usage(err,
                      "The vault-ids %s are available to encrypt. Specify the vault-id to encrypt "
                      "with --encrypt-vault-id",
                      known);
}
