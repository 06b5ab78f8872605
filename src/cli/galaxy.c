#include "galaxy/galaxy.h"

#include "cli/command.h"
#include "cli/print.h"
#include "report/display.h"

typedef struct {
    GalaxyOptions galaxy;
    const char *requirements;
    int verbosity;
    bool no_cache;
} InstallOptions;

static const Option common_options[] = {
    OPTION_TEXT(InstallOptions, requirements, "-r --requirements-file --role-file", "FILE",
                "Install what this requirements.yml lists"),
    OPTION_TEXT(InstallOptions, galaxy.path, "-p --roles-path --collections-path", "FOLDER",
                "Install here, not in the first configured folder"),
    OPTION_FLAG(InstallOptions, galaxy.force, "-f --force", "Replace what is installed"),
    OPTION_FLAG(InstallOptions, galaxy.force_dependencies, "--force-with-deps",
                "Replace installed dependencies too"),
    OPTION_FLAG(InstallOptions, galaxy.skip_dependencies, "-n --no-deps",
                "Install no dependencies"),
    OPTION_FLAG(InstallOptions, galaxy.ignore_errors, "-i --ignore-errors",
                "Go on when something cannot be installed"),
    OPTION_TEXT(InstallOptions, galaxy.server, "-s --server", "SERVER",
                "The URL of a Galaxy server, or its name in server_list"),
    OPTION_TEXT(InstallOptions, galaxy.token, "--token --api-key", "TOKEN",
                "That server's API token"),
    OPTION_FLAG(InstallOptions, galaxy.ignore_certs, "-c --ignore-certs",
                "Do not verify certificates"),
    OPTION_NUMBER(InstallOptions, galaxy.timeout, "--timeout", "SECONDS",
                  "How long a server may stay silent"),
    OPTION_COUNT(InstallOptions, verbosity, "-v --verbose", "Every step is shown already"),
    {0},
};

static const Option role_options[] = {
    OPTION_GROUP(InstallOptions, galaxy, common_options),
    OPTION_FLAG(InstallOptions, galaxy.keep_git_folder, "-g --keep-scm-meta",
                "Keep a role's .git folder"),
    {0},
};

static const Option collection_options[] = {
    OPTION_GROUP(InstallOptions, galaxy, common_options),
    OPTION_FLAG(InstallOptions, galaxy.upgrade, "-U --upgrade", "Replace what has a newer version"),
    OPTION_FLAG(InstallOptions, galaxy.prereleases, "--pre", "Consider pre-releases too"),
    OPTION_FLAG(InstallOptions, galaxy.offline, "--offline", "Ask no Galaxy server"),
    OPTION_FLAG(InstallOptions, no_cache, "--no-cache --clear-response-cache",
                "Ask the server afresh, as muster always does"),
    OPTION_REFUSED("--keyring --signature --required-valid-signature-count",
                   "muster verifies checksums, but not signatures"),
    {0},
};

/* Operands stand for both kinds; each command takes its own. */
static bool read_wanted(Invocation *invocation, const InstallOptions *options, Requirements *wanted,
                        Error *err) {
    if (!options->requirements == !invocation->operands.count)
        return fail_usage(err, "give either names to install or -r FILE");
    wanted->roles = wanted->collections = list_of_strings(invocation->arena, invocation->operands);
    if (options->requirements &&
        !requirements_read(invocation->arena, options->requirements, wanted, err))
        return false;
    if (!list_count(wanted->roles) && !list_count(wanted->collections))
        display_line(DISPLAY_OUT, COLOR_NONE, S("Skipping install, no requirements found"));
    return true;
}

static bool install_kinds(Invocation *invocation, const InstallOptions *options, bool roles,
                          bool collections, Error *err) {
    Requirements wanted;
    if (!read_wanted(invocation, options, &wanted, err))
        return false;
    const char *ignored = !roles && list_count(wanted.roles)               ? "role"
                          : !collections && list_count(wanted.collections) ? "collection"
                                                                           : NULL;
    if (options->requirements && ignored)
        warning("The requirements file '%s' contains %ss which will be ignored. `galaxy %s install "
                "-r` installs them.",
                options->requirements, ignored, ignored);
    return (!roles || !list_count(wanted.roles) ||
            roles_install(&options->galaxy, wanted.roles, err)) &&
           (!collections || !list_count(wanted.collections) ||
            collections_install(&options->galaxy, wanted.collections, err));
}

/* One folder cannot hold both kinds, so with -p only roles are installed. */
static bool run_install(Invocation *invocation, const void *given, Error *err) {
    const InstallOptions *options = given;
    return install_kinds(invocation, options, true, options->requirements && !options->galaxy.path,
                         err);
}

static bool run_role_install(Invocation *invocation, const void *options, Error *err) {
    return install_kinds(invocation, options, true, false, err);
}

static bool run_collection_install(Invocation *invocation, const void *options, Error *err) {
    return install_kinds(invocation, options, false, true, err);
}

