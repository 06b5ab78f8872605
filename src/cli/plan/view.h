/* How a drive is shown as it happens: a live tree on a terminal, and else a line for each change.
 */
#pragma once

#include "plan/drive.h"

typedef struct {
    bool dry_run, watch;
    bool shows_logs;
    Str service_options; /* for the commands that are suggested */
} ViewOptions;

Spectator *view_new(Arena *arena, const ViewOptions *options);
/* Takes the live tree off the terminal. */
void view_close(Spectator *spectator);
