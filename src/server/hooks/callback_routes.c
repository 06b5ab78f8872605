#include "plan/executors/outside/receive.h"
#include "server/identity/gate.h"

enum { HTTP_NOT_FOUND = 404, HTTP_GONE = 410 };

static bool take(Request *request, Maybe implied, Error *err) {
    Receipt receipt;
    if (!callback_receive(request->store, request_parameter(request, "secret"), implied,
                          request->body, &receipt, err)) {
        if (err->kind != ERROR_NOT_FOUND)
            return false;
        reply_status(request, HTTP_NOT_FOUND);
        return gate_forbid(request, "there is no such callback", err);
    }
    if (receipt == RECEIPT_GONE) {
        reply_status(request, HTTP_GONE);
        return gate_forbid(request, "nothing waits for this callback any longer", err);
    }
    Value *answer = map_new(request->arena);
    map_set(request->arena, answer, "accepted", value_bool(receipt == RECEIPT_TAKEN));
    return reply_json(request, answer);
}

static bool take_any(Request *request, Error *err) {
    return take(request, MAYBE_UNSET, err);
}

static bool take_approval(Request *request, Error *err) {
    return take(request, MAYBE_YES, err);
}

static bool take_rejection(Request *request, Error *err) {
    return take(request, MAYBE_NO, err);
}

#define CALLBACK_ROUTE(rest)                                                                       \
    .method = "POST", .path = CALLBACK_PATH "{secret}" rest, .guard = GUARD_OWN,                   \
    .body_schema = "Callback", .schema = "Receipt", .body_limit = REPORT_SIZE_LIMIT,               \
    .is_callback = true

ROUTE(route_callback) = {
    CALLBACK_ROUTE(""),
    .summary = "Report on a custom executor's task, or decide on a webhook-wait",
    .handle = take_any,
};

ROUTE(route_callback_approve) = {
    CALLBACK_ROUTE("/approve"),
    .summary = "Approve a webhook-wait",
    .handle = take_approval,
};

ROUTE(route_callback_reject) = {
    CALLBACK_ROUTE("/reject"),
    .summary = "Reject a webhook-wait",
    .handle = take_rejection,
};
