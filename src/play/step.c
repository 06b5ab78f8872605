#include "play/step.h"

#include "base/path.h"
#include "module/module.h"
#include "value/convert.h"

_Static_assert(KEY_COUNT < 128, "a step has one bit for each keyword");

Step *step_new(Arena *arena, StepKind kind, const Step *parent, Pos pos) {
    Step *step = arena_one(arena, Step);
    *step = (Step){.kind = kind, .pos = pos, .parent = parent, .args = &value_empty_map};
    if (parent) {
        step->role = parent->role;
        step->is_handler = parent->is_handler;
    }
    return step;
}

static bool step_has(const Step *step, Keyword keyword) {
    return step->present[keyword / 64] >> keyword % 64 & 1;
}

static size_t slot_of(const Step *step, Keyword keyword) {
    uint64_t lower = step->present[keyword / 64] & ((1ULL << keyword % 64) - 1);
    return (size_t)__builtin_popcountll(lower) +
           (keyword < 64 ? 0 : (size_t)__builtin_popcountll(step->present[0]));
}

void step_set(Arena *arena, Step *step, Keyword keyword, const Value *value) {
    size_t slot = slot_of(step, keyword), count = slot_of(step, KEY_COUNT);
    if (!step_has(step, keyword)) {
        step->values =
            arena_grow(arena, step->values, count * sizeof(Value *), (count + 1) * sizeof(Value *));
        memmove(step->values + slot + 1, step->values + slot, (count - slot) * sizeof(Value *));
        step->present[keyword / 64] |= 1ULL << keyword % 64;
    }
    step->values[slot] = value;
}

const Value *step_own(const Step *step, Keyword keyword) {
    return step_has(step, keyword) ? step->values[slot_of(step, keyword)] : NULL;
}

/* The nearest step, from `step` outwards, whose `keyword` applies. */
static const Step *holder_of(const Step *step, Keyword keyword) {
    while (step && !step_has(step, keyword))
        step = keyword_is_inherited(keyword) ? step->parent : NULL;
    return step;
}

const Value *step_raw(const Step *step, Keyword keyword) {
    step = holder_of(step, keyword);
    return step ? step_own(step, keyword) : NULL;
}

ValueList step_gather(Arena *arena, const Step *step, Keyword keyword) {
    step = holder_of(step, keyword);
    if (!step)
        return (ValueList){0};
    ValueList all = step_gather(arena, step->parent, keyword);
    const Value *own = step_own(step, keyword);
    for (size_t i = 0; i < list_count(own); i++)
        vec_push(arena, &all, own->items[i]);
    return all;
}

bool step_value(Templar *templar, const Step *step, Keyword keyword, const Value **out,
                Error *err) {
    while ((step = holder_of(step, keyword))) {
        const Value *raw = step_own(step, keyword), *value;
        if (!template_resolve(templar, raw, &value, err))
            return fail_context(err, "Error processing keyword '%s'", keyword_name(keyword));
        if (!value_is_none(value)) {
            if (!keyword_convert(templar->arena, keyword, &value, err))
                return fail_located(err, value_pos(raw));
            *out = value;
            break;
        }
        /* A null undoes what is inherited, but no protection. */
        if (value && keyword != KEY_NO_LOG && keyword != KEY_CHECK_MODE)
            break;
        step = keyword_is_inherited(keyword) ? step->parent : NULL;
    }
    return true;
}

bool step_flag(Templar *templar, const Step *step, Keyword keyword, bool *out, Error *err) {
    const Value *value = value_bool(*out);
    if (!step_value(templar, step, keyword, &value, err))
        return false;
    *out = value->boolean;
    return true;
}

bool step_integer(Templar *templar, const Step *step, Keyword keyword, int64_t *out, Error *err) {
    const Value *value = NULL;
    if (!step_value(templar, step, keyword, &value, err))
        return false;
    if (value)
        *out = value->integer;
    return true;
}

Str step_title(Arena *arena, Templar *templar, const Step *step) {
    const Value *name = step_own(step, KEY_NAME);
    if (name && templar)
        name = template_resolve_lenient(templar, name);
    Str title = value_is_none(name) ? (Str){0} : value_to_str(arena, name);
    const Value *role_asked = map_get(step->args, "name");
    if (!title.len && step->kind == STEP_INCLUDE_ROLE && role_asked)
        return str_format(arena, "%s : %s", step->action->text.ptr,
                          value_to_str(arena, role_asked).ptr);
    if (!title.len)
        title = value_text(step->action);
    if (!step->role || step->kind == STEP_INCLUDE_ROLE)
        return title;
    return str_format(arena, "%s : %.*s", step->role->name->text.ptr, STR_ARG(title));
}

static void add_folder(Arena *arena, Value *folders, const Value *folder) {
    if (!list_has(folders, folder))
        list_push(arena, folders, folder);
}

const Value *step_search_path(Arena *arena, const Step *step, const char *playbook_folder) {
    Value *folders = list_new(arena);
    for (const Role *role = step->role; role; role = role->parent)
        add_folder(arena, folders, role->path);
    if (step->pos.file)
        add_folder(arena, folders, value_c_string(arena, path_parent(arena, step->pos.file)));
    add_folder(arena, folders, value_c_string(arena, playbook_folder));
    return folders;
}

bool action_is(const Value *action, const char *name) {
    return module_name_matches(value_text(action), name, NULL);
}

StrList handler_spellings(Arena *arena, const Role *role, Str name) {
    StrList spellings = {0};
    if (name.len)
        vec_push(arena, &spellings, name);
    for (int i = 0; name.len && role && i < 2; i++) {
        const Value *prefix = i ? role->short_name : role->name;
        vec_push(arena, &spellings,
                 str_format(arena, "%s : %.*s", prefix->text.ptr, STR_ARG(name)));
    }
    return spellings;
}
