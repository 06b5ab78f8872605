/* What the files that install collections share. */
#pragma once

#include "galaxy/bundle.h"
#include "galaxy/server.h"

enum { COLLECTION_LIMIT = 2000, RESOLVER_STEP_LIMIT = 100000 };

/* One version of a collection: installed, in a bundle, or on a server. */
typedef struct {
    const char *name, *version;
    const Value *dependencies; /* names to ranges; NULL until a server has been asked */
    Bundle *bundle;
    Server *server;
    const char *url, *checksum;
    bool is_from_git; /* so its version does not tell one commit from another */
} Release;

typedef VEC(Release *) Releases;

typedef struct {
    const char *name, *range;
    const Release *demander; /* NULL for the user */
    Release *only;           /* what a file, a folder or a repository held */
    Server *server;          /* NULL for the configured ones */
} Demand;

typedef VEC(Demand) Demands;

bool collection_name_is_valid(Str name);
/* Appends what an entry of a requirements file, or an argument, asks for. */
MUST_USE bool demands_add_entry(Arena *arena, const GalaxyOptions *options, const Value *entry,
                                Demands *demands, Error *err);
/* From the `collection_info` of a MANIFEST.json, or from a galaxy.yml. */
MUST_USE bool release_describe(Arena *arena, const Value *info, Release **out, Error *err);
/* Reads a built collection, and checks its files against their checksums. */
MUST_USE bool release_unpack(Arena *arena, Str archive, Release **out, Error *err);
/* Builds each collection that is at the top of `sources` or one folder down. */
MUST_USE bool releases_build(const Bundle *sources, Releases *out, Error *err);

/* Chooses a release for every demand and dependency, preferring `installed` ones. */
MUST_USE bool releases_resolve(Arena *arena, const GalaxyOptions *options, Demands demands,
                               Releases installed, Releases *out, Error *err);
