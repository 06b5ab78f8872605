/* Removes the Jobs whose results are in the status. */
#include "operator/jobs/run.h"

#include <stdio.h>

void tidy_note(PlanJobs *jobs, const char *name, Token effort) {
    Launched launched = {.effort = effort};
    snprintf(launched.name.text, sizeof launched.name.text, "%s", name);
    pthread_mutex_lock(&jobs->lock);
    bool is_known = false;
    for (size_t i = 0; i < jobs->launched.count && !is_known; i++)
        is_known = strcmp(jobs->launched.items[i].name.text, launched.name.text) == 0;
    if (!is_known)
        vec_push(jobs->arena, &jobs->launched, launched);
    pthread_mutex_unlock(&jobs->lock);
}

static bool note_leftovers(PlanJobs *jobs, KubeKind kind, Error *err) {
    SCRATCH(arena);
    KubeTarget target = name_all_with(arena, jobs, kind, LABEL_EFFORT);
    const Value *found;
    if (!kube_list(arena, jobs->kube, &target, &found, err))
        return false;
    for (size_t i = 0; i < found->count; i++) {
        const Value *effort =
            object_follow(found->items[i], WORDS("metadata", "labels", LABEL_EFFORT));
        tidy_note(jobs, kube_metadata(found->items[i], "name"), token_from(value_text(effort)));
    }
    return true;
}

static bool take_settled(PlanJobs *jobs, StrList open_efforts, Launched *out) {
    pthread_mutex_lock(&jobs->lock);
    size_t at = 0;
    while (at < jobs->launched.count &&
           strlist_has(open_efforts, str_from(jobs->launched.items[at].effort.text)))
        at++;
    bool is_found = at < jobs->launched.count;
    if (is_found) {
        *out = jobs->launched.items[at];
        jobs->launched.items[at] = jobs->launched.items[--jobs->launched.count];
    }
    pthread_mutex_unlock(&jobs->lock);
    return is_found;
}

bool jobs_tidy(PlanJobs *jobs, StrList open_efforts, Error *err) {
    if (!jobs->has_listed &&
        !(note_leftovers(jobs, KIND_JOB, err) && note_leftovers(jobs, KUBE_CONFIG_MAP, err)))
        return false;
    jobs->has_listed = true;
    for (Launched settled; take_settled(jobs, open_efforts, &settled);)
        if (!launch_remove(jobs, settled.name.text, err)) {
            tidy_note(jobs, settled.name.text, settled.effort);
            return false;
        }
    return true;
}
