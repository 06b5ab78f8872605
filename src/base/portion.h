/* The limits on what one input may cost suit a process that works for its own user. One that works
 * for many, who must not be able to harm each other, allows each input only a part. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Call it before any thread starts. */
void portion_limit_inputs(void);
bool portion_is_shared(void);
size_t portion_of(size_t whole);
