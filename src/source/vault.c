/* A vault is a header line and the hexadecimal of three hexadecimal lines: a salt, an HMAC-SHA256,
 * and the padded text under AES-256-CTR. PBKDF2 makes the keys from the password and the salt. */
#include "source/vault.h"

#include "base/cipher.h"
#include "base/encoding.h"
#include "base/space.h"
#include "base/utf8.h"
#include "config/config.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <pthread.h>
#include <sys/random.h>

#define MAGIC "$ANSIBLE_VAULT"

enum {
    KEY_SIZE = CIPHER_KEY_SIZE,
    BLOCK_SIZE = CIPHER_BLOCK_SIZE,
    SALT_SIZE = 32,
    KEY_ROUNDS = 10000,
    LINE_WIDTH = 80
};

SETTING(setting_salt) = {
    .name = "VAULT_ENCRYPT_SALT",
    .env = WORDS("ANSIBLE_VAULT_ENCRYPT_SALT"),
    .ini = WORDS("defaults.vault_encrypt_salt"),
    .summary = "A fixed salt for new vaults, in place of a random one.",
};

typedef struct {
    uint8_t cipher[KEY_SIZE], signing[KEY_SIZE], counter[BLOCK_SIZE];
} Keys;

typedef struct {
    Str id, salt, signature, ciphertext;
} Envelope;

/* Deriving keys takes milliseconds, and every host reads the same secrets. */
static struct {
    pthread_mutex_t lock;
    Arena *arena;
    Value *keys; /* by salt and password */
} derived = {.lock = PTHREAD_MUTEX_INITIALIZER};

enum { DERIVED_CACHE_BYTES = 16 << 20 };

static bool recall_keys(Str name, Keys *keys) {
    pthread_mutex_lock(&derived.lock);
    const Value *known = map_get_str(derived.keys, name);
    if (known)
        memcpy(keys, known->text.ptr, sizeof *keys);
    pthread_mutex_unlock(&derived.lock);
    return known;
}

static void remember_keys(Str name, const Keys *keys) {
    pthread_mutex_lock(&derived.lock);
    if (!derived.arena)
        derived.arena = arena_new();
    if (!derived.keys || arena_size(derived.arena) > DERIVED_CACHE_BYTES) {
        arena_reset(derived.arena);
        derived.keys = map_new(derived.arena);
    }
    map_set_str(derived.arena, derived.keys, name,
                value_string(derived.arena, (Str){(const char *)keys, sizeof *keys}));
    pthread_mutex_unlock(&derived.lock);
}

static bool fail_crypto(Error *err) {
    return fail(err, "OpenSSL cannot run the vault's cipher");
}

static bool derive_keys(Arena *arena, Str password, Str salt, Keys *keys, Error *err) {
    Buf name = {.arena = arena};
    buf_format(&name, "%zu:", salt.len);
    buf_add(&name, salt);
    buf_add(&name, password);
    if (recall_keys(buf_str(&name), keys))
        return true;
    if (!PKCS5_PBKDF2_HMAC(password.ptr, (int)password.len, (const uint8_t *)salt.ptr,
                           (int)salt.len, KEY_ROUNDS, EVP_sha256(), sizeof *keys, (uint8_t *)keys))
        return fail_crypto(err);
    remember_keys(buf_str(&name), keys);
    return true;
}

static bool sign(Arena *arena, const Keys *keys, Str ciphertext, Str *signature, Error *err) {
    uint8_t *digest = arena_bytes(arena, KEY_SIZE);
    *signature = (Str){(const char *)digest, KEY_SIZE};
    return HMAC(EVP_sha256(), keys->signing, KEY_SIZE, (const uint8_t *)ciphertext.ptr,
                ciphertext.len, digest, NULL) ||
           fail_crypto(err);
}

static Str label_or_default(Str id) {
    return id.len ? id : S("default");
}

static Str write_envelope(Arena *arena, const Envelope *envelope) {
    SCRATCH(scratch);
    SCRATCH(line_arena);
    Buf out = {.arena = arena};
    if (str_is(label_or_default(envelope->id), "default"))
        buf_add(&out, S(MAGIC ";1.1;AES256\n"));
    else
        buf_format(&out, MAGIC ";1.2;AES256;%.*s\n", STR_ARG(envelope->id));
    Str fields = str_format(scratch, "%s\n%s\n%s", hex_encode(scratch, envelope->salt).ptr,
                            hex_encode(scratch, envelope->signature).ptr,
                            hex_encode(scratch, envelope->ciphertext).ptr);
    buf_reserve(&out, (fields.len * 2 / LINE_WIDTH + 1) * (LINE_WIDTH + 1));
    for (; fields.len; arena_reset(line_arena)) {
        buf_add(&out, hex_encode(line_arena, str_take(&fields, LINE_WIDTH / 2)));
        buf_add_char(&out, '\n');
    }
    return buf_str(&out);
}

bool vault_encrypt(Arena *arena, Str plain, VaultSecret secret, Str salt, Str *vault, Error *err) {
    enum { LARGEST_PLAIN_TEXT = 250 << 20 }; /* a vault is four times as large */
    if (plain.len > LARGEST_PLAIN_TEXT)
        return fail(err, "cannot encrypt more than %d MiB", LARGEST_PLAIN_TEXT >> 20);
    char random[SALT_SIZE];
    if (!salt.ptr)
        salt = value_text(config_value(&setting_salt));
    if (!salt.len) {
        if (getentropy(random, sizeof random) < 0)
            return fail_errno(err, "cannot make a salt");
        salt = (Str){random, sizeof random};
    }
    SCRATCH(scratch);
    Buf padded = {.arena = scratch}, ciphertext = {.arena = scratch};
    size_t padding = BLOCK_SIZE - plain.len % BLOCK_SIZE;
    buf_reserve(&padded, plain.len + padding);
    buf_add(&padded, plain);
    buf_repeat(&padded, (char)padding, padding);

    Keys keys;
    Envelope envelope = {.id = secret.id, .salt = salt};
    if (!derive_keys(scratch, secret.password, salt, &keys, err))
        return false;
    cipher_apply(&ciphertext, keys.cipher, keys.counter, buf_str(&padded));
    envelope.ciphertext = buf_str(&ciphertext);
    if (!sign(scratch, &keys, envelope.ciphertext, &envelope.signature, err))
        return false;
    *vault = write_envelope(arena, &envelope);
    return true;
}

