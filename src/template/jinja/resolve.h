#pragma once

#include "template/evaluation.h"

/* Brackets a call from outside the engine. Declare `Evaluation own;` and pass it to both. */
void evaluation_begin(Templar *templar, Evaluation *own);
/* Returns `done`. After the outermost failure, an undefined variable's error suggests a name. */
bool evaluation_end(Templar *templar, const Evaluation *own, bool done, Error *err);
/* Its memory and processor time. */
MUST_USE bool evaluation_check_cost(const Evaluation *evaluation, Error *err);
