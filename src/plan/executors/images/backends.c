/* The command lines of buildah, docker buildx and kaniko. */
#include "base/draft.h"
#include "base/path.h"
#include "plan/executors/images/build.h"
#include "value/json.h"

#include <stdlib.h>

/* As one word, so that no value is taken for an option. */
static void add_shared_options(const Build *build, Argv *command, const char *destination_option) {
    for (size_t i = 0; i < build->destinations.count; i++)
        argv_add_joined(command, destination_option, build->destinations.items[i].image.text);
    for (size_t i = 0; i < build->arguments.count; i++)
        argv_add_joined(command, "--build-arg", build->arguments.items[i].ptr);
    for (size_t i = 0; i < build->labels.count; i++)
        argv_add_joined(command, "--label", build->labels.items[i].ptr);
    argv_add_joined(command, "--target", build->args->target);
}

/* For buildah and buildx, which both take docker's flags. */
static bool run_docker_build(const Build *build, Argv command, Error *err) {
    Arena *arena = command.arena;
    Argv environment = argv_new(arena, NULL);
    for (size_t i = 0; i < build->secrets.count; i++) {
        Str name, secret;
        str_cut(build->secrets.items[i], S("="), &name, &secret);
        job_hide(build->job, secret);
        argv_add(&environment, str_format(arena, "MUSTER_SECRET_%zu=%s", i, secret.ptr).ptr);
        argv_add_joined(&command, "--secret",
                        str_format(arena, "id=%.*s,env=MUSTER_SECRET_%zu", STR_ARG(name), i).ptr);
    }
    add_shared_options(build, &command, "--tag");
    argv_add_joined(&command, "--file", build->files.dockerfile);
    argv_add_joined(&command, "--platform", build->args->platform);
    argv_add_if(&command, build->args->cache == MAYBE_NO, "--no-cache");
    argv_add(&command, build->files.context);
    return job_run(build->job, (Program){command.items, environment.items}, JOB_LOGS_OUTPUT, NULL,
                   err);
}

static Str read_result(const Build *build, const char *path) {
    return str_trim(file_read_optional(build->job->arena, path));
}

static void set_digests(Build *build, Str digest) {
    for (size_t i = 0; i < build->destinations.count; i++)
        build->destinations.items[i].digest = digest;
}

static Str read_registries_conf(Arena *arena) {
    const char *named = getenv("CONTAINERS_REGISTRIES_CONF");
    const char *own = path_expand_home(arena, "~/.config/containers/registries.conf");
    return file_read_optional(arena, arg_is_given(named) ? named
                                     : file_exists(own)  ? own
                                                         : "/etc/containers/registries.conf");
}

/* A base image may lie in such a registry too, and --tls-verify=false would hold for all others. */
static bool allow_insecure_pulls(const Build *build, Argv *command, Error *err) {
    Arena *arena = command->arena;
    const char *path = path_join(arena, build->workshop, "registries.conf");
    Str own = read_registries_conf(arena);
    Buf text = {.arena = arena};
    buf_format(&text, "\n%.*s\n", STR_ARG(own));
    size_t own_length = text.len;
    /* The file's older format cannot be mixed with these entries. */
    bool is_extensible = !str_contains(buf_str(&text), S("\n[registries."));
    for (size_t i = 0; i < build->destinations.count && is_extensible; i++) {
        const Destination *destination = &build->destinations.items[i];
        Str location = str_format(arena, "\"%s\"", destination->image.registry);
        if (destination->is_insecure && !str_contains(buf_str(&text), location))
            buf_format(&text, "[[registry]]\nlocation = %s\ninsecure = true\n", location.ptr);
    }
    if (text.len == own_length)
        return true;
    argv_add_joined(command, "--registries-conf", path);
    return file_publish(path, buf_str(&text), 0600, err);
}

static bool push_with_buildah(const Build *build, Str image, Destination *destination, Error *err) {
    Arena *arena = build->job->arena;
    const char *result = path_join(arena, build->workshop, "digest");
    Argv command = argv_new(arena, "buildah", "push");
    argv_add_joined(&command, "--digestfile", result);
    argv_add_if(&command, destination->is_insecure, "--tls-verify=false");
    argv_add(&command, str_to_c(arena, image),
             str_format(arena, "docker://%s", destination->image.text).ptr);
    if (!job_run(build->job, (Program){command.items}, JOB_LOGS_OUTPUT, NULL, err))
        return false;
    destination->digest = read_result(build, result);
    return true;
}

