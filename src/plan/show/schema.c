#include "plan/show/schema.h"
#include "plan/executors/outside/registration.h"

#include "plan/model.h"
#include "value/yaml.h"

static const char outline[] =
    "$schema: 'http://json-schema.org/draft-07/schema#'\n"
    "title: A muster plan\n"
    "type: object\n"
    "additionalProperties: false\n"
    "required: [apiVersion, kind, metadata, spec]\n"
    "definitions:\n"
    "  template: &template {type: string, pattern: '\\{\\{'}\n"
    "  text: &text {type: [string, number]}\n"
    "  duration: &duration\n"
    "    anyOf: [{type: string, pattern: '^(([0-9.]+(ns|us|µs|ms|s|m|h))+|0)$'}, {const: 0}, "
    "*template]\n"
    "  policies: {properties: &policies {\n"
    "    timeout: *duration,\n"
    "    job: {type: object, additionalProperties: false, properties: {\n"
    "      image: *text, images: {type: object}, resources: {type: object}, runtimeClass: *text,\n"
    "      imagePullSecrets: {}, workspace: {type: object}}},\n"
    "    retryPolicy: {type: object, additionalProperties: false, properties: {\n"
    "      maxAttempts: {anyOf: [{type: integer, minimum: 1}, *template]},\n"
    "      backoff: {type: object, additionalProperties: false, properties: {\n"
    "        initialInterval: *duration, maxInterval: *duration,\n"
    "        multiplier: {anyOf: [{type: number, minimum: 1}, *template]}}}}},\n"
    "    onFailure: {anyOf: [{enum: [stopPlan, stopPhase, continue]}, *template,\n"
    "      {type: object, additionalProperties: false, required: [run], properties: {run: "
    "*text}}]}}}\n"
    "  action:\n"
    "    type: object\n"
    "    additionalProperties: false\n"
    "    required: [name, executor]\n"
    "    properties:\n"
    "      <<: *policies\n"
    "      name: *text\n"
    "      description: *text\n"
    "      dependsOn: {type: [array, string], items: *text}\n"
    "      when: {type: [string, boolean]}\n"
    "      state: {type: object}\n"
    "      spec: {type: object}\n"
    "  secret:\n"
    "    {type: object, additionalProperties: false, minProperties: 1, maxProperties: 1, "
    "properties: {\n"
    "      env: *text, file: *text,\n"
    "      secretKeyRef: {type: object, additionalProperties: false, required: [name, key],\n"
    "        properties: {name: *text, key: *text, namespace: *text}}}}\n"
    "properties:\n"
    "  apiVersion: {const: " PLAN_API_VERSION "}\n"
    "  kind: {const: Plan}\n"
    "  metadata: {type: object, additionalProperties: false, required: [name], properties: {\n"
    "    name: *text, namespace: *text, labels: {type: object}, annotations: {type: object}}}\n"
    "  spec:\n"
    "    type: object\n"
    "    additionalProperties: false\n"
    "    required: [phases]\n"
    "    properties:\n"
    "      <<: *policies\n"
    "      description: *text\n"
    "      variables: {type: object}\n"
    "      serviceAccountName: {type: string}\n"
    "      serviceAccounts: {type: object, additionalProperties: {type: string}}\n"
    "      secrets: {type: object, additionalProperties: {$ref: '#/definitions/secret'}}\n"
    "      phases:\n"
    "        type: array\n"
    "        minItems: 1\n"
    "        items:\n"
    "          type: object\n"
    "          additionalProperties: false\n"
    "          required: [name, actions]\n"
    "          properties:\n"
    "            <<: *policies\n"
    "            name: *text\n"
    "            description: *text\n"
    "            actions: {type: array, minItems: 1, items: {$ref: '#/definitions/action'}}\n";

/* `value` under the keys, each in a map of its own. */
static Value *under(Arena *arena, const char *const *keys, const Value *value) {
    Value *map = map_new(arena);
    map_set(arena, map, keys[0], keys[1] ? under(arena, keys + 1, value) : value);
    return map;
}

