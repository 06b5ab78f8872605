/* Previewing and running an action on an object. */
#include "plan/control.h"
#include "resource/live.h"
#include "resource/object.h"
#include "server/api/resources/holdings.h"
#include "server/api/resources/undoing.h"
#include "value/json.h"

#include <inttypes.h>

enum { UNPROCESSABLE = 422, PARAMETERS_LIMIT = 16 << 10 };

typedef struct {
    Request *request;
    PlanState state;
    Held held;
    LiveAction action;
    Str shown;     /* the digest of the preview that the caller saw; may be absent */
    time_t moment; /* at which that was made */
} Pressing;

/* The request was in order, and it is the script or the cluster that objects. */
static bool fail_in_action(Request *request, const Error *err) {
    if (err->kind == ERROR_GENERAL || err->kind == ERROR_SYNTAX || err->kind == ERROR_USAGE)
        reply_status(request, UNPROCESSABLE);
    return false;
}

/* A script may write the time, so a preview is made again with the clock held at its moment. */
static Str digest_at(const Pressing *pressing, const Value *object) {
    Arena *arena = pressing->request->arena;
    Buf text = {.arena = arena};
    resource_hold_clock(pressing->moment);
    const Value *effect = live_effect(arena, &pressing->action, object);
    resource_hold_clock(0);
    buf_add(&text, object_text(object, "metadata.uid"));
    if (!effect ||
        !json_write(&text, effect, &(JsonStyle){.sort_keys = true}, &(Error){.arena = arena}))
        return S("");
    return str_format(arena, "%" PRId64 "-%s", (int64_t)pressing->moment,
                      token_of(buf_str(&text)).text);
}

static bool check_is_as_shown(const Pressing *pressing, const Value *object, Error *err) {
    return !pressing->shown.ptr || str_equal(digest_at(pressing, object), pressing->shown) ||
           fail_as(err, ERROR_CONFLICT, (Pos){0},
                   "the action would no longer do what its preview showed: look at it again");
}

static bool approve_if_as_shown(void *pressing, const LivePreview *preview, UNUSED bool is_revision,
                                Error *err) {
    return check_is_as_shown(pressing, preview->source, err);
}

static bool begin(Request *request, Pressing *pressing, Error *err) {
    const Value *body, *live;
    Held *held = &pressing->held;
    *pressing = (Pressing){request, .moment = resource_now()};
    if (!request_json(request, &body, err) ||
        !holdings_find(request, value_text(map_get(body, "planAction")), &pressing->state, held,
                       err) ||
        !held_fetch(request->arena, held, &live, err))
        return false;
    pressing->shown = value_text(map_get(body, "preview"));
    pressing->action = (LiveAction){.kube = held->cluster->kube,
                                    .target = held->target,
                                    .object = live,
                                    .customizations = held->cluster->scripts,
                                    .action = request_parameter(request, "action"),
                                    .parameters = map_get(body, "parameters"),
                                    .actor = request->identity.actor.ptr,
                                    .approve = approve_if_as_shown,
                                    .context = pressing};
    return live || fail_as(err, ERROR_NOT_FOUND, (Pos){0}, "%s is missing", held->title.ptr);
}

static const Value *describe_self_healing(const Pressing *pressing, const LivePreview *preview) {
    Arena *arena = pressing->request->arena;
    PlanStatus status = pressing->state.record.status;
    bool is_healed = server_heals(pressing->request->server) &&
                     (pressing->state.record.needs_upkeep || !plan_status_is_final(status));
    StrList fields = {0};
    for (size_t i = 0; i < preview->operations.count; i++)
        if (preview->operations.items[i].kind == OPERATION_PATCH)
            fields = fields_undone(arena, pressing->held.sets, preview->source,
                                   preview->operations.items[i].object);
    Value *healing = map_new(arena);
    map_set(arena, healing, "undoes", value_bool(is_healed && fields.count));
    map_set(arena, healing, "fields", list_of_strings(arena, fields));
    return healing;
}

