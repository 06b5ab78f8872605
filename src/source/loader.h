/* Reads authors' files: playbooks, variables, inventories and templates. It decrypts vaults,
 * and parses each file once per run. Any thread may use it. */
#pragma once

#include "source/keyring.h"
#include "value/value.h"

typedef struct Loader Loader;

/* The loader, and the lasting values that it gives out, end with `arena`. */
Loader *loader_new(Arena *arena);

bool loader_has_passwords(const Loader *loader);
/* For a parser's failure, whose message may quote the text: a vault's keeps only its position. */
MUST_USE bool fail_parsing(bool was_vault, Error *err);
/* A file's bytes, decrypted if it is a vault. `was_vault` may be NULL. */
MUST_USE bool loader_read(Loader *loader, Arena *arena, const char *path, Str *text,
                          bool *was_vault, Error *err);
/* A YAML or JSON file as a trusted, lasting value. It is parsed again if it has changed. */
MUST_USE bool loader_data(Loader *loader, const char *path, const Value **out, Error *err);
/* The plain text of a string that has VALUE_VAULT. */
MUST_USE bool loader_decrypt(Loader *loader, Arena *arena, const Value *secret, Str *text,
                             Error *err);

/* Gathers the vault passwords, before any thread starts. */
MUST_USE bool loader_unlock(Loader *loader, const VaultSources *sources, Error *err);

/* From now on, `loader_data` takes a vault to be empty if there is no password at all. */
void loader_pass_over_vaults(Loader *loader);

/* The names in a folder of variable files, which is `depth` deep if the top one is 1. Links can
 * make such a tree endless, so there is a limit. */
MUST_USE bool vars_folder_list(Arena *arena, const char *folder, int64_t depth, StrList *names,
                               Error *err);
/* The variable files that `name` stands for in `folder`, in the order they apply: `name` itself or
 * with a YAML or JSON extension, or all the files below it if that is a folder. */
MUST_USE bool loader_find_vars_files(Arena *arena, const char *folder, const char *name,
                                     StrList *paths, Error *err);
