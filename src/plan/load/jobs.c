/* The `job` of a plan, a phase or an action: what the operator's Pod for it has. */
#include "plan/load/load.h"
#include "plan/tenancy.h"
#include "value/build.h"

static const Value *text_field(Loading *loading, const Value *holder, const char *key) {
    Str text = str_trim(static_text(loading, holder, key));
    if (text.ptr && !text.len)
        problem(loading, value_pos(map_get(holder, key)), "%s cannot be empty", key);
    return text.len ? value_string(loading->arena, text) : NULL;
}

/* A map whose values are text. `known` may be NULL. */
static Value *texts_field(Loading *loading, const Value *holder, const char *key,
                          const char *const *known) {
    const Value *given = field_of(holder, key);
    if (!given)
        return NULL;
    Value *texts = map_new(loading->arena);
    if (known || given->kind != VALUE_MAP)
        check_fields(loading, given, key, known);
    for (size_t i = 0; i < map_count(given); i++) {
        const char *name = value_text(given->entries[i].key).ptr;
        const Value *text = name ? text_field(loading, given, name) : NULL;
        if (text)
            map_set(loading->arena, texts, name, text);
    }
    return texts;
}

static const Value *load_resources(Loading *loading, const Value *job) {
    const Value *given = field_of(job, "resources");
    if (!given || !check_fields(loading, given, "resources", WORDS("requests", "limits")))
        return NULL;
    return MAP_OF(loading->arena, {"requests", texts_field(loading, given, "requests", NULL)},
                  {"limits", texts_field(loading, given, "limits", NULL)});
}

/* Names, or {name: NAME} as in a Pod. */
static const Value *load_pull_secrets(Loading *loading, const Value *job) {
    const Value *given = list_wrap(loading->arena, static_field(loading, job, "imagePullSecrets"));
    Value *names = list_new(loading->arena);
    for (size_t i = 0; i < given->count; i++) {
        const Value *item = given->items[i];
        const Value *name = map_count(item) == 1 ? map_get(item, "name") : item;
        if (value_text(name).len)
            list_push(loading->arena, names, name);
        else
            problem(loading, value_pos(map_get(job, "imagePullSecrets")),
                    "imagePullSecrets is a list of names");
    }
    return names->count ? names : NULL;
}

static const Value *load_workspace(Loading *loading, const Value *holder, const Value *job) {
    const Value *workspace = texts_field(loading, job, "workspace",
                                         WORDS("claim", "storageClass", "size", "accessMode"));
    Pos pos = value_pos(map_get(job, "workspace"));
    if (workspace && !map_get(holder, "phases"))
        problem(loading, pos, "a plan has one workspace: declare it in spec.job");
    else if (map_get(workspace, "claim") && workspace->count > 1)
        problem(loading, pos, "a workspace that is an existing claim takes no other field");
    return workspace;
}

static const Value *load_images(Loading *loading, const Value *job, const Value *for_shell) {
    const Value *given = texts_field(loading, job, "images", NULL);
    Value *images = MAP_OF(loading->arena, {"shell", for_shell});
    for (size_t i = 0; i < map_count(given); i++) {
        Str name = given->entries[i].key->text;
        const Executor *executor = load_find_executor(loading, name);
        if (executor)
            map_set(loading->arena, images, executor->name, given->entries[i].value);
        else
            problem(loading, value_pos(map_get(job, "images")),
                    "images names the unknown executor '%s'", name.ptr);
    }
    return images;
}

const Value *load_job(Loading *loading, const Value *holder, const Value *outer) {
    const Value *job = field_of(holder, "job");
    if (!job || !check_fields(loading, job, "job",
                              WORDS("image", "images", "resources", "runtimeClass",
                                    "imagePullSecrets", "workspace")))
        return outer;
    if (!tenancy_get())
        problem(loading, value_pos(job), "job is for `muster operator`: give this plan to kubectl");
    const Value *image = text_field(loading, job, "image");
    bool is_action = map_get(holder, "executor");
    const Value *own = MAP_OF(loading->arena, {"image", is_action ? image : NULL},
                              {"images", load_images(loading, job, is_action ? NULL : image)},
                              {"resources", load_resources(loading, job)},
                              {"runtimeClass", text_field(loading, job, "runtimeClass")},
                              {"imagePullSecrets", load_pull_secrets(loading, job)},
                              {"workspace", load_workspace(loading, holder, job)});
    return map_merge_deep(loading->arena, outer ? outer : &value_empty_map, own);
}