#define INSTALL_COMMAND(words, option_table, function)                                             \
    .name = (words), .compat_name = "ansible-galaxy", .operands = "[NAME...]",                     \
    .options = (option_table), .options_size = sizeof(InstallOptions), .run = (function)

COMMAND(command_galaxy_install) = {
    INSTALL_COMMAND("galaxy install", role_options, run_install),
    .summary = "Install the roles and collections of a requirements file",
    .example = "muster galaxy install -r requirements.yml",
};

COMMAND(command_role_install) = {
    INSTALL_COMMAND("galaxy role install", role_options, run_role_install),
    .summary = "Install roles from Galaxy, git or archives",
    .example = "muster galaxy role install -p roles owner.role,1.2.0",
};

COMMAND(command_collection_install) = {
    INSTALL_COMMAND("galaxy collection install", collection_options, run_collection_install),
    .summary = "Install collections from Galaxy, git, archives or folders",
    .example = "muster galaxy collection install 'namespace.name:>=2.0.0'",
};

typedef struct {
    StrList folders;
    const char *format;
} ListOptions;

static bool is_wanted(const Invocation *invocation, const Value *name) {
    return invocation->operands.count == 0 || strlist_has(invocation->operands, name->text);
}

static bool run_role_list(Invocation *invocation, const void *given, Error *err) {
    const Value *folders =
        roles_installed(invocation->arena, ((const ListOptions *)given)->folders);
    Buf out = {.arena = invocation->arena};
    bool any = false;
    for (size_t i = 0; i < folders->count; i++) {
        const Value *roles = folders->entries[i].value;
        buf_format(&out, "# %s\n", folders->entries[i].key->text.ptr);
        for (size_t at = 0; at < roles->count; at++) {
            MapEntry role = roles->entries[at];
            if (!is_wanted(invocation, role.key))
                continue;
            any = true;
            buf_format(&out, "- %s, %s\n", role.key->text.ptr,
                       value_is_none(role.value) ? "(unknown version)" : role.value->text.ptr);
        }
    }
    if (!any && invocation->operands.count)
        warning("- the role %s was not found", invocation->operands.items[0].ptr);
    return print_text(buf_str(&out), err);
}

static void write_collection_table(Buf *out, Str folder, const Value *collections) {
    int width = (int)strlen("Collection");
    for (size_t i = 0; i < collections->count; i++)
        width = MAX(width, (int)collections->entries[i].key->text.len);
    buf_format(out, "\n# %s\n%-*s Version\n", folder.ptr, width, "Collection");
    buf_repeat(out, '-', (size_t)width);
    buf_add_c(out, " -------\n");
    for (size_t i = 0; i < collections->count; i++)
        buf_format(out, "%-*s %-7s\n", width, collections->entries[i].key->text.ptr,
                   map_get(collections->entries[i].value, "version")->text.ptr);
}

static bool run_collection_list(Invocation *invocation, const void *given, Error *err) {
    const ListOptions *options = given;
    Arena *arena = invocation->arena;
    const Value *folders = collections_installed(arena, options->folders);
    Value *document = map_new(arena);
    Buf table = {.arena = arena};
    for (size_t i = 0; i < folders->count; i++) {
        const Value *versions = folders->entries[i].value;
        Value *collections = map_new(arena);
        for (size_t at = 0; at < versions->count; at++) {
            Value *details = map_new(arena);
            map_set(arena, details, "version", versions->entries[at].value);
            if (is_wanted(invocation, versions->entries[at].key))
                map_put(arena, collections, versions->entries[at].key, details);
        }
        if (collections->count == 0)
            continue;
        map_put(arena, document, folders->entries[i].key, collections);
        write_collection_table(&table, folders->entries[i].key->text, collections);
    }
    return !options->format || strcmp(options->format, "human") == 0
               ? print_text(buf_str(&table), err)
               : print_data(document, options->format, err);
}

#define ROLE_LIST_COMMAND(words)                                                                   \
    {                                                                                              \
        .name = (words), .compat_name = "ansible-galaxy", .operands = "[NAME]",                    \
        .summary = "List the installed roles", .example = "muster " words " -p roles",             \
        .options = OPTIONS(                                                                        \
            OPTION_LIST(ListOptions, folders, "-p --roles-path", "FOLDER", "Look here too")),      \
        .options_size = sizeof(ListOptions), .run = run_role_list,                                 \
    }

COMMAND(command_galaxy_list) = ROLE_LIST_COMMAND("galaxy list");
COMMAND(command_role_list) = ROLE_LIST_COMMAND("galaxy role list");

COMMAND(command_collection_list) = {
    .name = "galaxy collection list",
    .compat_name = "ansible-galaxy",
    .operands = "[NAME]",
    .summary = "List the installed collections",
    .example = "muster galaxy collection list --format json",
    .options = OPTIONS(
        OPTION_LIST(ListOptions, folders, "-p --collections-path", "FOLDER", "Look here too"),
        OPTION_TEXT(ListOptions, format, "--format", "FORMAT", "human, json or yaml")),
    .options_size = sizeof(ListOptions),
    .run = run_collection_list,
};