static bool run_buildah(Build *build, Error *err) {
    Arena *arena = build->job->arena;
    const char *result = path_join(arena, build->workshop, "image");
    /* The OCI format would drop HEALTHCHECK and SHELL, which the other back ends keep. */
    Argv command = argv_new(arena, "buildah", "build", "--format=docker");
    argv_add_joined(&command, "--iidfile", result);
    argv_add_joined(&command, "--ignorefile", build->files.ignore_file);
    argv_add_if(&command, build->args->cache == MAYBE_YES, "--layers");
    if (!allow_insecure_pulls(build, &command, err) || !run_docker_build(build, command, err))
        return false;
    for (size_t i = 0; i < build->destinations.count; i++)
        if (!push_with_buildah(build, read_result(build, result), &build->destinations.items[i],
                               err))
            return false;
    return true;
}

static bool run_buildx(Build *build, Error *err) {
    Arena *arena = build->job->arena;
    const char *result = path_join(arena, build->workshop, "metadata.json");
    Argv command = argv_new(arena, "docker", "buildx", "build", "--progress=plain");
    argv_add_joined(&command, "--metadata-file", result);
    /* Docker allows plain HTTP on loopback by itself. */
    argv_add(&command, build->args->insecure
                           ? "--output=type=image,push=true,registry.insecure=true"
                           : "--push");
    const Value *metadata;
    if (!run_docker_build(build, command, err))
        return false;
    if (!json_parse(arena, read_result(build, result), (JsonSource){0}, &metadata, err))
        return fail_context(err, "the metadata of docker buildx");
    set_digests(build, value_text(map_get(metadata, "containerimage.digest")));
    return true;
}

static bool run_kaniko(Build *build, Error *err) {
    Arena *arena = build->job->arena;
    const char *result = path_join(arena, build->workshop, "digest");
    Argv command = argv_new(arena, process_find(arena, "kaniko") ? "kaniko" : "/kaniko/executor");
    argv_add_joined(&command, "--context", str_format(arena, "dir://%s", build->files.context).ptr);
    argv_add_joined(&command, "--dockerfile", build->files.dockerfile);
    argv_add_joined(&command, "--digest-file", result);
    /* kaniko builds in the root folder, and empties that between stages. */
    argv_add_joined(&command, "--ignore-path", build->workshop);
    argv_add_joined(&command, "--custom-platform", build->args->platform);
    argv_add_if(&command, build->args->cache == MAYBE_YES, "--cache=true");
    add_shared_options(build, &command, "--destination");
    for (size_t i = 0; i < build->destinations.count; i++) {
        const Destination *destination = &build->destinations.items[i];
        const char *registry = destination->is_insecure ? destination->image.registry : NULL;
        argv_add_joined(&command, "--insecure-registry", registry);
        argv_add_joined(&command, "--skip-tls-verify-registry", registry);
    }
    if (!job_run(build->job, (Program){command.items}, JOB_LOGS_OUTPUT, NULL, err))
        return fail_context(err, "kaniko");
    set_digests(build, read_result(build, result));
    return true;
}

#define IMAGE_BUILDER                                                                              \
    .outputs = "digest, image (its first tag), reference (REGISTRY/REPOSITORY@DIGEST), digests "   \
               "(by tag), inputs (their hash)",                                                    \
    .args = build_args, .args_size = sizeof(BuildArgs), .quoted = build_quoting, .pin = "digest",  \
    .files = WORDS("context", "dockerfile"), .nature = NATURE_OBSERVED, .prepare = build_prepare,  \
    .observe = build_observe, .act = build_act

EXECUTOR(executor_buildah) = {
    .name = "buildah",
    .summary = "Build an image with buildah and push it, unless it is there and unchanged",
    .notes = "Tested against the real buildah and a real registry.",
    .variant = &(const BuildBackend){.ignore_files = WORDS(".containerignore", ".dockerignore"),
                                     .logs_in_as_buildah = true,
                                     .takes_secrets = true,
                                     .run = run_buildah},
    IMAGE_BUILDER,
};

EXECUTOR(executor_docker_buildx) = {
    .name = "docker-buildx",
    .summary = "Build an image with docker buildx and push it, unless it is there and unchanged",
    .notes = "Not run for real: its command line follows Docker's documentation. `platform` may "
             "name several, with commas. Docker's own driver needs a plain-HTTP registry in the "
             "engine's `insecure-registries` too.",
    .variant = &(const BuildBackend){.ignore_files = WORDS(".dockerignore"),
                                     .takes_secrets = true,
                                     .takes_several_platforms = true,
                                     .run = run_buildx},
    IMAGE_BUILDER,
};

EXECUTOR(executor_kaniko) = {
    .name = "kaniko",
    .summary = "Build an image with kaniko and push it, unless it is there and unchanged",
    .notes = "Not run for real: its command line follows kaniko's documentation. It runs `kaniko` "
             "from PATH, or /kaniko/executor. kaniko overwrites the container that it runs in, so "
             "keep the state and the context on volumes, or set `executor_backends: "
             "[kaniko=buildah]`. It has no buildSecrets.",
    .variant = &(const BuildBackend){.ignore_files = WORDS(".dockerignore"), .run = run_kaniko},
    IMAGE_BUILDER,
};
