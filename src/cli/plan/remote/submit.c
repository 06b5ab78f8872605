#include "cli/plan/remote/submit.h"

#include "base/file.h"
#include "base/path.h"
#include "cli/plan/remote/follow.h"
#include "plan/show/describe.h"
#include "plan/template.h"

Str remote_folder(const Remote *remote, const PlanSource *source) {
    if (remote->options.folder)
        return str_from(remote->options.folder);
    return http_is_loopback(remote->url.ptr) ? str_from(source->folder) : S("");
}

static Value *describe_source(const Remote *remote, const PlanSource *source) {
    Arena *arena = remote->arena;
    Value *body = map_new(arena);
    map_set_text(arena, body, "text", source->text);
    map_set(arena, body, "variables", source->overrides);
    map_set_text(arena, body, "file", str_from(source->file));
    map_set_text(arena, body, "folder", remote_folder(remote, source));
    map_set_text(arena, body, "commit", source->commit);
    return body;
}

typedef struct {
    Arena *arena;
    const char *folder;
    StrList found;
} FileSearch;

static bool note_local_files(void *context, const Value *scalar, const Value **out,
                             UNUSED Error *err) {
    enum { NAMED = 5 };
    FileSearch *search = context;
    *out = scalar;
    for (Str rest = value_text(scalar), word;
         search->found.count < NAMED && str_next_word(&rest, &word);) {
        SCRATCH(scratch);
        if (word.ptr[0] != '/' &&
            file_is_regular(path_join(scratch, search->folder, str_to_c(scratch, word))))
            strlist_add_new(search->arena, &search->found, word);
    }
    return true;
}

/* Only a guess: an earlier action may make such a file on the server. */
static void warn_of_local_files(Arena *arena, const Plan *plan) {
    FileSearch search = {arena, plan->source.folder};
    for (size_t i = 0; i < plan->actions.count; i++) {
        SCRATCH(scratch);
        const Value *unused;
        if (!plan_map_scalars(scratch, plan->actions.items[i].parameters,
                              (ScalarMapper){note_local_files, &search}, &unused,
                              &(Error){.arena = scratch}))
            break;
    }
    if (search.found.count)
        warning("the plan names files that are here (%s), but on the server it starts in an empty "
                "workspace: fetch them with a git action, or name a folder there with --folder",
                str_join(arena, search.found, S(", ")).ptr);
}

/* The server is the judge, by its own settings and executors. Loading the plan here gives its
 * outline, and the commit of the repository around it. */
bool remote_load(Service *service, PlanSource source, const Plan **out, Error *err) {
    Remote *remote = (Remote *)service;
    Arena *arena = remote->arena;
    Plan *plan;
    Problems problems;
    const Value *answer;
    bool is_loaded = plan_load(arena, source, PLAN_TO_SHOW, &plan, &problems);
    *out = plan;
    /* Without a name, the server could not tell whether we may ask. */
    if (!is_loaded && !plan->name.len &&
        !plan_load(arena, source, PLAN_TO_RUN, &plan, &service->problems))
        return fail(err, "the plan is invalid");
    if (!remote_call(remote, arena, "POST", address_fixed(arena, "/plans/validate"),
                     describe_source(remote, &plan->source), &answer, err))
        return false;
    if (is_loaded && !remote_folder(remote, &source).len)
        warn_of_local_files(arena, plan);
    return is_loaded || fail(err, "the server takes the plan, but this muster cannot read it");
}

static bool submit(Remote *remote, Buf path, Value *body, Delivery delivery, PlanStatus *outcome,
                   Error *err) {
    Arena *arena = remote->arena;
    const Value *answer;
    if (delivery.drive.parallel)
        map_set(arena, body, "parallel", value_int(arena, (int64_t)delivery.drive.parallel));
    if (!remote_call(remote, arena, "POST", path, body, &answer, err))
        return false;
    *outcome = PLAN_PENDING;
    if (delivery.drive.dry_run)
        return remote_replay(remote, answer, delivery.drive.spectator, outcome, err);
    return delivery.leaves_running || remote_follow(remote, answer, delivery, outcome, err);
}

bool remote_apply(Service *service, const Plan *plan, Delivery delivery, PlanStatus *outcome,
                  Error *err) {
    Remote *remote = (Remote *)service;
    return submit(
        remote, address_fixed(remote->arena, delivery.drive.dry_run ? "/plans/dry-run" : "/plans"),
        describe_source(remote, &plan->source), delivery, outcome, err);
}

bool remote_retry(Service *service, Str name, Delivery delivery, PlanStatus *outcome, Error *err) {
    Remote *remote = (Remote *)service;
    Value *body = map_new(remote->arena);
    if (delivery.drive.retried.ptr)
        map_set_text(remote->arena, body, "action", delivery.drive.retried);
    return submit(remote, address_of_plan(remote->arena, name, "/retry"), body, delivery, outcome,
                  err);
}
