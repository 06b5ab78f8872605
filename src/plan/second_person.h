/* An approval may need someone who has not submitted the plan. */
#pragma once

#include "plan/state.h"

/* Before the name that a callback gives for who has decided, which nobody has checked. */
#define CALLBACK_ACTOR "callback:"
#define CALLBACK_NOBODY "unnamed"

/* The parameter that asks for this, for each executor of approvals. */
#define ARG_PREVENT_SELF_APPROVAL(Struct)                                                          \
    ARG_BOOL(Struct, prevent_self_approval, .fallback = "false",                                   \
             .help = "Nobody who has submitted this content of the plan may approve it.")

/* How the message of a waiting approval starts, given the text of that parameter. The message is
 * the record of the demand, so that whoever decides needs neither the plan nor its settings. */
Str approval_heading(Str prevent_self_approval);
/* Whether `actor` may not approve an action that waits with this message. */
bool approval_excludes(const PlanRecord *plan, Str message, Str actor);
