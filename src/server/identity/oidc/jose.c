#include "server/identity/oidc/jose.h"

#include "access/secret.h"
#include "value/json.h"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>
#include <openssl/rsa.h>

enum { RSA_MINIMUM_BITS = 2048, KEY_LIMIT = 100 };

typedef struct {
    const char *name, *digest;
    int padding;       /* for RSA */
    const char *curve; /* or else this, with the size of its numbers */
    size_t number_size;
} Algorithm;

/* Neither "none" nor HMAC, whose key a forger could take from the public ones. */
static const Algorithm algorithms[] = {
    {"RS256", "SHA256", RSA_PKCS1_PADDING},     {"RS384", "SHA384", RSA_PKCS1_PADDING},
    {"RS512", "SHA512", RSA_PKCS1_PADDING},     {"PS256", "SHA256", RSA_PKCS1_PSS_PADDING},
    {"PS384", "SHA384", RSA_PKCS1_PSS_PADDING}, {"PS512", "SHA512", RSA_PKCS1_PSS_PADDING},
    {"ES256", "SHA256", 0, "P-256", 32},        {"ES384", "SHA384", 0, "P-384", 48},
    {"ES512", "SHA512", 0, "P-521", 66},
};

static void release_number(void *number) {
    BN_free(number);
}

static BIGNUM *number_from(Str bytes) {
    return BN_bin2bn((const unsigned char *)bytes.ptr, (int)bytes.len, NULL);
}

/* Empty if it is missing or malformed. */
static Str member_bytes(Arena *arena, const Value *key, const char *name) {
    Str bytes;
    return base64url_decode(arena, value_text(map_get(key, name)), &bytes) ? bytes : S("");
}

static bool push_number(Arena *arena, OSSL_PARAM_BLD *builder, const char *name, Str bytes) {
    BIGNUM *number = number_from(bytes);
    arena_defer(arena, release_number, number);
    return OSSL_PARAM_BLD_push_BN(builder, name, number);
}

static bool push_key(Arena *arena, OSSL_PARAM_BLD *builder, const Algorithm *algorithm,
                     const Value *key) {
    if (!algorithm->curve)
        return push_number(arena, builder, OSSL_PKEY_PARAM_RSA_N, member_bytes(arena, key, "n")) &&
               push_number(arena, builder, OSSL_PKEY_PARAM_RSA_E, member_bytes(arena, key, "e"));
    Buf point = {.arena = arena};
    buf_add_char(&point, POINT_CONVERSION_UNCOMPRESSED);
    buf_add(&point, member_bytes(arena, key, "x"));
    buf_add(&point, member_bytes(arena, key, "y"));
    return OSSL_PARAM_BLD_push_utf8_string(builder, OSSL_PKEY_PARAM_GROUP_NAME, algorithm->curve,
                                           0) &&
           OSSL_PARAM_BLD_push_octet_string(builder, OSSL_PKEY_PARAM_PUB_KEY, point.ptr, point.len);
}

static const char *key_type(const Algorithm *algorithm) {
    return algorithm->curve ? "EC" : "RSA";
}

/* NULL if it is malformed. */
static EVP_PKEY *import_key(Arena *arena, const Algorithm *algorithm, const Value *key) {
    OSSL_PARAM_BLD *builder = OSSL_PARAM_BLD_new();
    OSSL_PARAM *parameters =
        push_key(arena, builder, algorithm, key) ? OSSL_PARAM_BLD_to_param(builder) : NULL;
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_name(NULL, key_type(algorithm), NULL);
    EVP_PKEY *imported = NULL;
    if (parameters && EVP_PKEY_fromdata_init(context) > 0)
        EVP_PKEY_fromdata(context, &imported, EVP_PKEY_PUBLIC_KEY, parameters);
    EVP_PKEY_CTX_free(context);
    OSSL_PARAM_free(parameters);
    OSSL_PARAM_BLD_free(builder);
    return imported;
}

