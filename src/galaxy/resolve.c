/* Chooses versions that satisfy every demand: the newest first, going back on a conflict to the
 * latest choice that had a part in it. */
#include "galaxy/collection.h"
#include "galaxy/requirements.h"
#include "galaxy/version.h"

#include <stdlib.h>

typedef struct {
    const char *name;
    Releases releases; /* newest first */
} Offer;

typedef struct {
    Arena *arena;
    const GalaxyOptions *options;
    Servers servers;
    Releases installed, chosen;
    Demands demands;
    VEC(Offer) offers;
    size_t steps;
    Str conflict; /* the latest, for the user */
} Resolver;

static Release *find_release(Releases releases, const char *name) {
    for (size_t i = 0; i < releases.count; i++)
        if (strcmp(releases.items[i]->name, name) == 0)
            return releases.items[i];
    return NULL;
}

static const char *versions_path(Arena *arena, const char *name, const char *rest) {
    const char *dot = strchr(name, '.');
    return str_format(arena, "collections/%.*s/%s/versions/%s", (int)(dot - name), name, dot + 1,
                      rest)
        .ptr;
}

static int newest_first(const void *left, const void *right) {
    const Release *a = *(Release *const *)left, *b = *(Release *const *)right;
    return version_compare(str_from(b->version), str_from(a->version));
}

/* An earlier server's release hides a later one's of the same version. */
static bool ask_servers(Resolver *resolver, Servers servers, Offer *offer, Error *err) {
    Arena *arena = resolver->arena;
    Value *seen = map_new(arena);
    for (size_t i = 0; i < servers.count; i++) {
        const Value *listed;
        if (!server_list(arena, servers.items[i], "v3",
                         versions_path(arena, offer->name, "?limit=100"), &listed, err))
            return false;
        for (size_t at = 0; at < list_count(listed); at++) {
            const char *version = entry_field(arena, listed->items[at], "version");
            if (!version || map_get(seen, version))
                continue;
            map_set(arena, seen, version, &value_null);
            Release *release = arena_one(arena, Release);
            *release = (Release){offer->name, version, .server = servers.items[i]};
            vec_push(arena, &offer->releases, release);
        }
    }
    if (offer->releases.count)
        qsort(offer->releases.items, offer->releases.count, sizeof(Release *), newest_first);
    return true;
}

static bool offered_releases(Resolver *resolver, Demand demand, Releases *out, Error *err) {
    for (size_t i = 0; i < resolver->offers.count; i++)
        if (strcmp(resolver->offers.items[i].name, demand.name) == 0) {
            *out = resolver->offers.items[i].releases;
            return true;
        }
    Offer offer = {demand.name};
    Servers servers = demand.server ? (Servers){&demand.server, .count = 1} : resolver->servers;
    if (!resolver->options->offline && !ask_servers(resolver, servers, &offer, err))
        return false;
    vec_push(resolver->arena, &resolver->offers, offer);
    *out = offer.releases;
    return true;
}

static bool ask_details(Arena *arena, Release *release, Error *err) {
    const Value *details;
    const char *path =
        versions_path(arena, release->name, str_format(arena, "%s/", release->version).ptr);
    if (!server_get(arena, release->server, "v3", path, &details, err))
        return false;
    const Value *dependencies = map_get(map_get(details, "metadata"), "dependencies");
    release->dependencies = dependencies ? dependencies : &value_empty_map;
    release->url = entry_field(arena, details, "download_url");
    release->checksum = entry_field(arena, map_get(details, "artifact"), "sha256");
    return release->url || fail(err, "%s does not say where to download %s:%s",
                                release->server->name, release->name, release->version);
}

static bool add_dependencies(Resolver *resolver, Release *release, Error *err) {
    Arena *arena = resolver->arena;
    if (!release->dependencies && !ask_details(arena, release, err))
        return false;
    size_t first = resolver->demands.count;
    for (size_t i = 0;
         !resolver->options->skip_dependencies && i < map_count(release->dependencies); i++) {
        Value *entry = map_new(arena);
        map_set(arena, entry, "name", release->dependencies->entries[i].key);
        map_set(arena, entry, "version", release->dependencies->entries[i].value);
        if (!demands_add_entry(arena, resolver->options, entry, &resolver->demands, err))
            return fail_context(err, "%s:%s", release->name, release->version);
    }
    for (size_t i = first; i < resolver->demands.count; i++)
        resolver->demands.items[i].demander = release;
    return true;
}

static bool satisfies(const Resolver *resolver, const Release *release) {
    bool may_be_prerelease = resolver->options->prereleases || !release->server;
    for (size_t i = 0; i < resolver->demands.count; i++) {
        const Demand *demand = &resolver->demands.items[i];
        if (strcmp(demand->name, release->name) != 0)
            continue;
        if (!range_allows(str_from(demand->range), str_from(release->version)))
            return false;
        may_be_prerelease |= strchr(demand->range, '-') != NULL;
    }
    return may_be_prerelease || !version_is_prerelease(str_from(release->version));
}

