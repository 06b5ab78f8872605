#include "plan/executors/outside/post.h"

#include "plan/executors/outside/callbacks.h"
#include "plan/executors/web/request.h"
#include "plan/job/job.h"
#include "value/json.h"

Value *post_body(Job *job) {
    Arena *arena = job->arena;
    const JobInside *inside = job->inside;
    const Plan *plan = inside->host->plan;
    Value *body = map_new(arena);
    map_set(arena, body, "plan", value_string(arena, plan->name));
    map_set(arena, body, "phase",
            value_string(arena, plan->phases.items[inside->action->phase].name));
    map_set(arena, body, "action", value_string(arena, inside->action->own_name));
    map_set(arena, body, "variables", plan->variables);
    return body;
}

bool post_add_callback(Job *job, Value *body, Str token, Error *err) {
    Arena *arena = job->arena;
    Value *given = map_values(arena, body);
    Issued issued;
    list_push(arena, given, value_string(arena, token));
    if (!callback_issue(job, given, &issued, err))
        return false;
    map_set(arena, body, "taskId", value_c_string(arena, issued.task.text));
    map_set(arena, body, "callbackUrl", value_string(arena, issued.url));
    map_set(arena, body, "attempt", value_int(arena, issued.attempt));
    return true;
}

bool post_prepare(Job *job, const char *url, const Value *body, Str token, HttpRequest *out,
                  Error *err) {
    Buf json = {.arena = job->arena};
    *out = (HttpRequest){.url = url,
                         .method = "POST",
                         .body_limit = REPORT_SIZE_LIMIT,
                         .skip_redirects = true,
                         .send_only_once = true};
    if (!json_write(&json, body, &(JsonStyle){0}, err))
        return false;
    request_set_body(job, out, buf_str(&json), "application/json");
    if (token.len)
        vec_push(job->arena, &out->headers,
                 ((HttpHeader){"Authorization",
                               str_format(job->arena, "Bearer %.*s", STR_ARG(token)).ptr}));
    return true;
}