bool vault_is_encrypted(Str text) {
    return str_starts_with(utf8_skip_bom(text), S(MAGIC));
}

static bool unhex(Arena *arena, Str digits, Str *bytes, Error *err) {
    return hex_decode(arena, digits, bytes) ||
           fail(err, "Vault format unhexlify error: %s",
                digits.len % 2 ? "Odd-length string" : "Non-hexadecimal digit found");
}

static bool read_body(Arena *arena, Str lines, Envelope *envelope, Error *err) {
    Buf digits = {.arena = arena};
    buf_reserve(&digits, lines.len);
    for (Str line; next_saved_line(&lines, &line);)
        buf_add(&digits, str_trim(line));
    Str fields, salt, signature;
    if (!unhex(arena, buf_str(&digits), &fields, err))
        return false;
    if (!str_cut(fields, S("\n"), &salt, &fields) ||
        !str_cut(fields, S("\n"), &signature, &fields) || signature.len != (size_t)KEY_SIZE * 2 ||
        fields.len == 0)
        return fail(err, "Vault vaulttext format error: a part is missing.");
    return unhex(arena, salt, &envelope->salt, err) &&
           unhex(arena, signature, &envelope->signature, err) &&
           unhex(arena, fields, &envelope->ciphertext, err);
}

static bool read_envelope(Arena *arena, Str vault, Envelope *envelope, Error *err) {
    Str header;
    if (!vault_is_encrypted(vault) || !next_saved_line(&vault, &header))
        return fail(err, "Input is not vault encrypted data.");
    StrList fields = str_split(arena, str_trim(header), S(";"));
    if (fields.count < 3)
        return fail(err, "Vault envelope format error: the header names no cipher.");
    Str cipher = str_trim(fields.items[2]);
    if (!str_is(cipher, "AES256"))
        return fail(err, "Cipher '%.*s' could not be found.", STR_ARG(str_slice(cipher, 0, 40)));
    *envelope = (Envelope){.id = fields.count > 3 ? str_trim(fields.items[3]) : (Str){0}};
    return read_body(arena, vault, envelope, err);
}

static bool remove_padding(Buf *text, Error *err) {
    size_t padding = (uint8_t)text->ptr[text->len - 1];
    if (padding == 0 || padding > MIN(text->len, (size_t)BLOCK_SIZE))
        return fail(err, "Vault format error: the padding is wrong.");
    text->len -= padding;
    return true;
}

/* Leaves `plain` empty, with no memory, if the password is not the right one. */
static bool try_password(Arena *scratch, const Envelope *envelope, Str password, Buf *plain,
                         Error *err) {
    Keys keys;
    Str signature;
    if (!derive_keys(scratch, password, envelope->salt, &keys, err) ||
        !sign(scratch, &keys, envelope->ciphertext, &signature, err))
        return false;
    if (CRYPTO_memcmp(signature.ptr, envelope->signature.ptr, KEY_SIZE) != 0)
        return true;
    cipher_apply(plain, keys.cipher, keys.counter, envelope->ciphertext);
    return remove_padding(plain, err);
}

/* Ansible keeps the mark, so vaults exist that open only with it. */
static bool has_marked_password(const Keyring *keyring) {
    for (size_t i = 0; i < keyring->secrets.count; i++) {
        Str password = keyring->secrets.items[i].password;
        if (utf8_skip_bom(password).len < password.len)
            return true;
    }
    return false;
}

bool vault_open(Arena *arena, Str vault, const Keyring *keyring, Str *plain, VaultSecret *used,
                Error *err) {
    SCRATCH(scratch);
    Envelope envelope;
    if (!read_envelope(scratch, vault, &envelope, err))
        return false;
    size_t count = keyring->secrets.count;
    if (count == 0)
        return fail(err, "Attempting to decrypt but no vault secrets found.");
    Buf text = {.arena = arena};
    for (size_t attempt = 0; attempt < (keyring->match_ids ? count : 2 * count); attempt++) {
        VaultSecret secret = keyring->secrets.items[attempt % count];
        bool labelled = str_equal(label_or_default(secret.id), label_or_default(envelope.id));
        if (labelled != (attempt < count))
            continue;
        if (!try_password(scratch, &envelope, secret.password, &text, err))
            return false;
        if (text.ptr) {
            *plain = buf_str(&text);
            if (used)
                *used = (VaultSecret){str_copy(arena, envelope.id), secret.password};
            return true;
        }
    }
    return fail(err, "Decryption failed (no vault secrets were found that could decrypt).%s",
                has_marked_password(keyring) ? " A password file starts with a byte order mark, "
                                               "which counts as part of the password."
                                             : "");
}

bool vault_decrypt(Arena *arena, Str vault, Str password, Str *plain, Error *err) {
    Keyring keyring = {.secrets = {.items = &(VaultSecret){.password = password}, .count = 1}};
    return vault_open(arena, vault, &keyring, plain, NULL, err);
}
