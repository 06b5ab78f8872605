#include "module/files/rivals.h"
#include "module/packages/repositories/repositories.h"
#include "value/ini.h"

typedef struct {
    const char *bandwidth, *cost, *deltarpm_metadata_percentage, *deltarpm_percentage, *description;
    const char *gpgcakey, *include, *metadata_expire, *metalink, *mirrorlist, *mirrorlist_expire;
    const char *password, *priority, *proxy, *proxy_password, *proxy_username, *retries;
    const char *sslcacert, *sslclientcert, *sslclientkey, *throttle, *timeout, *ui_repoid_vars;
    const char *username;
    StrList baseurl, exclude, gpgkey, includepkgs;
    Maybe async, countme, enabled, enablegroups, gpgcheck, keepalive, module_hotfixes, protect;
    Maybe repo_gpgcheck, s3_enabled, skip_if_unavailable, ssl_check_cert_permissions, sslverify;
    int failovermethod, http_caching, ip_resolve, metadata_expire_filter;
} Settings;

typedef struct {
    const char *name, *file, *reposdir;
    int state;
    Settings settings;
    FileAttributes attributes;
} YumRepository;

/* In the order in which they are written; `description` is written as "name". */
static const ArgSpec setting_args[] = {
    ARG_MAYBE(Settings, async, .help = "Whether yum downloads in parallel."),
    ARG_STR(Settings, bandwidth, .help = "The bytes a second that `throttle` takes a share of."),
    ARG_STRINGS(Settings, baseurl, .help = "Where the repository is."),
    ARG_STR(Settings, cost, .help = "Of equal packages, the cheapest is taken."),
    ARG_MAYBE(Settings, countme, .help = "Lets the mirrors count this host."),
    ARG_STR(Settings, deltarpm_metadata_percentage, .help = "The largest index of deltas to use."),
    ARG_STR(Settings, deltarpm_percentage, .help = "The largest delta to use."),
    ARG_MAYBE(Settings, enabled, .help = "Whether it is used."),
    ARG_MAYBE(Settings, enablegroups, .help = "Whether its groups are used."),
    ARG_STRINGS(Settings, exclude, .aliases = WORDS("excludepkgs"), .help = "Packages to hide."),
    ARG_CHOICE(Settings, failovermethod, .choices = WORDS("roundrobin", "priority"),
               .help = "How yum picks a mirror."),
    ARG_STR(Settings, gpgcakey, .help = "The URL of a key that vouches for its keys."),
    ARG_MAYBE(Settings, gpgcheck, .help = "Whether packages must be signed."),
    ARG_STRINGS(Settings, gpgkey, .help = "The URLs of its keys."),
    ARG_CHOICE(Settings, http_caching, .choices = WORDS("all", "packages", "none"),
               .help = "What a proxy may cache."),
    ARG_STR(Settings, include, .help = "A file with more settings."),
    ARG_STRINGS(Settings, includepkgs, .help = "The only packages to see."),
    ARG_CHOICE(Settings, ip_resolve, .choices = WORDS("4", "6", "IPv4", "IPv6", "whatever"),
               .help = "The kind of address to connect to."),
    ARG_MAYBE(Settings, keepalive, .help = "Whether yum reuses connections."),
    ARG_STR(Settings, metadata_expire, .help = "How long its index stays fresh."),
    ARG_CHOICE(Settings, metadata_expire_filter,
               .choices = WORDS("never", "read-only:past", "read-only:present", "read-only:future"),
               .help = "Which yum commands may use a stale index."),
    ARG_STR(Settings, metalink, .help = "The URL of a metalink to its mirrors."),
    ARG_STR(Settings, mirrorlist, .help = "The URL of a list of its mirrors."),
    ARG_STR(Settings, mirrorlist_expire, .help = "How long that list stays fresh."),
    ARG_MAYBE(Settings, module_hotfixes, .help = "Keeps modules from hiding its packages."),
    ARG_STR(Settings, description, .help = "Its name for people."),
    ARG_STR(Settings, password, .secret = true, .help = "The password for `username`."),
    ARG_STR(Settings, priority, .help = "Lower numbers win."),
    ARG_MAYBE(Settings, protect, .help = "Keeps other repositories from updating its packages."),
    ARG_STR(Settings, proxy, .help = "The proxy's URL."),
    ARG_STR(Settings, proxy_password, .secret = true, .help = "The password for the proxy."),
    ARG_STR(Settings, proxy_username, .help = "The login for the proxy."),
    ARG_MAYBE(Settings, repo_gpgcheck, .help = "Whether its index must be signed."),
    ARG_STR(Settings, retries, .help = "How often a download is tried."),
    ARG_MAYBE(Settings, s3_enabled, .help = "Whether it is in S3."),
    ARG_MAYBE(Settings, skip_if_unavailable, .help = "Whether work goes on while it is down."),
    ARG_MAYBE(Settings, ssl_check_cert_permissions,
              .help = "Whether yum checks that it can read the certificates."),
    ARG_STR(Settings, sslcacert, .aliases = WORDS("ca_cert"), .help = "The authorities to trust."),
    ARG_STR(Settings, sslclientcert, .aliases = WORDS("client_cert"),
            .help = "The certificate to log in with."),
    ARG_STR(Settings, sslclientkey, .aliases = WORDS("client_key"), .help = "The key for that."),
    ARG_MAYBE(Settings, sslverify, .aliases = WORDS("validate_certs"),
              .help = "Whether its certificate is checked."),
    ARG_STR(Settings, throttle, .help = "The highest rate of download."),
    ARG_STR(Settings, timeout, .help = "Seconds to wait for a connection."),
    ARG_STR(Settings, ui_repoid_vars, .help = "Variables that yum shows beside its id."),
    ARG_STR(Settings, username, .help = "The login for the repository."),
    {0},
};

