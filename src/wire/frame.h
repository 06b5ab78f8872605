/* The protocol between the controller and the agent.
 *
 * A login runs one agent, the hub. Each numbered channel through it leads to a worker: another
 * agent, perhaps of another user, that runs one module at a time. The hub handles the first four
 * kinds of frame and passes on the rest unread. */
#pragma once

#include "wire/codec.h"

typedef enum {
    FRAME_INCOMPLETE, /* not a frame: more bytes must come */
    FRAME_PING,       /* on channel 0; the hub sends it back */
    FRAME_OPEN,       /* starts a worker: see `bootstrap_worker` */
    FRAME_CLOSE,      /* stops the worker, and the module that it runs */
    FRAME_CLOSED,     /* the worker is gone: {reason, delivered (requests), silent (become hung)} */
    FRAME_REQUEST,    /* a map: see `request_value` in host/call.c */
    FRAME_RESULT,     /* the module's result, which ends the request */
    FRAME_WANT,       /* a list of the offers that the worker wants next */
    FRAME_DATA,       /* bytes of a file, in either direction */
    FRAME_END,        /* an offer ends: null, or why it could not be read */
    FRAME_CREDIT,     /* the worker has taken so many more bytes of DATA and END frames */
    FRAME_KIND_COUNT,
} FrameKind;

enum {
    FRAME_HEADER_SIZE = 8,
    FRAME_LIMIT = 256 << 20,
    FRAME_CHUNK = 64 << 10, /* the most of a file in one frame */
    /* How far offers may run ahead of the worker. The hub holds them, so that one slow worker
     * never delays the frames of another. */
    FRAME_WINDOW = 4 << 20,
    CHANNEL_LIMIT = 1 << 12,
};

typedef struct {
    FrameKind kind;
    unsigned channel;
    Str payload;
    Str whole; /* with its header */
} Frame;

/* Reads the frame at the start of `bytes`, without copying. False if they cannot be one. */
MUST_USE bool frame_parse(Str bytes, Frame *frame, Error *err);
/* Appends a frame whose payload is `value`. False if it is too large. */
MUST_USE bool frame_add(Buf *out, FrameKind kind, unsigned channel, const Value *value, Error *err);
/* Appends a DATA frame with the next chunk of `text`, which it takes off. */
void frame_add_text(Buf *out, unsigned channel, Str *text);
/* Appends a DATA frame with the next chunk of a file, or sets `*ended`. */
MUST_USE bool frame_add_file(Buf *out, unsigned channel, int fd, const char *name, bool *ended,
                             Error *err);
