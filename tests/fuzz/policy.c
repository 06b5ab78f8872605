#include "access/policy.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCRATCH(arena);
    Error err = {.arena = arena};
    const AccessPolicy *policy;
    PolicyOptions options = {.default_role = "b", .match_mode = size % 2 ? "regex" : "glob"};
    AccessRequest request = {
        .user = S("a"), .resource = S("r"), .action = S("x/y"), .object = S("o")};
    bool allowed;
    UNUSED bool answered =
        policy_from_csv(arena, (Str){(const char *)data, size}, NULL, options, &policy, &err) &&
        policy_allows(policy, &request, &allowed, &err);
    return 0;
}
