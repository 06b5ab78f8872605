/* A Plan object must hold all its records, so each action gets a share of the room in it. */
#pragma once

#include "plan/job/job.h"

/* Refuses a plan whose actions would each get too little. */
MUST_USE bool budget_check(const Plan *plan, Error *err);
/* How many bytes of an action's message the status keeps. */
size_t budget_for_message(const Plan *plan);
/* Whole characters of at most so many bytes, and "..." if that is not all. */
Str budget_cut(Arena *arena, Str text, size_t limit);
/* Drops the largest of the job's outputs until the rest fit, and says so in its message. */
void budget_trim_outputs(Job *job);
