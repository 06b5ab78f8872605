#include "base/file.h"
#include "base/path.h"
#include "galaxy/bundle.h"
#include "galaxy/requirements.h"
#include "galaxy/server.h"
#include "value/yaml.h"

#include <time.h>

#define INSTALL_INFO "meta/.galaxy_install_info"

enum { ROLE_LIMIT = 10000 };

typedef struct {
    const char *name, *source, *scm, *version;
    bool is_dependency;
    Pos pos;
} Role;

typedef struct {
    Arena *arena;
    const GalaxyOptions *options;
    Servers servers;
    const char *folder;
    VEC(Role) queue;
} Installer;

const char *role_name_of_source(Arena *arena, const char *source) {
    if (!strpbrk(source, "/@"))
        return source;
    /* A query may hold a token. */
    Str name = {source, strstr(source, "://") ? strcspn(source, "?") : strlen(source)};
    str_take_suffix(&name, S("/"));
    name = str_from(path_name(str_to_c(arena, name)));
    str_take_suffix(&name, S(".git"));
    str_take_suffix(&name, S(".tar.gz"));
    return str_to_c(arena, name);
}

/* "source[,version[,name]]" as the map that says the same. */
static const Value *spell_out(Arena *arena, const Value *entry) {
    static const char *const fields[] = {"src", "version", "name"};
    StrList parts = str_split(arena, entry->text, S(","));
    Value *map = map_new(arena);
    for (size_t i = 0; i < parts.count && parts.count <= COUNT_OF(fields); i++)
        map_set(arena, map, fields[i], value_string(arena, parts.items[i]));
    return map;
}

static void find_scm(Arena *arena, Role *role) {
    Str source = str_from(role->source), scm, rest;
    if (str_cut(source, S("+"), &scm, &rest) && str_is_one_of(scm, WORDS("git", "hg"))) {
        role->scm = str_to_c(arena, scm);
        role->source = rest.ptr;
    } else if (!role->scm && str_starts_with(source, S("http")) &&
               str_contains(source, S("github.com")) && !str_ends_with(source, S(".tar.gz"))) {
        role->scm = "git";
    }
}

static bool parse_role(Arena *arena, const Value *entry, Role *role, Error *err) {
    const Value *fields = entry->kind == VALUE_STRING ? spell_out(arena, entry) : entry;
    const char *name = entry_field(arena, fields, map_get(fields, "role") ? "role" : "name");
    *role = (Role){.source = entry_field(arena, fields, "src"),
                   .scm = entry_field(arena, fields, "scm"),
                   .version = entry_field(arena, fields, "version"),
                   .pos = value_pos(entry)};
    role->name = role->source ? name : NULL;
    role->source = role->source ? role->source : name;
    if (!role->source)
        return fail_at(err, role->pos,
                       "a role needs a name or a src, or the form src[,version[,name]]");
    find_scm(arena, role);
    role->name = role->name ? role->name : role_name_of_source(arena, role->source);
    const char *normal = path_normalize(arena, role->name);
    return (normal[0] != '/' && normal[0] != '.') ||
           fail_at(err, role->pos, "'%s' is not a valid name for a role", role->name);
}

/* The release of that name, or with none the latest. */
static const Value *pick_release(Arena *arena, const Value *releases, const char *version) {
    const Value *best = NULL;
    for (size_t i = 0; i < list_count(releases); i++) {
        const char *name = entry_field(arena, releases->items[i], "name");
        const char *rival = entry_field(arena, best, "name");
        if (name &&
            (version ? strcmp(name, version) == 0
                     : !rival || strverscmp(name + (*name == 'v'), rival + (*rival == 'v')) > 0))
            best = releases->items[i];
    }
    return best;
}

static bool find_archive(Arena *arena, Server *server, const Value *listing, Role *role,
                         const char **url, Error *err) {
    const char *id = entry_field(arena, listing, "id"),
               *user = entry_field(arena, listing, "github_user");
    const char *repository = entry_field(arena, listing, "github_repo");
    const char *branch = entry_field(arena, listing, "github_branch");
    const Value *releases = NULL;
    branch = branch ? branch : "master";
    if (id &&
        !server_list(arena, server, "v1",
                     str_format(arena, "roles/%s/versions/?page_size=50", id).ptr, &releases, err))
        return false;
    const Value *release = pick_release(arena, releases, role->version);
    if (!release && role->version && list_count(releases) && strcmp(role->version, branch) != 0)
        return fail(
            err, "the specified version (%s) of %s was not found in the list of available versions",
            role->version, role->source);
    if (!role->version)
        role->version = release ? entry_field(arena, release, "name") : branch;
    *url = entry_field(arena, release, "download_url");
    if (!*url && user && repository)
        *url = str_format(arena, "https://github.com/%s/%s/archive/%s.tar.gz", user, repository,
                          role->version)
                   .ptr;
    return *url || fail(err, "%s does not say where to download it", server->name);
}

