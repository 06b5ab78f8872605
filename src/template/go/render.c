/* The ways into the engine. */
#include "template/go/run.h"
#include "template/jinja/file.h"
#include "template/jinja/resolve.h"
#include "template/rewrite.h"

bool go_check_refused(const GoTemplate *template, const char *const *refused, Error *err) {
    for (size_t i = 0; refused && i < template->tree->functions.count; i++) {
        GoFunctionUse use = template->tree->functions.items[i];
        if (str_is_one_of(str_from(use.function->name), refused) ||
            str_is_one_of(use.name, refused))
            return fail_syntax(err, go_position(template, use.offset),
                               "function \"%.*s\" is not allowed here", STR_ARG(use.name));
    }
    return true;
}

/* The pipeline that is all of the template, or NULL. */
static const GoNode *only_pipeline(const GoTree *tree) {
    const GoNode *only = go_child(tree->root, 0);
    bool is_action = tree->root->children.count == 1 && only->kind == GO_NODE_ACTION;
    return is_action && !go_child(only, 0)->value ? go_child(only, 0) : NULL;
}

/* Takes Go's types off a value. A time or the like becomes its text. */
static bool make_data(Rewrite *rewrite, const Value *value, const Value **out, Error *err) {
    Arena *arena = rewrite->templar->arena;
    if (go_class_of(value) || (go_is_unsigned(value) && value->integer < 0))
        return op_give(out, value_borrow(arena, go_to_str(arena, value)));
    if (value->subtype) {
        Value *plain = arena_one(arena, Value);
        *plain = *value;
        value = go_typed(plain, 0);
    }
    return rewrite_children(rewrite, value, out, err);
}

static bool produce(GoRun *run, bool keeps_type, const Value **out) {
    const GoTree *tree = run->template->tree;
    if (!go_own(run, &run->dot))
        return false;
    vec_push(run->arena, &run->variables, (GoVariable){tree->root_variable, run->dot});
    const GoNode *pipeline = keeps_type ? only_pipeline(tree) : NULL;
    if (pipeline)
        return go_evaluate_pipeline(run, pipeline, out) && go_settle(run, out) &&
               make_data(&(Rewrite){run->templar, make_data}, *out, out, run->err);
    return go_execute(run, tree->root) &&
           op_give(out, value_borrow(run->arena, buf_str(&run->output)));
}

static const Value *root_of(const Templar *templar, const GoOptions *options) {
    if (options->root)
        return value_as_data(templar->arena, options->root);
    return templar->vars ? template_vars_view(templar->arena, templar->vars) : &value_empty_map;
}

static bool run_go_template(Templar *templar, const GoTemplate *template, const GoOptions *options,
                            bool keeps_type, const Value **out, Error *err) {
    static const GoOptions defaults;
    options = options ? options : &defaults;
    if (!go_check_refused(template, options->refused, err))
        return false;
    Arena *arena = templar->arena;
    GoRun run = {templar,
                 arena,
                 err,
                 template,
                 options,
                 {.arena = arena},
                 .dot = root_of(templar, options),
                 .absence_numbers = {.kind = VALUE_MAP}};
    Evaluation own;
    evaluation_begin(templar, &own);
    Evaluation *evaluation = templar->evaluation;
    size_t outer_run = evaluation->current_run;
    evaluation->current_run = ++evaluation->run_count;
    bool done = (evaluation_check_cost(evaluation, err) && produce(&run, keeps_type, out)) ||
                go_fail_located(template, run.offset, err);
    evaluation->current_run = outer_run;
    return evaluation_end(templar, &own, done, err);
}

bool go_evaluate(Templar *templar, const GoTemplate *template, const GoOptions *options,
                 const Value **out, Error *err) {
    return run_go_template(templar, template, options, true, out, err);
}

bool go_render(Templar *templar, const GoTemplate *template, const GoOptions *options, Str *out,
               Error *err) {
    const Value *text;
    if (!run_go_template(templar, template, options, false, &text, err))
        return false;
    *out = text->text;
    return true;
}

bool go_render_file(Templar *templar, const char *path, const Value *options, Str *out,
                    Error *err) {
    SCRATCH(scratch);
    GoSource source = {.pos.file = str_to_c(err->arena, str_from(path))};
    GoTemplate template;
    Templar inner = *templar;
    inner.vars = template_file_vars(templar, path, options);
    return loader_read(template_env_loader(templar->env), scratch, path, &source.text, NULL, err) &&
           go_compile(templar->env, source, &template, err) &&
           go_render(&inner, &template, NULL, out, err);
}

const Value *go_mark_templates(Arena *arena, const Value *raw) {
    if (!raw || !(raw->flags & VALUE_UNRESOLVED) || raw->flags & VALUE_VAULT)
        return raw;
    Value *copy = value_new(arena, raw->kind);
    copy->pos = raw->pos;
    if (raw->kind == VALUE_STRING) {
        copy->text = raw->text;
        copy->flags = raw->flags & ~(VALUE_UNRESOLVED | VALUE_LASTING);
        copy->flags |= str_contains(raw->text, S("{{")) ? VALUE_UNRESOLVED | VALUE_GO_TEMPLATE : 0;
    }
    for (size_t i = 0; i < list_count(raw); i++)
        list_push(arena, copy, go_mark_templates(arena, raw->items[i]));
    for (size_t i = 0; i < map_count(raw); i++)
        map_put(arena, copy, raw->entries[i].key, go_mark_templates(arena, raw->entries[i].value));
    return copy;
}
