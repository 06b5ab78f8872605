#pragma once

#include "base/buf.h"

enum { CIPHER_KEY_SIZE = 32, CIPHER_BLOCK_SIZE = 16 };

/* AES-256 in counter mode, which is its own inverse. It adds the result to `out`. */
void cipher_apply(Buf *out, const uint8_t key[CIPHER_KEY_SIZE],
                  const uint8_t counter[CIPHER_BLOCK_SIZE], Str text);
