/* Security modules, capabilities and the host's SSH keys. */
#include "base/file.h"
#include "module/facts/facts.h"

#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

static void collect_selinux(Facts *facts) {
    Arena *arena = facts->arena;
    Facts group = fact_group(facts, "selinux");
    int64_t enforcing = read_number(arena, "/sys/fs/selinux", "enforce", -1);
    Str config = enforcing < 0 ? (Str){0} : file_read_optional(arena, "/etc/selinux/config");
    fact_set(facts, "selinux_python_present", &value_true);
    fact_set_string(&group, "status", config.ptr ? "enabled" : "disabled");
    if (!config.ptr)
        return;
    Str configured = str_ascii_lower(arena, assignment_value(arena, config, "SELINUX"));
    fact_set_string(&group, "mode", enforcing ? "enforcing" : "permissive");
    fact_set_text(&group, "config_mode", text_or(configured, S("unknown")));
    fact_set_text(&group, "type",
                  text_or(assignment_value(arena, config, "SELINUXTYPE"), S("unknown")));
    fact_set_int(&group, "policyvers", read_number(arena, "/sys/fs/selinux", "policyvers", 0));
}

COLLECTOR(collector_selinux) = {.name = "selinux", .minimal = true, .collect = collect_selinux};

static void collect_apparmor(Facts *facts) {
    Facts group = fact_group(facts, "apparmor");
    fact_set_string(&group, "status",
                    file_exists("/sys/kernel/security/apparmor") ? "enabled" : "disabled");
}

COLLECTOR(collector_apparmor) = {.name = "apparmor", .minimal = true, .collect = collect_apparmor};

static void collect_fips(Facts *facts) {
    fact_set(facts, "fips",
             value_bool(read_number(facts->arena, "/proc/sys/crypto", "fips_enabled", 0) == 1));
}

COLLECTOR(collector_fips) = {.name = "fips", .minimal = true, .collect = collect_fips};

/* In the kernel's order. */
static const char capability_names[] =
    "chown dac_override dac_read_search fowner fsetid kill setgid setuid setpcap linux_immutable "
    "net_bind_service net_broadcast net_admin net_raw ipc_lock ipc_owner sys_module sys_rawio "
    "sys_chroot sys_ptrace sys_pacct sys_admin sys_boot sys_nice sys_resource sys_time "
    "sys_tty_config mknod lease audit_write audit_control setfcap mac_override mac_admin syslog "
    "wake_alarm block_suspend audit_read perfmon bpf checkpoint_restore";

/* Our capabilities as libcap writes them, where they are all of one kind; else absent. */
static Str describe_capabilities(Arena *arena) {
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    StrList names = str_words(arena, str_from(capability_names)), held = {0}, missing = {0};
    size_t count = (size_t)read_number(arena, "/proc/sys/kernel", "cap_last_cap", INT32_MAX) + 1;
    if (count > names.count || syscall(SYS_capget, &header, sets) < 0)
        return (Str){0};
    for (size_t i = 0; i < count; i++) {
        const struct __user_cap_data_struct *set = &sets[CAP_TO_INDEX(i)];
        if (set->inheritable || set->effective != set->permitted)
            return (Str){0};
        StrList *side = set->effective & (1U << i % 32) ? &held : &missing;
        vec_push(arena, side, str_format(arena, "cap_%.*s", STR_ARG(names.items[i])));
    }
    if (!held.count || !missing.count)
        return held.count ? S("=ep") : S("=");
    if (held.count > missing.count)
        return str_format(arena, "=ep %s-ep", str_join(arena, missing, S(",")).ptr);
    return str_format(arena, "%s=ep", str_join(arena, held, S(",")).ptr);
}

/* Ansible cuts these two out of a line of `capsh --print`, and has neither without that tool. */
static void collect_capabilities(Facts *facts) {
    Arena *arena = facts->arena;
    Str text = {0}, before, after;
    if (process_find(arena, "capsh") && !(text = describe_capabilities(arena)).ptr &&
        str_cut(fact_ask(facts, WORDS("capsh", "--print")), S("Current: "), &before, &after))
        str_next_line(&after, &text);
    StrList sides = str_split(arena, text, S("="));
    if (sides.count < 2) {
        fact_set_string(facts, "system_capabilities_enforced", "N/A");
        fact_set_string(facts, "system_capabilities", "N/A");
        return;
    }
    bool limited = !str_is(text, "=ep");
    StrList names = limited ? str_split(arena, str_trim(sides.items[1]), S(",")) : (StrList){0};
    fact_set_string(facts, "system_capabilities_enforced", limited ? "True" : "False");
    fact_set(facts, "system_capabilities", list_of_strings(arena, names));
}

COLLECTOR(collector_caps) = {
    .name = "caps",
    .aliases = WORDS("system_capabilities", "system_capabilities_enforced"),
    .minimal = true,
    .collect = collect_capabilities,
};

static void collect_host_keys(Facts *facts) {
    Arena *arena = facts->arena;
    size_t before = facts->map->count;
    const char *const *folder = WORDS("/etc/ssh", "/etc/openssh", "/etc");
    for (; *folder && facts->map->count == before; folder++) {
        for (const char *const *kind = WORDS("dsa", "rsa", "ecdsa", "ed25519"); *kind; kind++) {
            const char *file = str_format(arena, "ssh_host_%s_key.pub", *kind).ptr;
            StrList words = str_words(arena, read_attribute(arena, *folder, file));
            if (words.count < 2)
                continue;
            const char *name = str_format(arena, "ssh_host_key_%s_public", *kind).ptr;
            fact_set_text(facts, name, words.items[1]);
            fact_set_text(facts, str_format(arena, "%s_keytype", name).ptr, words.items[0]);
        }
    }
}

COLLECTOR(collector_ssh_pub_keys) = {
    .name = "ssh_pub_keys",
    .aliases = WORDS("ssh_host_pub_keys", "ssh_host_key_dsa_public", "ssh_host_key_rsa_public",
                     "ssh_host_key_ecdsa_public", "ssh_host_key_ed25519_public"),
    .minimal = true,
    .collect = collect_host_keys,
};
