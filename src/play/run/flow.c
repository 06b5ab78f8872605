#include "play/run/flow.h"

#include "base/interrupt.h"
#include "base/terminal.h"
#include "config/config.h"

#include <fnmatch.h>

SETTING(setting_gathering) = {
    .name = "DEFAULT_GATHERING",
    .env = WORDS("ANSIBLE_GATHERING", "MUSTER_GATHER_FACTS"),
    .key = "gather_facts",
    .ini = WORDS("defaults.gathering"),
    .fallback = "implicit",
    .choices = WORDS("implicit", "explicit", "smart"),
    .booleans = WORDS("explicit", "implicit"),
    .summary = "When plays gather facts: unless told not to, only when told, or once per host.",
};

void flow_fail_host(Flow flow, HostState *host) {
    host->in_play.failing = true;
    host->in_play.pardoned = false;
    host->in_play.removed |= !flow.rescuable;
    host->failed |= !flow.guarded;
}

static bool flow_steps(Flow flow, StepList steps, HostSet hosts, Error *err) {
    const Ahead *outer = flow.ahead;
    for (size_t i = 0; i < steps.count && hosts.count; i++) {
        Ahead ahead = ahead_after(steps, i, outer);
        Flow inner = flow;
        inner.ahead = &ahead;
        if (!flow_step(inner, steps.items[i], hosts, err))
            return false;
    }
    return true;
}

/* Lets the failing ones among `hosts` run again, and returns them. */
static HostSet suspend_failures(Flow flow, Arena *arena, HostSet hosts) {
    HostSet failing = {0};
    bool skipped = false;
    for (size_t i = 0; i < hosts.count; i++) {
        HostState *host = hosts.items[i];
        if (host->in_play.skips_guard) {
            host->in_play.skips_guard = false;
            flow_fail_host(flow, host);
            skipped = true;
        } else if (host->in_play.failing && !host->in_play.ended) {
            host->in_play.failing = false;
            vec_push(arena, &failing, host);
        }
    }
    if (skipped)
        play_list_remaining(flow.play_run);
    return failing;
}

static void resume_failures(Flow flow, HostSet failing) {
    for (size_t i = 0; i < failing.count; i++)
        if (!failing.items[i]->in_play.pardoned)
            flow_fail_host(flow, failing.items[i]);
    if (failing.count)
        play_list_remaining(flow.play_run);
}

static bool any_task(Flow flow, StepList steps, bool (*test)(Flow flow, const Step *task)) {
    for (size_t i = 0; i < steps.count; i++) {
        const Step *step = steps.items[i];
        bool is_task = step->kind != STEP_BLOCK && step->kind != STEP_ROLE;
        if (is_task ? test(flow, step)
                    : any_task(flow, step->steps, test) || any_task(flow, step->always, test))
            return true;
    }
    return false;
}

bool flow_selects(Flow flow, const Step *task) {
    SCRATCH(scratch);
    const Run *run = flow.play_run->run;
    Error ignored = {.arena = scratch};
    StrList tags;
    return task->is_handler ||
           !step_tags(run, flow.play_run->play, task, scratch, &tags, &ignored) ||
           tags_select(&run->options, tags);
}

static bool flow_block(Flow flow, const Step *block, HostSet hosts, Error *err) {
    if (!block->rescue.count && !block->always.count)
        return flow_steps(flow, block->steps, hosts, err);
    SCRATCH(scratch);
    hosts = host_set_active(scratch, hosts);
    Flow inner = flow;
    Ahead always = {block->always, flow.ahead};
    inner.ahead = &always;
    inner.guarded = true;
    /* A `rescue` of which tags leave nothing must not swallow the failure. */
    bool rescues = any_task(flow, block->rescue, flow_selects);
    inner.rescuable |= rescues;
    if (!flow_steps(inner, block->steps, hosts, err))
        return false;

    inner.rescuable = flow.rescuable;
    if (rescues && !flow_steps(inner, block->rescue, suspend_failures(inner, scratch, hosts), err))
        return false;
    HostSet failing = suspend_failures(flow, scratch, hosts);
    if (!flow_steps(flow, block->always, hosts, err))
        return false;
    resume_failures(flow, failing);
    return true;
}

static bool flow_role(Flow flow, const Step *step, HostSet hosts, Error *err) {
    SCRATCH(scratch);
    const Role *role = step->role;
    StepList dependencies = {.items = step->steps.items, .count = step->steps.count - 1};
    Ahead own = {{.items = step->steps.items + dependencies.count, .count = 1}, flow.ahead};
    Flow before = flow;
    before.ahead = &own;
    if (!flow_steps(before, dependencies, hosts, err))
        return false;
    HostSet due = {0};
    for (size_t i = 0; i < hosts.count; i++)
        if (host_is_active(hosts.items[i]) &&
            (role->allow_duplicates || host_role_progress(hosts.items[i], role) != ROLE_COMPLETE))
            vec_push(scratch, &due, hosts.items[i]);
    if (!flow_step(flow, step->steps.items[dependencies.count], due, err))
        return false;
    for (size_t i = 0; i < due.count; i++) {
        HostState *host = due.items[i];
        if (host->in_play.leaving == role)
            host->in_play.leaving = NULL;
        /* A role whose tasks were all skipped has not had its one run. */
        if (host_is_active(host) && host_role_progress(host, role) == ROLE_STARTED)
            host_set_role_progress(flow.play_run->play->arena, host, role, ROLE_COMPLETE);
    }
    return true;
}

