#include "plan/executor.h"
#include "plan/second_person.h"

typedef struct {
    bool approved, prevent_self_approval;
    const char *message, *approval_url;
} Pause;

static bool pause_prepare(UNUSED Job *job, const void *given, Error *err) {
    const Pause *args = given;
    return args->approved || fail(err, "approved can only be true");
}

EXECUTOR(executor_pause) = {
    .name = "pause",
    .summary = "Wait until a person runs `muster plan approve` or `reject`",
    .notes = "It waits without limit unless the action itself has a timeout, and a rejection stops "
             "the plan unless the action itself has another onFailure.",
    .outputs = "approvedBy",
    .args = ARGS(ARG_BOOL(Pause, approved, .fallback = "true",
                          .help = "The state that it waits for."),
                 ARG_STR(Pause, message, .help = "What the approver is asked."),
                 ARG_STR(Pause, approval_url, .help = "A link that is shown with the question."),
                 ARG_PREVENT_SELF_APPROVAL(Pause)),
    .args_size = sizeof(Pause),
    .nature = NATURE_APPROVAL,
    .prepare = pause_prepare,
};
