#include "cli/resource/subject.h"

#include "base/file.h"
#include "base/path.h"
#include "report/display.h"
#include "value/json.h"

const Option script_options[] = {
    OPTION_TEXT(ScriptOptions, config_map_path, "--argocd-cm-path", "FILE",
                "The argocd-cm ConfigMap whose scripts are used"),
    OPTION_TEXT(ScriptOptions, scripts_folder, "--scripts", "DIR",
                "A resource_customizations tree, for what the ConfigMap does not define"),
    {0},
};

const Option subject_options[] = {
    OPTION_GROUP(SubjectOptions, scripts, script_options),
    OPTION_SWITCH(SubjectOptions, load_settings, "--load-cluster-settings",
                  "Take argocd-cm from the cluster, unless --argocd-cm-path names one"),
    OPTION_TEXT(SubjectOptions, settings_namespace, "--argocd-namespace", "NAME",
                "The namespace of that ConfigMap; implies --load-cluster-settings"),
    OPTION_TEXT(SubjectOptions, log_format, "--logformat", "text|json",
                "How an error is written; text by default"),
    OPTION_REFUSED("--argocd-secret-path", "actions and health checks read no secrets"),
    OPTION_GROUP(SubjectOptions, cluster, cluster_options),
    {0},
};

/* A file wins. A mistyped "folder/web.yaml" stays a file, unless a namespace is given. */
static bool names_live_object(const char *operand, const SubjectOptions *options) {
    Str kind, name;
    if (!str_cut(str_from(operand), S("/"), &kind, &name) || !kind.len || kind.ptr[0] == '.' ||
        str_has_byte(name, '/') || (file_exists(operand) && !file_is_folder(operand)))
        return false;
    return options->cluster.kube.namespace ||
           !str_is_one_of(str_from(path_extension(operand)), WORDS(".yaml", ".yml", ".json"));
}

static bool fetch_object(Arena *arena, const char *operand, const SubjectOptions *options,
                         Subject *subject, Error *err) {
    if (!cluster_open(arena, &options->cluster, &subject->kube, err))
        return err->kind != ERROR_USAGE && fail_context(err, "%s is not a file", operand);
    Str kind, name;
    str_cut(str_from(operand), S("/"), &kind, &name);
    subject->target = (KubeTarget){.namespace = kube_namespace(subject->kube), .name = name.ptr};
    if (!kube_kind_named(arena, subject->kube, kind, &subject->target.kind, err))
        return false;
    if (kube_get(arena, subject->kube, &subject->target, &subject->object, err))
        return true;
    return err->kind == ERROR_NOT_FOUND && subject->target.kind.namespaced &&
           fail_context(err, "in namespace %s", subject->target.namespace);
}

/* For a live object -n names that object's namespace, whose users must not outrank Argo CD's. */
static bool fetch_settings(Arena *arena, const SubjectOptions *options, Kube *kube,
                           const Value **out, Error *err) {
    bool is_live = kube;
    if (!is_live && !cluster_open(arena, &options->cluster, &kube, err))
        return false;
    const char *first = is_live ? "argocd" : kube_namespace(kube);
    const char *second = is_live ? kube_namespace(kube) : "argocd";
    if (options->settings_namespace)
        first = second = options->settings_namespace;
    KubeTarget target = {KUBE_CONFIG_MAP, first, "argocd-cm"};
    if (!kube_find(arena, kube, &target, out, err))
        return false;
    if (*out)
        return true;
    target.namespace = second;
    return kube_get(arena, kube, &target, out, err) ||
           fail_context(
               err, "cannot load the cluster's settings (--argocd-namespace says where they are)");
}

bool subject_open(Invocation *invocation, const SubjectOptions *options, Subject *subject,
                  Error *err) {
    if (options->log_format && !str_is_one_of(str_from(options->log_format), WORDS("text", "json")))
        return fail_usage(err, "--logformat is text or json, not '%s'", options->log_format);
    CustomizationSources sources = {.config_map_path = options->scripts.config_map_path,
                                    .scripts_folder = options->scripts.scripts_folder};
    Arena *arena = invocation->arena;
    const char *operand = invocation->operands.items[0].ptr;
    bool loads_settings =
        (str_is(str_from(options->load_settings), "true") || options->settings_namespace) &&
        !sources.config_map_path;
    *subject = (Subject){0};
    return (names_live_object(operand, options)
                ? fetch_object(arena, operand, options, subject, err)
                : object_read(arena, operand, &subject->object, err)) &&
           (!loads_settings ||
            fetch_settings(arena, options, subject->kube, &sources.config_map, err)) &&
           customizations_load(arena, sources, &subject->customizations, err);
}

void subject_say_unconfigured(Arena *arena, const Subject *subject, const char *what) {
    ObjectName name = object_name(subject->object);
    display_line(DISPLAY_OUT, COLOR_NONE,
                 str_format(arena, "%s not configured for '%.*s/%.*s'", what, STR_ARG(name.group),
                            STR_ARG(name.kind)));
}

static Str error_as_json(Arena *arena, const Error *err) {
    Value *record = map_new(arena);
    map_set(arena, record, "level", value_c_string(arena, "fatal"));
    map_set(arena, record, "msg",
            err->pos.file
                ? value_format(arena, "%s:%u: %s", err->pos.file, err->pos.line, err->message.ptr)
                : value_string(arena, err->message));
    map_set(arena, record, "time", resource_timestamp(arena));
    Buf line = {.arena = arena};
    JsonStyle compact = {.item_separator = ",", .key_separator = ":"};
    return json_write(&line, record, &compact, &(Error){.arena = arena}) ? buf_str(&line)
                                                                         : err->message;
}

bool subject_report(Invocation *invocation, const SubjectOptions *options, const Error *err) {
    if (err->kind == ERROR_INTERRUPTED)
        return false;
    if (str_is(str_from(options->log_format), "json"))
        display_line(DISPLAY_ERR, COLOR_NONE, error_as_json(invocation->arena, err));
    else
        display_error(DISPLAY_ERR, err->message, err->pos);
    invocation->status = err->kind == ERROR_USAGE ? EXIT_ERROR : EXIT_RESOURCE_FAILED;
    return true;
}
