#include "module/packages/tool.h"

#include "base/interrupt.h"

static const double lock_retry_seconds = 0.25;

const PackageTool debian_tool = {"apt", WORDS("Could not get lock", "locked by another process")};

static bool lock_is_held(const PackageTool *tool, const Outcome *outcome) {
    return outcome->status != 0 && (str_contains_any(outcome->err, tool->lock_signs) ||
                                    str_contains_any(outcome->out, tool->lock_signs));
}

bool tool_try(Task *task, const PackageTool *tool, int64_t lock_seconds, Program program,
              Outcome *outcome, Error *err) {
    program.env = WORDS("DEBIAN_FRONTEND=noninteractive", "DEBIAN_PRIORITY=critical",
                        "LANG=C.UTF-8", "LC_ALL=C.UTF-8", "LANGUAGE=C.UTF-8");
    program.must_finish = true;
    double deadline = monotonic_seconds() + (double)lock_seconds;
    while (task_try(task, program, outcome, err)) {
        if (!lock_is_held(tool, outcome))
            return true;
        if (monotonic_seconds() >= deadline)
            return fail(err, "Failed to lock %s for exclusive operation: %.*s", tool->name,
                        STR_ARG(outcome_complaint(outcome)));
        if (!interruptible_sleep(lock_retry_seconds, err))
            return false;
    }
    return false;
}

bool tool_run(Task *task, const PackageTool *tool, Program program, Outcome *outcome, Error *err) {
    Outcome ran;
    if (!tool_try(task, tool, PACKAGE_LOCK_SECONDS, program, &ran, err))
        return false;
    if (outcome)
        *outcome = ran;
    return ran.status == 0 ||
           tool_fail(task, str_format(task->arena, "%s failed", program.argv[0]).ptr, &ran, err);
}

void tool_report(Task *task, const Outcome *outcome) {
    task_append_text(task, "stdout", outcome->out);
    task_append_text(task, "stderr", outcome->err);
}

bool tool_fail(Task *task, const char *what, const Outcome *outcome, Error *err) {
    tool_report(task, outcome);
    task_set_int(task, "rc", outcome->status);
    return fail(err, "%s: %.*s", what, STR_ARG(outcome_complaint(outcome)));
}

void task_diff_lines(Task *task, const Value *lines) {
    Buf text = {.arena = task->arena};
    for (size_t i = 0; i < list_count(lines); i++)
        buf_format(&text, "%s\n", lines->items[i]->text.ptr);
    task_diff_prepared(task, buf_str(&text));
}

const char *const package_states[] = {PACKAGE_STATES, NULL};

PackageGoal package_goal(int state) {
    Str name = str_from(state == CHOICE_UNSET ? NULL : package_states[state]);
    if (str_is_one_of(name, WORDS("absent", "removed")))
        return GOAL_ABSENT;
    return str_is(name, "latest") ? GOAL_LATEST : GOAL_PRESENT;
}

StrList package_names(Arena *arena, StrList given) {
    StrList names = {0};
    for (size_t i = 0; i < given.count; i++)
        if (str_trim(given.items[i]).len)
            vec_push(arena, &names, str_copy(arena, str_trim(given.items[i])));
    return names;
}
