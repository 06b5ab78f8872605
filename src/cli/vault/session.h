/* What the `muster vault` commands share. */
#pragma once

#include "cli/workspace.h"

typedef struct {
    VaultSources sources;
    int verbosity;
    const char *encrypt_id, *output;
} VaultOptions;

/* Groups for a VaultOptions. The second includes the first. */
extern const Option vault_reading_options[], vault_encrypting_options[];
#define OPTION_VAULT_OUTPUT                                                                        \
    OPTION_TEXT(VaultOptions, output, "--output", "PATH", "Where to write; - is standard output.")

/* These ask for a password if none is named. */
MUST_USE bool vault_load_keyring(Arena *arena, const VaultOptions *options, Keyring *keyring,
                                 Error *err);
/* `flags` are added to those of `keyring_load`. */
MUST_USE bool vault_load_secret(Arena *arena, const VaultOptions *options, unsigned flags,
                                VaultSecret *secret, Error *err);

/* In all of these the path "-" is standard input or output. */
MUST_USE bool vault_read(Arena *arena, const char *path, Str *text, Error *err);
/* `used` may be NULL. */
MUST_USE bool vault_read_decrypted(Arena *arena, const char *path, const Keyring *keyring,
                                   Str *plain, VaultSecret *used, Error *err);

typedef enum { VAULT_MAKE_PRIVATE, VAULT_KEEP_MODE } VaultMode;

/* Replaces the file that `path` leads to in one step, keeping its owner. */
MUST_USE bool vault_write(const char *path, Str text, VaultMode mode, Error *err);
/* The same for several, none of which is replaced until all are on the disk. */
MUST_USE bool vault_write_all(StrList paths, const Str *texts, VaultMode mode, Error *err);
/* Writes a line to standard error. */
void vault_tell(const char *news);
/* The same, but only if the output goes to a terminal. */
void vault_announce(const char *news);
