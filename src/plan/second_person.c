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

/* "ana" of "token:ana", "oidc:ana@example.org" and "ana@web1". */
static Str bare_name(Str actor) {
    size_t colon = str_find_last(actor, S(":"));
    actor = str_skip(actor, colon == STR_NOT_FOUND ? 0 : colon + 1);
    return str_slice(actor, 0, str_find(actor, S("@")));
}

/* An outside tool has its own names for people, so one that may be the submitter's counts as it. */
static bool may_be_same(Str submitter, Str actor) {
    if (!str_take_prefix(&actor, S(CALLBACK_ACTOR)))
        return str_equal(submitter, actor);
    return str_is(actor, CALLBACK_NOBODY) ||
           str_equal_folded(bare_name(submitter), bare_name(actor));
}

bool approval_excludes(const PlanRecord *plan, Str message, Str actor) {
    if (!str_starts_with(message, S(STRICT_HEADING)) &&
        !config_bool(&setting_prevent_self_approval))
        return false;
    for (Str rest = plan->submitters, submitter; str_next_line(&rest, &submitter);)
        if (may_be_same(submitter, actor))
            return true;
    return false;
}
