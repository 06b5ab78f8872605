/* The commands for templates. A state and a server both answer in the API's shapes. */
#include "base/encoding.h"
#include "base/path.h"
#include "cli/plan/remote/submit.h"
#include "cli/plan/session.h"
#include "cli/print.h"
#include "cli/table.h"
#include "plan/show/describe.h"
#include "server/hooks/trigger.h"

/* One of `remote` and `store` is set. */
typedef struct {
    Arena *arena;
    Str name;
    Remote *remote;
    Store *store;
} Place;

static bool place_open(Invocation *invocation, const ServiceOptions *options, StoreMode mode,
                       Place *out, Error *err) {
    Service *service;
    *out = (Place){invocation->arena,
                   invocation->operands.count ? invocation->operands.items[0] : (Str){0}};
    if (!session_open(out->arena, options, &service, err))
        return false;
    out->remote = session_is_remote(options) ? (Remote *)service : NULL;
    return out->remote || store_open(out->arena, options->state, mode, &out->store, err);
}

static bool call(const Place *place, const char *method, const char *rest, const Value *body,
                 const Value **out, Error *err) {
    Buf path = address_fixed(place->arena, place->name.ptr ? "/templates/" : "/templates");
    percent_encode_except(&path, place->name, S(""));
    buf_add_c(&path, rest);
    return remote_call(place->remote, place->arena, method, path, body, out, err);
}

typedef struct {
    const char *secret_env, *secret_file, *when;
    StrList events, branches, tags, mappings;
    ServiceOptions service;
} PutOptions;

static void add_list(Arena *arena, Value *fields, const char *key, StrList items) {
    if (items.count)
        map_set(arena, fields, key, list_of_strings(arena, items));
}

static bool add_mappings(Arena *arena, Value *webhook, StrList mappings, Error *err) {
    Value *variables = map_new(arena);
    for (size_t i = 0; i < mappings.count; i++) {
        Str name, query;
        if (!str_cut(mappings.items[i], S("="), &name, &query))
            return fail_usage(err, "--map takes NAME=QUERY, not '%s'", mappings.items[i].ptr);
        map_set_str(arena, variables, name, query.len ? value_string(arena, query) : &value_null);
    }
    if (variables->count)
        map_set(arena, webhook, "variables", variables);
    return true;
}

static bool add_webhook(Arena *arena, const PutOptions *options, Value *fields, Error *err) {
    Value *webhook = map_new(arena), *secret = map_new(arena);
    add_list(arena, webhook, "events", options->events);
    add_list(arena, webhook, "branches", options->branches);
    add_list(arena, webhook, "tags", options->tags);
    if (options->when)
        map_set_text(arena, webhook, "when", str_from(options->when));
    if (!add_mappings(arena, webhook, options->mappings, err))
        return false;
    if (options->secret_env)
        map_set_text(arena, secret, "env", str_from(options->secret_env));
    if (options->secret_file)
        map_set_text(arena, secret, "file", str_from(path_absolute(arena, options->secret_file)));
    if (secret->count == 0)
        return webhook->count == 0 ||
               fail_usage(err, "a webhook needs --secret-file or --secret-env");
    map_set(arena, webhook, "secret", secret);
    map_set(arena, fields, "webhook", webhook);
    return true;
}

static bool put_run(Invocation *invocation, const void *given, Error *err) {
    const PutOptions *options = given;
    Arena *arena = invocation->arena;
    Value *fields = map_new(arena);
    PlanSource source;
    Place place;
    const Value *answer;
    if (!plan_source_read(arena, invocation->operands.items[1].ptr, (StrList){0}, &source, err) ||
        !add_webhook(arena, options, fields, err) ||
        !place_open(invocation, &options->service, STORE_CREATE, &place, err))
        return false;
    map_set_text(arena, fields, "text", source.text);
    map_set_text(arena, fields, "folder",
                 place.remote ? remote_folder(place.remote, &source) : str_from(source.folder));
    PlanTemplate template = template_from(place.name, fields);
    if (!(place.remote ? call(&place, "PUT", "", fields, &answer, err)
                       : templates_put(place.store, &template, audit_local_actor(arena), err)))
        return false;
    Buf line = {.arena = arena};
    buf_format(&line, "%s: stored", place.name.ptr);
    if (template.webhook)
        buf_format(&line, "; its webhook is %s/api/v1/templates/%s/webhook",
                   place.remote ? place.remote->url.ptr : "", place.name.ptr);
    show_prefixed("", buf_str(&line));
    return true;
}

COMMAND(command_template_put) = {
    .name = "template put",
    .operands = "NAME FILE",
    .summary = "Store a plan as a template, which CI or a webhook can then run",
    .example = "muster template put web delivery.yaml --secret-file /etc/muster/hook --branch main",
    .options =
        OPTIONS(OPTION_TEXT(PutOptions, secret_file, "--secret-file", "FILE",
                            "Take webhooks, with the secret that the server finds in this file"),
                OPTION_TEXT(PutOptions, secret_env, "--secret-env", "NAME",
                            "The same with a variable of the server's environment"),
                OPTION_LIST(PutOptions, events, "--event", "NAME",
                            "An event that starts a plan; by default only push"),
                OPTION_LIST(PutOptions, branches, "--branch", "GLOB", "Only for such branches"),
                OPTION_LIST(PutOptions, tags, "--tag", "GLOB", "Only for such tags"),
                OPTION_TEXT(PutOptions, when, "--when", "QUERY",
                            "Only if this JMESPath query of the payload holds"),
                OPTION_LIST(PutOptions, mappings, "--map", "NAME=QUERY",
                            "Set a variable by a JMESPath query of the payload"),
                OPTION_GROUP(PutOptions, service, folder_options),
                OPTION_GROUP(PutOptions, service, service_options)),
    .options_size = sizeof(PutOptions),
    .run = put_run,
};

