#include "server/identity/oidc/id_token.h"

#include "server/identity/oidc/jose.h"

enum { CLOCK_SKEW_SECONDS = 60 };

static double seconds_of(const Value *claim, double fallback) {
    if (value_is(claim, VALUE_INT))
        return (double)claim->integer;
    return value_is(claim, VALUE_FLOAT) ? claim->real : fallback;
}

/* NULL if there is none. */
static const char *flaw_of(Arena *arena, const Value *claims, const IdTokenExpectation *expected) {
    const Value *audiences = list_wrap(arena, map_get(claims, "aud"));
    const Value *party = map_get(claims, "azp");
    double now = (double)expected->now;
    if (!str_equal(value_text(map_get(claims, "iss")), expected->issuer))
        return "it has another issuer";
    if (!list_has_string(audiences, expected->client_id))
        return "it is meant for another client";
    if ((party || audiences->count > 1) && !str_equal(value_text(party), expected->client_id))
        return "it was issued to another client";
    if (!(seconds_of(map_get(claims, "exp"), 0) > now - CLOCK_SKEW_SECONDS))
        return "it has expired";
    if (seconds_of(map_get(claims, "nbf"), 0) > now + CLOCK_SKEW_SECONDS)
        return "it is not valid yet";
    if (!str_equal(value_text(map_get(claims, "nonce")), expected->nonce))
        return "it belongs to another login";
    return value_text(map_get(claims, "sub")).len ? NULL : "it has no subject";
}

bool id_token_verify(Arena *arena, Str token, const IdTokenExpectation *expected,
                     const Value **claims, Error *err) {
    const char *flaw = jose_verify(arena, token, expected->key_set, claims, err)
                           ? flaw_of(arena, *claims, expected)
                           : err->message.ptr;
    return !flaw || fail_as(err, ERROR_FORBIDDEN, (Pos){0}, "the ID token is refused: %s", flaw);
}
