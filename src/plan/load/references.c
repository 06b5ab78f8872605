/* What an action's templates read: variables, secrets, and the results of other actions. */
#include "base/process.h"
#include "base/suggest.h"
#include "plan/load/load.h"
#include "plan/template.h"
#include "plan/tenancy.h"
#include "template/go/format.h"

typedef struct {
    Loading *loading;
    size_t index;
    PlanAction *action;
    Buf *digest;             /* takes the variables that are read; NULL for a condition */
    bool is_in_secret_field; /* of an approval, which shows its other fields */
} Reader;

static StrList after_first(StrList path) {
    return path.count ? (StrList){path.items + 1, path.count - 1} : path;
}

static bool read_variable(Reader *reader, StrList path, bool is_tested, Error *err) {
    const Value *value = variable_read(reader->loading, path, is_tested, err);
    if (value && reader->digest)
        fingerprint_add(reader->digest, value);
    return value;
}

static bool read_secret(Reader *reader, StrList path, Error *err) {
    const Plan *plan = reader->loading->plan;
    if (!reader->digest)
        return fail(err, "when cannot read a secret");
    if (reader->action->nature == NATURE_APPROVAL && !reader->is_in_secret_field)
        return fail(err, "an approval cannot show a secret");
    Suggestion near = {.typed = path.count ? path.items[0] : S("")};
    bool found = false;
    for (size_t i = 0; i < plan->secrets.count; i++) {
        Str name = plan->secrets.items[i].name;
        suggestion_offer(&near, name);
        if (path.count && !str_equal(name, near.typed))
            continue;
        found = true;
        if (!strlist_has(reader->action->secrets, name))
            vec_push(reader->loading->arena, &reader->action->secrets, name);
    }
    return found || fail(err, "unknown secret '%.*s'%s", STR_ARG(near.typed),
                         suggestion_text(err->arena, &near));
}

static bool add_reading(Reader *reader, Reading reading, Error *err) {
    Arena *arena = reader->loading->arena;
    StrList kept = {0};
    for (size_t i = 0; i < reading.path.count; i++)
        vec_push(arena, &kept, str_copy(arena, reading.path.items[i]));
    reading.path = kept;
    reading.key = reading.key.ptr ? str_copy(arena, reading.key) : reading.key;
    vec_push(arena, &reader->action->readings, reading);
    return add_dependency(reader->loading, reader->index, reading.action, err);
}

static bool read_action(Reader *reader, StrList path, Error *err) {
    const Plan *plan = reader->loading->plan;
    if (path.count == 0)
        return fail(err, "name the action, as in .actions.build.outputs or index .actions \"a/b\"");
    Reading reading = {.key = path.items[0], .path = after_first(path)};
    Str hyphenated = str_replace(err->arena, reading.key, S("_"), S("-"));
    if (!find_from(plan, reader->action, hyphenated, &reading.action, err) &&
        !find_from(plan, reader->action, reading.key, &reading.action, err))
        return false;
    if (reading.path.count && !str_is_one_of(path.items[1], WORDS("outputs", "status", "message")))
        return fail(err, "an action has outputs, status and message, not '%.*s'",
                    STR_ARG(path.items[1]));
    return add_reading(reader, reading, err);
}

static bool ask_repository(Loading *loading, Error *err) {
    PlanSource *source = &loading->plan->source;
    Outcome outcome;
    if (source->commit.len)
        return true;
    if (tenancy_get())
        return fail(err, ".git.commit needs a git action");
    if (!*source->folder)
        return fail(err, ".git.commit needs a git action, or a commit that is sent with the plan");
    Program git = {.argv = WORDS("git", "rev-parse", "--verify", "HEAD"), .folder = source->folder};
    if (!process_run(loading->arena, &git, &outcome, err) || outcome.status != 0)
        return fail(err, ".git.commit needs a git action, or the plan's file in a git repository");
    source->commit = str_copy(loading->arena, str_trim(outcome.out));
    return true;
}

/* Among several, it is the one that the action names in dependsOn, or else the only earlier one. */
static bool choose_checkout(const Reader *reader, size_t *chosen, Error *err) {
    const Loading *loading = reader->loading;
    Indexes checkouts = loading->checkouts;
    size_t named = 0, earlier = 0, last_named = 0;
    *chosen = checkouts.items[0];
    for (size_t i = 0; i < checkouts.count; i++) {
        for (size_t j = 0; j < reader->action->named_dependencies; j++)
            if (reader->action->dependencies.items[j] == checkouts.items[i]) {
                last_named = checkouts.items[i];
                named++;
            }
        earlier += checkouts.items[i] < reader->index;
    }
    *chosen = named == 1 ? last_named : *chosen;
    return checkouts.count == 1 || named == 1 || earlier == 1 ||
           fail(err, "the plan has several git actions: write .actions.NAME.outputs.commit");
}

