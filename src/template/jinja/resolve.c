/* Evaluating the templates inside values, when they are reached. */
#include "template/jinja/resolve.h"

#include "base/interrupt.h"
#include "base/portion.h"
#include "base/suggest.h"
#include "template/dialect.h"
#include "template/go/go.h"
#include "template/jinja/cache.h"
#include "template/jinja/run.h"
#include "template/rewrite.h"

static const size_t MEMORY_LIMIT = (size_t)2 << 30;

/* Entering another template takes the stack of about this many nodes. */
enum { TEMPLATE_DEPTH = 2 };

bool evaluation_check_cost(const Evaluation *evaluation, Error *err) {
    size_t limit = portion_of(MEMORY_LIMIT);
    if (arena_size(evaluation->arena) - evaluation->memory_at_start > limit)
        return fail(err, "the template takes more than %zu MiB of memory", limit >> 20);
    return portion_check_clock(err);
}

static bool is_within_limits(const Evaluation *evaluation, Error *err) {
    if (evaluation->depth > EVALUATION_DEPTH_LIMIT)
        return fail(err, "Recursive loop detected in template: it nests more than %d deep",
                    EVALUATION_DEPTH_LIMIT);
    size_t steps = portion_of(EVALUATION_STEP_LIMIT);
    if (evaluation->steps > steps)
        return fail(err, "the template takes more than %zu steps", steps);
    return evaluation_check_cost(evaluation, err) &&
           (!interrupted() || fail_as(err, ERROR_INTERRUPTED, (Pos){0}, "interrupted"));
}

bool evaluation_check_limits(Evaluation *evaluation, Error *err) {
    bool within = is_within_limits(evaluation, err);
    evaluation->is_spent |= !within;
    return within;
}

bool evaluation_defer(Templar *templar, const Error *err, const Value **out) {
    return !templar->evaluation->is_spent && err->kind != ERROR_INTERRUPTED &&
           op_give(out, undefined_from_error(templar->arena, err));
}

void evaluation_begin(Templar *templar, Evaluation *own) {
    if (templar->evaluation)
        return;
    /* In a process that many share, what earlier templates left in the arena counts too. */
    *own = (Evaluation){.arena = templar->arena,
                        .memory_at_start = portion_is_shared() ? 0 : arena_size(templar->arena)};
    templar->evaluation = own;
}

static void suggest_variable(const Templar *templar, Error *err) {
    Suggestion near = {.typed = err->message};
    if (!templar->vars || !str_take_prefix(&near.typed, S("'")) ||
        !str_take_suffix(&near.typed, S("' is undefined")))
        return;
    Value *names = map_new(templar->arena);
    templar->vars->list(templar->vars, templar->arena, names);
    for (size_t i = 0; i < names->count; i++)
        suggestion_offer(&near, value_text(names->entries[i].key));
    err->message =
        str_format(err->arena, "%s%s", err->message.ptr, suggestion_text(err->arena, &near));
}

bool evaluation_end(Templar *templar, const Evaluation *own, bool done, Error *err) {
    if (templar->evaluation != own)
        return done;
    templar->evaluation = NULL;
    if (!done && err->kind == ERROR_UNDEFINED)
        suggest_variable(templar, err);
    return done;
}

/* What a value came to. Without this, variables that each use the one before twice would take
 * exponential time. */
typedef struct Remembered {
    Lazy lazy;
    const Value *result;
    size_t only_in_run; /* 0 unless chance or the world had a part in it */
} Remembered;

static Remembered **find_slot(const Evaluation *evaluation, Lazy lazy) {
    size_t mask = evaluation->remembered_capacity - 1;
    size_t at = (((uintptr_t)lazy.value + 31 * (uintptr_t)lazy.vars) * 0x9E3779B97F4A7C15U) >> 32;
    for (;; at++) {
        Remembered **slot = &evaluation->remembered[at & mask];
        if (!*slot || ((*slot)->lazy.value == lazy.value && (*slot)->lazy.vars == lazy.vars))
            return slot;
    }
}

