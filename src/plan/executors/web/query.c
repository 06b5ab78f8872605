#include "module/network/body.h"
#include "plan/executors/web/prometheus.h"
#include "plan/executors/web/request.h"
#include "value/convert.h"
#include "value/json.h"
#include "value/query/jsonpath.h"

#include <math.h>

typedef struct {
    RequestArgs web;
    const char *query, *json_path, *metric_value;
    bool allow_warnings;
} Query;

typedef struct {
    const char *sign;
    bool if_less, if_equal, if_greater;
} Comparison;

/* Longer signs come first, and a bare number is the last. */
static const Comparison comparisons[] = {
    {"<=", true, true, false}, {">=", false, true, true}, {"==", false, true, false},
    {"!=", true, false, true}, {"<", true, false, false}, {">", false, false, true},
    {"=", false, true, false}, {"", false, true, false},
};

typedef struct {
    HttpRequest request;
    const JsonPath *path; /* NULL for Prometheus' samples */
    const Comparison *comparison;
    double bound;
} Gate;

static bool parse_condition(const char *text, Gate *gate, Error *err) {
    Str rest = str_trim(str_from(text));
    for (gate->comparison = comparisons; !str_take_prefix(&rest, str_from(gate->comparison->sign));)
        gate->comparison++;
    return (str_to_float(str_trim(rest), &gate->bound) && !isnan(gate->bound)) ||
           fail(err, "metricValue must be a number after <, <=, >, >=, == or !=, not '%s'", text);
}

static bool query_prepare(Job *job, const void *given, Error *err) {
    const Query *args = given;
    Gate *gate = job->state = arena_one(job->arena, Gate);
    Value *form = map_new(job->arena);
    Body body;
    bool is_post = str_equal_folded(str_from(args->web.method), S("POST"));
    if (!is_post && !str_equal_folded(str_from(args->web.method), S("GET")))
        return fail(err, "the method of a query is GET or POST");
    if (args->query)
        map_set(job->arena, form, "query", value_c_string(job->arena, args->query));
    if (args->json_path && !jsonpath_parse(job->arena, str_from(args->json_path), &gate->path, err))
        return fail_context(err, "jsonPath");
    if (!parse_condition(args->metric_value, gate, err) ||
        !request_prepare(job, &args->web, is_post ? NULL : form, &gate->request, err) ||
        !body_encode(job->arena, form, BODY_FORM, NULL, &body, err))
        return false;
    if (is_post)
        request_set_body(job, &gate->request, body.bytes, body.type);
    return true;
}

static bool check_value(Job *job, const Query *args, const Value *value, Error *err) {
    const Gate *gate = job->state;
    double number;
    if (value_is_none(value))
        return fail(err, "the result is empty: the answer has nothing at %s",
                    args->json_path ? args->json_path : "$.data.result");
    const char *shown = value_to_str(job->arena, value).ptr;
    if (value->kind == VALUE_BOOL || !value_to_float(value, &number) || isnan(number))
        return fail(err, "the result is %s, which is not a number", shown);
    bool holds = number < gate->bound   ? gate->comparison->if_less
                 : number > gate->bound ? gate->comparison->if_greater
                                        : gate->comparison->if_equal;
    return holds || fail(err, "the value %s is not %s", shown, args->metric_value);
}

static bool query_observe(Job *job, const void *given, Error *err) {
    const Query *args = given;
    const Gate *gate = job->state;
    HttpResponse response;
    const Value *answer, *values;
    if (!request_send(job, &gate->request, &response, err))
        return false;
    if (!http_succeeded(&response))
        return request_fail_status(&response, err);
    if (!json_parse(job->arena, response.body, (JsonSource){0}, &answer, err))
        return fail_context(err, "the answer is not JSON");
    if (!prometheus_check(job, answer, args->allow_warnings, err))
        return false;
    if (gate->path)
        values = jsonpath_select(job->arena, gate->path, answer);
    else if (!prometheus_values(job->arena, answer, &values, err))
        return false;
    if (values->count == 0)
        return check_value(job, args, NULL, err);
    job_set_output(job, "value", values->items[0]);
    job_set_output(job, "values", values);
    for (size_t i = 0; i < values->count; i++)
        if (!check_value(job, args, values->items[i], err))
            return false;
    if (values->count == 1)
        job_set_message(job, "the value %s is %s", value_to_str(job->arena, values->items[0]).ptr,
                        args->metric_value);
    else
        job_set_message(job, "all %u values are %s", values->count, args->metric_value);
    return true;
}

EXECUTOR(executor_http_query) = {
    .name = "http-query",
    .summary =
        "Pass only if a number in a JSON answer, such as a Prometheus metric, is within a bound",
    .notes = "Every value must pass. No value, or NaN, fails. So does a warning from Prometheus "
             "that part of its data could not be read.",
    .outputs = "value (the first), values",
    .args = ARGS(
        ARG_GROUP(Query, web, request_args),
        ARG_STR(Query, query,
                .help = "Sent as the parameter `query`, which is what Prometheus takes."),
        ARG_STR(Query, json_path,
                .help =
                    "Where the values are: .name, ..name, ['name'], [0], [1:], [*] and [?(@.a "
                    "== 'b')]. By default, every sample of a Prometheus scalar, vector or range."),
        ARG_BOOL(Query, allow_warnings, .fallback = "false",
                 .help = "Judge a result that Prometheus says may be partial."),
        ARG_STR(
            Query, metric_value, .required = true,
            .help = "Such as \"< 0.001\", with <, <=, >, >=, == or !=. A bare number means ==.")),
    .args_size = sizeof(Query),
    .quoted = QUOTED(REQUEST_QUOTED, {"query", QUOTING_LITERALS}),
    .nature = NATURE_GATE,
    .prepare = query_prepare,
    .observe = query_observe,
};