static bool is_start(Flow flow, const Step *task) {
    SCRATCH(scratch);
    const char *start_at = flow.play_run->run->options.start_at_task;
    const char *titles[] = {value_text(step_own(task, KEY_NAME)).ptr,
                            step_title(scratch, NULL, task).ptr};
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        if (titles[i] && (!strcmp(start_at, titles[i]) || !fnmatch(start_at, titles[i], 0)))
            return true;
    return false;
}

static bool confirm_step(Run *run, const Step *task, Arena *arena, bool *wanted, Error *err) {
    Str answer, question = str_format(arena, "Perform task: TASK: %s (N)o/(y)es/(c)ontinue: ",
                                      step_title(arena, NULL, task).ptr);
    if (!terminal_ask(arena, question.ptr, false, &answer, err))
        return false;
    answer = str_ascii_lower(arena, str_trim(answer));
    run->stepping = !str_is_one_of(answer, WORDS("c", "continue"));
    *wanted = !run->stepping || str_is_one_of(answer, WORDS("y", "yes"));
    return true;
}

/* What tags, --start-at-task and --step say about a task. */
static bool is_wanted(Flow flow, const Step *task, HostSet hosts, Arena *arena, bool *wanted,
                      Error *err) {
    Run *run = flow.play_run->run;
    const Play *play = flow.play_run->play;
    StrList tags;
    *wanted = true;
    if (!task->is_handler) {
        if (!step_tags(run, play, task, arena, &tags, err))
            return false;
        *wanted = tags_select(&run->options, tags);
    }
    if (*wanted && hosts.items[0]->in_play.awaits_start && task != play->gather) {
        *wanted = is_start(flow, task);
        run->awaits_start &= !*wanted;
        for (size_t i = 0; i < hosts.count; i++)
            hosts.items[i]->in_play.awaits_start = !*wanted;
    }
    return !*wanted || !run->stepping || task->kind == STEP_META ||
           confirm_step(run, task, arena, wanted, err);
}

bool flow_step(Flow flow, const Step *step, HostSet hosts, Error *err) {
    if (step->kind == STEP_BLOCK)
        return flow_block(flow, step, hosts, err);
    if (step->kind == STEP_ROLE)
        return flow_role(flow, step, hosts, err);
    SCRATCH(scratch);
    bool wanted = false;
    hosts = host_set_active(scratch, hosts);
    if (hosts.count && !is_wanted(flow, step, hosts, scratch, &wanted, err))
        return false;
    if (wanted && !(step->kind == STEP_META ? flow_meta : flow_task)(flow, step, hosts, err))
        return false;
    return !interrupted() ||
           fail_as(err, ERROR_INTERRUPTED, (Pos){0}, "User interrupted execution");
}

bool flow_always_gathers(void) {
    return strcmp(config_string(&setting_gathering), "implicit") == 0;
}

static bool gather_facts(Flow flow, HostSet hosts, Error *err) {
    SCRATCH(scratch);
    const PlayRun *play_run = flow.play_run;
    Str policy = str_from(config_string(&setting_gathering));
    bool wanted = !str_is(policy, "explicit");
    Templar templar;
    if (!play_templar(play_run->run, play_run->play, play_run, NULL, scratch, &templar, err) ||
        !step_flag(&templar, play_run->play->root, KEY_GATHER_FACTS, &wanted, err))
        return false;
    HostSet due = {0};
    for (size_t i = 0; wanted && i < hosts.count; i++)
        if (!str_is(policy, "smart") || !hosts.items[i]->has_facts)
            vec_push(scratch, &due, hosts.items[i]);
    return flow_step(flow, play_run->play->gather, due, err);
}

/* Under `force_handlers`, the handlers after a section are its `always`. */
static bool flow_section(Flow flow, const Step *section, HostSet hosts, Error *err) {
    SCRATCH(scratch);
    hosts = host_set_active(scratch, hosts);
    Flow inner = flow;
    inner.guarded = flow.play_run->force_handlers;
    if (!flow_step(inner, section, hosts, err))
        return false;
    HostSet failing = inner.guarded ? suspend_failures(flow, scratch, hosts) : (HostSet){0};
    if (!handlers_flush(flow, hosts, err))
        return false;
    resume_failures(flow, failing);
    return true;
}

bool flow_play(PlayRun *play_run, HostSet hosts, Error *err) {
    Flow flow = {.play_run = play_run};
    StepList sections = play_run->play->sections;
    if (hosts.items[0]->in_play.awaits_start && !any_task(flow, sections, is_start))
        return true;
    if (!gather_facts(flow, hosts, err))
        return false;
    for (size_t i = 0; i < sections.count; i++) {
        Ahead ahead = ahead_after(sections, i, NULL);
        if (!flow_section((Flow){play_run, .ahead = &ahead}, sections.items[i], hosts, err))
            return false;
    }
    return true;
}
