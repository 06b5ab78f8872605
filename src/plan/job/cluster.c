#include "plan/job/job.h"
#include "plan/tenancy.h"

bool job_open_cluster(Arena *arena, const Job *job, const KubeOptions *options, Kube **out,
                      Error *err) {
    if (!tenancy_get())
        return kube_open(arena, options, out, err);
    if (!job->inside->cluster || options->kubeconfig || options->context)
        return fail_as(err, ERROR_FORBIDDEN, (Pos){0},
                       "the operator lends a plan no kubeconfig: it acts as its service account");
    const char *namespace = arg_is_given(options->namespace)
                                ? options->namespace
                                : job->inside->host->plan->namespace.ptr;
    *out = kube_vary(arena, job->inside->cluster, namespace, options->timeout);
    return true;
}
