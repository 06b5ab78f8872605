#include "server/hooks/templates.h"
#include "server/route.h"
#include "value/json.h"

static bool list(Request *request, Error *err) {
    Arena *arena = request->arena;
    const Value *templates;
    Value *answer = map_new(arena), *items = list_new(arena);
    if (!templates_list(arena, request->store, &templates, err))
        return false;
    for (size_t i = 0; i < templates->count; i++)
        if (request_may(request, "templates", "get", map_get(templates->items[i], "name")->text))
            list_push(arena, items, templates->items[i]);
    map_set(arena, answer, "items", items);
    map_set(arena, answer, "next", &value_null);
    return reply_json(request, answer);
}

ROUTE(route_templates) = {
    .method = "GET",
    .path = "/api/v1/templates",
    .summary = "List the templates that the caller may see",
    .guard = GUARD_FILTER,
    .permission = {"templates", "get"},
    .schema = "TemplateList",
    .handle = list,
};

static bool get(Request *request, Error *err) {
    PlanTemplate template;
    return templates_get(request->arena, request->store, request_parameter(request, "template"),
                         &template, err) &&
           reply_json(request, template_describe(request->arena, &template));
}

ROUTE(route_template) = {
    .method = "GET",
    .path = "/api/v1/templates/{template}",
    .summary = "Show a template",
    .permission = {"templates", "get", "{template}"},
    .schema = "Template",
    .handle = get,
};

static bool put(Request *request, Error *err) {
    Arena *arena = request->arena;
    const Value *fields;
    bool is_wrapped =
        json_parse(arena, request->body, (JsonSource){0}, &fields, &(Error){.arena = arena}) &&
        !map_get(fields, "apiVersion");
    if (is_wrapped && !request_json(request, &fields, err))
        return false;
    PlanTemplate template =
        template_from(request_parameter(request, "template"), is_wrapped ? fields : NULL);
    if (!is_wrapped)
        template.text = request->body;
    return templates_put(request->store, &template, request->identity.actor, err) &&
           reply_json(request, template_describe(arena, &template));
}

ROUTE(route_template_put) = {
    .method = "PUT",
    .path = "/api/v1/templates/{template}",
    .summary = "Check a template and store it",
    .permission = {"templates", "update", "{template}"},
    .body_schema = "TemplateUpdate",
    .schema = "Template",
    .body_limit = TEMPLATE_SIZE_LIMIT,
    .handle = put,
};

static bool delete (Request *request, Error *err) {
    Str name = request_parameter(request, "template");
    Value *answer = map_new(request->arena);
    map_set(request->arena, answer, "name", value_string(request->arena, name));
    return templates_delete(request->store, name, request->identity.actor, err) &&
           reply_json(request, answer);
}

ROUTE(route_template_delete) = {
    .method = "DELETE",
    .path = "/api/v1/templates/{template}",
    .summary = "Forget a template; the plans that it has made stay",
    .permission = {"templates", "delete", "{template}"},
    .schema = "PlanName",
    .handle = delete,
};
