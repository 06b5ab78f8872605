#include "operator/jobs/report.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Whatever a program prints is read back as its log. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCRATCH(arena);
    Str text = {(const char *)data, size}, line;
    Buf sent = {.arena = arena};
    report_read_note(arena, text);
    report_add_log(&sent, text);
    for (Str rest = buf_str(&sent); str_next_line(&rest, &line);) {
        const Value *note = report_read_note(arena, line);
        if (note && !(note->count == 1 && map_get(note, "log")))
            abort();
    }
    return 0;
}