/* Blames the choices that made demands on `name`. With `explain`, they are the conflict shown. */
static void blame_demanders(Resolver *resolver, const char *name, bool explain, Value *blamed) {
    Buf text = {.arena = resolver->arena};
    for (size_t i = 0; i < resolver->demands.count; i++) {
        const Demand *demand = &resolver->demands.items[i];
        const Release *demander = demand->demander;
        if (strcmp(demand->name, name) != 0)
            continue;
        if (demander)
            map_set(resolver->arena, blamed, demander->name, &value_null);
        buf_format(&text, "\n* %s:%s ", name, demand->only ? demand->only->version : demand->range);
        if (demander)
            buf_format(&text, "(dependency of %s:%s)", demander->name, demander->version);
        else
            buf_add_c(&text, "(direct request)");
    }
    if (explain)
        resolver->conflict = buf_str(&text);
}

/* The outcome of satisfying the demands from some index on. */
typedef struct {
    bool solved;
    bool hopeless; /* no other release of the collection being chosen would help */
    bool tried;
    Value *blamed; /* the collections whose choice had a part in the failure */
} Search;

static bool solve(Resolver *resolver, size_t next, Search *search, Error *err);

static bool try_release(Resolver *resolver, size_t next, Release *release, Search *search,
                        Error *err) {
    if (!release || search->solved || search->hopeless || !satisfies(resolver, release))
        return true;
    if (++resolver->steps > RESOLVER_STEP_LIMIT || resolver->chosen.count == COLLECTION_LIMIT)
        return fail(err, "the dependencies need more than %d collections or %d attempts",
                    COLLECTION_LIMIT, RESOLVER_STEP_LIMIT);
    size_t demands = resolver->demands.count;
    Search rest = {.blamed = map_new(resolver->arena)};
    vec_push(resolver->arena, &resolver->chosen, release);
    if (!add_dependencies(resolver, release, err) || !solve(resolver, next + 1, &rest, err))
        return false;
    search->tried = true;
    search->solved = rest.solved;
    if (rest.solved)
        return true;
    resolver->chosen.count--;
    resolver->demands.count = demands;
    search->hopeless = !map_get(rest.blamed, release->name);
    map_update(resolver->arena, search->blamed, rest.blamed);
    return true;
}

static bool try_named(Resolver *resolver, size_t next, Search *search, Error *err) {
    const GalaxyOptions *options = resolver->options;
    Demand demand = resolver->demands.items[next];
    bool forced = options->force_dependencies || (options->force && !demand.demander);
    Release *installed = forced ? NULL : find_release(resolver->installed, demand.name);
    Releases offered = {0};
    if ((!options->upgrade && !try_release(resolver, next, installed, search, err)) ||
        (!search->solved && !search->hopeless &&
         !offered_releases(resolver, demand, &offered, err)))
        return false;
    for (size_t i = 0; i < offered.count; i++) {
        bool is_newer = !installed || newest_first(&offered.items[i], &installed) < 0;
        if (options->upgrade && !is_newer && !try_release(resolver, next, installed, search, err))
            return false;
        if (!try_release(resolver, next, offered.items[i], search, err))
            return false;
    }
    return !options->upgrade || try_release(resolver, next, installed, search, err);
}

static bool try_given(Resolver *resolver, size_t next, Release *given, Search *search, Error *err) {
    Release *installed = find_release(resolver->installed, given->name);
    bool is_there = installed && !given->is_from_git &&
                    strcmp(installed->version, given->version) == 0 && !resolver->options->force &&
                    !resolver->options->force_dependencies;
    return try_release(resolver, next, is_there ? installed : given, search, err);
}

static bool solve(Resolver *resolver, size_t next, Search *search, Error *err) {
    for (; next < resolver->demands.count; next++) {
        const Release *chosen = find_release(resolver->chosen, resolver->demands.items[next].name);
        if (!chosen)
            break;
        if (!satisfies(resolver, chosen)) {
            map_set(resolver->arena, search->blamed, chosen->name, &value_null);
            blame_demanders(resolver, chosen->name, true, search->blamed);
            return true;
        }
    }
    search->solved = next == resolver->demands.count;
    if (search->solved)
        return true;
    const char *name = resolver->demands.items[next].name;
    Release *given = NULL;
    for (size_t i = next; !given && i < resolver->demands.count; i++)
        if (strcmp(resolver->demands.items[i].name, name) == 0)
            given = resolver->demands.items[i].only;
    if (!(given ? try_given(resolver, next, given, search, err)
                : try_named(resolver, next, search, err)))
        return false;
    if (!search->solved && !search->hopeless)
        blame_demanders(resolver, name, !search->tried, search->blamed);
    return true;
}

bool releases_resolve(Arena *arena, const GalaxyOptions *options, Demands demands,
                      Releases installed, Releases *out, Error *err) {
    Resolver resolver = {arena, options, .installed = installed, .demands = demands};
    Search search = {.blamed = map_new(arena)};
    if (!servers_configured(arena, options, &resolver.servers, err) ||
        !solve(&resolver, 0, &search, err))
        return false;
    *out = resolver.chosen;
    return search.solved || fail(err,
                                 "Failed to resolve the requested dependencies map. Could not "
                                 "satisfy the following requirements:%.*s",
                                 STR_ARG(resolver.conflict));
}
