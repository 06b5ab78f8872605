#include "server/identity/sessions.h"

#include "base/interrupt.h"
#include "config/config.h"

SETTING(setting_session_lifetime) = {
    .name = "SERVER_SESSION_LIFETIME",
    .type = SETTING_SECONDS,
    .env = WORDS("MUSTER_SESSION_LIFETIME"),
    .key = "server.session_lifetime",
    .fallback = "12h",
    .summary = "How long a browser stays signed in.",
};

SETTING(setting_link_lifetime) = {
    .name = "SERVER_LINK_LIFETIME",
    .type = SETTING_SECONDS,
    .env = WORDS("MUSTER_LINK_LIFETIME"),
    .key = "server.link_lifetime",
    .fallback = "1h",
    .summary = "How long a one-time login link can be used.",
};

static int64_t end_of(const Setting *lifetime) {
    return wall_milliseconds() + MIN(config_int(lifetime), INT32_MAX) * 1000;
}

static bool commit_audited(Transaction *transaction, Str actor, Str event, Str detail, Error *err) {
    return credentials_audit(transaction, actor, event, detail, err) &&
           credentials_commit(transaction, err);
}

bool link_create(Arena *arena, Store *store, const char *url, Str actor, Str *link, Error *err) {
    SCOPED(transaction_end) Transaction transaction = {0};
    Str secret;
    Credential record = {
        .kind = CREDENTIAL_LINK,
        .identity = {.user = S("admin"), .role = S("role:admin"), .actor = S("admin")},
        .name = S("admin"),
        .created_by = actor,
        .expires_at = end_of(&setting_link_lifetime),
    };
    if (!transaction_begin(&transaction, store, err) ||
        !credential_insert(arena, &transaction, &record, &secret, err))
        return false;
    Str base = str_from(url);
    str_take_suffix(&base, S("/"));
    *link = str_format(arena, "%.*s/auth/link?code=%s", STR_ARG(base), secret.ptr);
    return commit_audited(&transaction, actor, S("LinkCreated"), S("a one-time login as admin"),
                          err);
}

bool link_read_url(Arena *arena, Store *store, const char **url, Error *err) {
    const Value *row;
    if (!store_query_one(arena, store, SQL("SELECT url FROM server_url"), &row, err))
        return false;
    *url = row ? row_text(row, 0).ptr : NULL;
    return true;
}

bool link_keep_url(Store *store, const char *url, bool *is_first, Error *err) {
    SCRATCH(scratch);
    SCOPED(transaction_end) Transaction transaction = {0};
    const char *earlier;
    if (!transaction_begin(&transaction, store, err) ||
        !link_read_url(scratch, store, &earlier, err))
        return false;
    *is_first = !earlier;
    return store_run(store, SQL("DELETE FROM server_url"), err) &&
           store_run(store, SQL("INSERT INTO server_url VALUES ($1)", sql_text(str_from(url))),
                     err) &&
           transaction_commit(&transaction, err);
}

bool link_offer(Arena *arena, Store *store, const Credential *link, Str *secret, Error *err) {
    SCOPED(transaction_end) Transaction transaction = {0};
    Credential offer = *link;
    offer.kind = CREDENTIAL_OFFER;
    offer.parent = link->hash;
    offer.hash = (Str){0};
    return transaction_begin(&transaction, store, err) &&
           credential_insert(arena, &transaction, &offer, secret, err) &&
           transaction_commit(&transaction, err);
}

static bool is_unrevoked(Store *store, Str hash, bool *is, Error *err) {
    SCRATCH(scratch);
    const Value *row;
    if (!store_query_one(
            scratch, store,
            SQL("SELECT 1 FROM credentials WHERE hash = $1 AND revoked_at = 0", sql_text(hash)),
            &row, err))
        return false;
    *is = row != NULL;
    return true;
}

bool offer_accept(Store *store, const Credential *offer, Str peer, Error *err) {
    SCRATCH(scratch);
    SCOPED(transaction_end) Transaction transaction = {0};
    bool is_unused;
    if (!transaction_begin(&transaction, store, err) ||
        !is_unrevoked(store, offer->parent, &is_unused, err))
        return false;
    return !is_unused ||
           (store_run(store,
                      SQL("UPDATE credentials SET kind = $2, expires_at = $3, parent = ''"
                          " WHERE hash = $1",
                          sql_text(offer->hash), sql_int(CREDENTIAL_SESSION),
                          sql_int(end_of(&setting_session_lifetime))),
                      err) &&
            credential_revoke(store, offer->parent, err) &&
            commit_audited(&transaction, offer->identity.actor, S("SignedIn"),
                           str_format(scratch, "with a login link, from %.*s", STR_ARG(peer)),
                           err));
}

bool session_start(Arena *arena, Store *store, Credential *session, Str how, Str *secret,
                   Error *err) {
    SCOPED(transaction_end) Transaction transaction = {0};
    int64_t end = end_of(&setting_session_lifetime);
    bool is_backed = true;
    session->kind = CREDENTIAL_SESSION;
    session->expires_at = session->expires_at ? MIN(session->expires_at, end) : end;
    if (!transaction_begin(&transaction, store, err) ||
        (session->parent.len && !is_unrevoked(store, session->parent, &is_backed, err)))
        return false;
    if (!is_backed)
        return fail_as(err, ERROR_CONFLICT, (Pos){0}, "the token has just been revoked");
    return credential_insert(arena, &transaction, session, secret, err) &&
           commit_audited(&transaction, session->identity.actor, S("SignedIn"), how, err);
}

bool session_end(Store *store, const Credential *session, Error *err) {
    SCOPED(transaction_end) Transaction transaction = {0};
    return transaction_begin(&transaction, store, err) &&
           credential_forget(store, session->hash, err) &&
           commit_audited(&transaction, session->identity.actor, S("SignedOut"), S(""), err);
}

bool sessions_end_of(Store *store, Str user, Str actor, Error *err) {
    SCRATCH(scratch);
    SCOPED(transaction_end) Transaction transaction = {0};
    const Value *ended;
    if (!transaction_begin(&transaction, store, err) ||
        !store_query(scratch, store,
                     SQL("DELETE FROM credentials WHERE kind = $1 AND $2 IN (subject, actor)"
                         " RETURNING actor",
                         sql_int(CREDENTIAL_SESSION), sql_text(user)),
                     &ended, err))
        return false;
    if (!ended->count)
        return fail_as(err, ERROR_NOT_FOUND, (Pos){0}, "'%.*s' is not signed in", STR_ARG(user));
    return commit_audited(
        &transaction, actor, S("SignedOut"),
        str_format(scratch, "every session of %s", row_text(ended->items[0], 0).ptr), err);
}
