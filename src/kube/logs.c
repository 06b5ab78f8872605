/* A container's log, line by line, across cut connections. */
#include "kube/client.h"

#include "base/encoding.h"

#include <ctype.h>

enum { LINE_LIMIT = 16 << 20, SECONDS_LENGTH = sizeof "2006-01-02T15:04:05" - 1 };

typedef struct {
    KubeLog *log;
    Buf line;
    bool is_catching_up, is_ended;
} Reading;

/* The kubelet writes every time with as many digits, so their texts compare as they do. */
static void take_line(Reading *reading, Str line) {
    KubeLog *log = reading->log;
    Str time, text;
    if (!str_cut(line, S(" "), &time, &text) || time.len >= sizeof log->last_time)
        return;
    reading->is_catching_up &= str_compare(time, str_from(log->last_time)) <= 0;
    if (reading->is_catching_up)
        return;
    memcpy(log->last_time, time.ptr, time.len);
    log->last_time[time.len] = '\0';
    reading->is_ended = !log->receive(log->context, text);
}

static bool take_bytes(void *context, Str bytes) {
    Reading *reading = context;
    for (bool is_whole = true; is_whole && !reading->is_ended;) {
        Str part;
        is_whole = str_cut(bytes, S("\n"), &part, &bytes);
        buf_add(&reading->line, str_slice(part, 0, LINE_LIMIT - reading->line.len));
        if (is_whole) {
            take_line(reading, buf_str(&reading->line));
            reading->line.len = 0;
        }
    }
    return !reading->is_ended;
}

bool kube_follow_log(Kube *kube, KubeTarget pod, KubeLog *log, Error *err) {
    SCRATCH(arena);
    Buf path = {.arena = arena};
    Reading reading = {log, {.arena = arena}, .is_catching_up = *log->last_time};
    pod.subresource = "log";
    if (!kube_add_object(&path, &pod, err))
        return false;
    query_add(&path, "container", str_from(log->container));
    query_add(&path, "follow", S("true"));
    query_add(&path, "timestamps", S("true"));
    if (*log->last_time) {
        Str time = str_from(log->last_time), zone = str_skip(time, SECONDS_LENGTH + 1);
        str_take_while(&zone, isdigit);
        query_add(&path, "sinceTime",
                  str_format(arena, "%.*s%.*s", SECONDS_LENGTH, time.ptr, STR_ARG(zone)));
    }
    KubeRequest request = {
        .path = buf_str(&path).ptr, .accept = "*/*", .stream = {take_bytes, &reading}};
    return kube_send(arena, kube, &request, &(KubeResponse){0}, err);
}