static bool read_git(Reader *reader, StrList path, Error *err) {
    Loading *loading = reader->loading;
    size_t checkout;
    if (loading->checkouts.count)
        return choose_checkout(reader, &checkout, err) &&
               add_reading(reader, (Reading){.action = checkout, .path = path}, err);
    if (path.count && !str_is(path.items[0], "commit"))
        return fail(err, "without a git action, .git has only commit");
    if (!ask_repository(loading, err))
        return false;
    if (reader->digest)
        buf_add(reader->digest, loading->plan->source.commit);
    return true;
}

static bool read_reference(Reader *reader, const GoReference *reference, Error *err) {
    Str first = reference->path.count ? reference->path.items[0] : S("vars");
    StrList rest = after_first(reference->path);
    if (str_is(first, "vars"))
        return read_variable(reader, rest, reference->is_tested, err);
    if (str_is(first, "secrets"))
        return read_secret(reader, rest, err);
    if (str_is(first, "actions"))
        return read_action(reader, rest, err);
    if (str_is(first, "git"))
        return read_git(reader, rest, err);
    if (str_is(first, "failure")) {
        reader->action->reads_failure = true;
        return reader->action->is_remedy || fail(err, "only a remedy can read .failure");
    }
    if (str_is(first, "plan") && reader->digest && !(rest.count && str_is(rest.items[0], "name")))
        buf_add_c(reader->digest, reader->loading->plan->source.folder);
    return str_is(first, "plan") ||
           fail(err, "a template reads .vars, .secrets, .git, .actions or .plan, not .%.*s",
                STR_ARG(first));
}

static void read_template(Reader *reader, const Value *text) {
    SCRATCH(scratch);
    Error err = {.arena = scratch};
    GoTemplate template;
    if (!plan_template_parse(scratch, text, &template, &err)) {
        problem_from(reader->loading, &err, value_pos(text));
        return;
    }
    GoUses uses = go_uses(scratch, &template);
    for (size_t i = 0; i < uses.references.count; i++)
        if (!read_reference(reader, &uses.references.items[i], &err))
            problem(reader->loading, go_position(&template, uses.references.items[i].offset), "%s",
                    err.message.ptr);
}

static bool is_secret_field(const PlanAction *action, const Value *name) {
    SCRATCH(scratch);
    const ArgSpec *spec = args_find(executor_parameters(scratch, action->executor), name->text);
    return spec && spec->secret;
}

static void read_templates(Reader *reader, const Value *value) {
    if (plan_is_template(value))
        read_template(reader, value);
    for (size_t i = 0; i < list_count(value); i++)
        read_templates(reader, value->items[i]);
    /* The order of keys must not change the digest. */
    const MapEntry *entries = map_count(value) && plan_has_template(value)
                                  ? go_sorted_entries(reader->loading->arena, value)
                                  : NULL;
    for (size_t i = 0; entries && i < value->count; i++) {
        if (value == reader->action->parameters && reader->action->nature == NATURE_APPROVAL)
            reader->is_in_secret_field = is_secret_field(reader->action, entries[i].key);
        read_templates(reader, entries[i].key);
        read_templates(reader, entries[i].value);
    }
}

void load_references(Loading *loading, size_t index) {
    SCRATCH(scratch);
    PlanAction *action = &loading->plan->actions.items[index];
    size_t known_problems = loading->problems->count;
    Buf digest = {.arena = scratch};
    buf_add_c(&digest, action->executor ? action->executor->name : "");
    fingerprint_add(&digest, action->parameters);
    buf_add(&digest, action_image(action));
    if (action->executor && action->executor->is_custom)
        fingerprint_add(&digest, loading->plan->variables);
    read_templates(&(Reader){loading, index, action, &digest}, action->parameters);
    action->consumed_readings = action->readings.count;
    read_templates(&(Reader){loading, index, action, NULL}, action->when);
    action->digest = token_of(buf_str(&digest));
    action->is_faulty |= loading->problems->count > known_problems;
}
