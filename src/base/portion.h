/* The limits on what one input may cost suit a process that works for its own user. One that works
 * for many, who must not be able to harm each other, allows each input only a part. */
#pragma once

#include "base/error.h"

/* Call it before any thread starts. */
void portion_limit_inputs(void);
bool portion_is_shared(void);
size_t portion_of(size_t whole);

/* In a shared process, a thread has a few seconds of processor time between these two. */
void portion_start_clock(void);
void portion_stop_clock(void);
MUST_USE bool portion_check_clock(Error *err);
