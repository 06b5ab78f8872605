/* Look-ahead: a request carries guesses of the next ones, which the host answers if that takes only
 * looking. An answer is used only for the very same request, and only while nothing has changed. */
#pragma once

#include "play/run/execution.h"

/* As `connections_call`, on the attempt's route. `*was_known` says that no request was sent. */
MUST_USE bool forecast_call(Attempt *attempt, Request request, Value **result, bool *was_known,
                            Error *err);
