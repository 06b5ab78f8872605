/* As whom the operator runs a plan's actions. */
#include "plan/load/load.h"
#include "plan/tenancy.h"

#include <ctype.h>

static bool is_account_name(Str name) {
    enum { LIMIT = 253 };
    for (size_t i = 0; i < name.len; i++)
        if (!islower((unsigned char)name.ptr[i]) && !isdigit((unsigned char)name.ptr[i]) &&
            (i == 0 || !str_has_byte(S("-."), name.ptr[i])))
            return false;
    return name.len && name.len <= LIMIT;
}

/* No template, so that admission control can see whom a plan names. */
static Str load_account(Loading *loading, const Value *name) {
    if (name && !is_account_name(value_text(name)))
        problem(loading, value_pos(name),
                "a service account is named by lower-case letters, digits, '-' and '.'");
    return value_text(name);
}

static void assign_account(Loading *loading, MapEntry entry) {
    Plan *plan = loading->plan;
    Str type = value_text(entry.key), account = load_account(loading, entry.value);
    const Executor *executor = load_find_executor(loading, type);
    if (!executor) {
        problem(loading, value_pos(entry.key), "serviceAccounts names the unknown executor '%.*s'",
                STR_ARG(type));
        return;
    }
    for (size_t i = 0; i < plan->actions.count; i++) {
        PlanAction *action = &plan->actions.items[i];
        if (action->executor && strcmp(action->executor->name, executor->name) == 0)
            action->account = account;
    }
}

void load_accounts(Loading *loading, const Value *spec) {
    Plan *plan = loading->plan;
    const Value *accounts = field_of(spec, "serviceAccounts");
    for (const char *const *field = WORDS("serviceAccountName", "serviceAccounts");
         *field && !tenancy_get(); field++)
        if (field_of(spec, *field))
            problem(loading, value_pos(map_get(spec, *field)),
                    "%s is for `muster operator`: give this plan to kubectl", *field);
    Str usual = load_account(loading, field_of(spec, "serviceAccountName"));
    for (size_t i = 0; i < plan->actions.count; i++)
        plan->actions.items[i].account = usual;
    if (accounts && accounts->kind != VALUE_MAP)
        problem(loading, value_pos(accounts), "serviceAccounts maps executors to service accounts");
    for (size_t i = 0; i < map_count(accounts); i++)
        assign_account(loading, accounts->entries[i]);
}
