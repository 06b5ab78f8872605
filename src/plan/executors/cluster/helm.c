#include "base/argv.h"
#include "base/file.h"
#include "base/path.h"
#include "plan/executors/cluster/objects.h"
#include "plan/model.h"
#include "resource/object.h"
#include "value/json.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    const char *release, *chart, *version, *repo;
    const Value *values;
    StrList values_files;
    bool create_namespace, plain_http;
    ClusterArgs cluster;
} Helm;

typedef struct {
    ClusterArgs cluster; /* with helm's default for waiting */
    Objects objects;
    const char *chart;
    Str description; /* marks the release with a hash of what it was made from */
    bool has_other_inputs;
    int64_t revision; /* the latest; 0 if there is no such release */
    bool is_pending;  /* helm works on that revision, or was killed at it */
} Release;

static bool helm_prepare(Job *job, const void *given, Error *err) {
    const Helm *args = given;
    Release *release = job->state = arena_one(job->arena, Release);
    release->cluster = args->cluster;
    if (args->cluster.deployment_ready == MAYBE_UNSET)
        release->cluster.deployment_ready = MAYBE_YES;
    /* helm obeys it, and the objects must be looked for where helm puts them. */
    if (!args->cluster.context && arg_is_given(getenv("HELM_KUBECONTEXT")))
        release->cluster.context = getenv("HELM_KUBECONTEXT");
    return (*args->release && *args->chart) || fail(err, "release and chart cannot be empty");
}

static bool connect_as_helm(Job *job, Error *err) {
    Release *release = job->state;
    if (arg_is_given(getenv("HELM_KUBEAPISERVER")))
        return fail(err, "HELM_KUBEAPISERVER is set, so helm might use another cluster than "
                         "muster: name the server in a kubeconfig instead");
    return objects_connect(job, &release->cluster, &release->objects, err) &&
           objects_pin_server(&release->objects, err) &&
           objects_pin_namespace(&release->objects, err);
}

/* helm starts in the plan's folder, and must read the files that muster has read. */
static Program helm_program(Job *job, Argv argv, Str input) {
    Arena *arena = job->arena;
    StrList paths = str_split(arena, str_from(getenv("KUBECONFIG")), S(":"));
    for (size_t i = 0; i < paths.count; i++)
        if (paths.items[i].len)
            paths.items[i] = str_from(path_absolute(arena, str_to_c(arena, paths.items[i])));
    Str variable = str_format(arena, "KUBECONFIG=%s", str_join(arena, paths, S(":")).ptr);
    return (Program){
        .argv = argv.items, .env = argv_new(arena, variable.ptr).items, .input = input};
}

static Argv helm_command(Job *job, const char *command) {
    const Objects *objects = &((Release *)job->state)->objects;
    Argv argv = argv_new(job->arena, "helm", command, "--namespace", kube_namespace(objects->kube));
    argv_add_option(&argv, "--kubeconfig", objects->options.kubeconfig);
    argv_add_option(&argv, "--kube-context", objects->options.context);
    return argv;
}

static bool read_inputs(Job *job, const Helm *args, Error *err) {
    Arena *arena = job->arena;
    Release *release = job->state;
    Value *files = map_new(arena);
    bool is_local = !args->repo && file_exists(job_path(job, args->chart));
    release->chart = is_local ? job_path(job, args->chart) : args->chart;
    if (is_local && !job_hash_files(job, release->chart, "chart", files, err))
        return false;
    for (size_t i = 0; i < args->values_files.count; i++)
        if (!job_hash_files(job, job_path(job, args->values_files.items[i].ptr),
                            str_format(arena, "%zu", i).ptr, files, err))
            return false;
    Buf inputs = {.arena = arena};
    fingerprint_add(&inputs, files);
    fingerprint_add(&inputs, args->values);
    for (size_t i = 0; i < 3; i++)
        fingerprint_add(&inputs,
                        value_c_string(arena, (const char *[]){is_local ? "" : args->chart,
                                                               args->repo, args->version}[i]));
    release->description = str_format(arena, "muster inputs %s", token_of(buf_str(&inputs)).text);
    return job_pin_content(job, "filesHash", files, err);
}

