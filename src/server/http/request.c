/* What a handler reads. */
#include "base/utf8.h"
#include "server/http/internal.h"
#include "server/http/schemas.h"
#include "value/json.h"

Str request_parameter(const Request *request, const char *name) {
    return value_text(map_get(request->parameters, name));
}

Str request_query(const Request *request, const char *name) {
    return value_text(map_get(request->query, name));
}

Str request_header(const Request *request, const char *name) {
    return str_from(http_header(request->headers, name));
}

bool request_number(const Request *request, const char *name, int64_t *out, Error *err) {
    Str text = request_query(request, name);
    return !text.ptr || str_to_int(text, 10, out) ||
           fail_usage(err, "%s must be a whole number, not '%.100s'", name, text.ptr);
}

bool request_json(Request *request, const Value **out, Error *err) {
    Str text = str_trim(utf8_skip_bom(request->body));
    *out = &value_empty_map;
    if (!utf8_is_valid(text))
        return fail_usage(err, "the body is not UTF-8");
    if (text.len && !json_parse(request->arena, text, (JsonSource){0}, out, err))
        return fail_context(err, "the body is not JSON");
    if (!value_is(*out, VALUE_MAP))
        return fail_usage(err, "the body must be a JSON object");
    return !request->route->body_schema ||
           schemas_check(request->server->schemas, request->route->body_schema, *out, err);
}
