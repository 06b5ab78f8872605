#include "source/loader.h"

#include "base/file.h"
#include "base/path.h"
#include "base/rehearsal.h"
#include "config/config.h"
#include "value/yaml.h"

#include <pthread.h>
#include <sys/stat.h>
#include <time.h>

SETTING(setting_duplicate_keys) = {
    .name = "DUPLICATE_YAML_DICT_KEY",
    .env = WORDS("ANSIBLE_DUPLICATE_YAML_DICT_KEY"),
    .ini = WORDS("defaults.duplicate_dict_key"),
    .fallback = "warn",
    .choices = WORDS("warn", "error", "ignore"), /* in the order of YamlDuplicates */
    .summary = "What a key that a YAML mapping has twice leads to.",
};

SETTING(setting_extensions) = {
    .name = "YAML_FILENAME_EXTENSIONS",
    .type = SETTING_LIST,
    .env = WORDS("ANSIBLE_YAML_FILENAME_EXT"),
    .ini = WORDS("defaults.yaml_valid_extensions"),
    .fallback = ".yml, .yaml, .json",
    .summary = "The extensions that variable files may have.",
};

struct Loader {
    pthread_mutex_t lock; /* guards `arena` and `parsed` */
    Arena *arena;
    Value *parsed; /* from a path to its ParsedFile */
    Keyring keyring;
    bool passes_over_vaults;
};

typedef struct {
    Str text;
    const Value *data;
    struct stat info;
    /* A file can change twice within one tick of its timestamps, so they vouch only for one that
     * was already old when it was read. */
    bool was_old;
} ParsedFile;

static const ObjectClass parsed_file_class = {.name = "parsed file"};

Loader *loader_new(Arena *arena) {
    Loader *loader = arena_one(arena, Loader);
    pthread_mutex_init(&loader->lock, NULL);
    loader->arena = arena_new();
    arena_adopt(arena, loader->arena);
    loader->parsed = map_new(loader->arena);
    return loader;
}

bool loader_unlock(Loader *loader, const VaultSources *sources, Error *err) {
    return keyring_load(loader->arena, sources, 0, &loader->keyring, err);
}

void loader_pass_over_vaults(Loader *loader) {
    loader->passes_over_vaults = true;
}

static bool decrypt_file(const Loader *loader, Arena *arena, const char *path, Str *text,
                         Error *err) {
    return !vault_is_encrypted(*text) ||
           vault_open(arena, *text, &loader->keyring, text, NULL, err) ||
           fail_context(err, "%s", path);
}

bool loader_has_passwords(const Loader *loader) {
    return loader->keyring.secrets.count > 0;
}

bool fail_parsing(bool was_vault, Error *err) {
    if (was_vault)
        err->message =
            S("the vault's decrypted text is malformed here; `muster vault view` shows it");
    return false;
}

bool loader_read(Loader *loader, Arena *arena, const char *path, Str *text, bool *was_vault,
                 Error *err) {
    if (!file_read(arena, path, text, err))
        return false;
    if (was_vault)
        *was_vault = vault_is_encrypted(*text);
    return decrypt_file(loader, arena, path, text, err);
}

bool loader_decrypt(Loader *loader, Arena *arena, const Value *secret, Str *text, Error *err) {
    if (vault_open(arena, secret->text, &loader->keyring, text, NULL, err))
        return true;
    error_add_context(err, "Attempt to use undecryptable variable");
    return fail_located(err, value_pos(secret));
}

static bool parse_text(Loader *loader, Arena *scratch, const char *path, Str text,
                       const Value **out, Error *err) {
    YamlSource source = {
        .file = str_to_c(loader->arena, str_from(path)),
        .trusted = true,
        .duplicates = (YamlDuplicates)str_index_in(str_from(config_string(&setting_duplicate_keys)),
                                                   setting_duplicate_keys.choices),
    };
    if (loader->passes_over_vaults && !loader_has_passwords(loader) && vault_is_encrypted(text))
        text = S("");
    bool was_vault = vault_is_encrypted(text);
    if (!decrypt_file(loader, scratch, path, &text, err))
        return false;
    if (!json_or_yaml_parse(loader->arena, text, source, out, err))
        return fail_parsing(was_vault, err);
    value_mark_lasting(*out);
    return true;
}