/* Takes in what helm says of a release: its objects, and the outputs. */
static bool read_release(Job *job, Str json, const Value **about, Error *err) {
    Release *release = job->state;
    const Value *documents, *version;
    release->objects.objects.count = 0;
    if (!json_parse(job->arena, json, (JsonSource){0}, about, err) ||
        !manifests_parse(job->arena, object_text(*about, "manifest"), NULL, &documents, err) ||
        !objects_add(&release->objects, documents, err))
        return fail_context(err, "cannot read helm's answer");
    const Value *revision = map_get(*about, "version");
    release->revision = value_is(revision, VALUE_INT) ? revision->integer : 0;
    release->is_pending = str_starts_with(object_text(*about, "info.status"), S("pending"));
    version = object_get(*about, "chart.metadata.version");
    if (version)
        job_set_output(job, "chartVersion", version);
    for (size_t i = 0; i < release->objects.objects.count; i++) {
        Object *object = &release->objects.objects.items[i];
        /* helm sets this whatever the chart says. */
        object->manifest = object_with(job->arena, object->manifest,
                                       WORDS("metadata", "labels", "app.kubernetes.io/managed-by"),
                                       value_c_string(job->arena, "Helm"));
        if (!object_locate(&release->objects, object, err))
            return false;
    }
    return true;
}

/* The last outputs are out of date if muster was killed after an upgrade. */
static bool read_chart_version(Job *job, const Helm *args, Error *err) {
    const Value *version = map_get(job->last_outputs, "chartVersion"), *metadata;
    if (!version || job->is_new) {
        Argv argv = helm_command(job, "get");
        Outcome outcome;
        argv_add(&argv, "metadata", "--output=json", "--", args->release);
        if (!job_run(job, helm_program(job, argv, (Str){0}), JOB_ASKS_QUIETLY, &outcome, err) ||
            !json_parse(job->arena, outcome.out, (JsonSource){0}, &metadata, err))
            return false;
        version = map_get(metadata, "version");
    }
    if (version)
        job_set_output(job, "chartVersion", version);
    return true;
}

/* `*about` is NULL if there is no such release. */
static bool find_release(Job *job, const Helm *args, const Value **about, Error *err) {
    Argv argv = helm_command(job, "status");
    Outcome outcome;
    *about = NULL;
    argv_add(&argv, "--output=json", "--", args->release);
    if (!job_try(job, helm_program(job, argv, (Str){0}), JOB_ASKS_QUIETLY, &outcome, err))
        return false;
    if (outcome.status == 0)
        return read_release(job, outcome.out, about, err);
    return str_contains(outcome.err, S("release: not found")) ||
           job_fail_program(job, "helm", &outcome, err);
}

static bool claim_release_name(Job *job, const Helm *args, Claim *claim, Error *err) {
    Release *release = job->state;
    if (!connect_as_helm(job, err))
        return false;
    Kube *kube = release->objects.kube;
    return job_claim(job,
                     str_format(job->arena, "the release %s in %s on %s", args->release,
                                kube_namespace(kube), kube_server(kube)),
                     claim, err);
}

/* Helm 4 applies server-side, and must then be told to take back a field that another has set. */
static bool add_forcing(Job *job, Argv *argv, Error *err) {
    Outcome outcome;
    if (!job_run(job, (Program){.argv = WORDS("helm", "version", "--short")}, JOB_ASKS_QUIETLY,
                 &outcome, err))
        return false;
    if (!str_starts_with(outcome.out, S("v3.")))
        argv_add(argv, "--server-side=true", "--force-conflicts");
    return true;
}

#define MAKER_LABEL "muster-revision"

