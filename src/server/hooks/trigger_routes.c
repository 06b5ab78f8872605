#include "base/hash.h"
#include "base/interrupt.h"
#include "plan/job/secrets.h"
#include "server/hooks/trigger.h"
#include "server/hooks/webhook.h"
#include "server/identity/gate.h"

enum { PAYLOAD_LIMIT = 8 << 20, HTTP_OK = 200, HTTP_CREATED = 201 };

static bool fire(Request *request, const PlanTemplate *template, const Trigger *trigger,
                 Error *err) {
    Arena *arena = request->arena;
    Triggered triggered;
    if (!trigger_fire(arena, request->store, template, trigger, &triggered, err))
        return false;
    reply_status(request, triggered.is_new ? HTTP_CREATED : HTTP_OK);
    reply_header(request, "Location",
                 str_format(arena, "/api/v1/plans/%s", triggered.plan.ptr).ptr);
    return reply_json(request, triggered_describe(arena, triggered));
}

static bool run(Request *request, Error *err) {
    Arena *arena = request->arena;
    Str key = request_header(request, "Idempotency-Key"), actor = request->identity.actor;
    const Value *body;
    PlanTemplate template;
    if (!request_json(request, &body, err) ||
        !templates_get(arena, request->store, request_parameter(request, "template"), &template,
                       err))
        return false;
    Trigger trigger = trigger_by_hand(arena, actor, key, body);
    return fire(request, &template, &trigger, err);
}

ROUTE(route_template_run) = {
    .method = "POST",
    .path = "/api/v1/templates/{template}/run",
    .summary =
        "Make a plan from a template; a repeat with its Idempotency-Key gets 200 and that plan",
    .permission = {"templates", "run", "{template}"},
    .body_schema = "TemplateRun",
    .schema = "Triggered",
    .status = HTTP_CREATED,
    .handle = run,
};

/* A caller without the secret learns nothing, not even which templates there are. */
static bool authenticate(Request *request, PlanTemplate *template, Sender *sender, Error *err) {
    Arena *arena = request->arena;
    Str name = request_parameter(request, "template"), secret = {0};
    SecretReference reference;
    *template = (PlanTemplate){0};
    if (!templates_get(arena, request->store, name, template, err) && err->kind != ERROR_NOT_FOUND)
        return false;
    if (template->webhook && !(secret_reference_read(arena, map_get(template->webhook, "secret"),
                                                     "/", &reference, err) &&
                               secret_read_local(arena, "/", &reference, &secret, err))) {
        warning("the webhook of the template %s is refused: %s", name.ptr, err->message.ptr);
        secret = (Str){0};
    }
    return event_is_authentic(request->headers, request->body, secret, wall_milliseconds() / 1000,
                              sender) ||
           gate_refuse(
               request,
               str_format(
                   arena,
                   "no valid signature or X-Gitlab-Token for the template %.*s: `muster template "
                   "put --secret-file` sets its secret, a signing token's delivery is good for 5 "
                   "minutes, and a bearer token goes to its /run",
                   STR_ARG(str_slice(name, 0, TEMPLATE_NAME_LIMIT)))
                   .ptr,
               err);
}

static Trigger trigger_of(Request *request, const Event *event) {
    Arena *arena = request->arena;
    const char *sender = sender_names[event->sender];
    Buf cause = {.arena = arena};
    buf_format(&cause, "the %s event %.*s", sender, STR_ARG(event->kind));
    const struct {
        const char *label;
        Str text;
    } facts[] = {{"repository", event->repository_name},
                 {"ref", event->ref},
                 {"commit", event->commit},
                 {"user", event->user},
                 {"delivery", event->id}};
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (facts[i].text.len)
            buf_format(&cause, ", %s %.*s", facts[i].label, STR_ARG(facts[i].text));
    Trigger trigger = {.actor = str_format(arena, "webhook:%s", sender),
                       .cause = buf_str(&cause),
                       .commit = event->commit};
    if (event->id.len)
        vec_push(arena, &trigger.marks, str_format(arena, "%s %.*s", sender, STR_ARG(event->id)));
    if (!event->is_id_trusted)
        vec_push(arena, &trigger.marks, hash_text(arena, HASH_SHA256, request->body));
    return trigger;
}

static bool deliver(Request *request, Error *err) {
    Arena *arena = request->arena;
    PlanTemplate template;
    Sender sender;
    Webhook webhook;
    Event event;
    const char *reason;
    if (!authenticate(request, &template, &sender, err))
        return false;
    const Value *declared = template_declared(arena, &template);
    if (!webhook_read(arena, template.webhook, declared, &webhook, err) ||
        !event_parse(arena, sender, request->headers, request->body, &event, err) ||
        !webhook_filter(arena, &webhook, &event, &reason, err))
        return false;
    if (reason) {
        Value *answer = triggered_describe(arena, (Triggered){0});
        map_set(arena, answer, "reason", value_c_string(arena, reason));
        reply_status(request, HTTP_OK);
        return reply_json(request, answer);
    }
    Trigger trigger = trigger_of(request, &event);
    return webhook_variables(arena, &webhook, &event, declared, &trigger.variables, err) &&
           fire(request, &template, &trigger, err);
}

ROUTE(route_template_webhook) = {
    .method = "POST",
    .path = "/api/v1/templates/{template}/webhook",
    .summary = "Take a signed event from GitHub or GitLab; one that makes no new plan gets 200",
    .guard = GUARD_OWN,
    .body_schema = "WebhookPayload",
    .schema = "Triggered",
    .status = HTTP_CREATED,
    .body_limit = PAYLOAD_LIMIT,
    .handle = deliver,
};
