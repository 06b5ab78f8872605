#include "fuzz.h"
#include "wire/frame.h"

static bool fuzz(Arena *arena, Str bytes, Error *err) {
    Frame frame;
    const Value *value;
    if (frame_parse(bytes, &frame, err))
        bytes = frame.payload;
    if (!wire_decode(arena, bytes, &value, err))
        return true;
    Buf again = {.arena = arena};
    wire_encode(&again, value);
    if (!wire_decode(arena, buf_str(&again), &value, err))
        __builtin_trap();
    return true;
}
