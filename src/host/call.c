#include "host/call.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "base/rehearsal.h"
#include "host/bootstrap.h"

#include <fcntl.h>
#include <sys/stat.h>

static bool request_is_for(const Request *request, const char *const *modules) {
    const char *dot = strrchr(request->module, '.');
    return str_is_one_of(str_from(dot ? dot + 1 : request->module), modules);
}

/* The action's `extra`, and the settings of the connection that a few modules need. */
static const Value *extra_for(Arena *arena, const Route *route, const Request *request) {
    bool uses_jobs = request->async_limit > 0 || request_is_for(request, WORDS("async_status"));
    if (!uses_jobs && !request_is_for(request, WORDS("shell")))
        return request->extra;
    Value *extra = request->extra ? map_clone(arena, request->extra) : map_new(arena);
    map_set(arena, extra, "shell", value_string(arena, route->login[LOGIN_SHELL]));
    if (uses_jobs)
        map_set(arena, extra, "async_dir", value_c_string(arena, route->async_folder.ptr));
    return extra;
}

static const Value *request_value(Arena *arena, const Route *route, const Request *request) {
    Value *map = map_new(arena);
    const struct {
        const char *key;
        const Value *value;
    } fields[] = {
        {"module", value_c_string(arena, request->module)},
        {"args", request->args},
        {"extra", extra_for(arena, route, request)},
        {"full_agent", request->full_agent},
        {"environment", request->environment},
        {"check", request->check_mode ? &value_true : NULL},
        {"diff", request->diff_mode ? &value_true : NULL},
        {"ahead", request->ahead},
        {"folder", route->local && !route->become.folder.ptr
                       ? value_c_string(arena, request->local_folder)
                       : NULL},
        {"async_limit", request->async_limit > 0 ? value_int(arena, request->async_limit) : NULL},
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (!value_is_none(fields[i].value))
            map_set(arena, map, fields[i].key, fields[i].value);
    return map;
}

Str request_encode(Arena *arena, const Route *route, const Request *request) {
    Buf out = {.arena = arena};
    wire_encode(&out, request_value(arena, route, request));
    return buf_str(&out);
}

static bool request_frame(const Call *call, Buf *out, Error *err) {
    return frame_add(out, FRAME_REQUEST, call->channel.number,
                     request_value(call->arena, call->route, call->request), err);
}

static bool open_frame(const Call *call, Buf *out, Error *err) {
    const Value *spec;
    return bootstrap_worker(call->arena, call->route, link_hub_path(call->channel.link), &spec,
                            err) &&
           frame_add(out, FRAME_OPEN, call->channel.number, spec, err);
}

bool request_retires_users(const Request *request) {
    return request_is_for(request, WORDS("user", "group"));
}

bool call_start(Call *call, Link *link, Error *err) {
    Channel *channel = &call->channel;
    if (request_retires_users(call->request))
        link_retire_users(link);
    if (!channel_take(link, call->route, channel, err))
        return false;
    Buf out = {.arena = call->arena};
    if ((!channel->is_new || open_frame(call, &out, err)) && request_frame(call, &out, err) &&
        channel_send(channel, buf_str(&out), call->deadline, err)) {
        channel->requests++;
        return true;
    }
    call->untouched = err->kind == ERROR_UNREACHABLE;
    if (channel->is_new)
        channel_forget(channel);
    else
        channel_keep(channel);
    return false;
}

static struct timespec modification_time(int fd) {
    struct stat info;
    return fstat(fd, &info) == 0 ? info.st_mtim : (struct timespec){0};
}

static bool check_offer_unchanged(const Call *call, const char *path, Error *err) {
    struct timespec now = modification_time(call->offer_fd);
    return (now.tv_sec == call->offer_modified.tv_sec &&
            now.tv_nsec == call->offer_modified.tv_nsec) ||
           fail(err, "%s changed while it was being sent", path);
}

/* Adds the next frame of the offer that is due. */
static bool offer_step(Call *call, Buf *out, bool *ended, Error *err) {
    const Offer *offer = &call->request->offers[call->wanted.items[call->finished]];
    if (!call->offer_open) {
        call->offer_open = true;
        call->offer_rest = offer->content;
        if (offer->path && (call->offer_fd = open(offer->path, O_RDONLY | O_CLOEXEC)) < 0)
            return fail_errno(err, "cannot read %s on the controller", offer->path);
        call->offer_modified = modification_time(call->offer_fd);
    }
    if (offer->path)
        return frame_add_file(out, call->channel.number, call->offer_fd, offer->path, ended, err) &&
               (!*ended || check_offer_unchanged(call, offer->path, err));
    *ended = call->offer_rest.len == 0;
    if (!*ended)
        frame_add_text(out, call->channel.number, &call->offer_rest);
    return true;
}

static bool has_more_to_send(const Call *call, const Buf *out) {
    return call->finished < call->wanted.count && call->in_flight + out->len < FRAME_WINDOW;
}

static bool send_offers(Call *call, Buf *out, Error *err) {
    out->len = 0;
    while (has_more_to_send(call, out) && out->len < FRAME_CHUNK) {
        Error problem = {.arena = call->arena};
        bool ended = false;
        if (offer_step(call, out, &ended, &problem) && !ended)
            continue;
        if (!frame_add(out, FRAME_END, call->channel.number,
                       value_c_string(call->arena, problem.message.ptr), err))
            return false;
        fd_close(&call->offer_fd);
        call->offer_open = false;
        call->finished++;
    }
    call->in_flight += out->len;
    bool sent = deadline_check(call->deadline, err) &&
                channel_send(&call->channel, buf_str(out), call->deadline, err);
    out->len = 0;
    return sent;
}

static bool take_wants(Call *call, const Value *indexes, Error *err) {
    /* A module may ask for an offer again, but not without end. */
    const size_t most = 4 * call->request->offer_count;
    for (size_t i = 0; i < list_count(indexes); i++) {
        const Value *index = indexes->items[i];
        if (index->kind != VALUE_INT || (uint64_t)index->integer >= call->request->offer_count ||
            call->wanted.count == most)
            return fail(err, "it asks for a file that was not offered");
        vec_push(call->arena, &call->wanted, (size_t)index->integer);
    }
    return list_count(indexes) || fail(err, "it asks for nothing");
}

static bool take_message(Call *call, const Frame *frame, const Value **message, Error *err) {
    if (!wire_decode(call->arena, frame->payload, message, err))
        return false;
    const Value *value = *message;
    if (frame->kind == FRAME_RESULT && value->kind == VALUE_MAP)
        call->result = (Value *)value; /* just decoded, and so not shared */
    else if (frame->kind == FRAME_CLOSED)
        call->closed = true;
    else if (frame->kind == FRAME_WANT)
        return take_wants(call, value, err);
    else if (frame->kind == FRAME_CREDIT && value->kind == VALUE_INT && value->integer > 0 &&
             (uint64_t)value->integer <= call->in_flight)
        call->in_flight -= (size_t)value->integer;
    else
        return fail(err, "a frame came out of turn");
    return true;
}

static bool fail_closed(Call *call, const Value *report, Error *err) {
    const Value *delivered = map_get(report, "delivered");
    call->untouched = !call->channel.is_new && value_is(delivered, VALUE_INT) &&
                      delivered->integer < call->channel.requests;
    ErrorKind kind = value_truthy(map_get(report, "silent")) ? ERROR_UNREACHABLE : ERROR_GENERAL;
    return fail_as(err, kind, (Pos){0}, "%.*s", STR_ARG(value_text(map_get(report, "reason"))));
}

static bool receive_one(Call *call, Error *err) {
    Frame frame;
    if (!channel_receive(&call->channel, call->deadline, &frame, err))
        return false;
    const int *download_fd = call->request->download_fd;
    if (frame.kind == FRAME_DATA && download_fd) {
        bool written = fd_write_all(*download_fd, frame.payload, "the fetched file", err);
        channel_done(&call->channel, &frame);
        return written;
    }
    const Value *message;
    bool understood = frame.kind == FRAME_DATA ? fail(err, "it sends a file that nobody asked for")
                                               : take_message(call, &frame, &message, err);
    channel_done(&call->channel, &frame);
    if (!understood)
        return link_reject(call->channel.link, err);
    return !call->closed || fail_closed(call, message, err);
}

bool call_finish(Call *call, Error *err) {
    Buf out = {.arena = call->arena};
    call->offer_fd = -1;
    for (bool going = true; going && !call->result;)
        going =
            has_more_to_send(call, &out) ? send_offers(call, &out, err) : receive_one(call, err);
    fd_close(&call->offer_fd);
    /* Starting it may have made the user's home, and a copy of the agent there. */
    if (call->channel.is_new && become_is_unprivileged(&call->route->become))
        world_note_change();
    if (call->result)
        channel_keep(&call->channel);
    else if (call->closed || err->kind == ERROR_UNREACHABLE)
        channel_forget(&call->channel);
    else
        channel_stop(&call->channel);
    return call->result;
}
