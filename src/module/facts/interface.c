#include "module/facts/interface.h"

#include "base/file.h"
#include "base/path.h"

#include <fnmatch.h>
#include <linux/ethtool.h>
#include <linux/if_arp.h>
#include <linux/sockios.h>
#include <stdio.h>
#include <sys/ioctl.h>

static const char *link_type(unsigned type) {
    switch (type) {
    case ARPHRD_ETHER:
        return "ether";
    case ARPHRD_INFINIBAND:
        return "infiniband";
    case ARPHRD_PPP:
        return "ppp";
    case ARPHRD_LOOPBACK:
        return "loopback";
    case ARPHRD_NONE:
        return "tunnel";
    default:
        return "unknown";
    }
}

static void copy_attribute(Facts *interface, const char *fact, const char *folder,
                           const char *file) {
    Str text = read_attribute(interface->arena, folder, file), word;
    if (str_next_word(&text, &word))
        fact_set_text(interface, fact, word);
}

static void describe_bridge(Facts *interface, const char *folder) {
    Arena *arena = interface->arena;
    StrList ports = folder_list_optional(arena, path_join(arena, folder, "brif"));
    fact_set_string(interface, "type", "bridge");
    fact_set(interface, "interfaces", list_of_strings(arena, ports));
    copy_attribute(interface, "id", folder, "bridge/bridge_id");
    fact_set(interface, "stp", value_bool(read_number(arena, folder, "bridge/stp_state", 0) == 1));
}

static void describe_bond(Facts *interface, const char *folder) {
    Arena *arena = interface->arena;
    StrList members = str_words(arena, read_attribute(arena, folder, "slaves"));
    fact_set_string(interface, "type", "bonding");
    fact_set(interface, "slaves", list_of_strings(arena, members));
    for (const char *const *name = WORDS("mode", "miimon", "lacp_rate", "primary"); *name; name++)
        copy_attribute(interface, *name, folder, *name);
    if (map_get(interface->map, "primary"))
        fact_set(interface, "all_slaves_active",
                 value_bool(read_number(arena, folder, "all_slaves_active", 0) == 1));
}

static bool ask_driver(int socket, const char *name, void *question) {
    struct ifreq request = {.ifr_data = question};
    snprintf(request.ifr_name, sizeof request.ifr_name, "%s", name);
    return ioctl(socket, SIOCETHTOOL, &request) == 0;
}

typedef struct {
    const char *name;
    bool active, requested, fixed;
} Feature;

typedef VEC(Feature) FeatureList;

static FeatureList read_features(Arena *arena, int socket, const char *name) {
    enum { MOST_FEATURES = 256, BLOCKS = MOST_FEATURES / 32 };
    struct ethtool_gfeatures *states =
        arena_alloc(arena, 1, sizeof *states + BLOCKS * sizeof states->features[0]);
    *states = (struct ethtool_gfeatures){.cmd = ETHTOOL_GFEATURES, .size = BLOCKS};
    FeatureList features = {0};
    if (!ask_driver(socket, name, states) || states->size > BLOCKS)
        return features;
    struct ethtool_gstrings *names =
        arena_alloc(arena, 1, sizeof *names + (states->size * 32 + 1) * ETH_GSTRING_LEN);
    *names = (struct ethtool_gstrings){.cmd = ETHTOOL_GSTRINGS, .string_set = ETH_SS_FEATURES};
    if (!ask_driver(socket, name, names))
        return features;
    for (size_t i = 0; i < names->len; i++) {
        const struct ethtool_get_features_block *block = &states->features[i / 32];
        uint32_t bit = 1U << i % 32;
        Feature feature = {(const char *)names->data + i * ETH_GSTRING_LEN, block->active & bit,
                           block->requested & bit,
                           (~block->available | block->never_changed) & bit};
        if (feature.name[0])
            vec_push(arena, &features, feature);
    }
    return features;
}

static void set_feature(Facts *group, const char *name, const Feature *feature) {
    const char *remark = feature->fixed                          ? " [fixed]"
                         : feature->requested == feature->active ? ""
                         : feature->requested                    ? " [requested on]"
                                                                 : " [requested off]";
    fact_set(group, str_replace(group->arena, str_from(name), S("-"), S("_")).ptr,
             value_format(group->arena, "%s%s", feature->active ? "on" : "off", remark));
}

