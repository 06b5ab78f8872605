/* What installs packages and runs services on a host. */
#include "base/file.h"
#include "base/path.h"
#include "module/facts/distribution.h"

static const char *red_hat_package_manager(Arena *arena) {
    if (file_exists("/run/ostree-booted"))
        return "atomic_container";
    for (const char *const *path = WORDS("/usr/bin/dnf", "/usr/bin/microdnf"); *path; path++)
        if (file_exists(*path))
            return strcmp(path_name(path_real(arena, *path)), "dnf5") == 0 ? "dnf5" : "dnf";
    return file_exists("/usr/bin/yum") ? "yum" : "unknown";
}

static const char *detect_package_manager(Arena *arena, Str family) {
    static const struct {
        const char *path, *name;
    } tools[] = {
        {"/usr/bin/swupd", "swupd"},    {"/usr/bin/xbps-install", "xbps"},
        {"/usr/bin/emerge", "portage"}, {"/sbin/apk", "apk"},
        {"/bin/opkg", "opkg"},          {"/usr/bin/pacman", "pacman"},
        {"/usr/sbin/urpmi", "urpmi"},   {"/usr/bin/zypper", "zypper"},
        {"/usr/bin/apt-get", "apt"},    {"/usr/bin/dnf5", "dnf5"},
        {"/usr/bin/dnf", "dnf"},        {"/usr/bin/yum", "dnf"},
    };
    if (str_is(family, "Debian"))
        return "apt";
    if (str_is(family, "RedHat"))
        return red_hat_package_manager(arena);
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        if (file_exists(tools[i].path))
            return tools[i].name;
    return "unknown";
}

bool systemd_is_running(void) {
    return file_is_folder("/run/systemd/system");
}

static const char *installed_service_manager(Arena *arena) {
    if (systemd_is_running())
        return "systemd";
    if (file_exists("/etc/init") && process_find(arena, "initctl"))
        return "upstart";
    if (file_exists("/sbin/openrc"))
        return "openrc";
    if (str_is(read_link_name(arena, "/sbin", "init"), "systemd"))
        return "systemd";
    if (file_exists("/etc/init.d"))
        return "sysvinit";
    return file_exists("/etc/dinit.d") ? "dinit" : "service";
}

static const char *detect_service_manager(Arena *arena) {
    static const char *const programs[] = {"procd", "runit-init", "svscan", "openrc-init", NULL};
    static const char *const names[] = {"openwrt_init", "runit", "svc", "openrc"};
    Str first = read_attribute(arena, NULL, "/proc/1/comm");
    /* Many systems are called "init", and a shell means a container. */
    if (!first.ptr || str_is(first, "init") || str_ends_with(first, S("sh")))
        return installed_service_manager(arena);
    int index = str_index_in(first, programs);
    return index < 0 ? first.ptr : names[index];
}

static void collect_package_manager(Facts *facts) {
    Str family = value_text(map_get(facts->map, "os_family"));
    fact_set_string(facts, "pkg_mgr", detect_package_manager(facts->arena, family));
}

COLLECTOR(collector_pkg_mgr) = {
    .name = "pkg_mgr",
    .needs = WORDS("distribution"),
    .minimal = true,
    .collect = collect_package_manager,
};

static void collect_service_manager(Facts *facts) {
    fact_set_string(facts, "service_mgr", detect_service_manager(facts->arena));
}

COLLECTOR(collector_service_mgr) = {
    .name = "service_mgr",
    .needs = WORDS("platform", "distribution"),
    .minimal = true,
    .collect = collect_service_manager,
};

static void collect_systemd(Facts *facts) {
    if (!systemd_is_running())
        return;
    Str output = fact_ask(facts, WORDS("systemctl", "--version")), title, features = S("");
    int64_t version;
    if (!str_next_line(&output, &title))
        return;
    StrList words = str_words(facts->arena, title);
    if (words.count < 2 || !str_to_int(words.items[1], 10, &version))
        return;
    str_next_line(&output, &features);
    Facts systemd = fact_group(facts, "systemd");
    fact_set_text(&systemd, "features", features);
    fact_set_int(&systemd, "version", version);
}

COLLECTOR(collector_systemd) = {.name = "systemd", .collect = collect_systemd};

static bool managers_apply(Task *task, UNUSED const void *args, UNUSED Error *err) {
    ReleaseFiles files = release_files_read(task->arena);
    Str family = distribution_identify(task->arena, &files).family;
    task_set_string(task, "pkg_mgr", detect_package_manager(task->arena, family));
    task_set_string(task, "service_mgr", detect_service_manager(task->arena));
    return true;
}

MODULE(module_managers) = {
    .name = "muster_managers",
    .summary = "Names the package and service managers of a host whose facts were not gathered.",
    .flags = MODULE_CHECK | MODULE_READ_ONLY | MODULE_INTERNAL | MODULE_AHEAD,
    .apply = managers_apply,
};
