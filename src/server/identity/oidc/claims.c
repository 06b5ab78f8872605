#include "server/identity/oidc/claims.h"

#include "base/utf8.h"
#include "config/config.h"

SETTING(setting_user_claim) = {
    .name = "SERVER_OIDC_USER_CLAIM",
    .env = WORDS("MUSTER_OIDC_USER_CLAIM"),
    .key = "server.oidc.user_claim",
    .fallback = "sub",
    .summary = "The claim that names a user in the policy. An email must be verified.",
};

SETTING(setting_groups_claim) = {
    .name = "SERVER_OIDC_GROUPS_CLAIM",
    .env = WORDS("MUSTER_OIDC_GROUPS_CLAIM"),
    .key = "server.oidc.groups_claim",
    .fallback = "groups",
    .summary =
        "The claim that lists a user's groups; dots reach into one, as in realm_access.roles.",
};

enum { NAME_LIMIT = 255, GROUP_LIMIT = 2000 };

/* A claim's own name may have dots too, as one that is a URL does. */
static const Value *claim_of(const Value *claims, const Setting *setting) {
    Str rest = str_from(config_string(setting)), first;
    while (!map_get_str(claims, rest) && str_cut(rest, S("."), &first, &rest))
        claims = map_get_str(claims, first);
    return rest.ptr ? map_get_str(claims, rest) : NULL;
}

static bool names_by_email(void) {
    return str_is(str_from(config_string(&setting_user_claim)), "email");
}

bool claims_are_complete(const Value *claims) {
    return claim_of(claims, &setting_user_claim) && claim_of(claims, &setting_groups_claim) &&
           (!names_by_email() || map_get(claims, "email_verified"));
}

static bool is_fit_name(Str name) {
    for (Str rest = name; rest.len;)
        if (!utf8_is_printable(utf8_next(&rest)))
            return false;
    return name.len && name.len <= NAME_LIMIT;
}

static bool has_verified_email(const Value *claims) {
    const Value *verified = map_get(claims, "email_verified");
    return value_is(verified, VALUE_BOOL) ? verified->boolean
                                          : str_is(value_text(verified), "true");
}

static Str readable_name(const Value *claims, Str user) {
    for (const char *const *key = WORDS("email", "preferred_username", "name"); *key; key++) {
        Str name = value_text(map_get(claims, *key));
        if (is_fit_name(name))
            return name;
    }
    return user;
}

bool claims_identify(Arena *arena, const Value *claims, Credential *session, Error *err) {
    Str user = value_text(claim_of(claims, &setting_user_claim));
    const Value *groups = list_wrap(arena, claim_of(claims, &setting_groups_claim));
    if (!is_fit_name(user))
        return fail_as(err, ERROR_FORBIDDEN, (Pos){0},
                       "the claim '%s' is missing, or is no name of up to %d bytes",
                       config_string(&setting_user_claim), NAME_LIMIT);
    if (names_by_email() && !has_verified_email(claims))
        return fail_as(err, ERROR_FORBIDDEN, (Pos){0}, "the email %s is not verified", user.ptr);
    if (groups->count > GROUP_LIMIT)
        return fail_as(err, ERROR_FORBIDDEN, (Pos){0}, "%s is in more than %d groups", user.ptr,
                       GROUP_LIMIT);
    *session = (Credential){
        .identity = {.user = user, .actor = str_format(arena, "oidc:%s", user.ptr)},
        .name = readable_name(claims, user),
    };
    for (size_t i = 0; i < groups->count; i++)
        if (value_text(groups->items[i]).len)
            vec_push(arena, &session->identity.groups, groups->items[i]->text);
    return true;
}
