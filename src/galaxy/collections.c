#include "base/file.h"
#include "base/hash.h"
#include "base/path.h"
#include "galaxy/collection.h"
#include "galaxy/requirements.h"

#define PATH_SETTING "COLLECTIONS_PATHS"

static const char *collections_root(Arena *arena, const char *folder) {
    return strcmp(path_name(folder), "ansible_collections") == 0
               ? folder
               : path_join(arena, folder, "ansible_collections");
}

static Release *read_installed(Arena *arena, const char *path) {
    const Value *info = map_get(data_if_readable(arena, path_join(arena, path, "MANIFEST.json")),
                                "collection_info");
    info = info ? info : data_if_readable(arena, path_join(arena, path, "galaxy.yml"));
    Release *release;
    return release_describe(arena, info, &release, &(Error){.arena = arena}) ? release : NULL;
}

static void find_installed(Arena *arena, const char *root, Releases *releases) {
    StrList spaces = folder_list_optional(arena, root);
    for (size_t i = 0; i < spaces.count; i++) {
        const char *folder = path_join(arena, root, spaces.items[i].ptr);
        StrList names = folder_list_optional(arena, folder);
        for (size_t at = 0; at < names.count; at++) {
            Release *release = read_installed(arena, path_join(arena, folder, names.items[at].ptr));
            if (!release)
                continue;
            release->name =
                str_format(arena, "%s.%s", spaces.items[i].ptr, names.items[at].ptr).ptr;
            vec_push(arena, releases, release);
        }
    }
}

static bool download(Arena *arena, const Release *release, const Bundle **bundle, Error *err) {
    Str archive;
    Release *unpacked;
    progress("Downloading %s", http_public_url(arena, release->url));
    if (!server_download(arena, release->server, release->url, &archive, err))
        return false;
    Str checksum = hash_text(arena, HASH_SHA256, archive);
    if (release->checksum && !str_equal_folded(checksum, str_from(release->checksum)))
        return fail(err, "Mismatch artifact hash with downloaded file: it is %s, not %s",
                    checksum.ptr, release->checksum);
    if (!release_unpack(arena, archive, &unpacked, err))
        return false;
    *bundle = unpacked->bundle;
    return strcmp(unpacked->name, release->name) == 0 ||
           fail(err, "its archive holds %s", unpacked->name);
}

/* A link to them is only a link, and may go. */
static bool holds_sources(Arena *arena, const char *path) {
    return !file_is_link(path) && file_exists(path_join(arena, path, "galaxy.yml")) &&
           !file_exists(path_join(arena, path, "MANIFEST.json"));
}

static bool install_release(const Release *release, const char *root, Error *err) {
    SCRATCH(scratch);
    const Bundle *bundle = release->bundle;
    if (!bundle && !download(scratch, release, &bundle, err))
        return false;
    const char *path =
        path_join(scratch, root, str_replace(scratch, str_from(release->name), S("."), S("/")).ptr);
    if (holds_sources(scratch, path))
        return fail(err, "%s holds a collection's sources. Remove it by hand to install there.",
                    path);
    progress("Installing '%s:%s' to '%s'", release->name, release->version, path);
    if (!bundle_install(bundle, path, err))
        return false;
    progress("%s:%s was installed successfully", release->name, release->version);
    return true;
}

static bool install_releases(const GalaxyOptions *options, Releases releases, const char *root,
                             Error *err) {
    bool any = false;
    for (size_t i = 0; i < releases.count; i++) {
        const Release *release = releases.items[i];
        if (!release->bundle && !release->server)
            continue;
        any = true;
        if (install_release(release, root, err))
            continue;
        error_add_context(err, "Failed to install %s:%s", release->name, release->version);
        if (!options->ignore_errors)
            return false;
        warning("%s", err->message.ptr);
    }
    if (!any)
        progress("Nothing to do. All requested collections are already installed. If you want to "
                 "reinstall them, consider using `--force`.");
    return true;
}

bool collections_install(const GalaxyOptions *options, const Value *entries, Error *err) {
    SCRATCH(scratch);
    const char *folder;
    if (!install_folder(scratch, options, PATH_SETTING, &folder, err))
        return false;
    const char *root = collections_root(scratch, folder);
    progress("Starting galaxy collection install process");
    Releases installed = {0}, chosen;
    find_installed(scratch, root, &installed);
    StrList others = search_folders(scratch, (StrList){0}, PATH_SETTING);
    for (size_t i = 1; !options->path && i < others.count; i++)
        find_installed(scratch, collections_root(scratch, others.items[i].ptr), &installed);
    Demands demands = {0};
    for (size_t i = 0; i < list_count(entries); i++)
        if (!demands_add_entry(scratch, options, entries->items[i], &demands, err))
            return false;
    return releases_resolve(scratch, options, demands, installed, &chosen, err) &&
           install_releases(options, chosen, root, err);
}

const Value *collections_installed(Arena *arena, StrList given) {
    StrList folders = search_folders(arena, given, PATH_SETTING);
    Value *found = map_new(arena);
    for (size_t i = 0; i < folders.count; i++) {
        const char *root = collections_root(arena, folders.items[i].ptr);
        Releases releases = {0};
        find_installed(arena, root, &releases);
        Value *versions = map_new(arena);
        for (size_t at = 0; at < releases.count; at++)
            map_set(arena, versions, releases.items[at]->name,
                    value_c_string(arena, releases.items[at]->version));
        if (versions->count)
            map_set(arena, found, root, versions);
    }
    return found;
}
