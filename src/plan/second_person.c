#include "plan/second_person.h"

#include "config/config.h"
#include "value/convert.h"

#define STRICT_HEADING PLAN_ASKS_APPROVAL " by someone other than its submitter"

SETTING(setting_prevent_self_approval) = {
    .name = "SERVER_PREVENT_SELF_APPROVAL",
    .type = SETTING_BOOL,
    .env = WORDS("MUSTER_SERVER_PREVENT_SELF_APPROVAL"),
    .key = "server.prevent_self_approval",
    .fallback = "false",
    .summary = "Every approval needs someone who has not submitted the plan.",
};

Str approval_heading(Str prevent_self_approval) {
    SCRATCH(scratch);
    bool is_asked = false;
    if (prevent_self_approval.len &&
        !value_to_bool(value_string(scratch, prevent_self_approval), &is_asked))
        is_asked = true;
    return is_asked || config_bool(&setting_prevent_self_approval) ? S(STRICT_HEADING)
                                                                   : S(PLAN_ASKS_APPROVAL);
}

bool approval_excludes(const PlanRecord *plan, Str message, Str actor) {
    if (!str_starts_with(message, S(STRICT_HEADING)) &&
        !config_bool(&setting_prevent_self_approval))
        return false;
    /* Newer content has replaced the list of submitters, and will void this approval anyway. */
    if (token_is_set(plan->submitted_digest) && !token_equal(plan->submitted_digest, plan->digest))
        return true;
    for (Str rest = plan->submitters, submitter; str_next_line(&rest, &submitter);)
        if (str_equal(submitter, actor))
            return true;
    return false;
}
