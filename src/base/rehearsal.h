/* Work that is done early, only to guess what will be asked. It must leave no trace, so the few
 * places that could leave one ask here. What it finds out holds until the world changes. */
#pragma once

#include "base/error.h"

/* For the calling thread. Meanwhile it shows no warning. */
void rehearsal_begin(void);
void rehearsal_end(void);
bool rehearsal_is_on(void);

/* Comes before what must not be done early. In a rehearsal it fails, and spoils that. */
MUST_USE bool rehearsal_forbid(Error *err);
/* The same for reading a file, unless that is regular and small. */
MUST_USE bool rehearsal_forbid_reading(const char *path, Error *err);
/* Something was left undone or unsaid, so no cache may keep what was made since. */
bool rehearsal_is_spoiled(void);

/* Follows whatever may have changed anything on any machine, or has let time pass. */
void world_note_change(void);
uint64_t world_version(void);
