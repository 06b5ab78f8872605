#include "server/identity/credentials.h"

#include "access/secret.h"
#include "base/hash.h"
#include "base/interrupt.h"
#include "store/audit.h"
#include "value/json.h"

#define COLUMNS                                                                                    \
    "kind, hash, parent, subject, group_names, role, actor, name, created_by, created_at,"         \
    " expires_at, revoked_at"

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

bool credential_find(Arena *arena, Store *store, Str secret, Credential *out, Error *err) {
    const Value *row;
    *out = (Credential){0};
    return store_query_one(arena, store,
                           SQL("SELECT " COLUMNS " FROM credentials WHERE hash = $1",
                               sql_text(hash_text(arena, HASH_SHA256, secret))),
                           &row, err) &&
           (!row || from_row(arena, row, out, err));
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

bool credential_insert(Arena *arena, const Transaction *transaction, Credential *credential,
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

bool credentials_audit(const Transaction *transaction, Str actor, Str event, Str detail,
                       Error *err) {
    AuditEntry entry = {
        .at = wall_milliseconds(), .actor = actor, .event = event, .detail = detail};
    return audit_append(transaction, &entry, 1, err);
}

bool credentials_commit(Transaction *transaction, Error *err) {
    Store *store = transaction->store;
    if (!transaction_commit(transaction, err))
        return false;
    store_notify(store, CHANNEL_PROGRESS);
    return true;
}

bool credential_forget(Store *store, Str hash, Error *err) {
    return store_run(store, SQL("DELETE FROM credentials WHERE hash = $1", sql_text(hash)), err);
}

bool credential_revoke(Store *store, Str hash, Error *err) {
    return store_run(store,
                     SQL("UPDATE credentials SET revoked_at = $2 WHERE hash = $1 OR parent = $1",
                         sql_text(hash), sql_int(wall_milliseconds())),
                     err);
}

bool credentials_list(Arena *arena, Store *store, CredentialKind kind, Credentials *out,
                      Error *err) {
    const Value *rows;
    *out = (Credentials){0};
    if (!store_query(
            arena, store,
            SQL("SELECT " COLUMNS " FROM credentials WHERE kind = $1 ORDER BY name", sql_int(kind)),
            &rows, err))
        return false;
    for (size_t i = 0; i < rows->count; i++) {
        Credential credential;
        if (!from_row(arena, rows->items[i], &credential, err))
            return false;
        vec_push(arena, out, credential);
    }
    return true;
}