static void remember(Evaluation *evaluation, Remembered entry) {
    if (evaluation->remembered_count * 2 >= evaluation->remembered_capacity) {
        Remembered **old = evaluation->remembered;
        size_t old_capacity = evaluation->remembered_capacity;
        evaluation->remembered_capacity = MAX(old_capacity * 4, (size_t)8);
        evaluation->remembered =
            arena_array(evaluation->arena, Remembered *, evaluation->remembered_capacity);
        for (size_t i = 0; i < old_capacity; i++)
            if (old[i])
                *find_slot(evaluation, old[i]->lazy) = old[i];
    }
    Remembered **slot = find_slot(evaluation, entry.lazy);
    evaluation->remembered_count += !*slot;
    *slot = arena_one(evaluation->arena, Remembered);
    **slot = entry;
}

static const Value *recall(Evaluation *evaluation, Lazy lazy) {
    const Remembered *entry = evaluation->remembered ? *find_slot(evaluation, lazy) : NULL;
    if (!entry || (entry->only_in_run && entry->only_in_run != evaluation->current_run))
        return NULL;
    evaluation->impure_calls += entry->only_in_run != 0;
    return entry->result;
}

static void write_cycle(Buf *out, const Pending *pending, const Pending *start) {
    if (pending == start)
        return;
    write_cycle(out, pending->outer, start);
    buf_format(out, " -> %.*s", STR_ARG(pending->name));
}

static bool check_cycle(const Pending *pending, Error *err) {
    const Pending *same = pending->outer;
    while (same && (same->raw != pending->raw || same->vars != pending->vars ||
                    same->only_opens != pending->only_opens))
        same = same->outer;
    if (!same)
        return true;
    Buf cycle = {.arena = err->arena};
    write_cycle(&cycle, pending, same);
    return fail_at(err, value_pos(pending->raw), "Recursive loop detected in template: %.*s%s",
                   STR_ARG(pending->name), buf_str(&cycle).ptr);
}

static bool decrypt(Templar *templar, const Value *secret, const Value **out, Error *err) {
    Str text;
    if (!loader_decrypt(template_env_loader(templar->env), templar->arena, secret, &text, err))
        return op_give(out, undefined_from_secret(templar->arena, err, secret));
    return op_give(out, value_decrypted(templar->arena, text, secret->text));
}

static bool run_string(Templar *templar, const Value *raw, const Value **out, Error *err) {
    const Template *jinja;
    GoTemplate go;
    if (template_is_go(templar->env, raw))
        return go_compile(templar->env, (GoSource){raw->text, value_pos(raw)}, &go, err) &&
               go_evaluate(templar, &go, NULL, out, err);
    return template_compile(templar->env, raw->text, SOURCE_STRING, &syntax_default, NULL, &jinja,
                            err) &&
           run_template(templar, jinja, value_pos(raw), NULL, out, err);
}

static bool evaluate_string(Templar *templar, const Value *raw, const Value **out, Error *err) {
    Evaluation *evaluation = templar->evaluation;
    if (raw->flags & VALUE_VAULT)
        return decrypt(templar, raw, out, err);
    Pending pending = {evaluation->pending, raw, templar->vars, evaluation->variable};
    if (!check_cycle(&pending, err))
        return false;
    evaluation->pending = &pending;
    bool done = run_string(templar, raw, out, err);
    evaluation->pending = pending.outer;
    evaluation->variable = pending.name;
    return done;
}

static bool evaluate_child(Rewrite *rewrite, const Value *raw, const Value **out, Error *err) {
    return op_evaluate(rewrite->templar, raw, out, err);
}

static bool evaluate_once(Templar *templar, Lazy lazy, const Value **out, Error *err) {
    Evaluation *evaluation = templar->evaluation;
    if ((*out = recall(evaluation, lazy)))
        return true;
    size_t impure_calls = evaluation->impure_calls;
    const Vars *outer_vars = templar->vars;
    templar->vars = lazy.vars;
    evaluation->depth += TEMPLATE_DEPTH;
    bool done = lazy.value->kind == VALUE_STRING
                    ? evaluate_string(templar, lazy.value, out, err)
                    : rewrite_children(&(Rewrite){templar, evaluate_child, .copy_all = true},
                                       lazy.value, out, err);
    evaluation->depth -= TEMPLATE_DEPTH;
    templar->vars = outer_vars;
    if (!done)
        return fail_located(err, value_pos(lazy.value)) || evaluation_defer(templar, err, out);
    /* A container may hold the failure of a cycle that another path to it would not meet. */
    bool varies = evaluation->impure_calls != impure_calls ||
                  (lazy.value->kind != VALUE_STRING && (*out)->flags & VALUE_HAS_OBJECT);
    if (evaluation->current_run && templar->arena == evaluation->arena)
        remember(evaluation, (Remembered){lazy, *out, varies ? evaluation->current_run : 0});
    return true;
}

