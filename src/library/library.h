/* Large libraries are called through tables, which each program fills in its own way:
 *     loaded.c  the controller loads them on first use, as linking them would slow every start
 *     linked.c  the full agent contains them
 *     absent.c  the small agent does without */
#pragma once

#include "base/error.h"

/* False only in the small agent. */
extern const bool libraries_available;
