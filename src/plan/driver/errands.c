/* Takes work to the workers, and their results back to the reconciler. */
#include "base/duration.h"
#include "plan/driver/driver.h"
#include "plan/job/leftovers.h"
#include "plan/reconcile/inputs.h"

#include <math.h>

/* Most programs end sooner, and noting their process would only cost a write. */
static const double NOTE_AFTER_SECONDS = 0.02;
enum { GIVING_UP_SECONDS = 10, LINGERING_SECONDS = 5, LONGEST_NOTICE_PAUSE_SECONDS = 60 };

bool action_is_detached(const Driver *driver, size_t index) {
    const PlanAction *action = &driver->state.plan->actions.items[index];
    Delegate *delegate = driver->engine->options.delegate;
    return action->executor->is_detached || (delegate && delegate->detaches(delegate, action));
}

static bool await_leftovers(Errand *errand) {
    Token effort = errand->leftover;
    pid_t pid = token_is_set(effort) ? leftover_find(effort, errand->process) : 0;
    if (!pid)
        return true;
    job_log(errand->job, "waiting for the process %d of the interrupted attempt to end", pid);
    if (leftovers_await(effort, errand->process, &errand->err))
        return true;
    if (errand->halt == ERRAND_TIMED_OUT || errand->halt == ERRAND_CANCELLED)
        leftovers_kill(effort, errand->process);
    return errand->halt == ERRAND_TIMED_OUT && !leftover_find(effort, errand->process);
}

static bool perform(Errand *errand) {
    if (errand->work.kind == WORK_ASSESS)
        return assess(errand->job, &errand->assessment, &errand->err);
    Delegate *delegate = errand->driver->engine->options.delegate;
    JobStep step = errand->purpose == ERRAND_WATCH ? JOB_WATCH
                   : errand->work.kind == WORK_ACT ? JOB_ACT
                                                   : JOB_OBSERVE;
    return delegate ? delegate->perform(delegate, errand->job, step, &errand->err)
                    : job_perform(errand->job, step, &errand->err);
}

static void run_errand(Chore *chore) {
    Errand *errand = (Errand *)chore;
    stop_obey(errand->stop);
    errand->succeeded =
        await_leftovers(errand) && (errand->work.kind == WORK_AWAIT || perform(errand));
    stop_obey(NULL);
}

static void enlist_to_start(Errand *errand) {
    Driver *driver = errand->driver;
    vec_push(driver->arena, &driver->starting, errand);
    driver->engine->starting++;
}

static void come_back(Chore *chore);

Errand *errand_new(Driver *driver, Purpose purpose, Work work) {
    Arena *arena = arena_new();
    const ActionRecord *record = &driver->state.actions[work.index];
    Errand *errand = arena_one(arena, Errand);
    Job *job = job_new(arena, &driver->host, work.index,
                       reconciler_inputs(driver->reconciler, arena, work.index));
    job->is_new = work.is_new;
    job->is_healing = work.is_healing;
    job->is_rejoining = work.is_rejoining;
    job->last_outputs = record_outputs(arena, record);
    job->inside->has_succeeded = record->status == PLAN_SUCCEEDED;
    job->inside->owner = errand;
    *errand = (Errand){{run_errand, come_back},
                       arena,
                       driver,
                       purpose,
                       job,
                       work,
                       .process = str_copy(arena, record->process),
                       .err = {.arena = arena}};
    if (purpose == ERRAND_WORK && (work.kind == WORK_AWAIT || work.is_healing))
        errand->leftover = record->effort;
    if (purpose == ERRAND_NOTICE)
        job->inside->effort = record->tried;
    if (work.deadline)
        errand->deadline =
            monotonic_seconds() + (double)(work.deadline - wall_milliseconds()) / 1000;
    driver->engine->watches += purpose == ERRAND_WATCH;
    driver->has_watched |= purpose == ERRAND_WATCH;
    enlist_to_start(errand);
    return errand;
}

static Errands *list_of(const Errand *errand) {
    return errand->purpose == ERRAND_WORK ? &errand->driver->active : &errand->driver->aside;
}

static Str describe_timeout(const Errand *errand) {
    Buf message = {.arena = errand->arena};
    buf_add_c(&message, "timed out after ");
    duration_write(&message, (int64_t)(errand->job->inside->action->policy.timeout * 1e9 + 0.5));
    if (errand->err.message.len && !str_ends_with(errand->err.message, S("interrupted")))
        buf_format(&message, ": %s", errand->err.message.ptr);
    return buf_str(&message);
}

