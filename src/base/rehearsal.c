#include "base/rehearsal.h"

#include <stdatomic.h>
#include <sys/stat.h>

enum { LARGEST_FILE = 4 << 20 };

static _Thread_local enum { OFF, ON, SPOILED } state;
static _Atomic uint64_t version;

void rehearsal_begin(void) {
    state = ON;
}

void rehearsal_end(void) {
    state = OFF;
}

bool rehearsal_is_on(void) {
    return state != OFF;
}

bool rehearsal_forbid(Error *err) {
    if (state == OFF)
        return true;
    state = SPOILED;
    return fail(err, "this is not done early");
}

bool rehearsal_forbid_reading(const char *path, Error *err) {
    struct stat info;
    return state == OFF || stat(path, &info) < 0 ||
           (S_ISREG(info.st_mode) && info.st_size <= LARGEST_FILE) || rehearsal_forbid(err);
}

bool rehearsal_is_spoiled(void) {
    return state == SPOILED;
}

void world_note_change(void) {
    version++;
}

uint64_t world_version(void) {
    return version;
}
