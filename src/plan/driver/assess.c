/* Finds out, on a worker's thread, what the reconciler must know before an action's turn. */
#include "plan/driver/driver.h"
#include "plan/second_person.h"
#include "plan/template.h"

/* Secrets are not rendered, so this fails for a parameter that has one. */
static bool render_parameter(const Job *job, const char *name, Str *out, Error *err) {
    const Value *raw = map_get(job->inside->action->parameters, name);
    *out = S("");
    if (!value_is_none(raw) &&
        !plan_render_text(job->arena, raw, (GoOptions){job->inside->root}, out, err))
        return false;
    *out = str_trim(*out);
    return true;
}

static Str parameter_or_fault(const Job *job, const char *name) {
    Error err = {.arena = job->arena};
    Str text;
    return render_parameter(job, name, &text, &err) ? text : err.message;
}

static Str question_of(const Job *job) {
    Buf question = {.arena = job->arena};
    Str message = parameter_or_fault(job, "message"), url;
    if (message.len)
        buf_format(&question, ": %.*s", STR_ARG(message));
    if (render_parameter(job, "approvalUrl", &url, &(Error){.arena = job->arena}) && url.len)
        buf_format(&question, " (%.*s)", STR_ARG(url));
    return buf_str(&question);
}

bool assess(const Job *job, Assessment *out, Error *err) {
    const JobInside *inside = job->inside;
    if (!plan_condition(inside->action->when, inside->root, &out->is_wanted, err))
        return false;
    if (!out->is_wanted || inside->action->nature != NATURE_APPROVAL)
        return true;
    out->files = files_digest(inside->host);
    out->heading = approval_heading(parameter_or_fault(job, "preventSelfApproval"));
    out->question = question_of(job);
    /* An interrupt leaves those incomplete. */
    return deadline_check(0, err);
}
