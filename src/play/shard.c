#include "play/shard.h"

#include "base/rehearsal.h"
#include "play/magic.h"
#include "template/operations.h"
#include "value/convert.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

bool shard_parse(Arena *arena, Str text, RunShard **out, Error *err) {
    Str first, second;
    uint64_t number, count;
    if (!str_cut(text, S("/"), &first, &second) || !str_to_unsigned(first, &number) ||
        !str_to_unsigned(second, &count) || number < 1 || number > count)
        return fail_usage(err, "--shard takes NUMBER/COUNT, from 1/8 to 8/8");
    *out = arena_one(arena, RunShard);
    **out = (RunShard){number - 1,
                       count,
                       map_new(arena),
                       map_new(arena),
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .refusal.arena = arena_new()};
    arena_adopt(arena, (*out)->refusal.arena);
    return true;
}

/* By its name alone, so that shards agree even if their inventory scripts do not. */
static bool has_host(const RunShard *shard, const HostState *host) {
    Str name = host_name(host);
    return !host->host->implicit && XXH3_64bits(name.ptr, name.len) % shard->count == shard->index;
}

bool shard_select(const RunShard *shard, const Play *play, HostSet *hosts, Error *err) {
    size_t kept = 0;
    for (size_t i = 0; i < hosts->count; i++) {
        if (hosts->items[i]->host->implicit)
            return fail_syntax(err, play->root->pos, SHARD_REFUSAL "a play on localhost");
        if (has_host(shard, hosts->items[i]))
            hosts->items[kept++] = hosts->items[i];
    }
    hosts->count = kept;
    return true;
}

static bool is_off(Keyword keyword, const Value *value) {
    bool flag;
    int64_t number;
    if (value_is_none(value))
        return true;
    if (keyword == KEY_MAX_FAIL_PERCENTAGE)
        return value_to_int(value, &number) && number >= 100;
    return !value_truthy(value) || (value_to_bool(value, &flag) && !flag) ||
           (keyword == KEY_SERIAL && str_is(value_text(value), "100%"));
}

static bool is_on_localhost(const Value *pattern) {
    for (size_t i = 0; i < list_count(pattern); i++)
        if (is_on_localhost(pattern->items[i]))
            return true;
    return str_is_one_of(value_text(pattern), WORDS("localhost", "127.0.0.1", "::1"));
}

const char *shard_step_fault(const Step *step, bool inherits, Pos *pos) {
    static const Keyword keywords[] = {KEY_SERIAL,           KEY_RUN_ONCE,
                                       KEY_THROTTLE,         KEY_MAX_FAIL_PERCENTAGE,
                                       KEY_ANY_ERRORS_FATAL, KEY_DELEGATE_FACTS};
    *pos = step->pos;
    for (size_t i = 0; i < COUNT_OF(keywords); i++) {
        const Value *value = (inherits ? step_raw : step_own)(step, keywords[i]);
        if (is_off(keywords[i], value))
            continue;
        *pos = value_pos(value).file ? value_pos(value) : step->pos;
        return keyword_name(keywords[i]);
    }
    for (const char *const *name = WORDS("add_host", "group_by", "set_stats"); *name; name++)
        if (step->action && action_is(step->action, *name))
            return *name;
    Str meta = step->kind == STEP_META ? value_text(map_get(step->args, "_raw_params")) : S("");
    if (str_is_one_of(meta, WORDS("end_play", "end_batch")))
        return meta.ptr;
    return is_on_localhost(step_own(step, KEY_HOSTS)) ? "a play on localhost" : NULL;
}

bool shard_lacks_variable(Str name) {
    return str_is_one_of(name, WORDS("ansible_play_hosts", "ansible_play_batch", "play_hosts"));
}

bool shard_shares_variable(const RunShard *shard, const Run *run, Str name) {
    if (map_get_str(shard->set_by_tasks, name) ||
        str_is_one_of(name, WORDS("ansible_facts", "ansible_local")))
        return false;
    return magic_find(run, name) || map_get_str(run->extra_vars, name) ||
           map_get_str(shard->in_inventory, name);
}

static bool has_in_inventory(Arena *arena, const HostState *host, Str name) {
    const Value *layers;
    if (!host_layers(host->host, &layers, &(Error){.arena = arena}))
        return false;
    for (size_t i = 0; i < layers->count; i++)
        if (map_get_str(layers->items[i], name))
            return true;
    return false;
}

/* For a reading that `shard_adopt` did not see, no shard guards what tasks set. */
static bool is_known(const RunShard *shard, const Scope *scope, Arena *arena, Str name) {
    if (scope != &scope->host->own_scope || has_host(shard, scope->host) ||
        shard_shares_variable(shard, scope->run, name))
        return true;
    return !shard->may_set_more && !map_get_str(shard->set_by_tasks, name) &&
           has_in_inventory(arena, scope->host, name);
}

const Value *shard_guard_variable(const Scope *scope, Arena *arena, Str name) {
    RunShard *shard = scope->run->shard;
    Error err = {.arena = arena};
    if (shard_lacks_variable(name))
        error_set(&err, ERROR_GENERAL, (Pos){0}, SHARD_REFUSAL "%.*s", STR_ARG(name));
    else if (scope->host && !is_known(shard, scope, arena, name))
        error_set(&err, ERROR_GENERAL, (Pos){0},
                  SHARD_REFUSAL
                  "hostvars reads '%.*s' of %s, which only that host's shard can know",
                  STR_ARG(name), host_name(scope->host).ptr);
    else
        return NULL;
    if (!rehearsal_forbid(&(Error){.arena = arena}))
        return undefined_from_error(arena, &err);
    pthread_mutex_lock(&shard->lock);
    if (!shard->refusal.message.ptr)
        error_set(&shard->refusal, ERROR_GENERAL, (Pos){0}, "%s", err.message.ptr);
    pthread_mutex_unlock(&shard->lock);
    return undefined_from_error(arena, &err);
}

bool shard_guard_step(RunShard *shard, const Step *step, Error *err) {
    Pos pos;
    const char *fault = step ? shard_step_fault(step, true, &pos) : NULL;
    pthread_mutex_lock(&shard->lock);
    Str refusal = shard->refusal.message;
    pthread_mutex_unlock(&shard->lock);
    if (refusal.ptr)
        return fail(err, "%s", refusal.ptr);
    return !fault || fail_at(err, pos, SHARD_REFUSAL "%s:%u: %s", pos.file, pos.line, fault);
}

bool shard_guard_store(const RunShard *shard, const Step *step, const Value *vars, Error *err) {
    for (size_t i = 0; i < map_count(vars) && shard->reads_others; i++) {
        const Value *name = vars->entries[i].key;
        if (map_lookup(shard->in_inventory, name) && !map_lookup(shard->set_by_tasks, name))
            return fail_at(err, step->pos,
                           SHARD_REFUSAL
                           "%s:%u: it sets '%s', which other shards may read from the "
                           "inventory through hostvars",
                           step->pos.file, step->pos.line, value_text(name).ptr);
    }
    return true;
}
