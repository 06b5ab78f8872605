#include "plan/reconcile/inputs.h"

#include "value/convert.h"
#include "value/json.h"

const Value *record_outputs(Arena *arena, const ActionRecord *record) {
    const Value *outputs;
    return record->outputs.len && json_parse(arena, record->outputs, (JsonSource){0}, &outputs,
                                             &(Error){.arena = arena})
               ? outputs
               : &value_empty_map;
}

/* Otherwise they are left from an earlier success, and no longer true. */
static const Value *current_outputs(Arena *arena, const PlanState *state, size_t index) {
    const ActionRecord *record = &state->actions[index];
    bool are_current = record->status == PLAN_SUCCEEDED || record->status == PLAN_SUPERSEDED ||
                       record->status == PLAN_PENDING /* as a dry run foresees them */ ||
                       (record->status == PLAN_FAILED &&
                        state->plan->actions.items[index].nature != NATURE_OBSERVED);
    return are_current ? record_outputs(arena, record) : &value_empty_map;
}

/* What `.git` or `.actions.KEY` is. */
static const Value *reading_source(Arena *arena, const PlanState *state, const Reading *reading,
                                   Str message) {
    const ActionRecord *record = &state->actions[reading->action];
    const Value *outputs = current_outputs(arena, state, reading->action);
    if (!reading->key.ptr)
        return outputs;
    Value *view = map_new(arena);
    map_set(arena, view, "outputs", outputs);
    map_set(arena, view, "status", value_c_string(arena, plan_status_names[record->status]));
    map_set(arena, view, "message", value_string(arena, message));
    return view;
}

static void add_read_value(Buf *digest, const PlanState *state, const Reading *reading) {
    SCRATCH(scratch);
    /* A message is reworded even when nothing was done, so the revision stands for it. */
    const Value *value = reading_source(scratch, state, reading,
                                        str_from(state->actions[reading->action].revision.text));
    for (size_t i = 0; i < reading->path.count; i++)
        value = map_get_str(value, reading->path.items[i]);
    fingerprint_add(digest, value);
}

Value *inputs_common(Arena *arena, const Plan *plan) {
    Value *root = map_new(arena), *about = map_new(arena), *git = map_new(arena);
    map_set(arena, about, "name", value_string(arena, plan->own_name));
    map_set(arena, about, "folder", value_c_string(arena, plan->source.folder));
    if (plan->source.commit.len)
        map_set(arena, git, "commit", value_string(arena, plan->source.commit));
    map_set(arena, root, "vars", plan->variables);
    map_set(arena, root, "plan", about);
    map_set(arena, root, "git", git);
    return root;
}

static const Value *describe_failure(Arena *arena, Str action, Str message) {
    Value *failure = map_new(arena);
    map_set(arena, failure, "action", value_string(arena, action));
    map_set(arena, failure, "message", value_string(arena, message));
    return failure;
}

Value *inputs_gather(Arena *arena, const PlanState *state, size_t index, size_t cause) {
    const PlanAction *actions = state->plan->actions.items;
    Value *root = inputs_common(arena, state->plan), *others = map_new(arena);
    for (size_t i = 0; i < actions[index].readings.count; i++) {
        const Reading *reading = &actions[index].readings.items[i];
        map_set_str(arena, reading->key.ptr ? others : root,
                    reading->key.ptr ? reading->key : S("git"),
                    reading_source(arena, state, reading, state->actions[reading->action].message));
    }
    map_set(arena, root, "actions", others);
    if (cause != NO_ACTION)
        map_set(arena, root, "failure",
                describe_failure(arena, actions[cause].name, state->actions[cause].message));
    return root;
}

static const Value *nest(Arena *arena, StrList path, const Value *value) {
    for (size_t i = path.count; i-- > 0;) {
        Value *outer = map_new(arena);
        map_set_str(arena, outer, path.items[i], value);
        value = outer;
    }
    return value;
}

Value *inputs_stand_in(Arena *arena, const Plan *plan, size_t index) {
    const PlanAction *action = &plan->actions.items[index];
    const Value *unknown = value_borrow(arena, S("unknown"));
    Value *root = inputs_common(arena, plan), *secrets = map_new(arena);
    for (size_t i = 0; i < action->secrets.count; i++)
        map_set_str(arena, secrets, action->secrets.items[i], value_borrow(arena, S("made-up")));
    map_set(arena, root, "secrets", secrets);
    if (action->reads_failure)
        map_set(arena, root, "failure", describe_failure(arena, unknown->text, unknown->text));
    for (size_t i = 0; i < action->readings.count; i++) {
        const Reading *reading = &action->readings.items[i];
        Str outer[] = {reading->key.ptr ? S("actions") : S("git"), reading->key};
        root = map_merge_deep(arena, root,
                              nest(arena, (StrList){outer, reading->key.ptr ? 2 : 1},
                                   nest(arena, reading->path, unknown)));
    }
    return root;
}

Token inputs_fingerprint(const PlanState *state, size_t index, size_t cause) {
    SCRATCH(scratch);
    const PlanAction *action = &state->plan->actions.items[index];
    Buf digest = {.arena = scratch};
    StrList revisions = {0};
    buf_add_c(&digest, action->digest.text);
    /* The order in which they are named does not count. */
    for (size_t i = 0; i < action->named_dependencies; i++)
        vec_push(scratch, &revisions,
                 str_from(state->actions[action->dependencies.items[i]].revision.text));
    strlist_sort(revisions);
    buf_add(&digest, str_join(scratch, revisions, S("")));
    for (size_t i = 0; i < action->consumed_readings; i++)
        add_read_value(&digest, state, &action->readings.items[i]);
    if (cause != NO_ACTION) {
        const ActionRecord *failed = &state->actions[cause];
        buf_add(&digest, state->plan->actions.items[cause].name);
        int_write(&digest, failed->started_at);
        int_write(&digest, -failed->attempts);
    }
    return token_of(buf_str(&digest));
}

static void mark_dependencies(const Plan *plan, size_t index, bool *marks) {
    Indexes dependencies = plan->actions.items[index].dependencies;
    for (size_t i = 0; i < dependencies.count; i++)
        if (!marks[dependencies.items[i]]) {
            marks[dependencies.items[i]] = true;
            mark_dependencies(plan, dependencies.items[i], marks);
        }
}

Token inputs_before_approval(const PlanState *state, size_t index) {
    SCRATCH(scratch);
    const Plan *plan = state->plan;
    const PlanAction *actions = plan->actions.items;
    bool *is_before = arena_array(scratch, bool, plan->actions.count);
    for (size_t i = 0; i < plan->phases.items[actions[index].phase].first; i++)
        is_before[i] = !actions[i].is_remedy;
    mark_dependencies(plan, index, is_before);
    /* What follows the approval, and whatever that builds on. */
    bool *matters = arena_array(scratch, bool, plan->actions.count);
    for (size_t i = 0; i < plan->actions.count; i++)
        if (!is_before[i] && !actions[i].is_remedy) {
            mark_dependencies(plan, i, matters);
            matters[i] = true;
        }
    Buf digest = {.arena = scratch};
    for (size_t i = 0; i < plan->actions.count; i++) {
        if (is_before[i] && actions[i].executor->pin)
            fingerprint_add(&digest,
                            map_get(current_outputs(scratch, state, i), actions[i].executor->pin));
        for (size_t j = 0; j < actions[i].consumed_readings && matters[i] && i != index; j++) {
            const Reading *reading = &actions[i].readings.items[j];
            if (is_before[reading->action])
                add_read_value(&digest, state, reading);
        }
    }
    return token_of(buf_str(&digest));
}