/* A revision inherits the labels of the one before, so the mark holds the number too. */
static const char *maker_mark(Job *job, int64_t revision) {
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    Str maker = str_format(job->arena, "%s %s %" PRId64, host, job->folder, revision);
    return str_to_c(job->arena, str_from(token_of(maker).text));
}

/* helm refuses every upgrade after one that was killed. If that was ours, no process is at work on
 * it, as we hold the claim and leftovers have been waited for. */
static bool drop_abandoned_revision(Job *job, const Helm *args, Error *err) {
    Release *release = job->state;
    Kube *kube = release->objects.kube;
    KubeTarget target = {
        KUBE_SECRET, kube_namespace(kube),
        str_format(job->arena, "sh.helm.release.v1.%s.v%" PRId64, args->release, release->revision)
            .ptr};
    const Value *record;
    if (!kube_find(job->arena, kube, &target, &record, err))
        return false;
    const Value *labels = object_get(record, "metadata.labels");
    if (!object_says(labels, MAKER_LABEL, maker_mark(job, release->revision)) ||
        !str_starts_with(object_text(labels, "status"), S("pending")))
        return true;
    job_log(job, "dropping revision %" PRId64 ", which an earlier attempt left unfinished",
            release->revision);
    release->revision--;
    return kube_write(job->arena, kube, &target, &(KubeWrite){KUBE_DELETE}, NULL, err);
}

static bool upgrade(Job *job, const Helm *args, Error *err) {
    Release *release = job->state;
    const char *applied_version =
        value_text(map_get(job->is_healing ? job->last_outputs : job->outputs, "chartVersion")).ptr;
    Argv argv = helm_command(job, "upgrade");
    Buf values = {.arena = job->arena};
    Outcome outcome;
    const Value *about;
    argv_add(&argv, "--install", "--reset-values", "--history-max=10", "--output=json",
             "--description", release->description.ptr, "--labels",
             str_format(job->arena, MAKER_LABEL "=%s", maker_mark(job, release->revision + 1)).ptr);
    /* By itself it gives a hook five minutes. */
    if (job_timeout(job))
        argv_add(&argv, str_format(job->arena, "--timeout=%" PRId64 "s", job_timeout(job)).ptr);
    argv_add_if(&argv, args->create_namespace, "--create-namespace");
    argv_add_if(&argv, args->plain_http, "--plain-http");
    argv_add_if(&argv, job->is_dry_run, "--dry-run=server");
    /* Hooks are one-shot steps, and restoring a release is no reason for a newer chart. */
    bool only_restores = job->is_healing || !release->has_other_inputs;
    argv_add_if(&argv, only_restores, "--no-hooks");
    argv_add_option(&argv, "--version",
                    only_restores && applied_version ? applied_version : args->version);
    argv_add_option(&argv, "--repo", args->repo);
    for (size_t i = 0; i < args->values_files.count; i++)
        argv_add_option(&argv, "--values", job_path(job, args->values_files.items[i].ptr));
    if (!add_forcing(job, &argv, err) ||
        !json_write(&values, args->values ? args->values : &value_empty_map,
                    &(JsonStyle){.keep_unicode = true}, err))
        return false;
    argv_add(&argv, "--values=-", "--", args->release, release->chart);
    if (!job_run(job, helm_program(job, argv, buf_str(&values)), JOB_READS_OUTPUT, &outcome, err))
        return false;
    /* A registry's messages may come before the JSON. */
    return read_release(job, str_skip(outcome.out, str_find(outcome.out, S("{\""))), &about, err);
}

