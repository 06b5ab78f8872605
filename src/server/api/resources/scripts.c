#include "server/api/resources/scripts.h"

#include "config/config.h"

SETTING(setting_config_map_path) = {
    .name = "SERVER_ARGOCD_CM_PATH",
    .type = SETTING_PATH,
    .env = WORDS("MUSTER_SERVER_ARGOCD_CM_PATH"),
    .key = "server.argocd_cm_path",
    .summary =
        "A file with the argocd-cm ConfigMap, whose scripts give objects health and actions.",
};

SETTING(setting_scripts_folder) = {
    .name = "SERVER_SCRIPTS",
    .type = SETTING_PATH,
    .env = WORDS("MUSTER_SERVER_SCRIPTS"),
    .key = "server.scripts",
    .summary = "A resource_customizations tree, for what that ConfigMap does not define.",
};

SETTING(setting_loads_cluster_settings) = {
    .name = "SERVER_LOAD_CLUSTER_SETTINGS",
    .type = SETTING_BOOL,
    .env = WORDS("MUSTER_SERVER_LOAD_CLUSTER_SETTINGS"),
    .key = "server.load_cluster_settings",
    .fallback = "false",
    .summary = "Take argocd-cm from each object's cluster, unless a file is named.",
};

SETTING(setting_argocd_namespace) = {
    .name = "SERVER_ARGOCD_NAMESPACE",
    .env = WORDS("MUSTER_SERVER_ARGOCD_NAMESPACE"),
    .key = "server.argocd_namespace",
    .fallback = "argocd",
    .summary = "The namespace of that ConfigMap. Setting it implies load_cluster_settings.",
};

static CustomizationSources configured_files(void) {
    return (CustomizationSources){.config_map_path = config_string(&setting_config_map_path),
                                  .scripts_folder = config_string(&setting_scripts_folder)};
}

bool scripts_load(Arena *arena, Kube *kube, const Customizations **out, Error *err) {
    CustomizationSources sources = configured_files();
    KubeTarget target = {KUBE_CONFIG_MAP, config_string(&setting_argocd_namespace), "argocd-cm"};
    bool asks_cluster = !sources.config_map_path && (config_bool(&setting_loads_cluster_settings) ||
                                                     config_is_set(&setting_argocd_namespace));
    if (asks_cluster && !kube_get(arena, kube, &target, &sources.config_map, err))
        return fail_context(err, "cannot load the cluster's settings from %s", target.namespace);
    return customizations_load(arena, sources, out, err);
}

bool scripts_check(Error *err) {
    const Customizations *unused;
    return customizations_load(err->arena, configured_files(), &unused, err);
}
