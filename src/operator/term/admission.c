/* Whether a Plan object can run here, and if not, why. */
#include "operator/objects.h"
#include "operator/settings.h"
#include "operator/status/budget.h"
#include "operator/term/term.h"
#include "value/yaml.h"

enum { PROBLEMS_SHOWN = 10, PROBLEM_LIMIT = 500 };

/* Only what decides its work, so that a new label changes nothing. */
static const Value *document_of(Arena *arena, const Value *object) {
    KubeTarget target = object_target(KIND_PLAN, object);
    Value *rest = map_clone(arena, object), *document = object_new_at(arena, &target);
    map_remove_c(rest, "metadata");
    map_remove_c(rest, "status");
    map_update(arena, document, rest);
    return document;
}

static bool starts_by(const Value *value, Pos pos) {
    Pos start = value_pos(value);
    return start.line &&
           (start.line < pos.line || (start.line == pos.line && start.column <= pos.column));
}

/* Users never see the text that the position is in. */
static void add_path(Buf *out, const Value *value, Pos pos) {
    size_t at = list_count(value);
    while (at && !starts_by(value->items[at - 1], pos))
        at--;
    if (at) {
        const Value *item = value->items[at - 1];
        Str name = object_text(item, "name");
        if (name.len)
            buf_format(out, "[%s]", name.ptr);
        else
            buf_format(out, "[%zu]", at - 1);
        Pos start = value_pos(item);
        if (start.line != pos.line || start.column != pos.column)
            add_path(out, item, pos);
    }
    for (at = map_count(value); at && !starts_by(value->entries[at - 1].key, pos);)
        at--;
    if (at) {
        buf_format(out, "%s%.*s", out->len ? "." : "",
                   STR_ARG(value_text(value->entries[at - 1].key)));
        add_path(out, value->entries[at - 1].value, pos);
    }
}

static void describe_problems(Buf *out, PlanSource source, Problems problems) {
    SCRATCH(scratch);
    const Value *document;
    if (!yaml_parse(scratch, source.text, (YamlSource){source.file}, &document,
                    &(Error){.arena = scratch}))
        document = NULL;
    for (size_t i = 0; i < MIN(problems.count, PROBLEMS_SHOWN); i++) {
        Buf text = {.arena = scratch};
        add_path(&text, document, problems.items[i].pos);
        buf_format(&text, "%s%s", text.len ? ": " : "", problems.items[i].message.ptr);
        buf_format(out, "%s%.*s", i ? "\n" : "",
                   STR_ARG(budget_cut(scratch, buf_str(&text), PROBLEM_LIMIT)));
    }
    if (problems.count > PROBLEMS_SHOWN)
        buf_format(out, "\nand %zu more", problems.count - PROBLEMS_SHOWN);
}

const Plan *admission_load(Arena *arena, const Value *object, Buf *problems) {
    KubeTarget target = object_target(KIND_PLAN, object);
    Buf text = {.arena = arena};
    Error err = {.arena = arena};
    YamlStyle style = {.width = INT32_MAX, .flow = YAML_FLOW_NEVER, .keep_key_order = true};
    if (!yaml_write(&text, document_of(arena, object), &style, &err)) {
        buf_add(problems, err.message);
        text.len = 0;
    }
    PlanSource source = {.file = str_format(arena, "plan." OPERATOR_GROUP "/%s", target.name).ptr,
                         .folder = "/workspace",
                         .text = buf_str(&text),
                         .overrides = &value_empty_map};
    Plan *plan;
    Problems found;
    if (plan_load(arena, source, PLAN_TO_RUN, &plan, &found))
        return plan;
    if (!problems->len)
        describe_problems(problems, source, found);
    plan->name = tenancy_plan_name(arena, str_from(target.namespace), str_from(target.name));
    plan->digest = token_of(source.text);
    return plan;
}

static bool check_account(const Term *term, const Plan *plan, const PlanAction *action,
                          Error *err) {
    const Value *allowed = operator_settings().allowed_accounts;
    if (strcmp(delegate_user(err->arena, plan, action), term->self->user) == 0)
        return fail(err, "%s is the operator's own service account, which no plan may act as",
                    delegate_account(action));
    return !action->account.len || value_is_none(allowed) ||
           list_has_string(allowed, action->account) ||
           fail(err, "the service account '%s' is not in operator.allowed_service_accounts",
                action->account.ptr);
}

bool admission_check(Tenancy *tenancy, const Plan *plan, Error *err) {
    if (!budget_check(plan, err))
        return false;
    for (size_t i = 0; i < plan->actions.count; i++)
        if (!check_account((const Term *)tenancy, plan, &plan->actions.items[i], err) ||
            !delegate_check(&plan->actions.items[i], err))
            return false;
    return true;
}
