#include "server/identity/credentials.h"

#include "access/policy.h"
#include "base/hash.h"
#include "base/interrupt.h"
#include "config/config.h"
#include "server/identity/secret.h"
#include "store/audit.h"
#include "value/json.h"

#include <ctype.h>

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

enum { NAME_LIMIT = 100 };

#define COLUMNS                                                                                    \
    "kind, hash, parent, subject, group_names, role, actor, name, created_by, created_at,"         \
    " expires_at, revoked_at"

static int64_t end_of(const Setting *lifetime) {
    return wall_milliseconds() + MIN(config_int(lifetime), INT32_MAX) * 1000;
}

static bool from_row(Arena *arena, const Value *row, Credential *out, Error *err) {
    const Value *groups;
    *out = (Credential){
        .kind = (CredentialKind)row_int(row, 0),
        .hash = row_text(row, 1),
        .parent = row_text(row, 2),
        .identity = {.user = row_text(row, 3), .role = row_text(row, 5), .actor = row_text(row, 6)},
        .name = row_text(row, 7),
        .created_by = row_text(row, 8),
        .created_at = row_int(row, 9),
        .expires_at = row_int(row, 10),
        .revoked_at = row_int(row, 11),
    };
    if (!json_parse(arena, row_text(row, 4), (JsonSource){0}, &groups, err))
        return false;
    for (size_t i = 0; i < list_count(groups); i++)
        vec_push(arena, &out->identity.groups, value_text(groups->items[i]));
    return true;
}

static bool find_one(Arena *arena, Store *store, Sql sql, Credential *out, Error *err) {
    const Value *row;
    *out = (Credential){0};
    return store_query_one(arena, store, sql, &row, err) &&
           (!row || from_row(arena, row, out, err));
}

bool credential_find(Arena *arena, Store *store, Str secret, Credential *out, Error *err) {
    return find_one(arena, store,
                    SQL("SELECT " COLUMNS " FROM credentials WHERE hash = $1",
                        sql_text(hash_text(arena, HASH_SHA256, secret))),
                    out, err);
}

bool credential_is_active(const Credential *credential) {
    return credential->hash.ptr && !credential->revoked_at &&
           (!credential->expires_at || wall_milliseconds() < credential->expires_at);
}

const char *credential_state(const Credential *credential) {
    if (credential->revoked_at)
        return "revoked";
    return credential_is_active(credential) ? "active" : "expired";
}

/* Gives it a secret unless it has a hash, and clears away the sessions that are over. */
static bool insert(Arena *arena, const Transaction *transaction, Credential *credential,
                   Str *secret, Error *err) {
    const Identity *identity = &credential->identity;
    Buf groups = {.arena = arena};
    const char *prefix = credential->kind == CREDENTIAL_TOKEN ? "muster_" : "";
    if ((!credential->hash.ptr && !secret_new(arena, prefix, secret, err)) ||
        !json_write(&groups, list_of_strings(arena, identity->groups), &(JsonStyle){0}, err))
        return false;
    if (!credential->hash.ptr)
        credential->hash = hash_text(arena, HASH_SHA256, *secret);
    credential->created_at = wall_milliseconds();
    return store_run(transaction->store,
                     SQL("DELETE FROM credentials WHERE kind IN ($1, $2) AND expires_at < $3",
                         sql_int(CREDENTIAL_OFFER), sql_int(CREDENTIAL_SESSION),
                         sql_int(credential->created_at)),
                     err) &&
           store_run(transaction->store,
                     SQL("INSERT INTO credentials (" COLUMNS ")"
                         " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, 0)",
                         sql_int(credential->kind), sql_text(credential->hash),
                         sql_text(credential->parent), sql_text(identity->user),
                         sql_text(buf_str(&groups)), sql_text(identity->role),
                         sql_text(identity->actor), sql_text(credential->name),
                         sql_text(credential->created_by), sql_int(credential->created_at),
                         sql_int(credential->expires_at)),
                     err);
}

/* The notice also makes open streams check their credentials. */
static bool commit(Transaction *transaction, Str actor, Str event, Str detail, Error *err) {
    Store *store = transaction->store;
    AuditEntry entry = {
        .at = wall_milliseconds(), .actor = actor, .event = event, .detail = detail};
    if (!audit_append(transaction, &entry, 1, err) || !transaction_commit(transaction, err))
        return false;
    store_notify(store, CHANNEL_PROGRESS);
    return true;
}

static bool find_token(Arena *arena, Store *store, Str name, Credential *out, Error *err) {
    return find_one(arena, store,
                    SQL("SELECT " COLUMNS " FROM credentials WHERE kind = $1 AND name = $2",
                        sql_int(CREDENTIAL_TOKEN), sql_text(name)),
                    out, err);
}

static bool forget(Store *store, Str hash, Error *err) {
    return store_run(store, SQL("DELETE FROM credentials WHERE hash = $1", sql_text(hash)), err);
}

/* With all that came from it. */
static bool revoke(Store *store, Str hash, Error *err) {
    return store_run(store,
                     SQL("UPDATE credentials SET revoked_at = $2 WHERE hash = $1 OR parent = $1",
                         sql_text(hash), sql_int(wall_milliseconds())),
                     err);
}

static int is_name_byte(int byte) {
    return isalnum(byte) || str_has_byte(S("._-@"), (char)byte);
}

