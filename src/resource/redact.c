/* Objects as they may be shown to whoever sees a plan. */
#include "base/diff.h"
#include "resource/object.h"

const Value *object_redact(Arena *arena, const Value *object, const Value *other) {
    if (!object_says(object, "kind", "Secret"))
        return object;
    const char *const *copy =
        WORDS("metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration");
    Value *redacted = map_clone(
        arena, object_follow(object, copy) ? object_with(arena, object, copy, NULL) : object);
    for (const char *const *field = WORDS("data", "stringData"); *field; field++) {
        const Value *data = map_get(object, *field);
        Value *hidden = map_new(arena);
        for (size_t i = 0; i < map_count(data); i++) {
            const Value *was = map_lookup(map_get(other, *field), data->entries[i].key);
            bool is_changed = was && !value_equal(was, data->entries[i].value);
            map_put(arena, hidden, data->entries[i].key,
                    value_c_string(arena, is_changed ? "(changed)" : "(hidden)"));
        }
        if (data)
            map_set(arena, redacted, *field, hidden);
    }
    return redacted;
}

bool resource_write_redacted_diff(Buf *out, Str name, const Value *before, const Value *after,
                                  Error *err) {
    SCRATCH(scratch);
    Buf old = {.arena = scratch}, wanted = {.arena = scratch};
    if ((before && !object_write_sorted_yaml(&old, object_redact(scratch, before, NULL), err)) ||
        !object_write_sorted_yaml(&wanted, object_redact(scratch, after, before), err))
        return false;
    diff_write(out, &(Diff){buf_str(&old), buf_str(&wanted), name, name, .context = 3});
    return true;
}
