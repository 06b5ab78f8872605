#include "http/fence.h"

#include "unit.h"

#include <arpa/inet.h>

/* It only judges the address, and opens no socket. */
static bool admits(const char *text) {
    SCRATCH(scratch);
    struct sockaddr_in old = {.sin_family = AF_INET};
    struct sockaddr_in6 new = {.sin6_family = AF_INET6};
    bool is_old = inet_pton(AF_INET, text, &old.sin_addr) == 1;
    assert_true(is_old || inet_pton(AF_INET6, text, &new.sin6_addr) == 1);
    HttpFence fence = {"refused"};
    http_fence(&fence);
    bool is_admitted = fence_check_address(
        is_old ? (struct sockaddr *)&old : (struct sockaddr *)&new, &(Error){.arena = scratch});
    http_fence(NULL);
    return is_admitted;
}

UNIT(fence_tells_local_addresses_from_others) {
    for (const char *const *local =
             WORDS("127.0.0.1", "127.9.9.9", "0.0.0.0", "169.254.1.1", "::1", "::", "fe80::1",
                   "::ffff:127.0.0.1", "::ffff:169.254.1.1");
         *local; local++)
        assert_false(admits(*local));
    for (const char *const *other =
             WORDS("192.0.2.1", "10.0.0.1", "2001:db8::1", "::ffff:192.0.2.1");
         *other; other++)
        assert_true(admits(*other));
}