bool lazy_force(Templar *templar, Lazy lazy, const Value **out, Error *err) {
    if (!(lazy.value->flags & VALUE_UNRESOLVED))
        return op_give(out, lazy.value);
    Evaluation own;
    evaluation_begin(templar, &own);
    return evaluation_end(templar, &own, evaluate_once(templar, lazy, out, err), err);
}

static bool follow_alias(Templar *templar, const Template *template, Lazy *lazy, Error *err) {
    Evaluation *evaluation = templar->evaluation;
    Pending pending = {evaluation->pending, lazy->value, lazy->vars, evaluation->variable, true};
    const Vars *outer_vars = templar->vars;
    templar->vars = lazy->vars;
    evaluation->pending = &pending;
    evaluation->depth += TEMPLATE_DEPTH;
    bool done = check_cycle(&pending, err) && evaluation_step(evaluation, err) &&
                run_alias(templar, template, value_pos(pending.raw), lazy, err) &&
                lazy_open(templar, lazy, err);
    evaluation->depth -= TEMPLATE_DEPTH;
    evaluation->pending = pending.outer;
    templar->vars = outer_vars;
    return done || fail_located(err, value_pos(pending.raw)) ||
           evaluation_defer(templar, err, &lazy->value);
}

bool lazy_open(Templar *templar, Lazy *lazy, Error *err) {
    const Value *raw = lazy->value;
    const Template *template;
    if (raw->kind != VALUE_STRING || !(raw->flags & VALUE_UNRESOLVED))
        return true;
    if (!(raw->flags & VALUE_VAULT) && !template_is_go(templar->env, raw) &&
        template_compile(templar->env, raw->text, SOURCE_STRING, &syntax_default, NULL, &template,
                         err) &&
        template_alias(template))
        return follow_alias(templar, template, lazy, err);
    return lazy_force(templar, *lazy, &lazy->value, err);
}

bool op_evaluate(Templar *templar, const Value *raw, const Value **out, Error *err) {
    return lazy_force(templar, (Lazy){raw, templar->vars}, out, err);
}

bool op_variable(Templar *templar, Str name, const Value **out, Error *err) {
    const Value *raw =
        templar->vars ? templar->vars->get(templar->vars, templar->arena, name) : NULL;
    return raw ? op_evaluate(templar, raw, out, err)
               : op_give(out, undefined_new(templar->arena, "'%.*s' is undefined", STR_ARG(name)));
}

bool template_resolve(Templar *templar, const Value *raw, const Value **out, Error *err) {
    if (!raw || !(raw->flags & VALUE_INHERITED_FLAGS))
        return op_give(out, raw);
    Evaluation own;
    evaluation_begin(templar, &own);
    bool done =
        (op_evaluate(templar, raw, out, err) && rewrite_as_result(templar, *out, out, err)) ||
        fail_located(err, value_pos(raw));
    return evaluation_end(templar, &own, done, err);
}

bool describe_undefined(Templar *templar, const Value **value, Error *err) {
    Evaluation *evaluation = templar->evaluation;
    undefined_report(err, *value);
    if (!evaluation || !evaluation->describes_undefined || is_deferred_failure(*value) ||
        (evaluation->pending && evaluation->pending->outer))
        return false;
    return op_give(value, value_format(templar->arena, "<< error %zu - %s >>",
                                       ++evaluation->described_count, err->message.ptr));
}

const Value *template_resolve_lenient(Templar *templar, const Value *raw) {
    Templar lenient = {templar->env, templar->arena, templar->vars};
    Evaluation own;
    evaluation_begin(&lenient, &own);
    own.describes_undefined = true;
    Error err = {.arena = templar->arena};
    const Value *result;
    return template_resolve(&lenient, raw, &result, &err)
               ? result
               : value_format(templar->arena, "<< error 1 - %s >>", err.message.ptr);
}

bool template_variable(Templar *templar, const char *name, const Value **out, Error *err) {
    const Vars *vars = templar->vars;
    return template_resolve(templar, vars ? vars->get(vars, templar->arena, str_from(name)) : NULL,
                            out, err);
}
