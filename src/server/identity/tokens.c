#include "server/identity/tokens.h"

#include "access/policy.h"

#include <ctype.h>

enum { NAME_LIMIT = 100 };

static int is_name_byte(int byte) {
    return isalnum(byte) || str_has_byte(S("._-@"), (char)byte);
}

bool token_order_check(Arena *arena, TokenOrder *order, Error *err) {
    Str rest = order->name;
    if (!str_take_while(&rest, is_name_byte).len || rest.len || order->name.len > NAME_LIMIT)
        return fail_usage(err, "a token's name has up to %d letters, digits and . _ - @",
                          NAME_LIMIT);
    order->role = str_trim(order->role);
    if (!order->role.len)
        return fail_usage(err, "a token needs a role: admin, readonly, or one of the policy");
    if (str_is_one_of(order->role, WORDS("admin", "readonly")))
        order->role = str_format(arena, "role:%.*s", STR_ARG(order->role));
    return true;
}

static const Credential *token_named(Credentials tokens, Str name) {
    for (size_t i = 0; i < tokens.count; i++)
        if (str_equal(tokens.items[i].name, name))
            return &tokens.items[i];
    return NULL;
}

static bool begin(Arena *arena, Transaction *transaction, Store *store, Credentials *tokens,
                  Error *err) {
    return transaction_begin(transaction, store, err) &&
           credentials_list(arena, store, CREDENTIAL_TOKEN, tokens, err);
}

/* It takes the place of `earlier`, which may be NULL. */
static bool add(Arena *arena, const Transaction *transaction, TokenOrder order,
                const Credential *earlier, Str *secret, Error *err) {
    Str user = str_format(arena, TOKEN_PREFIX "%.*s", STR_ARG(order.name));
    Credential token = {.kind = CREDENTIAL_TOKEN,
                        .hash = order.hash,
                        .identity = {.user = user, .role = order.role, .actor = user},
                        .name = order.name,
                        .created_by = order.created_by,
                        .expires_at = order.expires_at};
    if (earlier && credential_is_active(earlier))
        return fail_as(err, ERROR_CONFLICT, (Pos){0},
                       "there is a token named '%.*s' already: revoke it, or choose another name",
                       STR_ARG(order.name));
    return (!earlier || credential_forget(transaction->store, earlier->hash, err)) &&
           credential_insert(arena, transaction, &token, secret, err) &&
           credentials_audit(
               transaction, order.created_by, S("TokenCreated"),
               str_format(arena, "%s with the role %.*s", user.ptr, STR_ARG(order.role)), err);
}

static bool end(const Transaction *transaction, const Credential *token, Str actor, Error *err) {
    return token->revoked_at ||
           (credential_revoke(transaction->store, token->hash, err) &&
            credentials_audit(transaction, actor, S("TokenRevoked"), token->identity.user, err));
}

bool token_create(Arena *arena, Store *store, TokenOrder order, Str *secret, Error *err) {
    SCOPED(transaction_end) Transaction transaction = {0};
    Credentials tokens;
    return begin(arena, &transaction, store, &tokens, err) &&
           add(arena, &transaction, order, token_named(tokens, order.name), secret, err) &&
           credentials_commit(&transaction, err);
}

bool token_revoke(Store *store, Str name, Str actor, Error *err) {
    SCRATCH(scratch);
    SCOPED(transaction_end) Transaction transaction = {0};
    Credentials tokens;
    if (!begin(scratch, &transaction, store, &tokens, err))
        return false;
    Str own_name = name;
    str_take_prefix(&own_name, S(TOKEN_PREFIX));
    const Credential *token = token_named(tokens, own_name);
    if (!token)
        return fail_as(err, ERROR_NOT_FOUND, (Pos){0}, "there is no token named '%.*s'",
                       STR_ARG(name));
    return end(&transaction, token, actor, err) && credentials_commit(&transaction, err);
}

/* A revoked one is kept under any name or role, so that editing its line does not revive it. */
static bool is_ordered(TokenOrders orders, const Credential *token) {
    for (size_t i = 0; i < orders.count; i++) {
        const TokenOrder *order = &orders.items[i];
        if (str_equal(order->hash, token->hash))
            return token->revoked_at || (str_equal(order->name, token->name) &&
                                         str_equal(order->role, token->identity.role));
    }
    return false;
}

static bool is_there(Credentials tokens, Str created_by, Str hash) {
    for (size_t i = 0; i < tokens.count; i++)
        if (str_equal(tokens.items[i].hash, hash))
            return str_equal(tokens.items[i].created_by, created_by);
    return false;
}

bool tokens_replace(Store *store, Str created_by, TokenOrders orders, Error *err) {
    SCRATCH(scratch);
    SCOPED(transaction_end) Transaction transaction = {0};
    Credentials tokens, kept = {0};
    if (!begin(scratch, &transaction, store, &tokens, err))
        return false;
    for (size_t i = 0; i < tokens.count; i++) {
        const Credential *token = &tokens.items[i];
        if (!str_equal(token->created_by, created_by) || is_ordered(orders, token))
            vec_push(scratch, &kept, *token);
        else if (!end(&transaction, token, created_by, err) ||
                 !credential_forget(store, token->hash, err))
            return false;
    }
    for (size_t i = 0; i < orders.count; i++) {
        TokenOrder order = orders.items[i];
        if (!is_there(kept, created_by, order.hash) &&
            !add(scratch, &transaction, order, token_named(kept, order.name), NULL, err))
            return false;
    }
    return credentials_commit(&transaction, err);
}
