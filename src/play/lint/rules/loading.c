/* What the loader refuses, and what it leaves for a task to refuse. */
#include "play/lint/linter.h"
#include "play/lint/output/output.h"
#include "play/run/flow.h"

static void check_step(Site site);

RULE(rule_invalid_syntax) = {
    .name = "invalid-syntax",
    .summary = "A file is not valid YAML, or a play, a task or a keyword is malformed.",
    .fix = "Correct it as the reason says.",
    .check_step = check_step,
};

RULE(rule_missing_role) = {
    .name = "missing-role",
    .summary = "A role is in none of the folders that are searched.",
    .fix =
        "Correct its name, install it or its collection with 'muster galaxy', or add its folder to "
        "roles_path in ansible.cfg.",
};

RULE(rule_task_order) = {
    .name = "task-order",
    .summary = "'before' or 'after' names an unknown task, or asks for an impossible order.",
    .fix = "Name tasks of the same play exactly, and drop one link of a cycle.",
};

RULE(rule_unchecked_import) = {
    .name = "unchecked-import",
    .summary = "What an import or a role's name stands for depends on a variable that is not set.",
    .fix = "Give the variable with -e. An import never sees a host's variables or facts.",
    .is_warning = true,
};

static bool uses_role(const Step *step) {
    return step->kind == STEP_ROLE || action_is(step->action, "include_role") ||
           action_is(step->action, "import_role");
}

/* A play that lost a role or a handler may have more handlers than are known. */
static void note_loss(Site site) {
    const Step *step = site.step;
    if (!step || !(step->is_handler || uses_role(step)))
        return;
    for (; step; step = step->parent)
        if (step_own(step, KEY_HOSTS))
            map_set_str(site.arena, site.linter->incomplete, pos_key(site.arena, step->pos),
                        &value_true);
}

/* What a playbook has reached was judged in its true setting. */
static bool is_judged(Site site) {
    return site.linter->is_fragment && site.step && site.step->pos.file &&
           linter_has_file(site.linter, site.step->pos.file);
}

static bool needs_variable(const Step *step, const Error *err) {
    return err->kind == ERROR_UNDEFINED ||
           (step && step->kind == STEP_BLOCK && step->action && is_templated(step->args) &&
            !step->file && str_contains(err->message, S("variable in import path")));
}

static Str subject_of(Site site, const Error *err, bool is_role) {
    Str before, rest, name;
    if (is_role && str_cut(err->message, S("'"), &before, &rest) &&
        str_cut(rest, S("'"), &name, &rest))
        return name;
    return str_from(shown_path(site.arena, err->pos.file ?: ""));
}

void report_load_fault(Site site, const Error *err) {
    const Step *step = site.step;
    note_loss(site);
    if (is_judged(site))
        return;
    if (needs_variable(step, err)) {
        if (!site.linter->is_fragment)
            lint_report(site, &rule_unchecked_import, (Pos){0}, "%s", err->message.ptr);
        return;
    }
    bool lacks_part = str_starts_with(err->message, S("Could not find specified file in role"));
    bool is_missing = step && (err->kind != ERROR_SYNTAX || lacks_part);
    bool is_role = is_missing && !lacks_part && uses_role(step);
    lint_use(site, (Use){RUNS_NOT, is_role ? "role" : "file", subject_of(site, err, is_role),
                         err->message, err->pos});
    if (!is_missing)
        lint_report(site, &rule_invalid_syntax, err->pos, "%s", err->message.ptr);
    else if (is_role)
        lint_report(site, &rule_missing_role, err->pos, "%s", err->message.ptr);
    else
        report_missing_file(site, err->pos, err->message);
}

void report_order_fault(Site site, const Error *err) {
    if (!is_judged(site))
        lint_report(site, &rule_task_order, err->pos, "%s", err->message.ptr);
}

static void check_keyword(Site site, Keyword keyword, const Value *value) {
    Error err = {.arena = site.arena};
    Pos pos = value_pos(value);
    if (!keyword_convert(site.arena, keyword, &value, &err))
        lint_report(site, &rule_invalid_syntax, pos, "%s", err.message.ptr);
    else if (keyword == KEY_LOOP && !site.step->loop_lookup.len && value->kind != VALUE_LIST)
        lint_report_fix(
            site, &rule_invalid_syntax, pos,
            str_format(site.arena, "'loop' needs a list, not %s", value_type_name(value)),
            S("Write a list, or a variable in braces: \"{{ NAME }}\"."));
}

static void check_fact_names(Site site) {
    const Value *facts = site.step->args;
    Error err = {.arena = site.arena};
    for (size_t i = 0; i < map_count(facts); i++) {
        const Value *name = facts->entries[i].key;
        if (!is_templated(name) && !variable_name_check(name, &err))
            lint_report(site, &rule_invalid_syntax, err.pos, "%s", err.message.ptr);
    }
}

static void check_step(Site site) {
    const Step *step = site.step;
    Error err = {.arena = site.arena};
    for (Keyword keyword = 0; keyword < KEY_COUNT; keyword++)
        if (!value_is_none(step_own(step, keyword)) && !is_templated(step_own(step, keyword)))
            check_keyword(site, keyword, step_own(step, keyword));
    if (step->kind == STEP_META && !meta_check(step, &err))
        lint_report(site, &rule_invalid_syntax, err.pos, "%s", err.message.ptr);
    if (action_is(step->action, "set_fact"))
        check_fact_names(site);
}
