/* An object with its health and its buttons. */
#include "base/encoding.h"
#include "resource/object.h"
#include "server/api/resources/holdings.h"

static const Value *describe_path(Arena *arena, const Held *held) {
    const KubeTarget *target = &held->target;
    const char *parts[] = {held->cluster->plan->name.ptr, target->kind.group, target->kind.kind,
                           target->namespace, target->name};
    Buf path = {.arena = arena};
    buf_add_c(&path, API "/resources");
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        buf_add_char(&path, '/');
        percent_encode_except(&path, arg_is_given(parts[i]) ? str_from(parts[i]) : S("-"), S(""));
    }
    return value_borrow(arena, buf_str(&path));
}

static void set_health(Arena *arena, Value *resource, Str status, Str message) {
    Value *health = map_new(arena);
    map_set_text(arena, health, "status", status.len ? status : S("Unknown"));
    map_set_text(arena, health, "message", message);
    map_set(arena, resource, "health", health);
}

static Value *describe_identity(Arena *arena, const Held *held) {
    const KubeTarget *target = &held->target;
    Value *resource = map_new(arena);
    map_set_text(arena, resource, "plan", held->cluster->plan->name);
    map_set_text(arena, resource, "planAction", held->action->name);
    map_set_text(arena, resource, "cluster", str_from(held->cluster->server));
    map_set_text(arena, resource, "group", str_from(target->kind.group));
    map_set_text(arena, resource, "version", str_from(target->kind.version));
    map_set_text(arena, resource, "kind", str_from(target->kind.kind));
    map_set_text(arena, resource, "namespace", str_from(target->namespace));
    map_set_text(arena, resource, "name", str_from(target->name));
    map_set(arena, resource, "path", describe_path(arena, held));
    set_health(arena, resource, S("Unknown"), S(""));
    map_set(arena, resource, "actions", &value_empty_list);
    map_set(arena, resource, "error", &value_null);
    return resource;
}

static bool add_health(Arena *arena, Value *resource, const Held *held, const Value *live,
                       Error *err) {
    Health health;
    if (!resource_health(arena, held->cluster->scripts, live, &health, err))
        return false;
    if (health.assessed)
        set_health(arena, resource, health.status, health.message);
    else
        map_set(arena, resource, "health", &value_null);
    return true;
}

static const Value *describe_button(Arena *arena, const Request *request, const Held *held,
                                    const ResourceAction *action) {
    const KubeKind *kind = &held->target.kind;
    Str permission =
        str_format(arena, "action/%s/%s/%.*s", kind->group, kind->kind, STR_ARG(action->name));
    Value *button = describe_name(arena, action->name);
    map_set_text(arena, button, "displayName", action->display_name);
    map_set_text(arena, button, "iconClass", action->icon_class);
    map_set(arena, button, "disabled", value_bool(action->disabled));
    map_set(arena, button, "permitted",
            value_bool(request_may(request, "plans", permission.ptr, held->cluster->plan->name)));
    map_set(arena, button, "parameters", list_of_strings(arena, action->parameters));
    return button;
}

static bool add_buttons(Arena *arena, const Request *request, Value *resource, const Held *held,
                        const Value *live, Error *err) {
    ResourceActions actions = {0};
    Value *buttons = list_new(arena);
    if (resource_has_actions(held->cluster->scripts, live) &&
        !resource_list_actions(arena, held->cluster->scripts, live, &actions, err))
        return false;
    for (size_t i = 0; i < actions.count; i++)
        list_push(arena, buttons, describe_button(arena, request, held, &actions.items[i]));
    map_set(arena, resource, "actions", buttons);
    return true;
}

static bool add_live(Arena *arena, Value *resource, const Value *live, Error *err) {
    Buf text = {.arena = arena};
    live = object_with(arena, live, WORDS("metadata", "managedFields"), NULL);
    if (!object_write_yaml(&text, object_redact(arena, live, NULL), err))
        return false;
    map_set_text(arena, resource, "live", buf_str(&text));
    return true;
}

const Value *held_describe(Arena *arena, const Request *request, const Held *held,
                           bool shows_live) {
    SCRATCH(scratch);
    Value *resource = describe_identity(scratch, held);
    Error err = {.arena = scratch};
    const Value *live = NULL;
    bool is_whole = held_fetch(scratch, held, &live, &err);
    if (shows_live)
        map_set(scratch, resource, "live", &value_null);
    if (is_whole && !live)
        set_health(scratch, resource, S("Missing"), S(""));
    if (is_whole && live) {
        /* A broken health script leaves the buttons, one of which may be the remedy. */
        Error later = {.arena = scratch};
        is_whole = add_health(scratch, resource, held, live, &err);
        is_whole &= add_buttons(scratch, request, resource, held, live, is_whole ? &err : &later);
        is_whole &= !shows_live || add_live(scratch, resource, live, is_whole ? &err : &later);
    }
    if (!is_whole)
        map_set_text(scratch, resource, "error", err.message);
    return value_copy(arena, resource);
}

const Value *held_describe_unseen(Arena *arena, const Held *held) {
    Value *resource = describe_identity(arena, held);
    map_set_text(arena, resource, "error", S("it has not been looked at yet"));
    return resource;
}