static ParsedFile *file_record(Loader *loader, const char *path) {
    const Value *known = map_get(loader->parsed, path);
    if (known)
        return (ParsedFile *)known->data;
    ParsedFile *file = arena_one(loader->arena, ParsedFile);
    map_set(loader->arena, loader->parsed, path,
            value_object(loader->arena, &parsed_file_class, file));
    return file;
}

/* A pipe can be read only once, so it never changes. */
static bool is_unchanged(const ParsedFile *file, const struct stat *now) {
    if (!file->data || now->st_dev != file->info.st_dev || now->st_ino != file->info.st_ino)
        return false;
    return S_ISFIFO(now->st_mode) || (file->was_old && now->st_ctime == file->info.st_ctime);
}

static bool refresh(Loader *loader, const char *path, ParsedFile *file, Error *err) {
    enum { COARSEST_TICK_SECONDS = 2 };
    struct stat info;
    if (stat(path, &info) < 0)
        return fail_errno(err, "cannot read %s", path);
    if (is_unchanged(file, &info))
        return true;
    bool is_old = time(NULL) - info.st_ctime > COARSEST_TICK_SECONDS;
    SCRATCH(scratch);
    Str text;
    if (!file_read(scratch, path, &text, err))
        return false;
    if (!file->data || !str_equal(text, file->text)) {
        const Value *data;
        if (!parse_text(loader, scratch, path, text, &data, err) ||
            (rehearsal_is_spoiled() && !rehearsal_forbid(err)))
            return false;
        file->data = data;
        file->text = str_copy(loader->arena, text);
    }
    file->info = info;
    file->was_old = is_old;
    return true;
}

bool loader_data(Loader *loader, const char *path, const Value **out, Error *err) {
    pthread_mutex_lock(&loader->lock);
    ParsedFile *file = file_record(loader, path);
    bool fresh = refresh(loader, path, file, err);
    *out = file->data;
    pthread_mutex_unlock(&loader->lock);
    return fresh;
}

bool vars_folder_list(Arena *arena, const char *folder, int64_t depth, StrList *names, Error *err) {
    enum { DEPTH_LIMIT = 32 };
    if (depth > DEPTH_LIMIT)
        return fail(err, "folders of variables nest more than %d deep at %s", DEPTH_LIMIT, folder);
    return folder_list(arena, folder, names, err);
}

static bool add_vars_folder(Arena *arena, const char *folder, int depth, StrList *paths,
                            Error *err) {
    StrList names;
    if (!vars_folder_list(arena, folder, depth, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        Str name = names.items[i];
        if (str_starts_with(name, S(".")) || str_ends_with(name, S("~")))
            continue;
        const char *path = path_join(arena, folder, name.ptr);
        Str extension = str_from(path_extension(path));
        if (!extension.len && file_is_folder(path)) {
            if (!add_vars_folder(arena, path, depth + 1, paths, err))
                return false;
        } else if ((!extension.len ||
                    list_has_string(config_value(&setting_extensions), extension)) &&
                   file_is_regular(path)) {
            vec_push(arena, paths, str_from(path));
        }
    }
    return true;
}

bool loader_find_vars_files(Arena *arena, const char *folder, const char *name, StrList *paths,
                            Error *err) {
    const Value *extensions = config_value(&setting_extensions);
    const char *stem = path_join(arena, folder, name);
    *paths = (StrList){0};
    for (size_t i = 0; i <= list_count(extensions); i++) {
        Str extension = i ? value_text(extensions->items[i - 1]) : S("");
        const char *dot = extension.len && !str_contains(extension, S(".")) ? "." : "";
        Str path = str_format(arena, "%s%s%.*s", stem, dot, STR_ARG(extension));
        struct stat info;
        if (stat(path.ptr, &info) < 0)
            continue;
        if (S_ISDIR(info.st_mode))
            return add_vars_folder(arena, path.ptr, 1, paths, err);
        vec_push(arena, paths, path);
        break;
    }
    return true;
}
