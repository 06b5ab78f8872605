/* Installs roles and collections from Galaxy servers, git repositories, archives and folders. */
#pragma once

#include "config/config.h"
#include "source/loader.h"

typedef struct {
    const char *server, *token; /* instead of the configured ones; may be NULL */
    int timeout;                /* 0 for the configured one */
    bool ignore_certs;
    const char *path; /* where to install; NULL for the first configured folder */
    bool force, force_dependencies, skip_dependencies, ignore_errors;
    bool keep_git_folder;               /* roles */
    bool prereleases, upgrade, offline; /* collections */
} GalaxyOptions;

/* Lists of entries, each a string or a map. */
typedef struct {
    const Value *roles, *collections;
} Requirements;

MUST_USE bool requirements_read(Arena *arena, const char *path, Requirements *out, Error *err);

/* The name under which a role from that source is installed, unless it is given one. */
const char *role_name_of_source(Arena *arena, const char *source);

MUST_USE bool roles_install(const GalaxyOptions *options, const Value *entries, Error *err);
MUST_USE bool collections_install(const GalaxyOptions *options, const Value *entries, Error *err);

/* Each gives a map of folders, each a map from names to versions; null for an unknown version.
 * The `given` folders are searched before the configured ones. */
const Value *roles_installed(Arena *arena, StrList given);
const Value *collections_installed(Arena *arena, StrList given);

/* The settings of one name in GALAXY_SERVER_LIST. */
typedef struct {
    const char *name;
    ConfigEntries entries;
} ServerSection;

typedef VEC(ServerSection) ServerSections;

MUST_USE bool galaxy_server_sections(Arena *arena, ServerSections *out, Error *err);
