/* From an entry that names a collection to what it asks for. */
#include "base/file.h"
#include "base/path.h"
#include "galaxy/collection.h"
#include "galaxy/requirements.h"
#include "galaxy/version.h"

typedef struct {
    const char *name, *version, *type, *source;
} Entry;

static const char *guess_type(const char *name) {
    Str text = str_from(name);
    if (str_starts_with(text, S("git+")) || str_starts_with(text, S("git@")))
        return "git";
    if (str_contains(text, S("://")))
        return "url";
    if (file_is_regular(name))
        return "file";
    return file_is_folder(name) && !collection_name_is_valid(text) ? "dir" : "galaxy";
}

/* "name", "name:range" or "name>=1.0.0". */
static bool add_named(Arena *arena, const GalaxyOptions *options, Entry entry, Demands *demands,
                      Error *err) {
    Str name = {entry.name, strcspn(entry.name, ":<>=!")};
    const char *range = entry.name + name.len + (entry.name[name.len] == ':');
    Demand demand = {.name = str_to_c(arena, str_trim(name)),
                     .range = *range          ? range
                              : entry.version ? entry.version
                                              : "*"};
    if (!collection_name_is_valid(str_from(demand.name)))
        return fail(err, "it is not namespace.name, a URL, a repository, a file or a folder");
    if (!range_is_valid(str_from(demand.range)))
        return fail(err, "'%s' is not a version or a range such as >=1.0.0,<2.0.0", demand.range);
    if (entry.source && !server_named(arena, options, entry.source, &demand.server, err))
        return false;
    vec_push(arena, demands, demand);
    return true;
}

/* "[git+]URL[#/folder][,revision]". */
static bool read_repository(const GalaxyOptions *options, Entry entry, Bundle *bundle, Error *err) {
    Arena *arena = bundle->arena;
    Str url = str_from(entry.name), revision, folder;
    str_take_prefix(&url, S("git+"));
    str_cut(url, S(","), &url, &revision);
    str_cut(url, S("#"), &url, &folder);
    str_take_prefix(&folder, S("/"));
    str_take_suffix(&folder, S("/"));
    GitSource source = {str_to_c(arena, url), revision.len ? revision.ptr : entry.version,
                        .ignore_certs = ignores_certs(options)};
    if (source.revision && strcmp(source.revision, "*") == 0)
        source.revision = NULL;
    if (!bundle_add_git(bundle, source, err))
        return false;
    *bundle = bundle_part(bundle, str_to_c(arena, folder));
    return true;
}

static bool read_releases(Arena *arena, const GalaxyOptions *options, Entry entry, Releases *out,
                          Error *err) {
    Bundle sources = {.arena = arena};
    Str type = str_from(entry.type), archive;
    if (str_is(type, "git"))
        return read_repository(options, entry, &sources, err) && releases_build(&sources, out, err);
    if (str_is(type, "dir") || str_is(type, "subdirs"))
        return bundle_add_folder(&sources, path_expand(arena, entry.name), false, err) &&
               releases_build(&sources, out, err);
    if (!str_is(type, "file") && !str_is(type, "url"))
        return fail(err, "its type must be galaxy, git, url, file, dir or subdirs");
    Servers servers;
    Release *release;
    if (!(str_is(type, "file")
              ? file_read(arena, path_expand(arena, entry.name), &archive, err)
              : servers_configured(arena, options, &servers, err) &&
                    server_download(arena, servers.items[0], entry.name, &archive, err)) ||
        !release_unpack(arena, archive, &release, err))
        return false;
    vec_push(arena, out, release);
    return true;
}

static bool add_entry(Arena *arena, const GalaxyOptions *options, Entry entry, Demands *demands,
                      Error *err) {
    if (strcmp(entry.type, "galaxy") == 0)
        return add_named(arena, options, entry, demands, err);
    Releases releases = {0};
    entry.name = entry.source ? entry.source : entry.name;
    if (!read_releases(arena, options, entry, &releases, err))
        return false;
    for (size_t i = 0; i < releases.count; i++) {
        releases.items[i]->is_from_git = strcmp(entry.type, "git") == 0;
        vec_push(arena, demands, (Demand){releases.items[i]->name, "*", .only = releases.items[i]});
    }
    return true;
}

bool demands_add_entry(Arena *arena, const GalaxyOptions *options, const Value *given,
                       Demands *demands, Error *err) {
    Entry entry = {
        .name = given->kind == VALUE_STRING ? given->text.ptr : entry_field(arena, given, "name"),
        .version = entry_field(arena, given, "version"),
        .type = entry_field(arena, given, "type"),
        .source = entry_field(arena, given, "source"),
    };
    entry.name = entry.name ? entry.name : entry.source;
    if (!entry.name)
        return fail_at(err, value_pos(given), "a collection needs a name or a source");
    if (value_truthy(map_get(given, "signatures")))
        return fail_at(err, value_pos(given), "muster does not verify a collection's signatures");
    entry.type = entry.type ? entry.type : guess_type(entry.name);
    if (add_entry(arena, options, entry, demands, err))
        return true;
    error_add_context(err, "cannot use the collection %s", http_public_url(arena, entry.name));
    return fail_located(err, value_pos(given));
}
