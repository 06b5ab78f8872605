/* Reading one plan. */
#include "plan/show/graph.h"
#include "plan/show/schema.h"
#include "server/api/common.h"

static bool get_plan(Request *request, Error *err) {
    PlanState state;
    return request_state(request, request->arena, &state, err) &&
           reply_json(request, describe_plan_for(request, request->arena, &state));
}

ROUTE(route_get_plan) = {
    .method = "GET",
    .path = API "/plans/{plan}",
    .summary = "Show a plan with its phases and actions",
    .permission = {"plans", "get", "{plan}"},
    .schema = "Plan",
    .handle = get_plan,
};

static bool get_source(Request *request, Error *err) {
    Arena *arena = request->arena;
    PlanRecord record;
    PlanSource source;
    if (!request_record(request, arena, &record, err) ||
        !records_source(arena, request->store, record.id, &source, err))
        return false;
    Value *body = map_new(arena);
    map_set_text(arena, body, "file", str_from(source.file));
    map_set_text(arena, body, "folder", str_from(source.folder));
    map_set_text(arena, body, "text", source.text);
    map_set(arena, body, "variables", source.overrides);
    map_set_text(arena, body, "commit", source.commit);
    return reply_json(request, body);
}

ROUTE(route_get_source) = {
    .method = "GET",
    .path = API "/plans/{plan}/source",
    .summary = "Show a plan's text and variables, as they were submitted",
    .permission = {"plans", "get", "{plan}"},
    .schema = "Source",
    .handle = get_source,
};

static bool get_graph(Request *request, Error *err) {
    Arena *arena = request->arena;
    Str name = request_query(request, "format");
    const GraphFormat *format = graph_format_find(name);
    PlanState state;
    if (!format)
        return fail_usage(err, "format is mermaid or dot");
    if (!request_state(request, arena, &state, err))
        return false;
    Value *body = map_new(arena);
    map_set_text(arena, body, "format", name.ptr ? name : S("mermaid"));
    map_set_text(arena, body, "text", graph_draw(arena, format, &state));
    return reply_json(request, body);
}

ROUTE(route_get_graph) = {
    .method = "GET",
    .path = API "/plans/{plan}/graph",
    .summary = "Draw a plan's phases and dependencies",
    .permission = {"plans", "get", "{plan}"},
    .query = QUERY({"format", "`mermaid`, the default, or `dot`."}),
    .schema = "Graph",
    .handle = get_graph,
};

static bool get_schema(Request *request, Error *err) {
    const Value *schema;
    return plan_schema(request->arena, &schema, err) && reply_json(request, schema);
}

ROUTE(route_get_plan_schema) = {
    .method = "GET",
    .path = API "/plan-schema",
    .summary = "Show the JSON Schema of a plan",
    .guard = GUARD_SIGNED_IN,
    .schema = "JsonSchema",
    .handle = get_schema,
};
