/* A plan's file as a whole. */
#include "base/file.h"
#include "base/path.h"
#include "base/portion.h"
#include "base/utf8.h"
#include "plan/load/load.h"
#include "plan/tenancy.h"
#include "value/json.h"
#include "value/yaml.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_text(Arena *arena, const char *path, Str *text, Error *err) {
    struct stat status;
    bool is_too_large = stat(path, &status) == 0 && status.st_size > PLAN_SIZE_LIMIT;
    if (!is_too_large &&
        !(strcmp(path, "-") == 0 ? fd_read_all(arena, STDIN_FILENO, "standard input", text, err)
                                 : file_read(arena, path, text, err)))
        return false;
    return (!is_too_large && text->len <= PLAN_SIZE_LIMIT) ||
           fail(err, "%s: a plan has at most %d MiB", path, PLAN_SIZE_LIMIT >> 20);
}

bool plan_overrides_parse(Arena *arena, StrList assignments, const Value **out, Error *err) {
    Value *overrides = map_new(arena);
    *out = overrides;
    for (size_t i = 0; i < assignments.count; i++) {
        Str name, value;
        if (!str_cut(assignments.items[i], S("="), &name, &value) || !name.len)
            return fail(err, "--var takes NAME=VALUE, not '%.*s'", STR_ARG(assignments.items[i]));
        map_set_str(arena, overrides, name, value_string(arena, value));
    }
    return true;
}

bool plan_overrides_from(Arena *arena, const Value *variables, const Value **out, Error *err) {
    Value *overrides = map_new(arena);
    *out = overrides;
    for (size_t i = 0; i < map_count(variables); i++) {
        MapEntry entry = variables->entries[i];
        Buf text = {.arena = arena};
        if (entry.value->kind == VALUE_STRING)
            buf_add(&text, entry.value->text);
        else if (!json_write(&text, entry.value, &(JsonStyle){.keep_unicode = true}, err))
            return false;
        if (!utf8_is_valid(buf_str(&text)) || str_has_byte(buf_str(&text), '\0'))
            return fail_usage(err, "the variable '%s' is not text", entry.key->text.ptr);
        if (!value_is_none(entry.value))
            map_put(arena, overrides, entry.key, value_borrow(arena, buf_str(&text)));
    }
    return true;
}

bool plan_source_read(Arena *arena, const char *path, StrList assignments, PlanSource *out,
                      Error *err) {
    const Value *overrides;
    if (!plan_overrides_parse(arena, assignments, &overrides, err))
        return false;
    *out = (PlanSource){.file = path,
                        .folder = path_parent(arena, path_absolute(arena, path)),
                        .overrides = overrides};
    return read_text(arena, path, &out->text, err);
}

static const Value *parse_document(Loading *loading) {
    const PlanSource *source = &loading->plan->source;
    Error err = {.arena = loading->arena};
    const Value *documents, *found = NULL;
    YamlSource yaml = {source->file, .duplicates = YAML_DUPLICATES_ERROR,
                       .spellings = loading->spellings};
    if (!yaml_parse_all(loading->arena, source->text, yaml, &documents, &err)) {
        problem_from(loading, &err, (Pos){0});
        return NULL;
    }
    for (size_t i = 0; i < documents->count; i++) {
        if (found && !value_is_none(documents->items[i]))
            problem(loading, value_pos(documents->items[i]), "a file holds one plan, and no more");
        else if (!found && !value_is_none(documents->items[i]))
            found = documents->items[i];
    }
    if (!found)
        problem(loading, (Pos){source->file, 1, 1}, "the file is empty");
    return found;
}

static void expect_text(Loading *loading, const Value *document, const char *key,
                        const char *wanted) {
    const Value *value = map_get(document, key);
    if (!str_is(value_text(value), wanted))
        problem(loading, value_pos(value ? value : document), "%s must be %s", key, wanted);
}

bool plan_name_is_valid(Str name) {
    enum { LIMIT = 253 };
    for (size_t i = 0; i < name.len; i++)
        if (!isalnum((unsigned char)name.ptr[i]) &&
            (i == 0 || !str_has_byte(S("-._"), name.ptr[i])))
            return false;
    return name.len && name.len <= LIMIT;
}

