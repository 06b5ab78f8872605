#include "fuzz.h"
#include "module/packages/repositories/openpgp.h"
#include "module/packages/rpm/dnf.h"

static bool fuzz(Arena *arena, Str text, Error *err) {
    PgpKeys keys = {0};
    if (pgp_read_keys(arena, text, &keys, err))
        pgp_write_keys(arena, keys, true);
    dnf_parse_transaction(arena, text);
    rpm_compare_versions(str_slice(text, 0, text.len / 2), str_skip(text, text.len / 2));
    return true;
}
