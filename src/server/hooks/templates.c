#include "server/hooks/templates.h"

#include "base/hash.h"
#include "base/interrupt.h"
#include "base/utf8.h"
#include "plan/control.h"
#include "plan/show/describe.h"
#include "server/hooks/webhook.h"
#include "value/json.h"
#include "value/yaml.h"

enum { SHOWN_PROBLEMS = 20 };

PlanTemplate template_from(Str name, const Value *fields) {
    const Value *webhook = map_get(fields, "webhook");
    Str folder = value_text(map_get(fields, "folder"));
    return (PlanTemplate){name, value_text(map_get(fields, "text")), folder.len ? folder : S(""),
                          value_is_none(webhook) ? NULL : webhook};
}

Value *template_describe(Arena *arena, const PlanTemplate *template) {
    Value *fields = map_new(arena);
    map_set(arena, fields, "name", value_string(arena, template->name));
    if (template->text.len)
        map_set(arena, fields, "text", value_string(arena, template->text));
    map_set(arena, fields, "folder", value_string(arena, template->folder));
    map_set(arena, fields, "webhook", template->webhook ? template->webhook : &value_null);
    map_set(arena, fields, "updatedBy", value_string(arena, template->updated_by));
    map_set(arena, fields, "updatedAt", describe_time(arena, template->updated_at));
    return fields;
}

const Value *template_declared(Arena *arena, const PlanTemplate *template) {
    const Value *documents;
    YamlSource source = {.duplicates = YAML_DUPLICATES_IGNORE};
    if (!yaml_parse_all(arena, template->text, source, &documents, &(Error){.arena = arena}))
        return NULL;
    for (size_t i = 0; i < documents->count; i++)
        if (!value_is_none(documents->items[i]))
            return map_get(map_get(documents->items[i], "spec"), "variables");
    return NULL;
}

bool template_plan(Arena *arena, const PlanTemplate *template, PlanSource source,
                   PlanPurpose purpose, Plan **out, Error *err) {
    Problems problems;
    source.file = str_format(arena, "template %s", template->name.ptr).ptr;
    source.text = template->text;
    source.folder = template->folder.ptr;
    if (plan_load(arena, source, purpose, out, &problems))
        return true;
    Buf lines = {.arena = arena};
    for (size_t i = 0; i < MIN(problems.count, SHOWN_PROBLEMS); i++)
        buf_format(&lines, "\nline %u: %s", problems.items[i].pos.line,
                   problems.items[i].message.ptr);
    return fail_usage(err, "the plan of the %s is invalid:%s", source.file, buf_str(&lines).ptr);
}

/* What only a trigger gives is made up. */
static bool check_plan(Arena *arena, const PlanTemplate *template, const Value *declared,
                       Error *err) {
    Value *made_up = map_new(arena);
    Plan *plan;
    for (size_t i = 0; i < map_count(declared); i++)
        if (value_is_none(declared->entries[i].value))
            map_set_str(arena, made_up, value_text(declared->entries[i].key),
                        value_c_string(arena, "1"));
    PlanSource source = {.overrides = made_up, .commit = S("1"), .name = template->name};
    return template_plan(arena, template, source, made_up->count ? PLAN_TO_KEEP : PLAN_TO_RUN,
                         &plan, err);
}

static bool check(Arena *arena, const PlanTemplate *template, Error *err) {
    const Value *declared = template_declared(arena, template);
    Webhook webhook;
    if (template->name.len > TEMPLATE_NAME_LIMIT || !plan_name_is_valid(template->name))
        return fail_usage(err, "a template's name is up to %d letters, digits, '-', '.' and '_'",
                          TEMPLATE_NAME_LIMIT);
    if (!utf8_is_valid(template->text))
        return fail_usage(err, "a template must be UTF-8");
    if (template->folder.len &&
        (template->folder.ptr[0] != '/' || str_has_byte(template->folder, '\0')))
        return fail_usage(err, "folder must be an absolute path");
    return check_plan(arena, template, declared, err) &&
           (!template->webhook || webhook_read(arena, template->webhook, declared, &webhook, err));
}

