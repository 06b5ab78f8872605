#include "store/postgres/address.h"

#include "base/credentials.h"
#include "library/libpq.h"

#include <stdlib.h>

/* A database that has gone silent is noticed within seconds, and a standby is passed over. */
static const struct {
    const char *keyword, *variable, *value;
} defaults[] = {
    {"fallback_application_name", NULL, "muster"},
    {"connect_timeout", "PGCONNECT_TIMEOUT", "5"},
    {"target_session_attrs", "PGTARGETSESSIONATTRS", "read-write"},
    {"keepalives_idle", NULL, "5"},
    {"keepalives_interval", NULL, "2"},
    {"tcp_user_timeout", NULL, "15000"},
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

static void take_password_variable(Arena *arena, Address *address) {
    char *password = getenv("PGPASSWORD");
    if (!password)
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
    for (size_t i = 0; i < COUNT_OF(defaults); i++)
        if (!defaults[i].variable || !getenv(defaults[i].variable))
            add(arena, out, defaults[i].keyword, defaults[i].value);
    bool has_password = false;
    for (const PQconninfoOption *option = options; option->keyword; option++)
        if (option->val) {
            add(arena, out, option->keyword, option->val);
            has_password |= strcmp(option->keyword, "password") == 0 && *option->val;
        }
    libpq.conninfoFree(options);
    if (!has_password)
        take_password_variable(arena, out);
    add(arena, out, "client_encoding", "UTF8");
    add(arena, out, NULL, NULL);
    return true;
}
