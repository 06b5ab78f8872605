/* Which Linux distribution a host runs, and its package and service managers. */
#pragma once

#include "module/facts/facts.h"

/* The texts of the release files; absent where the host has none. */
typedef struct {
    Str os_release, lsb_release, debian_version;
    Str redhat_release, centos_release, oracle_release, alpine_release, arch_release;
} ReleaseFiles;

typedef struct {
    Str name, version, major_version, release, family;
    Str minor_version; /* absent for most */
    /* The file by which Ansible knows the distribution, and its name for that kind of file. */
    const char *file, *file_variety;
} Distribution;

ReleaseFiles release_files_read(Arena *arena);
Distribution distribution_identify(Arena *arena, const ReleaseFiles *files);

/* Whether systemd is running the host. */
bool systemd_is_running(void);
