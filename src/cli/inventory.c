#include "base/draft.h"
#include "base/file.h"
#include "base/path.h"
#include "cli/workspace.h"
#include "config/config.h"
#include "inventory/listing.h"
#include "module/files/mode.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

SETTING(setting_export) = {
    .name = "INVENTORY_EXPORT",
    .type = SETTING_BOOL,
    .env = WORDS("ANSIBLE_INVENTORY_EXPORT"),
    .ini = WORDS("inventory.export"),
    .fallback = "false",
    .summary = "Make --export the default of `muster inventory`.",
};

typedef struct {
    bool list, graph, yaml, toml, vars, export;
    const char *host, *output, *playbook_folder;
    int verbosity;
    WorkspaceOptions workspace;
} InventoryOptions;

static bool write_listing(const Invocation *invocation, const InventoryOptions *options,
                          const Listing *listing, Error *err) {
    if (options->host)
        return listing_write_host(listing, str_from(options->host), err);
    if (options->list)
        return listing_write_all(listing, err);
    StrList operands = invocation->operands;
    return listing_write_graph(listing, operands.count ? operands.items[0] : S("all"),
                               options->vars, err);
}

static bool run_inventory(Invocation *invocation, const void *given, Error *err) {
    const InventoryOptions *options = given;
    int actions = options->list + options->graph + (options->host != NULL);
    if (actions != 1)
        return fail_usage(err, "%s of --host, --graph or --list needs to be specified.",
                          actions ? "Conflicting options used, only one"
                                  : "No action selected, at least one");
    Workspace workspace;
    if (!workspace_open(invocation->arena, &options->workspace, options->playbook_folder,
                        &workspace, err))
        return false;
    Listing listing = {
        .inventory = workspace.inventory,
        .format = options->yaml   ? LISTING_YAML
                  : options->toml ? LISTING_TOML
                                  : LISTING_JSON,
        .by_group = options->export || config_bool(&setting_export),
        .names_playbook_folder = options->playbook_folder != NULL,
        .fd = STDOUT_FILENO,
        .destination = "standard output",
    };
    if (!options->output)
        return write_listing(invocation, options, &listing, err);
    const char *path = listing.destination = path_expand(invocation->arena, options->output);
    /* A file of ours is replaced whole. A device, a link, a mount or another's file is written in
     * place. */
    struct stat old = {.st_mode = DEFFILEMODE & ~mode_umask(), .st_gid = (gid_t)-1};
    bool is_ours = lstat(path, &old) < 0 ||
                   (S_ISREG(old.st_mode) && old.st_uid == geteuid() && old.st_nlink == 1);
    SCOPED(draft_discard) Draft draft = DRAFT_NONE;
    if (is_ours && draft_open(&draft, path, err) && fchown(draft.fd, (uid_t)-1, old.st_gid) == 0 &&
        fchmod(draft.fd, old.st_mode & ACCESSPERMS) == 0) {
        listing.fd = draft.fd;
        if (!write_listing(invocation, options, &listing, err))
            return false;
        bool is_published = draft_publish(&draft, err);
        if (is_published || errno != EBUSY)
            return is_published;
    }
    SCOPED(fd_close)
    int file = listing.fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (file < 0)
        return fail_errno(err, "Unable to write to destination file (%s)", options->output);
    return write_listing(invocation, options, &listing, err);
}

COMMAND(command_inventory) = {
    .name = "inventory",
    .compat_name = "ansible-inventory",
    .operands = "[GROUP]",
    .summary = "Show the hosts, groups and variables of an inventory",
    .example = "muster inventory -i hosts.ini --graph",
    .options = OPTIONS(
        OPTION_FLAG(InventoryOptions, list, "--list",
                    "Show everything, as an inventory script does"),
        OPTION_FLAG(InventoryOptions, graph, "--graph", "Draw the tree of groups, from GROUP down"),
        OPTION_TEXT(InventoryOptions, host, "--host", "HOST", "Show one host's variables"),
        OPTION_FLAG(InventoryOptions, yaml, "-y --yaml", "Write YAML instead of JSON"),
        OPTION_FLAG(InventoryOptions, toml, "--toml", "Write TOML instead of JSON"),
        OPTION_FLAG(InventoryOptions, vars, "--vars", "Put variables in the graph"),
        OPTION_FLAG(InventoryOptions, export, "--export",
                    "Show a group's variables with the group, not with each of its hosts"),
        OPTION_TEXT(InventoryOptions, output, "--output", "FILE", "Write to this file"),
        OPTION_TEXT(InventoryOptions, playbook_folder, "--playbook-dir", "FOLDER",
                    "Also read the group_vars and host_vars of this folder"),
        OPTION_COUNT(InventoryOptions, verbosity, "-v --verbose", "Every warning is shown already"),
        OPTION_GROUP(InventoryOptions, workspace, workspace_options),
        OPTION_FLAG(InventoryOptions, workspace.flush_cache, "--flush-cache",
                    "Have inventory plugins bypass their caches")),
    .options_size = sizeof(InventoryOptions),
    .run = run_inventory,
};