/* A token has the two numbers of an ECDSA signature side by side, and OpenSSL takes DER. */
static Str signature_as_der(Arena *arena, const Algorithm *algorithm, Str signature) {
    size_t size = algorithm->number_size;
    if (signature.len != 2 * size)
        return S("");
    ECDSA_SIG *pair = ECDSA_SIG_new();
    unsigned char *der = NULL;
    ECDSA_SIG_set0(pair, number_from(str_slice(signature, 0, size)),
                   number_from(str_skip(signature, size)));
    int length = i2d_ECDSA_SIG(pair, &der);
    Str copy = str_copy(arena, (Str){(const char *)der, (size_t)MAX(length, 0)});
    OPENSSL_free(der);
    ECDSA_SIG_free(pair);
    return copy;
}

static bool is_signed_by(Arena *arena, const Algorithm *algorithm, const Value *key, Str text,
                         Str signature) {
    EVP_PKEY *imported = import_key(arena, algorithm, key);
    EVP_MD_CTX *digest = EVP_MD_CTX_new();
    EVP_PKEY_CTX *context;
    if (algorithm->curve)
        signature = signature_as_der(arena, algorithm, signature);
    bool is_signed =
        imported &&
        EVP_DigestVerifyInit_ex(digest, &context, algorithm->digest, NULL, NULL, imported, NULL) >
            0 &&
        (algorithm->curve || (EVP_PKEY_get_bits(imported) >= RSA_MINIMUM_BITS &&
                              EVP_PKEY_CTX_set_rsa_padding(context, algorithm->padding) > 0)) &&
        EVP_DigestVerify(digest, (const unsigned char *)signature.ptr, signature.len,
                         (const unsigned char *)text.ptr, text.len) == 1;
    EVP_MD_CTX_free(digest);
    EVP_PKEY_free(imported);
    ERR_clear_error();
    return is_signed;
}

static bool is_absent_or(const Value *member, Str text) {
    return !member || str_equal(value_text(member), text);
}

static bool key_fits(const Value *key, const Value *header, const Algorithm *algorithm) {
    return str_is(value_text(map_get(key, "kty")), key_type(algorithm)) &&
           is_absent_or(map_get(key, "use"), S("sig")) &&
           is_absent_or(map_get(key, "alg"), str_from(algorithm->name)) &&
           is_absent_or(map_get(header, "kid"), value_text(map_get(key, "kid")));
}

static bool decode_object(Arena *arena, Str part, const Value **out, Error *err) {
    Str text;
    return base64url_decode(arena, part, &text) &&
           json_parse(arena, text, (JsonSource){0}, out, err) && value_is(*out, VALUE_MAP);
}

static const Algorithm *algorithm_named(Str name) {
    for (size_t i = 0; i < COUNT_OF(algorithms); i++)
        if (str_is(name, algorithms[i].name))
            return &algorithms[i];
    return NULL;
}

bool jose_verify(Arena *arena, Str token, const Value *key_set, const Value **payload, Error *err) {
    StrList parts = str_split(arena, token, S("."));
    const Value *header, *keys = map_get(key_set, "keys");
    Str signature;
    if (parts.count != 3 || !decode_object(arena, parts.items[0], &header, err) ||
        !decode_object(arena, parts.items[1], payload, err) ||
        !base64url_decode(arena, parts.items[2], &signature))
        return fail(err, "it is not a signed JSON Web Token");
    const Algorithm *algorithm = algorithm_named(value_text(map_get(header, "alg")));
    if (!algorithm)
        return fail(err, "its algorithm is not one of RSA or ECDSA");
    if (map_get(header, "crit"))
        return fail(err, "it has a critical extension");
    Str text = str_slice(token, 0, str_find_last(token, S(".")));
    for (size_t i = 0; i < MIN(list_count(keys), KEY_LIMIT); i++)
        if (key_fits(keys->items[i], header, algorithm) &&
            is_signed_by(arena, algorithm, keys->items[i], text, signature))
            return true;
    return fail(err, "no key of the provider has signed it");
}