static bool reply_result(const Pressing *pressing, const LivePreview *preview, Str digest,
                         Error *err) {
    Arena *arena = pressing->request->arena;
    Value *result = map_new(arena), *operations = list_new(arena);
    for (size_t i = 0; i < preview->operations.count; i++) {
        Operation operation = preview->operations.items[i];
        bool is_patch = operation.kind == OPERATION_PATCH;
        Str name = str_from(object_describe(arena, operation.object));
        Value *described = map_new(arena);
        Buf diff = {.arena = arena};
        if (!resource_write_redacted_diff(&diff, name, is_patch ? preview->source : NULL,
                                          operation.object, err))
            return false;
        map_set_text(arena, described, "operation", is_patch ? S("patch") : S("create"));
        map_set_text(arena, described, "object", name);
        map_set_text(arena, described, "diff", buf_str(&diff));
        list_push(arena, operations, described);
    }
    map_set_text(arena, result, "digest", digest);
    map_set(arena, result, "operations", operations);
    map_set(arena, result, "selfHealing", describe_self_healing(pressing, preview));
    return reply_json(pressing->request, result);
}

static bool preview_action(Request *request, Error *err) {
    Pressing pressing;
    LivePreview preview;
    if (!begin(request, &pressing, err))
        return false;
    resource_hold_clock(pressing.moment);
    bool is_made = live_preview(request->arena, &pressing.action, &preview, err);
    resource_hold_clock(0);
    return is_made ? reply_result(&pressing, &preview, digest_at(&pressing, preview.source), err)
                   : fail_in_action(request, err);
}

/* `outcome` may be absent. */
static bool audit(const Pressing *pressing, const char *event, Str outcome, Error *err) {
    Request *request = pressing->request;
    const LiveAction *action = &pressing->action;
    Buf detail = {.arena = request->arena};
    buf_format(&detail, "%.*s on %s", STR_ARG(action->action), pressing->held.title.ptr);
    if (map_count(action->parameters)) {
        buf_add_c(&detail, " with ");
        if (!json_write(&detail, action->parameters, &(JsonStyle){0}, err))
            return false;
    }
    if (outcome.len)
        buf_format(&detail, ": %.*s", STR_ARG(outcome));
    SCOPED(transaction_end) Transaction transaction = {0};
    return transaction_begin(&transaction, request->store, err) &&
           plan_commit_audited(&transaction,
                               (AuditEntry){.actor = request->identity.actor,
                                            .event = str_from(event),
                                            .plan = pressing->state.record.name,
                                            .action = pressing->held.action->name,
                                            .detail = buf_str(&detail)},
                               err);
}

static bool read_moment(Pressing *pressing, Error *err) {
    Str digits, hash;
    int64_t moment;
    if (!pressing->shown.ptr)
        return true;
    if (!str_cut(pressing->shown, S("-"), &digits, &hash) || !str_to_int(digits, 10, &moment) ||
        moment <= 0 || moment > UINT32_MAX)
        return fail_usage(err, "preview is the digest that a preview gave");
    pressing->moment = moment;
    return true;
}

/* It is in the audit log before anything is written, in case the server ends midway. */
static bool run_action(Request *request, Error *err) {
    Pressing pressing;
    LiveResult result;
    Error unrecorded = {.arena = request->arena};
    if (!begin(request, &pressing, err) || !read_moment(&pressing, err) ||
        !audit(&pressing, "ResourceActionAsked", (Str){0}, err))
        return false;
    if (!check_is_as_shown(&pressing, pressing.action.object, err) ||
        !live_run(request->arena, &pressing.action, &result, err)) {
        if (!audit(&pressing, "ResourceActionFailed", err->message, &unrecorded))
            warning("a failed resource action is not recorded: %s", unrecorded.message.ptr);
        return fail_in_action(request, err);
    }
    if (!audit(&pressing, "ResourceActionRan",
               result.written.count ? (Str){0} : S("nothing changed"), err))
        return fail_context(err, "the action has run, but that is not recorded");
    return reply_result(&pressing, &result.preview, pressing.shown, err);
}

#define PRESSING(ending, route_summary, handler)                                                   \
    {                                                                                              \
        .method = "POST", .path = RESOURCE_PATH "/actions/{action}" ending,                        \
        .summary = (route_summary),                                                                \
        .permission = {"plans", "action/{group}/{kind}/{action}", "{plan}"},                       \
        .object_of = holdings_read_path, .body_schema = "ResourceActionRequest",                   \
        .schema = "ResourceActionResult", .body_limit = PARAMETERS_LIMIT, .handle = (handler)      \
    }

ROUTE(route_preview_resource_action) =
    PRESSING("/preview", "Show what an action would change, and whether self-healing would undo it",
             preview_action);
ROUTE(route_run_resource_action) = PRESSING("", "Run an action on an object", run_action);
