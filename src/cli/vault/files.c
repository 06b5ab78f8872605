/* The commands that turn whole files into others. All files are converted before any is written,
 * so a wrong password or a full disk changes nothing. */
#include "cli/vault/session.h"

typedef struct {
    const Keyring *keyring;    /* to decrypt with, or NULL */
    const VaultSecret *secret; /* to encrypt with, or NULL */
    const char *output;        /* NULL replaces each file */
    VaultMode mode;
} Conversion;

static bool convert(Arena *arena, const Conversion *conversion, const char *path, Str *text,
                    Error *err) {
    if (conversion->keyring
            ? !vault_read_decrypted(arena, path, conversion->keyring, text, NULL, err)
            : !vault_read(arena, path, text, err))
        return false;
    if (!conversion->secret)
        return true;
    if (vault_is_encrypted(*text))
        return fail(err, "%s: input is already encrypted", path);
    return vault_encrypt(arena, *text, *conversion->secret, (Str){0}, text, err);
}

static bool convert_all(Invocation *invocation, const Conversion *conversion, Error *err) {
    StrList paths = invocation->operands;
    if (paths.count == 0)
        vec_push(invocation->arena, &paths, S("-"));
    if (conversion->output && paths.count > 1)
        return fail_usage(err, "At most one input file may be used with the --output option");
    Str *texts = arena_array(invocation->arena, Str, paths.count);
    for (size_t i = 0; i < paths.count; i++)
        if (!convert(invocation->arena, conversion, paths.items[i].ptr, &texts[i], err))
            return false;
    return conversion->output ? vault_write(conversion->output, texts[0], conversion->mode, err)
                              : vault_write_all(paths, texts, conversion->mode, err);
}

static bool run_encrypt(Invocation *invocation, const void *given, Error *err) {
    const VaultOptions *options = given;
    VaultSecret secret;
    if (!vault_load_secret(invocation->arena, options, 0, &secret, err) ||
        !convert_all(invocation, &(Conversion){.secret = &secret, .output = options->output}, err))
        return false;
    vault_announce("Encryption successful");
    return true;
}

COMMAND(command_vault_encrypt) = {
    .name = "vault encrypt",
    .compat_name = "ansible-vault",
    .operands = "[FILE...]",
    .summary = "Encrypt files in place, or standard input",
    .example = "muster vault encrypt group_vars/all/secrets.yml",
    .options = OPTIONS(OPTION_GROUP(VaultOptions, sources, vault_encrypting_options),
                       OPTION_VAULT_OUTPUT),
    .options_size = sizeof(VaultOptions),
    .run = run_encrypt,
};

static bool run_decrypt(Invocation *invocation, const void *given, Error *err) {
    const VaultOptions *options = given;
    Keyring keyring;
    if (!vault_load_keyring(invocation->arena, options, &keyring, err) ||
        !convert_all(invocation, &(Conversion){.keyring = &keyring, .output = options->output},
                     err))
        return false;
    vault_announce("Decryption successful");
    return true;
}

COMMAND(command_vault_decrypt) = {
    .name = "vault decrypt",
    .compat_name = "ansible-vault",
    .operands = "[FILE...]",
    .summary = "Decrypt files in place, or standard input",
    .example = "muster vault decrypt --output - secrets.yml",
    .options = OPTIONS(OPTION_GROUP(VaultOptions, sources, vault_reading_options),
                       OPTION_VAULT_OUTPUT),
    .options_size = sizeof(VaultOptions),
    .run = run_decrypt,
};

typedef struct {
    VaultOptions old;
    VaultSources fresh;
} RekeyOptions;

static bool run_rekey(Invocation *invocation, const void *given, Error *err) {
    const RekeyOptions *options = given;
    if (options->fresh.ids.count + options->fresh.password_files.count > 1) {
        vault_tell("Give one new password, by --new-vault-id or --new-vault-password-file.");
        invocation->status = EXIT_BAD_FLAGS;
        return true;
    }
    VaultOptions fresh = options->old;
    fresh.sources = options->fresh;
    /* The configuration has the old password. It has the new one only if a label picks that. */
    bool named = fresh.sources.ids.count || fresh.sources.password_files.count;
    unsigned flags = keyring_encrypt_id(fresh.encrypt_id) && !named ? 0 : KEYRING_IGNORE_CONFIG;
    Keyring keyring;
    VaultSecret secret;
    if (!vault_load_keyring(invocation->arena, &options->old, &keyring, err) ||
        !vault_load_secret(invocation->arena, &fresh, flags, &secret, err) ||
        !convert_all(invocation, &(Conversion){&keyring, &secret, .mode = VAULT_KEEP_MODE}, err))
        return false;
    vault_tell("Rekey successful");
    return true;
}

COMMAND(command_vault_rekey) = {
    .name = "vault rekey",
    .compat_name = "ansible-vault",
    .operands = "FILE...",
    .summary = "Give encrypted files a new password",
    .example = "muster vault rekey --new-vault-id prod@prompt secrets.yml",
    .options = OPTIONS(OPTION_GROUP(RekeyOptions, old, vault_encrypting_options),
                       OPTION_LIST(RekeyOptions, fresh.ids, "--new-vault-id", "[LABEL@]SOURCE",
                                   "The new password, given as for --vault-id"),
                       OPTION_LIST(RekeyOptions, fresh.password_files, "--new-vault-password-file",
                                   "PATH", "A file or script with the new password")),
    .options_size = sizeof(RekeyOptions),
    .run = run_rekey,
};