bool templates_put(Store *store, PlanTemplate *template, Str actor, Error *err) {
    SCRATCH(scratch);
    SCOPED(transaction_end) Transaction transaction = {0};
    Buf webhook = {.arena = scratch};
    if (!check(scratch, template, err) ||
        (template->webhook && !json_write(&webhook, template->webhook, &(JsonStyle){0}, err)))
        return false;
    template->updated_by = actor;
    template->updated_at = wall_milliseconds();
    Str detail = str_format(scratch, "%s, SHA-256 %s%s%s", template->name.ptr,
                            hash_text(scratch, HASH_SHA256, template->text).ptr,
                            webhook.len ? ", webhook " : "", buf_str(&webhook).ptr);
    return transaction_begin(&transaction, store, err) &&
           store_run(store,
                     SQL("INSERT INTO templates VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (name)"
                         " DO UPDATE SET text = $2, folder = $3, webhook = $4, updated_by = $5,"
                         " updated_at = $6",
                         sql_text(template->name), sql_text(template->text),
                         sql_text(template->folder), sql_text(buf_str(&webhook)), sql_text(actor),
                         sql_int(template->updated_at)),
                     err) &&
           plan_commit_audited(
               &transaction,
               (AuditEntry){.actor = actor, .event = S("TemplateStored"), .detail = detail}, err);
}

static bool read_row(Arena *arena, const Value *row, PlanTemplate *out, Error *err) {
    *out = (PlanTemplate){row_text(row, 0), row_text(row, 1), row_text(row, 2),
                          .updated_by = row_text(row, 4), .updated_at = row_int(row, 5)};
    return !row_text(row, 3).len ||
           json_parse(arena, row_text(row, 3), (JsonSource){0}, &out->webhook, err);
}

bool templates_get(Arena *arena, Store *store, Str name, PlanTemplate *out, Error *err) {
    const Value *row = NULL;
    if (plan_name_is_valid(name) &&
        !store_query_one(arena, store,
                         SQL("SELECT name, text, folder, webhook, updated_by, updated_at"
                             " FROM templates WHERE name = $1",
                             sql_text(name)),
                         &row, err))
        return false;
    return row ? read_row(arena, row, out, err)
               : fail_as(err, ERROR_NOT_FOUND, (Pos){0}, "there is no template '%.*s'",
                         STR_ARG(name));
}

bool templates_list(Arena *arena, Store *store, const Value **out, Error *err) {
    const Value *rows;
    Value *items = list_new(arena);
    *out = items;
    if (!store_query(arena, store,
                     SQL("SELECT name, '', folder, webhook, updated_by, updated_at"
                         " FROM templates ORDER BY name"),
                     &rows, err))
        return false;
    for (size_t i = 0; i < rows->count; i++) {
        PlanTemplate template;
        if (!read_row(arena, rows->items[i], &template, err))
            return false;
        list_push(arena, items, template_describe(arena, &template));
    }
    return true;
}

bool templates_add_secret_variables(Arena *arena, Store *store, StrList *names, Error *err) {
    const Value *rows, *webhook;
    if (!store_query(arena, store,
                     SQL("SELECT webhook FROM templates WHERE webhook LIKE '%\"env\"%'"), &rows,
                     err))
        return false;
    for (size_t i = 0; i < rows->count; i++) {
        if (!json_parse(arena, row_text(rows->items[i], 0), (JsonSource){0}, &webhook, err))
            return false;
        Str name = value_text(map_get(map_get(webhook, "secret"), "env"));
        if (name.len)
            strlist_add_new(arena, names, name);
    }
    return true;
}

bool templates_delete(Store *store, Str name, Str actor, Error *err) {
    SCRATCH(scratch);
    SCOPED(transaction_end) Transaction transaction = {0};
    PlanTemplate template;
    return transaction_begin(&transaction, store, err) &&
           templates_get(scratch, store, name, &template, err) &&
           store_run(store, SQL("DELETE FROM templates WHERE name = $1", sql_text(name)), err) &&
           plan_commit_audited(
               &transaction,
               (AuditEntry){.actor = actor, .event = S("TemplateDeleted"), .detail = name}, err);
}
