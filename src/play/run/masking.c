/* A credential in a URL that a task is given stays out of what is shown of that task. The
 * registered result keeps it, and other URLs in a result are the host's data and stay whole. */
#include "base/credentials.h"
#include "play/run/execution.h"

/* Where a credential ends is a guess, as a tool may print a slash or a comma right after it. So it
 * is known by its first word. */
static Str first_word(Str credential) {
    return str_take_while(&credential, is_word_byte);
}

static void learn(Execution *execution, Arena *arena, const Value *given) {
    StrList parts = url_credentials(arena, value_text(given));
    for (size_t i = 0; i < parts.count; i++) {
        if (!execution->credentials)
            execution->credentials = map_new(execution->arena);
        Str word = first_word(parts.items[i]);
        if (!map_get_str(execution->credentials, word))
            map_set_str(execution->arena, execution->credentials, word, &value_true);
    }
    for (size_t i = 0; i < list_count(given); i++)
        learn(execution, arena, given->items[i]);
    for (size_t i = 0; i < map_count(given); i++)
        learn(execution, arena, given->entries[i].value);
}

static const Value *mask(Arena *arena, const Value *value, const Value *credentials) {
    if (value_is(value, VALUE_STRING)) {
        StrList parts = url_credentials(arena, value->text), known = {0};
        for (size_t i = 0; i < parts.count; i++)
            if (map_get_str(credentials, first_word(parts.items[i])))
                vec_push(arena, &known, parts.items[i]);
        return known.count ? value_borrow(arena, credentials_mask(arena, value->text, known))
                           : value;
    }
    if (!list_count(value) && !map_count(value))
        return value;
    Value *masked = value_is(value, VALUE_LIST) ? list_new(arena) : map_new(arena);
    for (size_t i = 0; i < list_count(value); i++)
        list_push(arena, masked, mask(arena, value->items[i], credentials));
    for (size_t i = 0; i < map_count(value); i++)
        map_put(arena, masked, value->entries[i].key,
                mask(arena, value->entries[i].value, credentials));
    return masked;
}

void attempt_mask_credentials(const Attempt *attempt, Event *event) {
    Execution *execution = attempt->execution;
    Arena *arena = attempt->call.arena;
    learn(execution, arena, attempt->call.args);
    learn(execution, arena, attempt->environment);
    learn(execution, arena, event->label);
    if (!execution->credentials)
        return;
    event->result = mask(arena, event->result, execution->credentials);
    event->label = mask(arena, event->label, execution->credentials);
}
