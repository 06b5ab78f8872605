#include "base/credentials.h"
#include "base/utf8.h"
#include "store/postgres/text.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCRATCH(arena);
    Str text = {(const char *)data, size}, stored = text_to_postgres(arena, text);
    if (!utf8_is_valid(stored) || str_has_byte(stored, '\0') ||
        !str_equal(text_from_postgres(arena, stored), text) ||
        url_without_password(arena, text).len > size)
        abort();
    return 0;
}
