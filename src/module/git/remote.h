/* Reaching a remote repository and reading its answers, for the git module and for plans. */
#pragma once

#include "base/argv.h"
#include "base/error.h"

typedef enum { VERSION_COMMIT, VERSION_BRANCH, VERSION_TAG, VERSION_REMOTE_HEAD } VersionKind;

/* In it git speaks English, asks nothing on the terminal and writes nothing when it only looks. */
Argv git_environment(Arena *arena);
/* The entry of that environment which gives ssh more options and a key. Each may be NULL. */
const char *git_ssh_setting(Arena *arena, const char *options, const char *key_file);
bool git_same_url(const char *first, const char *second);

/* What a name may stand for, best first: a branch, a tag, or a whole reference. */
typedef struct {
    const char *references[5]; /* for ls-remote; they end in NULL */
} GitMeanings;

GitMeanings git_meanings(Arena *arena, const char *name, const char *whole_reference);
/* The commit of the best meaning that ls-remote listed, or NULL. */
const char *git_listed_commit(Arena *arena, const GitMeanings *meanings, Str listing,
                              VersionKind *kind);

/* For an http or https repository. An absent part is one that is not known. */
typedef struct {
    const char *url; /* without them */
    Str username, password;
} GitLogin;

/* Takes what stands before the URL's host out of it. */
GitLogin git_login_in(Arena *arena, const char *url);
/* Has the git of `command` read the login from its environment, which no process list shows. Only
 * the repository's own server is told it, and no helper of the user's can store the password. */
MUST_USE bool git_add_login(Argv *command, Argv *environment, GitLogin login, Error *err);
