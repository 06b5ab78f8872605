/* A message is its length, then one value. A call sends the function's name and its arguments.
 * Python replies with lists, each led by a word: "ask" and "warning", then "result" or "error". */
#include "plugin/helper.h"

#include "base/interrupt.h"
#include "plugin/helper_process.h"

#include <errno.h>
#include <sys/socket.h>

enum { MESSAGE_LIMIT = 1 << 30, NESTING_LIMIT = 50 };

typedef struct {
    Arena *arena;
    Caller *caller;
    Conversation conversation;
    Error *err;
} Exchange;

static bool transfer(const Exchange *exchange, short direction, char *bytes, size_t count) {
    int fd = exchange->conversation.fd;
    double deadline = exchange->caller->deadline;
    while (count) {
        ssize_t moved = direction == POLLIN ? recv(fd, bytes, count, MSG_DONTWAIT)
                                            : send(fd, bytes, count, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (moved > 0) {
            bytes += moved;
            count -= (size_t)moved;
        } else if (moved == 0 || errno != EAGAIN) {
            conversation_explain_end(&exchange->conversation, exchange->err);
            return false;
        } else if (!interruptible_poll(&(struct pollfd){fd, direction}, 1, deadline,
                                       exchange->err)) {
            return false;
        }
    }
    return true;
}

static void add_message(const Exchange *exchange, Buf *out, const Value *message) {
    size_t start = out->len;
    buf_repeat(out, 0, sizeof(uint64_t));
    wire_encode_with(out, message, &exchange->caller->extension);
    uint64_t length = out->len - start - sizeof length;
    memcpy(out->ptr + start, &length, sizeof length);
}

/* `second` may be NULL. */
static bool send_messages(const Exchange *exchange, const Value *first, const Value *second) {
    SCRATCH(scratch);
    Buf bytes = {.arena = scratch};
    add_message(exchange, &bytes, first);
    if (second)
        add_message(exchange, &bytes, second);
    return transfer(exchange, POLLOUT, bytes.ptr, bytes.len);
}

static bool receive_message(const Exchange *exchange, const Value **message) {
    uint64_t length;
    if (!transfer(exchange, POLLIN, (char *)&length, sizeof length))
        return false;
    if (length > MESSAGE_LIMIT)
        return fail(exchange->err, "Python gave more than %d MiB at once", MESSAGE_LIMIT >> 20);
    SCRATCH(scratch);
    char *bytes = arena_bytes(scratch, length);
    return transfer(exchange, POLLIN, bytes, length) &&
           wire_decode_with(exchange->arena, (Str){bytes, length}, &exchange->caller->extension,
                            message, exchange->err);
}

static bool answer(const Exchange *exchange, Str question, const Value *arguments) {
    Arena *arena = exchange->arena;
    Caller *caller = exchange->caller;
    Error why = {.arena = arena};
    const Value *value = NULL;
    bool answered = caller->answer(caller, question, arguments, &value, &why);
    if (!answered && (why.kind == ERROR_INTERRUPTED || why.kind == ERROR_TIMEOUT ||
                      why.kind == ERROR_UNREACHABLE))
        return fail_as(exchange->err, why.kind, why.pos, "%s", why.message.ptr);
    Value *reply = list_new(arena);
    list_push(arena, reply, value_bool(answered));
    list_push(arena, reply,
              !answered ? value_string(arena, why.message)
              : value   ? value
                        : &value_null);
    if (!answered)
        list_push(arena, reply, value_bool(why.kind == ERROR_UNDEFINED));
    return send_messages(exchange, reply, NULL);
}

/* `parts` are those of `describe` in python/failure.py. */
static bool fail_as_raised(const Value *const *parts, Error *err) {
    const char *message = parts[0]->text.ptr, *file = value_text(parts[2]).ptr;
    if (value_truthy(parts[1]))
        return fail_as(err, ERROR_UNDEFINED, (Pos){0}, "%s", message);
    return file ? fail(err, "%s (%s:%d)", message, file, (int)parts[3]->integer)
                : fail(err, "%s", message);
}

static bool converse(Exchange *exchange, const Value **out) {
    for (const Value *message; receive_message(exchange, &message);) {
        Str word = message->items[0]->text;
        const Value *const *parts = message->items + 1;
        if (str_is(word, "warning")) {
            warning("%s", parts[0]->text.ptr);
        } else if (str_is(word, "ask")) {
            if (!answer(exchange, parts[0]->text, parts[1]))
                return false;
        } else {
            conversation_finish(&exchange->conversation);
            *out = parts[0];
            return str_is(word, "result") || fail_as_raised(parts, exchange->err);
        }
    }
    return false;
}

bool helper_converse(Arena *arena, Caller *caller, const char *function, const Value *arguments,
                     const Value **out, Error *err) {
    static _Thread_local unsigned nesting;
    if (nesting == NESTING_LIMIT)
        return fail(err, "Python plugins call each other more than %d deep", NESTING_LIMIT);
    Exchange exchange = {arena, caller, {.fd = -1}, err};
    const Value *head = value_c_string(arena, function);
    nesting++;
    bool done = conversation_open(&exchange.conversation, err) &&
                send_messages(&exchange, head, arguments) && converse(&exchange, out);
    nesting--;
    conversation_drop(&exchange.conversation);
    return done;
}
