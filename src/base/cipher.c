#include "base/cipher.h"

#include <openssl/evp.h>
#include <stdlib.h>

void cipher_apply(Buf *out, const uint8_t key[CIPHER_KEY_SIZE],
                  const uint8_t counter[CIPHER_BLOCK_SIZE], Str text) {
    EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
    int length;
    if (!context || !EVP_EncryptInit(context, EVP_aes_256_ctr(), key, counter) ||
        !EVP_EncryptUpdate(context, (uint8_t *)buf_reserve(out, text.len), &length,
                           (const uint8_t *)text.ptr, (int)text.len))
        abort(); /* out of memory */
    EVP_CIPHER_CTX_free(context);
    out->len += text.len;
}