static Value *strings(Arena *arena, const char *const *words) {
    Value *list = list_new(arena);
    for (; words && *words; words++)
        list_push(arena, list, value_c_string(arena, *words));
    return list;
}

static const Value *parameter_schema(Arena *arena, const ArgSpec *spec) {
    static const char *const types[ARG_KIND_GROUP] = {
        [ARG_KIND_BOOL] = "boolean", [ARG_KIND_MAYBE] = "boolean",     [ARG_KIND_INT] = "integer",
        [ARG_KIND_FLOAT] = "number", [ARG_KIND_MAYBE_INT] = "integer", [ARG_KIND_MAP] = "object"};
    Value *schema = under(arena, WORDS("description"), value_c_string(arena, spec->help));
    bool is_list = spec->kind == ARG_KIND_STRINGS || spec->kind == ARG_KIND_LIST;
    if (is_list || !(spec->choices || types[spec->kind]))
        return schema;
    Value *either = list_new(arena);
    list_push(arena, either,
              spec->choices
                  ? under(arena, WORDS("enum"), strings(arena, spec->choices))
                  : under(arena, WORDS("type"), value_c_string(arena, types[spec->kind])));
    list_push(arena, either,
              under(arena, WORDS("$ref"), value_c_string(arena, "#/definitions/template")));
    map_set(arena, schema, "anyOf", either);
    return schema;
}

static const Value *parameters_schema(Arena *arena, const Executor *executor) {
    Value *properties = map_new(arena), *schema = under(arena, WORDS("properties"), properties);
    ArgSpecList specs = executor_parameters(arena, executor);
    for (const ArgSpec *spec = specs.items; spec->name; spec++) {
        map_set(arena, properties, spec->name, parameter_schema(arena, spec));
        for (const char *const *alias = spec->aliases; alias && *alias; alias++)
            map_set(arena, properties, *alias, parameter_schema(arena, spec));
    }
    map_set(arena, schema, "description", value_c_string(arena, executor->summary));
    map_set(arena, schema, "additionalProperties", &value_false);
    return schema;
}

static const Value *executor_rule(Arena *arena, const Executor *executor, const Value *names) {
    const Value *parameters =
        under(arena, WORDS("$ref"), value_format(arena, "#/definitions/%s", executor->name));
    Value *rule = under(arena, WORDS("if", "properties", "executor", "enum"), names);
    Value *shapes = under(arena, WORDS("state"), parameters);
    map_set(arena, shapes, "spec", parameters);
    map_set(arena, rule, "then", under(arena, WORDS("properties"), shapes));
    return rule;
}

static const Value *executor_definitions(Arena *arena) {
    Value *definitions = map_new(arena), *all_names = list_new(arena), *rules = list_new(arena);
    StrList sorted = {0};
    for (size_t i = 0; i < executor_count(); i++)
        vec_push(arena, &sorted, str_from(executor_at(i)->name));
    strlist_sort(sorted);
    for (size_t i = 0; i < sorted.count; i++) {
        const Executor *executor = executor_find(sorted.items[i]);
        Value *names = strings(arena, WORDS(executor->name));
        list_extend(arena, names, strings(arena, executor->aliases));
        list_extend(arena, all_names, names);
        list_push(arena, rules, executor_rule(arena, executor, names));
        map_set(arena, definitions, executor->name, parameters_schema(arena, executor));
    }
    list_extend(arena, all_names, list_of_strings(arena, registration_names(arena)));
    Value *action = under(arena, WORDS("properties", "executor", "enum"), all_names);
    map_set(arena, action, "allOf", rules);
    map_set(arena, definitions, "action", action);
    return under(arena, WORDS("definitions"), definitions);
}

bool plan_schema(Arena *arena, const Value **out, Error *err) {
    if (!yaml_parse(arena, str_from(outline), (YamlSource){0}, out, err))
        return false;
    *out = map_merge_deep(arena, *out, executor_definitions(arena));
    return true;
}
