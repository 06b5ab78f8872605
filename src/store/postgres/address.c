#include "store/postgres/address.h"

#include "base/credentials.h"
#include "library/libpq.h"

#include <stdlib.h>

/* A database that has gone silent is noticed within seconds, and a standby is passed over. */
static const struct {
    const char *keyword, *value;
} defaults[] = {
    {"fallback_application_name", "muster"},
    {"connect_timeout", "5"},
    {"target_session_attrs", "read-write"},
    {"keepalives_idle", "5"},
    {"keepalives_interval", "2"},
    {"tcp_user_timeout", "15000"},
};

/* Of two values for one keyword, the later counts. */
static void add(Arena *arena, Address *address, const char *keyword, const char *value) {
    vec_push(arena, &address->keywords, keyword ? str_to_c(arena, str_from(keyword)) : NULL);
    vec_push(arena, &address->values, value ? str_to_c(arena, str_from(value)) : NULL);
}

static bool fail_ambiguous(Error *err) {
    return fail(err, "the URL of the state is ambiguous: in a name or a password, write @ as %%40, "
                     "/ as %%2F and ? as %%3F");
}

/* libpq's reason may quote the password, so it is asked about the URL without one. A part of a
 * password that has ? or & could still pass for an option. */
static bool fail_malformed(Arena *arena, const char *url, Error *err) {
    Str shown = url_without_password(arena, str_from(url));
    const char *query = strchr(shown.ptr, '?');
    if (query && strchr(query, '@'))
        return fail_ambiguous(err);
    char *reason = NULL;
    if (!strstr(url, "password="))
        libpq.conninfoFree(libpq.conninfoParse(shown.ptr, &reason));
    Str text = reason ? str_trim(str_from(reason))
                      : S("check its options, and write each of % & = in its password as a "
                          "percent escape");
    error_set(err, ERROR_GENERAL, (Pos){0}, "the URL of the state is malformed: %.*s",
              STR_ARG(text));
    libpq.freemem(reason);
    return false;
}

/* NULL if it has no value, or the one that libpq was built with. */
static const char *chosen(const PQconninfoOption *options, const char *keyword) {
    for (const PQconninfoOption *option = options; option && option->keyword; option++)
        if (strcmp(option->keyword, keyword) == 0 && option->val && *option->val &&
            (!str_is(str_from(option->compiled), option->val) ||
             (option->envvar && getenv(option->envvar))))
            return option->val;
    return NULL;
}

/* What the service's entry and the environment say. libpq tells that only of PGSERVICE's. */
static PQconninfoOption *surrounding_options(Arena *arena, const char *service) {
    if (!service)
        return libpq.conndefaults();
    Str own = str_copy(arena, str_from(getenv("PGSERVICE")));
    setenv("PGSERVICE", service, true);
    PQconninfoOption *options = libpq.conndefaults();
    if (own.len)
        setenv("PGSERVICE", own.ptr, true);
    else
        unsetenv("PGSERVICE");
    return options;
}

/* A service's password wins over it. */
static void take_password_variable(Arena *arena, Address *address, const char *in_effect) {
    char *password = getenv("PGPASSWORD");
    if (!password || !str_is(str_from(in_effect), password))
        return;
    add(arena, address, "password", password);
    explicit_bzero(password, strlen(password));
    unsetenv("PGPASSWORD");
}

bool address_read(Arena *arena, const char *url, Address *out, Error *err) {
    Str user_part = url_user_part(str_from(url));
    if (str_has_byte(user_part, '@') || str_has_byte(user_part, '/'))
        return fail_ambiguous(err);
    PQconninfoOption *options = libpq.conninfoParse(url, NULL);
    if (!options)
        return fail_malformed(arena, url, err);
    *out = (Address){0};
    PQconninfoOption *surrounding = surrounding_options(arena, chosen(options, "service"));
    for (size_t i = 0; i < COUNT_OF(defaults); i++)
        if (!chosen(surrounding, defaults[i].keyword))
            add(arena, out, defaults[i].keyword, defaults[i].value);
    for (const PQconninfoOption *option = options; option->keyword; option++)
        if (option->val)
            add(arena, out, option->keyword, option->val);
    if (!chosen(options, "password"))
        take_password_variable(arena, out, chosen(surrounding, "password"));
    libpq.conninfoFree(surrounding);
    libpq.conninfoFree(options);
    add(arena, out, "client_encoding", "UTF8");
    add(arena, out, NULL, NULL);
    return true;
}
