/* A worker runs one request at a time, as one user, until its input ends. */
#include "agent/agent.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "library/library.h"
#include "wire/greeting.h"
#include "wire/queue.h"

#include <fcntl.h>
#include <unistd.h>

typedef struct {
    Courier courier;
    const char *self;
    int in, out;
    Queue input;
    size_t held; /* bytes at the start of `input` that belong to the frame last taken */
    unsigned channel;
    Str session; /* see `session_stamp` */
    bool has_answered;
    /* These last for one request. */
    Arena *arena;
    VEC(size_t) asked; /* the offers that were asked for, in the order in which they come */
    size_t arrived;    /* how many of them have ended */
    size_t uncredited;
} Worker;

static bool next_frame(Worker *worker, Frame *frame, Error *err) {
    queue_drop(&worker->input, worker->held);
    worker->held = 0;
    while (frame_parse(queue_peek(&worker->input), frame, err)) {
        worker->held = frame->whole.len;
        if (frame->kind != FRAME_INCOMPLETE)
            return true;
        if (!interruptible_poll(&(struct pollfd){.fd = worker->in, .events = POLLIN}, 1, 0, err))
            return false;
        if (queue_read(&worker->input, worker->in) <= 0)
            return fail_as(err, ERROR_INTERRUPTED, (Pos){0}, "the controller has gone");
    }
    return false;
}

static bool send_frames(Worker *worker, const Buf *frames, Error *err) {
    return deadline_check(0, err) &&
           fd_write_all(worker->out, (Str){frames->ptr, frames->len}, "to the controller", err);
}

static bool send_value(Worker *worker, FrameKind kind, const Value *value, Error *err) {
    Buf frame = {.arena = worker->arena};
    return frame_add(&frame, kind, worker->channel, value, err) && send_frames(worker, &frame, err);
}

static bool courier_expect(Courier *courier, const size_t *indexes, size_t count, Error *err) {
    Worker *worker = (Worker *)courier;
    Value *wanted = list_new(worker->arena);
    for (size_t i = 0; i < count; i++) {
        vec_push(worker->arena, &worker->asked, indexes[i]);
        list_push(worker->arena, wanted, value_int(worker->arena, (int64_t)indexes[i]));
    }
    return count == 0 || send_value(worker, FRAME_WANT, wanted, err);
}

static bool give_credit(Worker *worker, const Frame *frame, Error *err) {
    worker->uncredited += frame->whole.len;
    if (worker->uncredited < FRAME_WINDOW / 4)
        return true;
    const Value *amount = value_int(worker->arena, (int64_t)worker->uncredited);
    worker->uncredited = 0;
    return send_value(worker, FRAME_CREDIT, amount, err);
}

/* Takes the rest of the offer that is arriving. An `fd` of -1 discards it. */
static bool take_offer(Worker *worker, int fd, Error *err) {
    Frame frame;
    do {
        if (!next_frame(worker, &frame, err) || !give_credit(worker, &frame, err))
            return false;
        if (frame.kind == FRAME_DATA && fd >= 0 &&
            !fd_write_all(fd, frame.payload, "the received file", err))
            return false;
    } while (frame.kind == FRAME_DATA);
    worker->arrived++;
    const Value *problem;
    if (!wire_decode(worker->arena, frame.payload, &problem, err))
        return false;
    return fd < 0 || value_is_none(problem) || fail(err, "%.*s", STR_ARG(value_text(problem)));
}

static bool courier_receive(Courier *courier, size_t index, int fd, Error *err) {
    Worker *worker = (Worker *)courier;
    size_t place = worker->arrived;
    while (place < worker->asked.count && worker->asked.items[place] != index)
        place++;
    if (place == worker->asked.count && !courier_expect(courier, &index, 1, err))
        return false;
    while (worker->arrived < place)
        if (!take_offer(worker, -1, err))
            return false;
    if (take_offer(worker, fd, err))
        return true;
    /* What is left of a broken transfer must never pass for the whole file. */
    worker->asked.items[place] = SIZE_MAX;
    return false;
}