static Value *new_section(Arena *arena, const Settings *settings) {
    Value *section = map_new(arena);
    for (const ArgSpec *spec = setting_args; spec->name; spec++) {
        Str key = str_from(spec->name);
        const char *separator = str_is_one_of(key, WORDS("baseurl", "gpgkey")) ? "\n" : " ";
        Str value = setting_text(arena, spec, settings, (SettingStyle){"1", "0", separator});
        if (value.ptr)
            map_set_str(arena, section, str_is(key, "description") ? S("name") : key,
                        value_string(arena, str_trim(value)));
    }
    return section;
}

static Str write_sections(Arena *arena, const Value *sections) {
    Buf out = {.arena = arena};
    for (size_t i = 0; i < map_count(sections); i++) {
        const Value *section = sections->entries[i].value;
        buf_format(&out, "[%s]\n", sections->entries[i].key->text.ptr);
        for (size_t j = 0; j < map_count(section); j++)
            buf_format(&out, "%s = %s\n", section->entries[j].key->text.ptr,
                       str_replace(arena, section->entries[j].value->text, S("\n"), S("\n\t")).ptr);
        buf_add_char(&out, '\n');
    }
    return buf_str(&out);
}

static bool check_parameters(const YumRepository *wanted, Error *err) {
    const Settings *settings = &wanted->settings;
    if (!*wanted->name || strpbrk(wanted->name, "\r\n]"))
        return fail(err, "'%s' cannot be the id of a repository", wanted->name);
    if (wanted->state == STATE_PRESENT && !settings->description)
        return fail(err, "state is present but all of the following are missing: description");
    if (wanted->state == STATE_PRESENT && !settings->baseurl.items && !settings->mirrorlist &&
        !settings->metalink)
        return fail(err, "state is present but any of the following are missing: baseurl, "
                         "mirrorlist, metalink");
    return file_is_folder(wanted->reposdir) ||
           fail(err, "Repo directory '%s' does not exist.", wanted->reposdir);
}

static bool yum_repository_apply(Task *task, const void *args, Error *err) {
    const YumRepository *wanted = args;
    Arena *arena = task->arena;
    const char *stem = wanted->file ? wanted->file : wanted->name;
    const char *path = str_format(arena, "%s/%s.repo", wanted->reposdir, stem).ptr;
    FileState file;
    Str text;
    const Value *before;
    if (!check_parameters(wanted, err) || !file_observe(arena, path, LINK_TARGET, &file, err) ||
        !file_text(arena, &file, &text, err) ||
        !ini_parse(arena, text, (IniSource){.file = path}, &before, err))
        return false;
    task_set_string(task, "repo", wanted->name);
    task_set_string(task, "state", presence_name(wanted->state));

    Value *after = map_clone(arena, before);
    map_remove_c(after, wanted->name);
    if (wanted->state == STATE_PRESENT)
        map_set(arena, after, wanted->name, new_section(arena, &wanted->settings));
    if (value_equal(before, after))
        return file_ensure_attributes(task, &file, &wanted->attributes, err);
    if (map_count(after) == 0)
        return file_remove_unchanged(task, path, text, err);
    return file_ensure_content(task, &file,
                               &(Content){.text = write_sections(arena, after), .basis = text},
                               &(FileOptions){.attributes = wanted->attributes}, err);
}

MODULE(module_yum_repository) = {
    .name = "yum_repository",
    .summary = "Adds or removes a repository for dnf and yum.",
    .notes = "A file that changes is written anew, without its comments; an empty one is removed.",
    .flags = MODULE_CHECK | MODULE_DIFF | MODULE_AHEAD,
    .args = ARGS(ARG_STR(YumRepository, name, .required = true, .help = "The repository's id."),
                 ARG_PRESENCE(YumRepository, "Whether the file should have it."),
                 ARG_STR(YumRepository, file,
                         .help = "Its file, without .repo; by default `name`."),
                 ARG_PATH(YumRepository, reposdir, .fallback = "/etc/yum.repos.d",
                          .help = "The folder of that file."),
                 ARG_GROUP(YumRepository, settings, setting_args),
                 ARG_GROUP(YumRepository, attributes, file_attribute_args)),
    .args_size = sizeof(YumRepository),
    .apply = yum_repository_apply,
};