static void load_metadata(Loading *loading, const Value *document) {
    const Value *metadata = field_of(document, "metadata"), *name = field_of(metadata, "name");
    if (metadata)
        check_fields(loading, metadata, "metadata",
                     WORDS("name", "namespace", "labels", "annotations"));
    Str imposed = tenancy_get() ? (Str){0} : loading->plan->source.name;
    loading->plan->name = imposed.ptr ? imposed : static_text(loading, metadata, "name");
    if (!name)
        problem(loading, value_pos(metadata ? metadata : document), "a plan needs a metadata.name");
    else if (loading->plan->name.ptr && !plan_name_is_valid(loading->plan->name))
        problem(loading, value_pos(name),
                "a plan's name is up to 253 letters, digits, '-', '.' and '_', not '%s'",
                loading->plan->name.ptr);
    Plan *plan = loading->plan;
    plan->own_name = plan->name;
    if (tenancy_get()) {
        plan->namespace = value_text(field_of(metadata, "namespace"));
        plan->name = tenancy_plan_name(loading->arena, plan->namespace, plan->own_name);
    }
}

static Token digest_plan(const Plan *plan, const Value *spec) {
    SCRATCH(scratch);
    Buf digest = {.arena = scratch};
    fingerprint_add(&digest, spec);
    fingerprint_add(&digest, plan->variables);
    buf_add(&digest, plan->source.commit);
    for (size_t i = 0; i < plan->actions.count; i++)
        buf_add_c(&digest, plan->actions.items[i].digest.text);
    return token_of(buf_str(&digest));
}

static void ask_tenancy(Loading *loading) {
    Tenancy *tenancy = tenancy_get();
    Error err = {.arena = loading->arena};
    if (tenancy && loading->purpose == PLAN_TO_RUN && !tenancy->check(tenancy, loading->plan, &err))
        problem_from(loading, &err, (Pos){0});
}

static void load_document(Loading *loading, const Value *document) {
    if (!check_fields(loading, document, "a plan", WORDS("apiVersion", "kind", "metadata", "spec")))
        return;
    expect_text(loading, document, "apiVersion", PLAN_API_VERSION);
    expect_text(loading, document, "kind", "Plan");
    const Value *spec = field_of(document, "spec");
    size_t known_problems = loading->problems->count;
    load_variables(loading, field_of(spec, "variables"));
    bool can_rehearse =
        loading->purpose == PLAN_TO_RUN && loading->problems->count == known_problems;
    load_metadata(loading, document);
    if (!spec)
        problem(loading, value_pos(document), "a plan needs a spec");
    if (!spec || !check_fields(loading, spec, "spec",
                               WORDS("description", "variables", "secrets", "phases", "timeout",
                                     "retryPolicy", "onFailure", "serviceAccountName",
                                     "serviceAccounts", "job")))
        return;
    load_secrets(loading, field_of(spec, "secrets"));
    load_phases(loading, spec);
    load_accounts(loading, spec);
    link_actions(loading);
    for (size_t i = 0; can_rehearse && i < loading->plan->actions.count; i++)
        rehearse_action(loading, i);
    check_overrides(loading);
    ask_tenancy(loading);
    loading->plan->digest = digest_plan(loading->plan, spec);
}

static int compare_problems(const void *first, const void *second) {
    const Error *a = first, *b = second;
    if (a->pos.line != b->pos.line)
        return a->pos.line < b->pos.line ? -1 : 1;
    if (a->pos.column != b->pos.column)
        return a->pos.column < b->pos.column ? -1 : 1;
    return str_compare(a->message, b->message);
}

/* A policy of the plan is checked for each action, and so may be faulted many times. */
static void sort_problems(Problems *problems) {
    qsort(problems->items, problems->count, sizeof(Error), compare_problems);
    size_t kept = 0;
    for (size_t i = 0; i < problems->count; i++)
        if (kept == 0 || compare_problems(&problems->items[kept - 1], &problems->items[i]) != 0)
            problems->items[kept++] = problems->items[i];
    problems->count = kept;
}

bool plan_load(Arena *arena, PlanSource source, PlanPurpose purpose, Plan **out,
               Problems *problems) {
    Plan *plan = *out = arena_one(arena, Plan);
    *plan = (Plan){.source = source, .indexes = map_new(arena)};
    *problems = (Problems){0};
    Loading loading = {.arena = arena,
                       .plan = plan,
                       .purpose = purpose,
                       .problems = problems,
                       .spellings = map_new(arena),
                       .variables_read = map_new(arena)};
    const Value *document = parse_document(&loading);
    portion_start_clock();
    if (document)
        load_document(&loading, document);
    portion_stop_clock();
    if (problems->count == 0)
        return plan->actions.count;
    sort_problems(problems);
    return false;
}
