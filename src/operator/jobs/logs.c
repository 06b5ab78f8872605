/* The end of each action's log, in a ConfigMap that outlives its Job. */
#include "operator/jobs/run.h"
#include "value/build.h"

enum { KEPT_LIMIT = 128 << 10 };

#define CUT_NOTE "[earlier lines are not kept]\n"

static void cut_to_limit(Buf *log) {
    Str rest = str_skip(buf_str(log), log->len - KEPT_LIMIT + strlen(CUT_NOTE)), line;
    str_next_line(&rest, &line);
    log->len = 0;
    buf_add_c(log, CUT_NOTE);
    memmove(log->ptr + log->len, rest.ptr, rest.len);
    log->len += rest.len;
}

void logs_add(JobRun *run, Str lines) {
    SCRATCH(scratch);
    pthread_mutex_lock(&run->lock);
    lines = job_sanitize(run->job, scratch, lines);
    job_log_text(run->job, lines);
    buf_add(&run->log, lines);
    if (run->log.len > KEPT_LIMIT * 3 / 2)
        cut_to_limit(&run->log);
    pthread_mutex_unlock(&run->lock);
}

void logs_keep(JobRun *run) {
    SCRATCH(arena);
    const PlanAction *action = run->job->inside->action;
    if (!run->log.len)
        return;
    if (run->log.len > KEPT_LIMIT)
        cut_to_limit(&run->log);
    KubeTarget target = name_target(run->jobs, KUBE_CONFIG_MAP,
                                    name_object(arena, run->jobs, action->name, S(""), "-log"));
    Value *labels = name_labels(arena, run->jobs, action);
    field_set_text(arena, labels, LABEL_LOG, S("true"));
    const Value *data = MAP_OF(arena, {"action", value_string(arena, action->name)},
                               {"log", value_borrow(arena, buf_str(&run->log))});
    KubeWrite write = {
        KUBE_APPLY, owned_object(arena, run->jobs, &target, labels, MAP_OF(arena, {"data", data})),
        .force = true};
    Error err = {.arena = arena};
    if (!kube_write(arena, run->jobs->kube, &target, &write, NULL, &err))
        job_log(run->job, "the log is not kept: %s", err.message.ptr);
}

bool jobs_read_logs(Arena *arena, PlanJobs *jobs, const Value **out, Error *err) {
    KubeTarget target = name_all_with(arena, jobs, KUBE_CONFIG_MAP, LABEL_LOG);
    const Value *found;
    Value *logs = map_new(arena);
    *out = logs;
    if (!kube_list(arena, jobs->kube, &target, &found, err))
        return false;
    for (size_t i = 0; i < found->count; i++) {
        const Value *data = map_get(found->items[i], "data");
        if (map_get(data, "action") && map_get(data, "log"))
            map_put(arena, logs, map_get(data, "action"), map_get(data, "log"));
    }
    return true;
}
