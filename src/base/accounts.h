/* Users and groups. The static agent cannot load NSS plug-ins, so these read /etc/passwd and
 * /etc/group, and ask `getent` only where nsswitch.conf names another source. NULL means unknown.
 */
#pragma once

#include "base/str.h"

#include <sys/types.h>

typedef struct {
    const char *name, *password, *comment, *home, *shell;
    uid_t uid;
    gid_t gid;
} UserAccount;

typedef struct {
    const char *name, *password;
    gid_t gid;
    StrList members;
} GroupAccount;

/* Until the arena ends, this thread reads each file only once. */
void accounts_keep_files(Arena *arena);

const UserAccount *user_by_name(Arena *arena, const char *name);
const UserAccount *user_by_id(Arena *arena, uid_t uid);
const GroupAccount *group_by_name(Arena *arena, const char *name);
const GroupAccount *group_by_id(Arena *arena, gid_t gid);

/* A user's line of the shadow database. A number that is not set is -1. */
typedef struct {
    const char *password;
    int64_t minimum_days, maximum_days, warning_days, inactive_days, expiry_day;
} ShadowAccount;

const ShadowAccount *shadow_by_name(Arena *arena, const char *name);
/* Whether /etc/passwd or /etc/group itself has the name; `database` is "passwd" or "group". */
bool account_is_local(Arena *arena, const char *database, const char *name);
/* The names of the groups in /etc/group that list `user`: all that usermod can change. */
StrList groups_with_member(Arena *arena, const char *user);
/* The sources that nsswitch.conf gives for a database, without the actions between them. */
StrList name_service_sources(Arena *arena, const char *database);
