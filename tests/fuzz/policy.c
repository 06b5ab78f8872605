#include "access/policy.h"
#include "fuzz.h"

static bool fuzz(Arena *arena, Str input, Error *err) {
    const AccessPolicy *policy;
    PolicyOptions options = {.default_role = "b", .match_mode = input.len % 2 ? "regex" : "glob"};
    AccessRequest request = {
        .user = S("a"), .resource = S("r"), .action = S("x/y"), .object = S("o")};
    bool allowed;
    UNUSED bool answered = policy_from_csv(arena, input, NULL, options, &policy, err) &&
                           policy_allows(policy, &request, &allowed, err);
    return true;
}