static Result result_of(const Errand *errand) {
    Job *job = errand->job;
    Result result = {RESULT_DONE,
                     job->message,
                     buf_str(&job->diff),
                     job->outputs,
                     job->inside->superseded_by,
                     job->inside->has_edited_files,
                     .assessment = &errand->assessment};
    if (errand->succeeded) {
        bool is_observed = job->inside->action->nature == NATURE_OBSERVED;
        if (errand->work.kind == WORK_OBSERVE && job->differs && is_observed)
            result.kind = RESULT_DIFFERS;
        return result;
    }
    if (errand->cancelled_alone_by.ptr) {
        result.kind = RESULT_FAILED;
        result.message =
            str_format(errand->arena, "cancelled by %s", errand->cancelled_alone_by.ptr);
        result.is_last_attempt = true;
        return result;
    }
    bool is_stopped = errand->halt == ERRAND_CANCELLED || errand->halt == ERRAND_SUSPENDED;
    result.kind = is_stopped ? RESULT_STOPPED : RESULT_FAILED;
    result.message =
        errand->halt == ERRAND_TIMED_OUT ? describe_timeout(errand) : errand->err.message;
    return result;
}

static bool is_still_awaited(const Errand *notice) {
    const ActionRecord *record = &notice->driver->state.actions[notice->work.index];
    return record->status == PLAN_WAITING &&
           token_equal(record->tried, notice->job->inside->effort);
}

static void repeat_notice(const Errand *failed, Str cause) {
    Errand *errand = errand_new(failed->driver, ERRAND_NOTICE, failed->work);
    double pause = fmin(pow(2, failed->failures), LONGEST_NOTICE_PAUSE_SECONDS);
    errand->failures = failed->failures + 1;
    errand->is_dozing = true;
    errand->wake_at = deadline_after(pause);
    journal_write(failed->driver,
                  (Writing){failed->work.index, failed->attempt, wall_milliseconds(), S(""),
                            str_format(failed->arena, "%.*s; trying again in %.0fs\n",
                                       STR_ARG(cause), pause)});
}

/* Hands its result to the reconciler. It is then freed, or among those that are starting. */
static void finish(Errand *errand) {
    Driver *driver = errand->driver;
    size_t index = errand->work.index, at = 0;
    Result result = result_of(errand);
    Errands *list = list_of(errand);
    while (list->items[at] != errand)
        at++;
    list->items[at] = list->items[--list->count];
    engine_stir(driver);
    /* Somebody may be waiting to see their decision followed. */
    driver->is_urgent |= errand->job->inside->action->nature == NATURE_APPROVAL;
    if (errand->purpose == ERRAND_WATCH) {
        if (result.kind == RESULT_FAILED)
            warning("%s is no longer watched, only observed at intervals: %s",
                    errand->job->inside->action->name.ptr, result.message.ptr);
        reconciler_lose_watch(driver->reconciler, index);
        driver->engine->watches--;
    } else if (errand->purpose == ERRAND_NOTICE) {
        if (result.kind == RESULT_FAILED && is_still_awaited(errand))
            repeat_notice(errand, result.message);
    } else if (reconciler_finish(driver->reconciler, index, &result, wall_milliseconds())) {
        errand->work.kind = WORK_ACT;
        errand->job->message = (Str){0};
        errand->leftover = (Token){0};
        enlist_to_start(errand);
        return;
    }
    arena_free(errand->arena);
}

static void finish_unrun(Errand *errand) {
    errand->succeeded = false;
    finish(errand);
}

static void give_thread(Errand *errand) {
    errand->is_dozing = errand->was_called = errand->job->inside->is_dozing = false;
    errand->wake_at = 0;
    errand->started = monotonic_seconds();
    Stop *stop;
    if (!errand->stop && stop_new(errand->arena, &stop, &errand->err))
        stop_shelter(errand->stop = stop);
    if (!errand->stop ||
        !workers_start(errand->driver->engine->workers, &errand->chore, &errand->err))
        finish_unrun(errand);
    else
        room_take(errand);
}

/* Its Stop is not raised yet, as it may have to reach what runs elsewhere. */
static void call_to_give_up(Errand *errand) {
    errand->job->inside->is_abandoned = errand->is_last_call = true;
    errand->stop = NULL;
    errand->deadline = deadline_after(GIVING_UP_SECONDS);
    give_thread(errand);
}

static void end_doze(Errand *errand) {
    if (errand->purpose == ERRAND_WORK && errand->halt != ERRAND_SUSPENDED && !errand->is_last_call)
        call_to_give_up(errand);
    else
        finish_unrun(errand);
}

