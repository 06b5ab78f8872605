#include "http/fence.h"

#include <netinet/in.h>

static _Thread_local const HttpFence *current;

const HttpFence *http_fence(const HttpFence *fence) {
    const HttpFence *earlier = current;
    current = fence;
    return earlier;
}

bool fence_is_up(void) {
    return current;
}

bool fence_check_request(const HttpRequest *request, Error *err) {
    return !(request->ca_path || request->client_certificate || request->client_key ||
             request->unix_socket || request->use_netrc || request->use_gssapi) ||
           fail_as(err, ERROR_FORBIDDEN, (Pos){0}, "this request may use no file of this machine");
}

/* 0.0.0.0/8 also leads to this machine, and clouds give out credentials in 169.254.0.0/16 or at
 * addresses of their own. */
static bool is_local_version_4(const uint8_t *bytes) {
    static const uint8_t cloud_metadata[][4] = {{100, 100, 100, 200}, {168, 63, 129, 16}};
    for (size_t i = 0; i < COUNT_OF(cloud_metadata); i++)
        if (memcmp(bytes, cloud_metadata[i], sizeof *cloud_metadata) == 0)
            return true;
    return bytes[0] == 0 || bytes[0] == IN_LOOPBACKNET || (bytes[0] == 169 && bytes[1] == 254);
}

static bool is_local_version_6(const struct in6_addr *address) {
    static const uint8_t cloud_metadata[] = {0xfd, 0x00, 0x0e, 0xc2};
    if (IN6_IS_ADDR_V4MAPPED(address))
        return is_local_version_4(address->s6_addr + sizeof *address - sizeof(struct in_addr));
    return IN6_IS_ADDR_LOOPBACK(address) || IN6_IS_ADDR_UNSPECIFIED(address) ||
           IN6_IS_ADDR_LINKLOCAL(address) ||
           memcmp(address->s6_addr, cloud_metadata, sizeof cloud_metadata) == 0;
}

bool fence_check_address(const struct sockaddr *address, Error *err) {
    bool is_local =
        address->sa_family == AF_INET
            ? is_local_version_4((const uint8_t *)&((const struct sockaddr_in *)address)->sin_addr)
            : address->sa_family != AF_INET6 ||
                  is_local_version_6(&((const struct sockaddr_in6 *)address)->sin6_addr);
    return !is_local || !current->local_refusal ||
           fail_as(err, ERROR_FORBIDDEN, (Pos){0}, "%s", current->local_refusal);
}
