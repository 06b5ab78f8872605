#include "plan/executors/web/prometheus.h"

#include "resource/object.h"

bool prometheus_check(Job *job, const Value *answer, bool allow_warnings, Error *err) {
    if (object_says(answer, "status", "error") && map_get(answer, "errorType"))
        return fail(err, "the query failed: %.*s", STR_ARG(object_text(answer, "error")));
    if (!object_get(answer, "data.resultType"))
        return true;
    const Value *notes = map_get(answer, "infos"), *warnings = map_get(answer, "warnings");
    for (size_t i = 0; i < list_count(notes); i++)
        job_log(job, "%.*s", STR_ARG(value_text(notes->items[i])));
    for (size_t i = 0; i < list_count(warnings); i++) {
        Str text = value_text(warnings->items[i]);
        /* Those that start so are about the query. The others come from a store that failed. */
        if (!allow_warnings && !str_starts_with(text, S("PromQL ")))
            return fail(err, "the result may be partial (see allowWarnings): %.*s", STR_ARG(text));
        job_log(job, "%.*s", STR_ARG(text));
    }
    return true;
}

/* A sample is [TIME, "VALUE"]. */
static void add_sample(Arena *arena, Value *values, const Value *sample) {
    list_push(arena, values, list_count(sample) == 2 ? sample->items[1] : &value_null);
}

bool prometheus_values(Arena *arena, const Value *answer, const Value **out, Error *err) {
    const Value *result = object_get(answer, "data.result");
    Value *values = list_new(arena);
    *out = values;
    if (str_is_one_of(object_text(answer, "data.resultType"), WORDS("scalar", "string"))) {
        add_sample(arena, values, result);
        return true;
    }
    for (size_t i = 0; i < list_count(result); i++) {
        const Value *series = result->items[i], *range = map_get(series, "values");
        if (map_get(series, "histogram") || map_get(series, "histograms"))
            return fail(err, "the result has a histogram, which is not a number");
        if (!range)
            add_sample(arena, values, map_get(series, "value"));
        for (size_t j = 0; j < list_count(range); j++)
            add_sample(arena, values, range->items[j]);
    }
    return true;
}