static void come_back(Chore *chore) {
    Errand *errand = (Errand *)chore;
    const JobInside *inside = errand->job->inside;
    room_give_back(errand);
    if (!errand->succeeded || !inside->is_dozing) {
        finish(errand);
        return;
    }
    engine_stir(errand->driver);
    errand->is_dozing = errand->job->is_rejoining = true;
    errand->err = (Error){.arena = errand->arena};
    errand->note_at = 0;
    errand->wake_at = errand->was_called ? errand->started : deadline_after(inside->doze_seconds);
    if (errand->halt != ERRAND_GOES_ON)
        end_doze(errand);
}

void errand_start(Errand *errand) {
    Driver *driver = errand->driver;
    const ActionRecord *record = &driver->state.actions[errand->work.index];
    vec_push(driver->arena, list_of(errand), errand);
    errand->attempt = record->attempts;
    if (errand->purpose == ERRAND_WORK && errand->work.kind == WORK_ACT) {
        errand->job->inside->effort = record->effort;
        errand->note_at = deadline_after(NOTE_AFTER_SECONDS);
    }
    if (errand->purpose != ERRAND_WORK && driver->is_ending) {
        errand->halt = ERRAND_SUSPENDED;
        finish_unrun(errand);
    } else if (errand->work.is_abandoned) {
        errand->halt = ERRAND_CANCELLED;
        call_to_give_up(errand);
    } else if (errand->work.is_rejoining && errand->deadline > 0 &&
               monotonic_seconds() >= errand->deadline) {
        errand->halt = ERRAND_TIMED_OUT;
        call_to_give_up(errand);
    } else if (!errand->is_dozing) {
        give_thread(errand);
    }
}

void errand_halt(Errand *errand, Halt halt) {
    if (errand->halt == ERRAND_GOES_ON) {
        errand->halt = halt;
        errand->job->inside->is_abandoned = halt != ERRAND_SUSPENDED;
    }
    if (errand->is_dozing)
        end_doze(errand);
    else
        stop_raise(errand->stop);
}

/* A custom executor may give its result only once, so that is waited for a little. */
void errand_leave(Errand *errand) {
    if (errand->work.kind == WORK_ACT && errand->job->inside->action->executor->is_custom)
        errand->leave_at = deadline_after(LINGERING_SECONDS);
    else if (errand->work.kind != WORK_ACT ||
             action_is_detached(errand->driver, errand->work.index))
        errand_halt(errand, ERRAND_SUSPENDED);
}

void errand_call(Errand *errand) {
    errand->was_called = true;
    if (errand->is_dozing)
        errand->wake_at = errand->started;
}

/* An executor may run several programs, so this is looked at again, ever more rarely. */
static void note_process(Errand *errand, double now) {
    SCRATCH(scratch);
    int pid = errand->job->inside->process;
    errand->note_at = now + fmax(now - errand->started, NOTE_AFTER_SECONDS);
    if (!pid || pid == errand->noted_process)
        return;
    errand->noted_process = pid;
    reconciler_note_process(errand->driver->reconciler, errand->work.index,
                            process_identity(scratch, pid));
    journal_touch(errand->driver, errand->work.index);
}

static bool is_due(double moment, double now) {
    return moment > 0 && now >= moment;
}

static void tend(Errand *errand, double now) {
    if (is_due(errand->deadline, now)) {
        errand->deadline = 0;
        errand_halt(errand, ERRAND_TIMED_OUT);
    } else if (is_due(errand->leave_at, now)) {
        /* One that has a thread may be waiting for a direct result. */
        errand->leave_at = now + 1;
        if (errand->is_dozing)
            errand_halt(errand, ERRAND_SUSPENDED);
    } else if (is_due(errand->note_at, now)) {
        note_process(errand, now);
    } else if (is_due(errand->wake_at, now)) {
        if (errand->purpose == ERRAND_NOTICE && !is_still_awaited(errand))
            errand_halt(errand, ERRAND_SUSPENDED);
        else
            give_thread(errand);
    }
}

/* From the end, since one that finishes gives its place to the last. */
void errands_tend(Driver *driver) {
    double now = monotonic_seconds();
    for (size_t i = driver->active.count; i-- > 0;)
        tend(driver->active.items[i], now);
    for (size_t i = driver->aside.count; i-- > 0;)
        tend(driver->aside.items[i], now);
}

static double earliest_of(Errands errands) {
    double earliest = 0;
    for (size_t i = 0; i < errands.count; i++) {
        const Errand *errand = errands.items[i];
        earliest = deadline_sooner(
            deadline_sooner(deadline_sooner(earliest, errand->leave_at), errand->wake_at),
            deadline_sooner(errand->deadline, errand->note_at));
    }
    return earliest;
}

double errands_wake_time(const Driver *driver) {
    return deadline_sooner(earliest_of(driver->active), earliest_of(driver->aside));
}