static bool get_run(Invocation *invocation, const void *given, Error *err) {
    const ShowOptions *options = given;
    Place place;
    PlanTemplate template;
    const Value *fields;
    if (!place_open(invocation, &options->service, STORE_PEEK, &place, err) ||
        !(place.remote ? call(&place, "GET", "", NULL, &fields, err)
                       : templates_get(place.arena, place.store, place.name, &template, err)))
        return false;
    if (!place.remote)
        fields = template_describe(place.arena, &template);
    if (options->json)
        return print_data(fields, "json", err);
    show_prefixed("", value_text(map_get(fields, "text")));
    return true;
}

COMMAND(command_template_get) = {
    .name = "template get",
    .operands = "NAME",
    .summary = "Print a template's plan, or with --json all of it",
    .example = "muster template get web",
    .options = show_options,
    .options_size = sizeof(ShowOptions),
    .run = get_run,
};

static bool list_run(Invocation *invocation, const void *given, Error *err) {
    const ShowOptions *options = given;
    Place place;
    const Value *items;
    if (!place_open(invocation, &options->service, STORE_PEEK, &place, err) ||
        !(place.remote ? call(&place, "GET", "", NULL, &items, err)
                       : templates_list(place.arena, place.store, &items, err)))
        return false;
    items = list_wrap(place.arena, place.remote ? map_get(items, "items") : items);
    if (options->json)
        return print_data(items, "json", err);
    Table table = {place.arena};
    table_add(&table, COLOR_NONE, S("NAME"), S("WEBHOOK"), S("UPDATED"), S("BY"));
    for (size_t i = 0; i < items->count; i++) {
        const Value *item = items->items[i];
        table_add(&table, COLOR_NONE, value_text(map_get(item, "name")),
                  value_is_none(map_get(item, "webhook")) ? S("no") : S("yes"),
                  value_text(map_get(item, "updatedAt")), value_text(map_get(item, "updatedBy")));
    }
    table_show(&table);
    return true;
}

COMMAND(command_template_list) = {
    .name = "template list",
    .summary = "List the stored templates",
    .example = "muster template list",
    .options = show_options,
    .options_size = sizeof(ShowOptions),
    .run = list_run,
};

static bool delete_run(Invocation *invocation, const void *options, Error *err) {
    Place place;
    const Value *answer;
    if (!place_open(invocation, options, STORE_PEEK, &place, err) ||
        !(place.remote
              ? call(&place, "DELETE", "", NULL, &answer, err)
              : templates_delete(place.store, place.name, audit_local_actor(place.arena), err)))
        return false;
    show_prefixed("", str_format(place.arena, "%s: deleted", place.name.ptr));
    return true;
}

COMMAND(command_template_delete) = {
    .name = "template delete",
    .operands = "NAME",
    .summary = "Forget a template; the plans that it has made stay",
    .example = "muster template delete web",
    .options = service_options,
    .options_size = sizeof(ServiceOptions),
    .run = delete_run,
};

typedef struct {
    StrList variables;
    const char *key;
    ServiceOptions service;
} RunOptions;

static bool run_here(const Place *place, const char *key, const Value *fields, Str *plan,
                     Error *err) {
    Arena *arena = place->arena;
    Trigger trigger = trigger_by_hand(arena, audit_local_actor(arena), str_from(key), fields);
    PlanTemplate template;
    Triggered triggered;
    if (!templates_get(arena, place->store, place->name, &template, err) ||
        !trigger_fire(arena, place->store, &template, &trigger, &triggered, err))
        return false;
    *plan = triggered.plan;
    return true;
}

static bool run_there(const Place *place, const char *key, const Value *fields, Str *plan,
                      Error *err) {
    const Value *answer;
    if (key)
        vec_push(place->arena, &place->remote->basis.headers,
                 ((HttpHeader){"Idempotency-Key", key}));
    if (!call(place, "POST", "/run", fields, &answer, err))
        return false;
    *plan = value_text(map_get(answer, "name"));
    return true;
}

static bool run_run(Invocation *invocation, const void *given, Error *err) {
    const RunOptions *options = given;
    Value *fields = map_new(invocation->arena);
    const Value *variables;
    Place place;
    Str plan;
    if (!plan_overrides_parse(invocation->arena, options->variables, &variables, err) ||
        !place_open(invocation, &options->service, STORE_PEEK, &place, err))
        return false;
    map_set(place.arena, fields, "variables", variables);
    if (!(place.remote ? run_there : run_here)(&place, options->key, fields, &plan, err))
        return false;
    show_prefixed("", plan);
    return true;
}

COMMAND(command_template_run) = {
    .name = "template run",
    .operands = "NAME",
    .summary = "Make a plan from a template for `muster serve` to run, and print its name",
    .example = "muster template run web --var version=1.5.0 --key \"$CI_JOB_ID\"",
    .options = OPTIONS(OPTION_LIST(RunOptions, variables, "--var", "NAME=VALUE",
                                   "Set one of the template's variables"),
                       OPTION_TEXT(RunOptions, key, "--key", "TEXT",
                                   "A second run with this key gives the first one's plan"),
                       OPTION_GROUP(RunOptions, service, service_options)),
    .options_size = sizeof(RunOptions),
    .run = run_run,
};
