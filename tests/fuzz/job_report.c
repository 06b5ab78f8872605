#include "fuzz.h"
#include "operator/jobs/report.h"

#include <stdlib.h>

/* Whatever a program prints is read back as its log. */
static bool fuzz(Arena *arena, Str text, UNUSED Error *err) {
    Str line;
    Buf sent = {.arena = arena};
    report_read_note(arena, text);
    report_add_log(&sent, text);
    for (Str rest = buf_str(&sent); str_next_line(&rest, &line);) {
        const Value *note = report_read_note(arena, line);
        if (note && !(note->count == 1 && map_get(note, "log")))
            abort();
    }
    return true;
}
