/* /metrics, in Prometheus' text format. Labels come only from the route table and lists of
 * statuses, so no request can add a series. */
#include "base/file.h"
#include "base/version.h"
#include "server/http/internal.h"

#include <inttypes.h>
#include <time.h>
#include <unistd.h>

#define MEDIA_TYPE "text/plain; version=0.0.4; charset=utf-8"

static const double bounds[] = {0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60};

typedef struct {
    atomic_size_t by_status[STATUS_COUNT];
    atomic_size_t by_bound[COUNT_OF(bounds) + 1];
    atomic_size_t microseconds;
} RouteCounts;

struct Metrics {
    RouteCounts *routes;
    size_t count;
    int64_t started_at;
};

Metrics *metrics_new(Arena *arena) {
    Metrics *metrics = arena_one(arena, Metrics);
    metrics->count = route_count() + FALLBACK_ROUTE_COUNT;
    metrics->routes = arena_array(arena, RouteCounts, metrics->count);
    metrics->started_at = wall_milliseconds();
    return metrics;
}

void metrics_count(Metrics *metrics, const Exchange *exchange) {
    RouteCounts *counts = &metrics->routes[exchange->route_index];
    double seconds = monotonic_seconds() - exchange->started;
    size_t bound = 0;
    while (bound < COUNT_OF(bounds) && seconds > bounds[bound])
        bound++;
    counts->by_status[status_index(exchange->status)]++;
    counts->by_bound[bound]++;
    counts->microseconds += (size_t)(seconds * 1e6);
}

static void write_heading(Buf *out, const char *name, const char *type, const char *help) {
    buf_format(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void write_single(Buf *out, const char *name, const char *help, double value) {
    write_heading(out, name, str_ends_with(str_from(name), S("_total")) ? "counter" : "gauge",
                  help);
    buf_format(out, "%s %.15g\n", name, value);
}

static const char *labels_of(Arena *arena, const Route *route) {
    return str_format(arena, "method=\"%s\",route=\"%s\"", route->method, route->path).ptr;
}

static void write_requests(Buf *out, const Metrics *metrics) {
    const char *name = "muster_http_requests_total";
    write_heading(out, name, "counter", "Requests that were answered.");
    for (size_t i = 0; i < metrics->count; i++)
        for (size_t j = 0; j < STATUS_COUNT; j++)
            if (metrics->routes[i].by_status[j])
                buf_format(out, "%s{%s,code=\"%d\"} %zu\n", name,
                           labels_of(out->arena, route_at(i)), statuses[j].code,
                           (size_t)metrics->routes[i].by_status[j]);
}

static void write_durations(Buf *out, const Metrics *metrics) {
    const char *name = "muster_http_request_duration_seconds";
    write_heading(out, name, "histogram", "From a request's last byte to its answer's first.");
    for (size_t i = 0; i < metrics->count; i++) {
        const RouteCounts *counts = &metrics->routes[i];
        if (!counts->microseconds)
            continue;
        const char *labels = labels_of(out->arena, route_at(i));
        size_t total = 0;
        for (size_t j = 0; j < COUNT_OF(bounds); j++) {
            total += counts->by_bound[j];
            buf_format(out, "%s_bucket{%s,le=\"%g\"} %zu\n", name, labels, bounds[j], total);
        }
        total += counts->by_bound[COUNT_OF(bounds)];
        buf_format(out, "%s_bucket{%s,le=\"+Inf\"} %zu\n", name, labels, total);
        buf_format(out, "%s_sum{%s} %.6f\n", name, labels, (double)counts->microseconds / 1e6);
        buf_format(out, "%s_count{%s} %zu\n", name, labels, total);
    }
}

/* The other metrics matter most when the store is out of reach, so that is no failure. */
static void write_plans(Buf *out, Store *store) {
    const Value *rows;
    int64_t counts[PLAN_STATUS_COUNT] = {0};
    Error err = {.arena = out->arena};
    bool is_up = store_query(
        out->arena, store, SQL("SELECT status, count(*) FROM plans GROUP BY status"), &rows, &err);
    write_single(out, "muster_store_up", "Whether the state can be read.", is_up);
    if (!is_up)
        return;
    for (size_t i = 0; i < rows->count; i++) {
        int status = str_index_in(row_text(rows->items[i], 0), plan_status_names);
        if (status >= 0)
            counts[status] = row_int(rows->items[i], 1);
    }
    write_heading(out, "muster_plans", "gauge", "Plans in the state.");
    for (size_t i = 0; i < PLAN_STATUS_COUNT; i++)
        buf_format(out, "muster_plans{status=\"%s\"} %" PRId64 "\n", plan_status_names[i],
                   counts[i]);
}

static void write_work(Buf *out, const SupervisorCounts *counts) {
    write_single(out, "muster_driven_plans", "Plans that this server drives.",
                 (double)counts->driven_plans);
    write_single(out, "muster_running_actions", "Actions that run here.",
                 (double)counts->running_actions);
    write_single(out, "muster_succeeded_actions_total", "Actions that have succeeded here.",
                 (double)counts->succeeded_actions);
    write_single(out, "muster_failed_actions_total", "Actions that have failed here.",
                 (double)counts->failed_actions);
    write_single(out, "muster_commits_total", "Times that progress was written to the state.",
                 (double)counts->commits);
}

static void write_process(Buf *out, const Metrics *metrics) {
    struct timespec used = {0};
    Str sizes = file_read_optional(out->arena, "/proc/self/statm"), total, resident;
    uint64_t pages;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    write_single(out, "process_cpu_seconds_total", "Processor time that was used.",
                 (double)used.tv_sec + (double)used.tv_nsec / 1e9);
    if (str_next_word(&sizes, &total) && str_next_word(&sizes, &resident) &&
        str_to_unsigned(resident, &pages))
        write_single(out, "process_resident_memory_bytes", "Memory in use.",
                     (double)pages * getpagesize());
    write_single(out, "process_open_fds", "Open descriptors.",
                 (double)folder_list_optional(out->arena, "/proc/self/fd").count);
    write_single(out, "process_start_time_seconds", "When the server started, since 1970.",
                 (double)metrics->started_at / 1000);
    write_heading(out, "muster_build_info", "gauge", "The version, as a label.");
    buf_add_c(out, "muster_build_info{version=\"" MUSTER_VERSION "\"} 1\n");
}

static bool tell_metrics(Request *request, Error *err UNUSED) {
    const Server *server = request->server;
    Buf out = {.arena = request->arena};
    write_requests(&out, server->metrics);
    write_durations(&out, server->metrics);
    write_single(&out, "muster_http_connections", "Open connections.",
                 (double)server->connection_count);
    write_single(&out, "muster_http_streams", "Open event streams.", (double)server->stream_count);
    write_plans(&out, request->store);
    if (server->options.counts)
        write_work(&out, server->options.counts);
    write_process(&out, server->metrics);
    return reply_bytes(request, MEDIA_TYPE, buf_str(&out));
}

ROUTE(route_metrics) = {
    .method = "GET",
    .path = "/metrics",
    .summary = "Metrics for Prometheus",
    .permission = {"metrics", "get", "*"},
    .media_type = "text/plain",
    .ignores_unknown_query = true,
    .handle = tell_metrics,
};
