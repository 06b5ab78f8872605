/* What a run with --shard cannot do as an undivided run would. */
#include "base/path.h"
#include "config/config.h"
#include "play/lint/linter.h"
#include "play/shard.h"

static const Rule rule_unshardable;

enum { FAULTS_SHOWN = 10 };

static void note_set_names(Site site, RunShard *shard) {
    const Step *step = site.step;
    if (step_own(step, KEY_REGISTER))
        map_put(site.arena, shard->set_by_tasks, step_own(step, KEY_REGISTER), &value_true);
    if (!step->action)
        return;
    shard->may_set_more |= is_templated(step->action) || action_is(step->action, "include_vars");
    if (!action_is(step->action, "set_fact"))
        return;
    bool is_partial;
    const Value *args = task_arguments(site, &is_partial);
    shard->may_set_more |= is_partial;
    for (size_t i = 0; i < map_count(args); i++) {
        shard->may_set_more |= is_templated(args->entries[i].key);
        map_put(site.arena, shard->set_by_tasks, args->entries[i].key, &value_true);
    }
}

static void check_step(Site site) {
    RunShard *shard = site.linter->run.shard;
    Pos pos;
    if (!shard)
        return;
    const char *fault = shard_step_fault(site.step, false, &pos);
    if (fault)
        lint_report(site, &rule_unshardable, pos, "%s", fault);
    note_set_names(site, shard);
}

static bool is_name(const Node *node, const char *name) {
    return node && node->kind == NODE_NAME && str_is(node->value->text, name);
}

/* hostvars[HOST] or hostvars.HOST */
static bool is_of_a_host(const Node *node) {
    return (node->kind == NODE_ITEM || node->kind == NODE_ATTRIBUTE) &&
           is_name(node_child(node, 0), "hostvars");
}

static bool is_of_own_host(const Node *node) {
    return is_of_a_host(node) && is_name(node_child(node, 1), "inventory_hostname");
}

static bool is_of_other_host(const Node *node) {
    return node && is_of_a_host(node) && !is_of_own_host(node);
}

/* The name that an expression gives, or starts with as in 'ansible_' + interface. */
static Str leading_name(const Node *key) {
    if (key && key->kind == NODE_LITERAL && list_count(key->value))
        return value_text(key->value->items[0]);
    if (!key || key->kind == NODE_LITERAL)
        return node_literal(key);
    Str first = leading_name(node_child(key, 0));
    bool is_joined = key->kind == NODE_BINARY || key->kind == NODE_CONCAT;
    return key->kind == NODE_LIST || (is_joined && str_is(first, "ansible_")) ? first : (Str){0};
}

/* What the node reads of another host: by a key, by `get`, or by `extract`. Absent if nothing. */
static Str name_read(const Node *node) {
    const Node *first = node_child(node, 0);
    if (node->kind == NODE_CALL && str_is(node_key(first), "get") &&
        is_of_other_host(node_child(first, 0)))
        return leading_name(node_child(node, 1));
    if (node->kind == NODE_ITEM && is_of_other_host(first))
        return leading_name(node_child(node, 1));
    if (node->kind == NODE_ATTRIBUTE && is_of_other_host(first) &&
        !str_is_one_of(node_key(node), WORDS("get", "items", "keys", "values")))
        return node_key(node);
    size_t at =
        node->kind == NODE_FILTER && str_is(node_literal(node_child(node, 1)), "extract") ? 2 : 1;
    bool extracts =
        node->kind == NODE_FILTER && (at == 2 || str_ends_with(node->value->text, S("extract")));
    return extracts && is_name(node_child(node, at), "hostvars")
               ? leading_name(node_child(node, at + 1))
               : (Str){0};
}

static void check_node(const Text *text, const Node *node) {
    Site site = text->site;
    RunShard *shard = site.linter->run.shard;
    if (!shard)
        return;
    shard->mentions += is_name(node, "hostvars");
    shard->own_mentions += is_of_own_host(node);
    if (node->kind == NODE_NAME && shard_lacks_variable(node->value->text))
        lint_report(site, &rule_unshardable, text_position(text, node), "%s",
                    node->value->text.ptr);
    Str name = name_read(node);
    if (!name.len)
        return;
    Value *read = value_new_at(site.arena, VALUE_STRING, text_position(text, node));
    read->text = str_copy(site.arena, name);
    vec_push(site.arena, &shard->reads, read);
}

static void list_inventory_names(Site site, RunShard *shard) {
    HostSet hosts = site.linter->run.hosts;
    for (size_t i = 0; i < hosts.count; i++) {
        const Value *layers;
        if (!host_layers(hosts.items[i]->host, &layers, &(Error){.arena = site.arena}))
            continue;
        for (size_t j = 0; j < layers->count; j++)
            for (size_t k = 0; k < map_count(layers->items[j]); k++)
                map_put(site.arena, shard->in_inventory, layers->items[j]->entries[k].key,
                        &value_true);
    }
}

static void check_all(Site site) {
    RunShard *shard = site.linter->run.shard;
    if (!shard)
        return;
    for (size_t i = 0; i < site.linter->surveys.count; i++)
        shard->may_set_more |= site.linter->surveys.items[i]->lacks_tasks;
    shard->reads_others = shard->mentions > shard->own_mentions;
    if (shard->reads_others)
        list_inventory_names(site, shard);
    for (size_t i = 0; i < shard->reads.count; i++) {
        const Value *name = shard->reads.items[i];
        if (!shard_shares_variable(shard, &site.linter->run, name->text))
            lint_report(site, &rule_unshardable, value_pos(name),
                        "hostvars reads '%s', a fact or result of other hosts", name->text.ptr);
    }
}

static bool check_settings(Error *err) {
    for (const char *const *name = WORDS("SERIAL", "MAX_FAILS", "ANY_ERRORS_FATAL"); *name;
         name++) {
        const Value *value = config_value(config_find(str_from(*name)));
        if (value_truthy(value) && !(list_count(value) == 1 && list_has_string(value, S("0"))))
            return fail_syntax(err, (Pos){0}, SHARD_REFUSAL "the setting %s", *name);
    }
    return true;
}

bool shard_adopt(Run *run, Str text, StrList playbooks, Error *err) {
    const char *first = path_absolute(run->arena, playbooks.items[0].ptr);
    if (!shard_parse(run->arena, text, &run->shard, err) || !check_settings(err) ||
        !run_enter_folder(run, path_parent(run->arena, first), err))
        return false;
    Linter *linter = linter_new(run);
    for (size_t i = 0; i < playbooks.count; i++)
        check_playbook(linter, playbooks.items[i].ptr);
    Findings findings = linter_finish(linter).findings;
    StrList faults = {0};
    for (size_t i = 0; i < findings.count && faults.count < FAULTS_SHOWN; i++) {
        const Finding *finding = &findings.items[i];
        if (finding->rule == &rule_unshardable)
            vec_push(run->arena, &faults,
                     str_format(run->arena, "%s:%u: %s", finding->pos.file, finding->pos.line,
                                finding->reason.ptr));
    }
    return !faults.count || fail_syntax(err, (Pos){0}, SHARD_REFUSAL "%s",
                                        str_join(run->arena, faults, S("; ")).ptr);
}

RULE(rule_unshardable) = {
    .name = "unshardable",
    .summary = "Only for a run that is split into shards: a step needs all of a play's hosts",
    .fix = "Move that step to a playbook of its own, which runs without shards.",
    .check_step = check_step,
    .check_node = check_node,
    .check_all = check_all,
};
