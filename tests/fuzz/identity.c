#include "access/secret.h"
#include "fuzz.h"
#include "server/identity/browser.h"
#include "server/identity/oidc/claims.h"
#include "server/identity/oidc/id_token.h"
#include "server/identity/token_file.h"
#include "value/json.h"

#include <stdlib.h>

static bool is_taken(Arena *arena, Str token, const Value *key_set, Error *err) {
    IdTokenExpectation expected = {key_set, S("issuer"), S("client"), S("nonce")};
    const Value *claims;
    return id_token_verify(arena, token, &expected, &claims, err);
}

static bool fuzz(Arena *arena, Str text, Error *err) {
    TokenOrders orders;
    Credential session;
    const Value *document = NULL;
    cookie_find(text, S("a"));
    safe_return_path(text);
    UNUSED bool is_read = token_file_parse(arena, text, "fuzz", &orders, err);
    if (json_parse(arena, text, (JsonSource){0}, &document, err))
        is_read = claims_identify(arena, document, &session, err);
    else
        document = NULL;
    /* The same text as a token, and as a token's header and the key that must have signed it. */
    Value *keys = list_new(arena), *key_set = map_new(arena);
    list_push(arena, keys, document ? document : &value_null);
    map_set(arena, key_set, "keys", keys);
    Str token = str_format(arena, "%s.e30.AAAA", base64url_encode(arena, text).ptr);
    if (is_taken(arena, text, key_set, err) || is_taken(arena, token, key_set, err))
        abort();
    return true;
}
