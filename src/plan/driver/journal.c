/* Gathers what happens to a plan until it is committed. */
#include "plan/driver/driver.h"

void journal_open(Driver *driver) {
    driver->journal =
        (Journal){.arena = arena_new(),
                  .is_dirty = arena_array(driver->arena, bool, driver->state.plan->actions.count)};
    arena_adopt(driver->arena, driver->journal.arena);
    driver->message_arena = arena_new();
    arena_adopt(driver->arena, driver->message_arena);
}

void journal_touch(Driver *driver, size_t index) {
    Journal *journal = &driver->journal;
    if (!journal->is_dirty[index])
        vec_push(journal->arena, &journal->dirty, index);
    journal->is_dirty[index] = true;
}

static void add_entry(Driver *driver, size_t index, Str event, Str detail) {
    Journal *journal = &driver->journal;
    const Plan *plan = driver->state.plan;
    vec_push(journal->arena, &journal->audit,
             (AuditEntry){.at = wall_milliseconds(),
                          .actor = driver->options->actor,
                          .event = event,
                          .plan = plan->name,
                          .action = index == NO_ACTION ? S("") : plan->actions.items[index].name,
                          .detail = str_copy(journal->arena, detail)});
}

void journal_note(Driver *driver, const char *event, Str detail) {
    driver->journal.plan_is_dirty = true;
    add_entry(driver, NO_ACTION, str_from(event), detail);
}

void journal_report(void *context, Change change, Str event, Str detail) {
    Driver *driver = context;
    Spectator *spectator = driver->options->spectator;
    SupervisorCounts *counts = driver->engine->options.counts;
    if (event.len) {
        journal_touch(driver, change.index);
        add_entry(driver, change.index, event, detail);
    }
    if (counts) {
        counts->succeeded_actions += str_is(event, "Succeeded");
        counts->failed_actions += str_is(event, "Failed");
    }
    if (spectator)
        spectator->changed(spectator, &driver->state, change);
}

void journal_write(Driver *driver, Writing writing) {
    Journal *journal = &driver->journal;
    Spectator *spectator = driver->options->spectator;
    if (spectator && !writing.name.len)
        spectator->logged(spectator, &driver->state, writing.index, writing.text);
    /* What room is left is for the results. */
    if (driver->fault.message.len)
        return;
    writing.name = str_copy(journal->arena, writing.name);
    writing.text = str_copy(journal->arena, writing.text);
    vec_push(journal->arena, &journal->writings, writing);
}

static void note_upkeep(Driver *driver) {
    PlanRecord *record = &driver->state.record;
    bool is_needed = reconciler_needs_upkeep(driver->reconciler);
    driver->journal.plan_is_dirty |= record->needs_upkeep != is_needed;
    record->needs_upkeep = is_needed;
}

void journal_set_status(Driver *driver, PlanStatus status, Str message) {
    PlanRecord *record = &driver->state.record;
    note_upkeep(driver);
    if (record->status == status && str_equal(record->message, message))
        return;
    arena_reset(driver->message_arena);
    record->status = status;
    record->message = str_copy(driver->message_arena, message);
    if (plan_status_is_final(status) && !record->finished_at)
        record->finished_at = wall_milliseconds();
    journal_note(driver, plan_status_names[status], message);
}

void journal_forget(Driver *driver, size_t index) {
    Journal *journal = &driver->journal;
    Str name = driver->state.plan->actions.items[index].name;
    size_t kept = 0;
    journal->is_dirty[index] = false;
    for (size_t i = 0; i < journal->audit.count; i++)
        if (!str_equal(journal->audit.items[i].action, name))
            journal->audit.items[kept++] = journal->audit.items[i];
    journal->audit.count = kept;
}
