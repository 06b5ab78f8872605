#include "graphql/centre.h"

#include "value/convert.h"

bool centre_open(Arena *arena, const GraphqlOptions *options, const Value *operations,
                 Centre *centre, Error *err) {
    return schema_read(arena, operations, &centre->schema, err) &&
           graphql_open(arena, options, &centre->client, err);
}

static bool read_type(Arena *arena, const CentreSchema *schema, const Value *data, StoredKey *key,
                      Error *err) {
    const Value *found;
    if (!graphql_path_follow(arena, &schema->type_path, data, &found, err))
        return schema->type_is_guessed;
    key->type_name = list_last(found);
    if (key->type_name)
        key->type = schema_type_named(schema, value_to_str(arena, key->type_name));
    return true;
}

static bool read_key(Arena *arena, const CentreSchema *schema, const GraphqlCall *call,
                     StoredKey *key, Error *err) {
    *key = (StoredKey){.type = KEY_TYPE_UNKNOWN};
    const Value *found;
    if (call->error.ptr)
        return fail(err, "%s", call->error.ptr);
    if (!graphql_path_follow(arena, &schema->value_path, call->data, &found, err))
        return false;
    if (found->count > 1)
        return fail(err, "the reply has %u values at %s", found->count,
                    schema->value_path.text.ptr);
    key->value = list_last(found);
    key->text = value_text(key->value);
    return !key->value ||
           ((key->text.ptr || typed_text(arena, KEY_TYPE_JSON, key->value, &key->text, err)) &&
            read_type(arena, schema, call->data, key, err));
}

static bool read_batch(Centre *centre, const Str *names, size_t count, StoredKey *keys,
                       Error *err) {
    Arena *arena = centre->client.arena;
    GraphqlCalls calls = {0};
    for (size_t i = 0; i < count; i++) {
        const Value *slots[SLOT_COUNT] = {[SLOT_NAME] = value_string(arena, names[i])};
        vec_push(arena, &calls, schema_call(arena, &centre->schema, VERB_GET, slots));
    }
    size_t half = count / 2;
    if (!graphql_query(&centre->client, calls, err))
        return centre->client.was_too_large && half && read_batch(centre, names, half, keys, err) &&
               read_batch(centre, names + half, count - half, keys + half, err);
    for (size_t i = 0; i < calls.count; i++) {
        Error problem = {.arena = arena};
        if (!read_key(arena, &centre->schema, &calls.items[i], &keys[i], &problem))
            keys[i] = (StoredKey){.problem = problem.message, .type = KEY_TYPE_UNKNOWN};
    }
    return true;
}

bool centre_read(Centre *centre, StrList names, StoredKey **keys, Error *err) {
    size_t size = (size_t)centre->client.options.batch_size;
    *keys = arena_array(centre->client.arena, StoredKey, names.count + 1);
    for (size_t done = 0; done < names.count; done += size)
        if (!read_batch(centre, names.items + done, MIN(size, names.count - done), *keys + done,
                        err))
            return false;
    return true;
}

bool centre_read_all(Centre *centre, StrList names, bool required, StoredKey **keys, Error *err) {
    Arena *arena = centre->client.arena;
    if (!centre_read(centre, names, keys, err))
        return false;
    StrList missing = {0};
    for (size_t i = 0; i < names.count; i++) {
        if ((*keys)[i].problem.ptr)
            return fail(err, "%.*s: %s", STR_ARG(names.items[i]), (*keys)[i].problem.ptr);
        if (required && !(*keys)[i].value)
            vec_push(arena, &missing, names.items[i]);
    }
    return !missing.count || fail(err, "the configuration centre has no key %s",
                                  str_join(arena, missing, S(", ")).ptr);
}

static bool add_names(Arena *arena, const Value *found, Str prefix, Value *names, Error *err) {
    for (size_t i = 0; i < found->count; i++) {
        const Value *name = found->items[i];
        if (value_is(name, VALUE_LIST)) {
            if (!add_names(arena, name, prefix, names, err))
                return false;
        } else if (!value_is(name, VALUE_STRING)) {
            return fail(err, "names_path leads to a %s, not to a name", value_type_name(name));
        } else if (str_starts_with(name->text, prefix)) {
            map_put(arena, names, name, &value_true);
        }
    }
    return true;
}

/* Turns `*cursor` into that of the next page, or NULL after the last. */
static bool read_page(Centre *centre, Str prefix, const Value **cursor, Value *names, Error *err) {
    Arena *arena = centre->client.arena;
    const CentreSchema *schema = &centre->schema;
    const Value *slots[SLOT_COUNT] = {
        [SLOT_PREFIX] = value_string(arena, prefix), [SLOT_CURSOR] = *cursor};
    GraphqlCall call = schema_call(arena, schema, VERB_LIST, slots);
    if (!graphql_query(&centre->client, (GraphqlCalls){&call, 1}, err))
        return false;
    if (call.error.ptr)
        return fail(err, "%s", call.error.ptr);
    const Value *found, *cursors, *has_next;
    if (!graphql_path_follow(arena, &schema->names_path, call.data, &found, err) ||
        !graphql_path_follow(arena, &schema->cursor_path, call.data, &cursors, err) ||
        !graphql_path_follow(arena, &schema->has_next_path, call.data, &has_next, err) ||
        !add_names(arena, found, prefix, names, err))
        return false;
    *cursor = value_truthy(list_last(cursors)) ? list_last(cursors) : NULL;
    if (!schema->has_next_path.text.ptr)
        return true;
    if (value_truthy(list_last(has_next)))
        return *cursor || fail(err, "there is another page, but no cursor for it");
    *cursor = NULL;
    return true;
}

bool centre_list(Centre *centre, Str prefix, StrList *names, Error *err) {
    Arena *arena = centre->client.arena;
    Value *found = map_new(arena), *visited = map_new(arena);
    const Value *cursor = NULL;
    do {
        if (visited->count == CENTRE_PAGE_LIMIT)
            return fail(err, "the list has more than %d pages", CENTRE_PAGE_LIMIT);
        if (!read_page(centre, prefix, &cursor, found, err))
            return fail_context(err, "page %u of the list", visited->count + 1);
        if (cursor && map_lookup(visited, cursor))
            return fail(err, "the list does not end: the server gave the same cursor twice");
        if (cursor)
            map_put(arena, visited, cursor, &value_true);
    } while (cursor);
    *names = (StrList){0};
    for (size_t i = 0; i < found->count; i++)
        vec_push(arena, names, found->entries[i].key->text);
    return true;
}
