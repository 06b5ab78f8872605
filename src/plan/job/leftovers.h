/* Finds the processes of an effort whose driver died. They are known by an entry in their
 * environment, which they have from their first moment, and by the session that the driver noted,
 * which also covers a program that clears its environment or changes its user. */
#pragma once

#include "plan/model.h"

Str effort_marker(Arena *arena, Token effort);
/* Tells this process from any other that has had its id. Empty if it has ended. */
Str process_identity(Arena *arena, pid_t pid);

/* One of them, or 0. */
pid_t leftover_find(Token effort, Str identity);
/* Returns when all have ended, or on an interrupt. */
MUST_USE bool leftovers_await(Token effort, Str identity, Error *err);
/* Also waits for their end. False if there were none. */
bool leftovers_kill(Token effort, Str identity);