static bool helm_observe(Job *job, const void *given, Error *err) {
    SCOPED(claim_release) Claim claim = CLAIM_NONE;
    Release *release = job->state;
    Objects *objects = &release->objects;
    const Value *about;
    if (!claim_release_name(job, given, &claim, err))
        return false;
    if (!claim.is_ours)
        return true;
    if (!read_inputs(job, given, err) || !find_release(job, given, &about, err) ||
        !objects_claim(objects, err))
        return false;
    /* helm cannot leave out the object that a newer plan has, even for an edited chart. */
    if (objects->is_superseded) {
        job->differs = false;
        return true;
    }
    const Value *info = map_get(about, "info");
    release->has_other_inputs =
        !str_is(value_text(map_get(info, "status")), "deployed") ||
        !str_equal(value_text(map_get(info, "description")), release->description);
    if (release->has_other_inputs) {
        job->differs = true;
        job_set_message(job, "%s",
                        about ? "the release has another chart, other values, or failed"
                              : "there is no such release");
        return !job->is_dry_run || release->is_pending ||
               (upgrade(job, given, err) && objects_compare(objects, err));
    }
    if (!read_chart_version(job, given, err) || !objects_compare(objects, err))
        return false;
    claim_release(&claim);
    job_set_message(job, "%s differs", objects_describe_differing(objects));
    if (job->differs || job->is_healing || objects_await(objects, err))
        return true;
    return job->differs = err->kind == ERROR_NOT_FOUND;
}

static bool helm_act(Job *job, const void *given, Error *err) {
    const Helm *args = given;
    SCOPED(claim_release) Claim claim = CLAIM_NONE;
    Release *release = job->state;
    if (!objects_await_departures(&release->objects, err) ||
        !claim_release_name(job, args, &claim, err))
        return false;
    if (!claim.is_ours)
        return true;
    if ((release->is_pending && !drop_abandoned_revision(job, args, err)) ||
        !upgrade(job, args, err) || !objects_claim(&release->objects, err))
        return false;
    claim_release(&claim);
    job_set_message(job, "%s the release %s", job->is_healing ? "restored" : "deployed",
                    args->release);
    return job->is_healing ||
           (objects_await(&release->objects, err) && claim_release_name(job, args, &claim, err));
}

static bool helm_watch(Job *job, const void *given, Error *err) {
    Release *release = job->state;
    const Value *about;
    return connect_as_helm(job, err) && find_release(job, given, &about, err) &&
           (about || fail(err, "there is no such release")) &&
           objects_watch(&release->objects, err);
}

EXECUTOR(executor_helm) = {
    .name = "helm",
    .summary = "Install or upgrade a Helm release, and wait until it is ready",
    .notes =
        "It needs `helm` 3.13 or later. A release is upgraded when its chart or values differ, "
        "or its objects have drifted; then without its hooks. Give a remote chart a version, as a "
        "newer one is no difference. It waits "
        "unless deploymentReady is false. A revision that muster left pending, as by a power "
        "cut, is dropped and made again. Once a newer plan has one of its objects, the "
        "release is left alone. `context` is by default $HELM_KUBECONTEXT, and $HELM_KUBEAPISERVER "
        "is refused.",
    .outputs = "chartVersion, namespace, server",
    .args = ARGS(
        ARG_STR(Helm, release, .required = true, .aliases = WORDS("releaseName", "name"),
                .help = "Its name."),
        ARG_STR(Helm, chart, .required = true,
                .help = "A folder, an archive, a URL, or a name in a repository."),
        ARG_STR(Helm, version, .help = "Of a remote chart."),
        ARG_STR(Helm, repo, .aliases = WORDS("repository"),
                .help = "The URL of the chart's repository."),
        ARG_MAP(Helm, values, .help = "These win over the files, and go by standard input."),
        ARG_STRINGS(Helm, values_files, .help = "Files of values."),
        ARG_BOOL(Helm, create_namespace, .fallback = "false",
                 .help = "Make the namespace if need be."),
        ARG_BOOL(Helm, plain_http, .fallback = "false", .help = "The chart's registry has no TLS."),
        ARG_GROUP(Helm, cluster, cluster_args)),
    .args_size = sizeof(Helm),
    .files = WORDS("chart", "valuesFiles"),
    .default_timeout = CLUSTER_TIMEOUT_SECONDS,
    .nature = NATURE_OBSERVED,
    .prepare = helm_prepare,
    .observe = helm_observe,
    .act = helm_act,
    .watch = helm_watch,
};