static bool courier_send(Courier *courier, int fd, Error *err) {
    Worker *worker = (Worker *)courier;
    SCRATCH(scratch);
    Buf frame = {.arena = scratch};
    for (bool ended = false; !ended; frame.len = 0)
        if (!frame_add_file(&frame, worker->channel, fd, "the file to send", &ended, err) ||
            !send_frames(worker, &frame, err))
            return false;
    return true;
}

static bool run_module(Worker *worker, const Value *request, Observation *observation,
                       Value **result, Error *err) {
    Arena *arena = worker->arena;
    SCRATCH(surroundings);
    if (!request_enter_surroundings(surroundings, request, err))
        return false;
    if (map_get(request, "async_limit"))
        return job_start(arena, worker->self, request, &worker->courier, result, err);
    *result = request_run(arena, request, &worker->courier, observation);
    return true;
}

static bool perform(Worker *worker, const Frame *frame, Value **result, Error *err) {
    Arena *arena = worker->arena;
    const Value *request;
    if (!wire_decode(arena, frame->payload, &request, err))
        return false;
    const Value *full_agent = map_get(request, "full_agent");
    if (full_agent && !libraries_available)
        return upgrade_worker(arena, worker->self, full_agent, &worker->courier,
                              (Handover){worker->in, worker->out, str_copy(arena, frame->whole)},
                              err);
    if (request_needs_full_agent(request)) {
        *result = request_for_full_agent(arena);
        return true;
    }
    Observation observation = {0};
    const Value *ahead = map_get(request, "ahead");
    if (!run_module(worker, request, &observation, result, err))
        return false;
    if (ahead && !observation.has_ended)
        map_set(arena, *result, ANSWERS_AHEAD, probe_requests(arena, ahead));
    return true;
}

static bool answer(Worker *worker, const Frame *frame, Error *err) {
    if (worker->has_answered && !str_equal(worker->session, session_stamp(worker->arena)))
        _exit(EXIT_OUTDATED);
    worker->has_answered = true;
    worker->channel = frame->channel;
    worker->asked = (__typeof__(worker->asked)){0};
    worker->arrived = worker->uncredited = 0;
    Error problem = {.arena = worker->arena};
    Value *result;
    return (perform(worker, frame, &result, &problem) &&
            send_value(worker, FRAME_RESULT, result, &problem)) ||
           send_value(worker, FRAME_RESULT, request_failure(worker->arena, problem.message), err);
}

/* Moves a standard stream aside, so that nothing that a module reads or prints can touch frames. */
static bool take_stream(int standard, int *fd, Error *err) {
    SCOPED(fd_close) int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    *fd = fcntl(standard, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    return (nothing >= 0 && *fd >= 0 && dup2(nothing, standard) >= 0) ||
           fail_errno(err, "cannot set up the standard streams");
}

bool worker_serve(const char *self, int pending, Error *err) {
    SCRATCH(lasting);
    SCRATCH(arena);
    Worker worker = {
        .courier = {.receive = courier_receive, .expect = courier_expect, .send = courier_send},
        .self = self,
        .session = session_stamp(lasting),
        .arena = arena};
    if (!take_stream(STDIN_FILENO, &worker.in, err) ||
        !take_stream(STDOUT_FILENO, &worker.out, err) || !watchdog_start(worker.in, 0, err))
        return false;
    while (pending >= 0 && queue_read(&worker.input, pending) > 0)
        continue;
    fd_close(&pending);
    /* Other frames are the rest of an offer that the last module did not wait for. */
    for (Frame frame; next_frame(&worker, &frame, err); arena_reset(arena))
        if (frame.kind == FRAME_REQUEST && !answer(&worker, &frame, err))
            break;
    queue_free(&worker.input);
    return err->kind == ERROR_INTERRUPTED;
}
