/* Plans that are kept to be run later, each time under a new name and with other variables. */
#pragma once

#include "plan/model.h"
#include "store/store.h"

enum { TEMPLATE_NAME_LIMIT = 200, TEMPLATE_SIZE_LIMIT = 4 << 20 };

typedef struct {
    Str name, text;
    Str folder;           /* empty if each plan gets a workspace */
    const Value *webhook; /* as written, or NULL */
    Str updated_by;
    int64_t updated_at;
} PlanTemplate;

/* From a map of text, folder and webhook, as the API takes it. */
PlanTemplate template_from(Str name, const Value *fields);
/* As the API shows it. */
Value *template_describe(Arena *arena, const PlanTemplate *template);
/* The plan's variables as they are written; may be NULL. */
const Value *template_declared(Arena *arena, const PlanTemplate *template);
/* An invalid plan is ERROR_USAGE, with a line for each problem. */
MUST_USE bool template_plan(Arena *arena, const PlanTemplate *template, PlanSource source,
                            PlanPurpose purpose, Plan **out, Error *err);

/* Checks it, and keeps it in place of any of its name. It is audited, as deleting is. */
MUST_USE bool templates_put(Store *store, PlanTemplate *template, Str actor, Error *err);
/* An unknown name is ERROR_NOT_FOUND. */
MUST_USE bool templates_get(Arena *arena, Store *store, Str name, PlanTemplate *out, Error *err);
MUST_USE bool templates_delete(Store *store, Str name, Str actor, Error *err);

/* Adds the environment variables from which their webhooks' secrets come. */
MUST_USE bool templates_add_secret_variables(Arena *arena, Store *store, StrList *names,
                                             Error *err);

/* A list of their descriptions, by name and without their texts. */
MUST_USE bool templates_list(Arena *arena, Store *store, const Value **out, Error *err);