bool token_order_check(Arena *arena, TokenOrder *order, Error *err) {
    Str rest = order->name;
    if (!str_take_while(&rest, is_name_byte).len || rest.len || order->name.len > NAME_LIMIT)
        return fail_as(err, ERROR_USAGE, (Pos){0},
                       "a token's name has up to %d letters, digits and . _ - @", NAME_LIMIT);
    order->role = str_trim(order->role);
    if (!order->role.len)
        return fail_as(err, ERROR_USAGE, (Pos){0},
                       "a token needs a role: admin, readonly, or one of the policy");
    if (str_is_one_of(order->role, WORDS("admin", "readonly")))
        order->role = str_format(arena, "role:%.*s", STR_ARG(order->role));
    return true;
}

bool token_create(Arena *arena, Store *store, TokenOrder order, Str *secret, Error *err) {
    SCOPED(transaction_end) Transaction transaction = {0};
    Str user = str_format(arena, TOKEN_PREFIX "%.*s", STR_ARG(order.name));
    Credential earlier, token = {.kind = CREDENTIAL_TOKEN,
                                 .identity = {.user = user, .role = order.role, .actor = user},
                                 .hash = order.hash,
                                 .name = order.name,
                                 .created_by = order.created_by,
                                 .expires_at = order.expires_at};
    if (!transaction_begin(&transaction, store, err) ||
        !find_token(arena, store, order.name, &earlier, err))
        return false;
    if (credential_is_active(&earlier))
        return fail_as(err, ERROR_CONFLICT, (Pos){0},
                       "there is a token named '%.*s' already: revoke it, or choose another name",
                       STR_ARG(order.name));
    return forget(store, earlier.hash, err) && insert(arena, &transaction, &token, secret, err) &&
           commit(&transaction, order.created_by, S("TokenCreated"),
                  str_format(arena, "%s with the role %.*s", user.ptr, STR_ARG(order.role)), err);
}

bool token_list(Arena *arena, Store *store, Credentials *out, Error *err) {
    const Value *rows;
    *out = (Credentials){0};
    if (!store_query(arena, store,
                     SQL("SELECT " COLUMNS " FROM credentials WHERE kind = $1 ORDER BY name",
                         sql_int(CREDENTIAL_TOKEN)),
                     &rows, err))
        return false;
    for (size_t i = 0; i < rows->count; i++) {
        Credential token;
        if (!from_row(arena, rows->items[i], &token, err))
            return false;
        vec_push(arena, out, token);
    }
    return true;
}

bool token_revoke(Store *store, Str name, Str actor, Error *err) {
    SCRATCH(scratch);
    SCOPED(transaction_end) Transaction transaction = {0};
    Credential token;
    if (!transaction_begin(&transaction, store, err) ||
        !find_token(scratch, store, name, &token, err))
        return false;
    if (!token.hash.ptr)
        return fail_as(err, ERROR_NOT_FOUND, (Pos){0}, "there is no token named '%.*s'",
                       STR_ARG(name));
    return token.revoked_at ||
           (revoke(store, token.hash, err) &&
            commit(&transaction, actor, S("TokenRevoked"), token.identity.user, err));
}

static bool order_is_filled(TokenOrder order, const Credential *token) {
    return str_equal(order.hash, token->hash) && str_equal(order.name, token->name) &&
           str_equal(order.role, token->identity.role);
}

bool tokens_replace(Store *store, Str created_by, TokenOrders orders, Error *err) {
    SCRATCH(scratch);
    Credentials tokens;
    bool *is_filled = arena_array(scratch, bool, orders.count);
    if (!token_list(scratch, store, &tokens, err))
        return false;
    for (size_t i = 0; i < tokens.count; i++) {
        const Credential *token = &tokens.items[i];
        bool is_wanted = !str_equal(token->created_by, created_by);
        for (size_t j = 0; !is_wanted && j < orders.count; j++)
            is_filled[j] |= is_wanted = order_is_filled(orders.items[j], token);
        if (!is_wanted && (!token_revoke(store, token->name, created_by, err) ||
                           !forget(store, token->hash, err)))
            return false;
    }
    for (size_t i = 0; i < orders.count; i++) {
        Str unused;
        if (!is_filled[i] && !token_create(scratch, store, orders.items[i], &unused, err))
            return false;
    }
    return true;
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
        !insert(arena, &transaction, &record, &secret, err))
        return false;
    Str base = str_from(url);
    str_take_suffix(&base, S("/"));
    *link = str_format(arena, "%.*s/auth/link?code=%s", STR_ARG(base), secret.ptr);
    return commit(&transaction, actor, S("LinkCreated"), S("a one-time login as admin"), err);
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
           insert(arena, &transaction, &offer, secret, err) &&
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
            revoke(store, offer->parent, err) &&
            commit(&transaction, offer->identity.actor, S("SignedIn"),
                   str_format(scratch, "with a login link, from %.*s", STR_ARG(peer)), err));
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
    return insert(arena, &transaction, session, secret, err) &&
           commit(&transaction, session->identity.actor, S("SignedIn"), how, err);
}

bool session_end(Store *store, const Credential *session, Error *err) {
    SCOPED(transaction_end) Transaction transaction = {0};
    return transaction_begin(&transaction, store, err) && forget(store, session->hash, err) &&
           commit(&transaction, session->identity.actor, S("SignedOut"), S(""), err);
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
    return commit(&transaction, actor, S("SignedOut"),
                  str_format(scratch, "every session of %s", row_text(ended->items[0], 0).ptr),
                  err);
}
