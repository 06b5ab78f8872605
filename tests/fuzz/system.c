#include "fuzz.h"
#include "module/accounts/ssh_key.h"
#include "module/accounts/user.h"
#include "module/packages/deb.h"
#include "module/services/services.h"

static bool fuzz(Arena *arena, Str text, Error *err) {
    Str rest = text;
    for (Package package; deb_next_package(&rest, &package);) {
        deb_field(package.record, S("Section"));
        for (Str name; deb_next_provided(&package.provides, &name);)
            deb_compare_versions(name, package.version);
    }
    PackageRequest request;
    if (deb_parse_request(arena, text, &request, err))
        deb_compare_versions(request.name, request.version);
    ssh_key_fingerprint(arena, text);
    ssh_key_public_half(arena, text, &(bool){false});
    systemd_parse_properties(arena, text);
    return true;
}