static bool download_from_galaxy(Installer *installer, Role *role, Str *archive, Error *err) {
    Arena *arena = installer->arena;
    const char *dot = strrchr(role->source, '.'), *url;
    if (!dot || strpbrk(role->source, " /?&#%"))
        return fail(err, "Invalid role name (%s). Specify role as format: username.rolename",
                    role->source);
    int owner_length = (int)(dot - role->source);
    progress("- downloading role '%s', owned by %.*s", dot + 1, owner_length, role->source);
    Str query = str_format(arena, "roles/?owner__username=%.*s&name=%s", owner_length, role->source,
                           dot + 1);
    for (size_t i = 0; i < installer->servers.count; i++) {
        Server *server = installer->servers.items[i];
        const Value *found;
        if (!server_list(arena, server, "v1", query.ptr, &found, err))
            return false;
        if (list_count(found) == 0)
            continue;
        if (!find_archive(arena, server, found->items[0], role, &url, err))
            return false;
        progress("- downloading role from %s", http_public_url(arena, url));
        return server_download(arena, server, url, archive, err);
    }
    return fail(err, "sorry, %s was not found on %s", role->source,
                installer->servers.items[0]->name);
}

static bool obtain(Installer *installer, Role *role, Bundle *bundle, Error *err) {
    if (role->scm) {
        bool keep = installer->options->keep_git_folder;
        GitSource source = {role->source, role->version, .as_export = !keep,
                            .with_git_folder = keep,
                            .ignore_certs = ignores_certs(installer->options)};
        return strcmp(role->scm, "git") == 0 ? bundle_add_git(bundle, source, err)
                                             : fail(err, "scm %s is not supported", role->scm);
    }
    Str archive;
    bool read;
    if (file_is_regular(role->source)) {
        read = file_read(bundle->arena, role->source, &archive, err);
    } else if (strstr(role->source, "://")) {
        progress("- downloading role from %s", http_public_url(bundle->arena, role->source));
        read = server_download(bundle->arena, installer->servers.items[0], role->source, &archive,
                               err);
    } else {
        read = download_from_galaxy(installer, role, &archive, err);
    }
    return read && bundle_add_archive(bundle, archive, err);
}

/* The role is the shallowest folder that has a meta/main.yml. */
static bool narrow_to_role(Bundle *bundle, Error *err) {
    Str root = {0};
    for (size_t i = 0; i < bundle->members.count; i++) {
        Str path = str_from(bundle->members.items[i].path);
        if ((str_take_suffix(&path, S("meta/main.yml")) ||
             str_take_suffix(&path, S("meta/main.yaml"))) &&
            (path.len == 0 || str_take_suffix(&path, S("/"))) && (!root.ptr || path.len < root.len))
            root = path;
    }
    if (!root.ptr)
        return fail(err, "this role does not appear to have a meta/main.yml file.");
    *bundle = bundle_part(bundle, str_to_c(bundle->arena, root));
    return true;
}

