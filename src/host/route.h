/* A route's inside, for the files of this folder. */
#pragma once

#include "config/config.h"
#include "host/connection.h"

/* Routes that agree on all of these share a login. */
typedef enum {
    LOGIN_SHELL,
    LOGIN_REMOTE_TMP,
    LOGIN_HOST, /* this and the rest are for ssh only */
    LOGIN_PORT,
    LOGIN_USER,
    LOGIN_PASSWORD,
    LOGIN_PASSWORD_PROMPT,
    LOGIN_KEY_FILE,
    LOGIN_PKCS11_PROVIDER,
    LOGIN_EXECUTABLE,
    LOGIN_ARGS,
    LOGIN_COMMON_ARGS,
    LOGIN_EXTRA_ARGS,
    LOGIN_CONTROL_PATH,
    LOGIN_CONTROL_FOLDER,
    LOGIN_OPTION_COUNT,
} LoginOption;

typedef struct {
    const char *method; /* NULL if the task runs as the login's user */
    Str user, password, executable, flags, folder;
} Become;

struct Route {
    bool local;
    Str login[LOGIN_OPTION_COUNT]; /* NUL-terminated; absent if unset */
    bool check_host_key, use_terminal, skips_sharing;
    int64_t timeout, retries, verbosity;
    Str async_folder;
    Become become;
};

/* One thing that variables, a keyword and settings can each decide, in that order. */
typedef struct {
    const char *const *variables; /* later names win */
    const Value *keyword;
    const Setting *setting, *general; /* `general` counts where it was set in a stronger place */
} Option;

/* The result is null if nothing sets it. */
MUST_USE bool option_value(Templar *templar, Option option, const Value **out, Error *err);
/* The result is absent if nothing sets it, or if it is empty. */
MUST_USE bool option_text(Templar *templar, Option option, Str *out, Error *err);
MUST_USE bool option_flag(Templar *templar, Option option, bool *out, Error *err);
/* Leaves `*out` as it is if nothing sets it. */
MUST_USE bool option_count(Templar *templar, Option option, int64_t *out, Error *err);

/* Fills in `route->become`. */
MUST_USE bool become_resolve(Templar *templar, const RouteKeywords *keywords, Route *route,
                             Error *err);
static inline bool become_is_unprivileged(const Become *become) {
    return become->method && !str_is(become->user, "root");
}
bool become_equal(const Become *a, const Become *b);
Become become_copy(Arena *arena, const Become *given);
/* The words that run a shell command line as the route's `become` user. */
MUST_USE bool become_command(Arena *arena, const Route *route, Str command, StrList *words,
                             Error *err);
/* How long `become` may take to ask for its password and start. */
static inline int64_t become_timeout(const Route *route) {
    return route->timeout + 2;
}