/* As `ethtool -k` lists them: an old name stands for one of the kernel's, or sums up several. */
static void describe_features(Facts *interface, const char *name, int socket) {
    static const struct {
        const char *name, *pattern;
    } old_names[] = {
        {"rx-checksumming", "rx-checksum"},
        {"tx-checksumming", "tx-checksum-*"},
        {"scatter-gather", "tx-scatter-gather*"},
        {"tcp-segmentation-offload", "tx-tcp*-segmentation"},
        {"generic-segmentation-offload", "tx-generic-segmentation"},
        {"generic-receive-offload", "rx-gro"},
        {"large-receive-offload", "rx-lro"},
        {"rx-vlan-offload", "rx-vlan-hw-parse"},
        {"tx-vlan-offload", "tx-vlan-hw-insert"},
        {"ntuple-filters", "rx-ntuple-filter"},
        {"receive-hashing", "rx-hashing"},
    };
    FeatureList features = read_features(interface->arena, socket, name);
    Facts group = fact_group(interface, "features");
    bool any_active[COUNT_OF(old_names)] = {0};
    for (size_t i = 0; i < features.count; i++) {
        const char *shown = features.items[i].name;
        for (size_t j = 0; j < COUNT_OF(old_names); j++) {
            if (strcmp(old_names[j].pattern, shown) == 0) {
                shown = old_names[j].name;
            } else if (fnmatch(old_names[j].pattern, shown, 0) == 0) {
                bool on = any_active[j] |= features.items[i].active;
                set_feature(&group, old_names[j].name, &(Feature){.active = on, .requested = on});
            }
        }
        set_feature(&group, shown, &features.items[i]);
    }
}

/* Today's ethtool prints the two lists in a form of which Ansible reads nothing. */
static void describe_clock(Facts *interface, const char *name, int socket) {
    struct ethtool_ts_info clock = {.cmd = ETHTOOL_GET_TS_INFO};
    fact_list(interface, "timestamping");
    fact_list(interface, "hw_timestamp_filters");
    if (ask_driver(socket, name, &clock) && clock.phc_index >= 0)
        fact_set_int(interface, "phc_index", clock.phc_index);
}

static Str hardware_address(Arena *arena, Str bytes) {
    Buf text = {.arena = arena};
    while (bytes.len) {
        unsigned char byte = (unsigned char)str_take_byte(&bytes);
        buf_format(&text, "%02x%s", byte, bytes.len ? ":" : "");
    }
    return buf_str(&text);
}

static void describe_device(Facts *interface, const char *folder) {
    Arena *arena = interface->arena;
    int64_t speed = read_number(arena, folder, "speed", INT64_MIN);
    if (speed != INT64_MIN)
        fact_set_int(interface, "speed", speed);
    Str device = read_link_name(arena, folder, "device");
    if (!device.ptr)
        return;
    fact_set_text(interface, "pciid", device);
    Str module = read_link_name(arena, folder, "device/driver/module");
    if (module.ptr)
        fact_set_text(interface, "module", module);
}

void describe_interface(Facts *interface, NetlinkMessage link, int socket) {
    Arena *arena = interface->arena;
    const struct ifinfomsg *fixed = link.fixed;
    const char *name = str_to_c(arena, netlink_string(link, IFLA_IFNAME));
    Str address = hardware_address(arena, netlink_attribute(link, IFLA_ADDRESS));
    Str state = netlink_attribute(link, IFLA_OPERSTATE);
    fact_set_string(interface, "device", name);
    if (address.len && !str_is(address, "00:00:00:00:00:00"))
        fact_set_text(interface, "macaddress", address);
    fact_set_int(interface, "mtu", netlink_number(link, IFLA_MTU));
    fact_set(interface, "active", value_bool(state.len && state.ptr[0] != IF_OPER_DOWN));
    fact_set(interface, "promisc", value_bool(netlink_number(link, IFLA_PROMISCUITY)));
    fact_set_string(interface, "type", link_type(fixed->ifi_type));

    const char *folder = path_join(arena, "/sys/class/net", name);
    NetlinkMessage details = {.attributes = netlink_attribute(link, IFLA_LINKINFO)};
    if (fixed->ifi_type != ARPHRD_LOOPBACK)
        describe_device(interface, folder);
    if (str_is(netlink_string(details, IFLA_INFO_KIND), "bridge"))
        describe_bridge(interface, folder);
    if (str_is(netlink_string(details, IFLA_INFO_KIND), "bond"))
        describe_bond(interface, path_join(arena, folder, "bonding"));
    if (str_is(netlink_string(details, IFLA_INFO_SLAVE_KIND), "bond"))
        copy_attribute(interface, "perm_macaddress", folder, "bonding_slave/perm_hwaddr");
    if (socket >= 0) {
        describe_features(interface, name, socket);
        describe_clock(interface, name, socket);
    }
}
