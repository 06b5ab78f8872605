/* The kernel, the machine and the host's names. */
#include "module/facts/platform.h"

#include "base/accounts.h"
#include "base/file.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

/* An address and then its names. */
static bool next_host(Arena *arena, Str *hosts, StrList *words) {
    for (Str line, comment; str_next_line(hosts, &line);) {
        str_cut(line, S("#"), &line, &comment);
        *words = str_words(arena, line);
        if (words->count >= 2)
            return true;
    }
    return false;
}

static Str address_of(Arena *arena, Str hosts, Str name) {
    for (StrList words; next_host(arena, &hosts, &words);)
        for (size_t i = 1; i < words.count; i++)
            if (str_equal_folded(words.items[i], name))
                return words.items[0];
    return (Str){0};
}

static Str qualified_name_of(Arena *arena, Str hosts, Str address) {
    for (StrList words; next_host(arena, &hosts, &words);) {
        if (!str_equal(words.items[0], address))
            continue;
        for (size_t i = 1; i < words.count; i++)
            if (str_has_byte(words.items[i], '.'))
                return words.items[i];
        return words.items[1];
    }
    return (Str){0};
}

Str hosts_qualified_name(Arena *arena, Str hosts, Str name) {
    return qualified_name_of(arena, hosts, address_of(arena, hosts, name));
}

/* The name that the host's own address resolves back to. Name services other than the hosts file
 * are plug-ins, which only `getent` can load. */
static Str qualified_name(Facts *facts, const char *name) {
    Arena *arena = facts->arena;
    StrList sources = name_service_sources(arena, "hosts");
    Str found = {0}, address;
    if (sources.count == 0 || strlist_has(sources, S("files")))
        found =
            hosts_qualified_name(arena, file_read_optional(arena, "/etc/hosts"), str_from(name));
    if (found.ptr || name[0] == '-')
        return text_or(found, str_from(name));
    Str answer = fact_ask(facts, WORDS("getent", "ahosts", name));
    if (str_next_word(&answer, &address)) {
        answer = fact_ask(facts, WORDS("getent", "hosts", str_to_c(arena, address)));
        found = qualified_name_of(arena, answer, address);
    }
    return text_or(found, str_from(name));
}

void collect_host_names(Facts *facts, const char *name) {
    struct utsname system;
    uname(&system);
    Str fqdn = qualified_name(facts, system.nodename), first, rest;
    fact_set_string(facts, "nodename", name);
    str_cut(str_from(name), S("."), &first, &rest);
    fact_set_text(facts, "hostname", first);
    fact_set_text(facts, "fqdn", fqdn);
    str_cut(fqdn, S("."), &first, &rest);
    fact_set_text(facts, "domain", text_or(rest, S("")));
}

/* A 64-bit kernel may run a 32-bit system; its shell tells. */
static bool userspace_is_32_bit(void) {
    SCOPED(fd_close) int shell = open("/bin/sh", O_RDONLY | O_CLOEXEC);
    unsigned char header[EI_NIDENT];
    return shell >= 0 && read(shell, header, sizeof header) == sizeof header &&
           header[EI_CLASS] == ELFCLASS32;
}

static void collect_platform(Facts *facts) {
    struct utsname system;
    uname(&system);
    fact_set_string(facts, "system", system.sysname);
    fact_set_string(facts, "kernel", system.release);
    fact_set_string(facts, "kernel_version", system.version);
    fact_set_string(facts, "machine", system.machine);
    collect_host_names(facts, system.nodename);

    Str machine = str_from(system.machine);
    bool narrow = userspace_is_32_bit();
    bool old_x86 = str_is_one_of(machine, WORDS("i386", "i486", "i586", "i686"));
    fact_set_string(facts, "architecture", old_x86 ? "i386" : system.machine);
    fact_set_string(facts, "userspace_bits", narrow ? "32" : "64");
    if (old_x86 || str_is(machine, "x86_64"))
        fact_set_string(facts, "userspace_architecture", narrow ? "i386" : "x86_64");

    Str id = read_attribute(facts->arena, NULL, "/var/lib/dbus/machine-id");
    if (!id.ptr)
        id = read_attribute(facts->arena, NULL, "/etc/machine-id");
    if (id.ptr)
        fact_set_text(facts, "machine_id", id);
}

COLLECTOR(collector_platform) = {
    .name = "platform",
    .aliases = WORDS("system", "kernel", "kernel_version", "machine", "architecture", "machine_id"),
    .needs = WORDS("python"),
    .minimal = true,
    .collect = collect_platform,
};
