#include "cli/host_view.h"

#include "play/run.h"

const Option host_view_options[] = {
    OPTION_TEXT(HostViewOptions, host, "--host", "NAME",
                "Whose variables a template sees; localhost by default"),
    OPTION_TEXT(HostViewOptions, playbook_folder, "--playbook-dir", "FOLDER",
                "Where group_vars, host_vars and included templates are looked for"),
    OPTION_GROUP(HostViewOptions, workspace, workspace_options),
    OPTION_OWN_GROUP(HostViewOptions, project, project_options),
    {0},
};

bool host_view_open(Arena *arena, const HostViewOptions *options, Templar *out, Error *err) {
    if (!project_options_apply(&options->project, err))
        return false;
    const char *folder = workspace_folder(arena, options->playbook_folder);
    WorkspaceOptions wanted = options->workspace;
    wanted.needs_no_hosts = !options->host;
    Workspace workspace;
    if (!workspace_open(arena, &wanted, folder, &workspace, err))
        return false;
    Run *run;
    RunParts parts = {workspace.templates, workspace.inventory, workspace.extra_vars};
    *out = (Templar){workspace.templates, arena};
    return run_open(arena, parts, &(RunOptions){.limit = options->workspace.limit}, &run, err) &&
           run_variables(run, options->host ? options->host : "localhost", folder, &out->vars, err);
}