static bool add_install_info(Bundle *bundle, const Role *role, Error *err) {
    Arena *arena = bundle->arena;
    char date[64];
    strftime(date, sizeof date, "%a %b %e %T %Y", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    Value *info = map_new(arena);
    map_set(arena, info, "install_date", value_c_string(arena, date));
    map_set(arena, info, "version", value_string(arena, str_from(role->version)));
    Buf text = {.arena = arena};
    return yaml_write(&text, info, &(YamlStyle){.flow = YAML_FLOW_NEVER}, err) &&
           bundle_add(bundle, (Member){INSTALL_INFO, .content = buf_str(&text)}, err);
}

static const Value *read_meta(Arena *arena, const char *folder, const char *name) {
    const Value *data =
        data_if_readable(arena, str_format(arena, "%s/meta/%s.yml", folder, name).ptr);
    return data ? data
                : data_if_readable(arena, str_format(arena, "%s/meta/%s.yaml", folder, name).ptr);
}

static bool is_queued(const Installer *installer, const Role *role) {
    for (size_t i = 0; i < installer->queue.count; i++)
        if (strcmp(installer->queue.items[i].name, role->name) == 0)
            return true;
    return false;
}

static bool enqueue(Installer *installer, Role role, Error *err) {
    vec_push(installer->arena, &installer->queue, role);
    return installer->queue.count <= ROLE_LIMIT ||
           fail(err, "more than %d roles are required", ROLE_LIMIT);
}

static bool queue_dependencies(Installer *installer, const char *path, Error *err) {
    Arena *arena = installer->arena;
    Value *entries = list_clone(arena, map_get(read_meta(arena, path, "main"), "dependencies"));
    list_extend(arena, entries, read_meta(arena, path, "requirements"));
    for (size_t i = 0; i < entries->count; i++) {
        Role role;
        if (!parse_role(arena, entries->items[i], &role, err))
            return false;
        /* A bare name is a role of the project itself. */
        if ((!role.scm && !strchr(role.source, '.')) || is_queued(installer, &role))
            continue;
        progress("- adding dependency: %s", role.name);
        role.is_dependency = true;
        if (!enqueue(installer, role, err))
            return false;
    }
    return true;
}

static void report_kept(const Role *role, const char *installed) {
    if (role->version && (!installed || strcmp(installed, role->version) != 0))
        warning("- %s (%s) is already installed - use --force to change version to %s", role->name,
                installed ? installed : "", role->version);
    else
        progress("- %s is already installed, skipping.", role->name);
}

static bool install_role(Installer *installer, Role role, Error *err) {
    SCRATCH(scratch);
    const GalaxyOptions *options = installer->options;
    bool force = options->force_dependencies || (options->force && !role.is_dependency);
    const char *path = path_normalize(scratch, path_join(scratch, installer->folder, role.name));
    const Value *info = data_if_readable(scratch, path_join(scratch, path, INSTALL_INFO));
    if (info && !force) {
        report_kept(&role, entry_field(scratch, info, "version"));
        return true;
    }
    if (file_exists(path) && !force)
        return fail(err,
                    "the specified role %s appears to already exist. Use --force to replace it.",
                    role.name);
    if (folder_list_optional(scratch, path).count && !read_meta(scratch, path, "main"))
        return fail(err,
                    "%s doesn't appear to contain a role. Remove it by hand to put the role there.",
                    path);
    Bundle bundle = {.arena = scratch};
    if (!obtain(installer, &role, &bundle, err) || !narrow_to_role(&bundle, err) ||
        !add_install_info(&bundle, &role, err))
        return false;
    progress("- extracting %s to %s", role.name, path);
    if (!bundle_install(&bundle, path, err))
        return false;
    if (role.version)
        progress("- %s (%s) was installed successfully", role.name, role.version);
    else
        progress("- %s was installed successfully", role.name);
    return options->skip_dependencies || queue_dependencies(installer, path, err);
}

bool roles_install(const GalaxyOptions *options, const Value *entries, Error *err) {
    SCRATCH(scratch);
    Installer installer = {.arena = scratch, .options = options};
    if (!install_folder(scratch, options, "DEFAULT_ROLES_PATH", &installer.folder, err) ||
        !servers_configured(scratch, options, &installer.servers, err))
        return false;
    for (size_t i = 0; i < list_count(entries); i++) {
        Role role;
        if (!parse_role(scratch, entries->items[i], &role, err) || !enqueue(&installer, role, err))
            return false;
    }
    progress("Starting galaxy role install process");
    for (size_t i = 0; i < installer.queue.count; i++) {
        Role role = installer.queue.items[i];
        if (install_role(&installer, role, err))
            continue;
        error_add_context(err, "- %s was NOT installed successfully", role.name);
        if (!options->ignore_errors)
            return fail_located(err, role.pos);
        warning("%s", err->message.ptr);
    }
    return true;
}

const Value *roles_installed(Arena *arena, StrList given) {
    StrList folders = search_folders(arena, given, "DEFAULT_ROLES_PATH");
    Value *found = map_new(arena);
    for (size_t i = 0; i < folders.count; i++) {
        const char *folder = folders.items[i].ptr;
        StrList names = folder_list_optional(arena, folder);
        Value *roles = map_new(arena);
        for (size_t at = 0; at < names.count; at++) {
            const char *path = path_join(arena, folder, names.items[at].ptr);
            const Value *info = data_if_readable(arena, path_join(arena, path, INSTALL_INFO));
            if (read_meta(arena, path, "main"))
                map_set_str(arena, roles, names.items[at],
                            value_c_string(arena, entry_field(arena, info, "version")));
        }
        if (file_is_folder(folder))
            map_set(arena, found, folder, roles);
    }
    return found;
}
