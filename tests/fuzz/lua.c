/* The input is a script, a pattern, a format and a ConfigMap's text. */
#include "fuzz.h"
#include "resource/lua/script.h"
#include "resource/object.h"

static void run(Arena *arena, Str source, const Value *object) {
    Script script = {source, "fuzz", .mode = SCRIPT_OPEN};
    ScriptResult result;
    UNUSED bool ran = script_run(arena, &script, object, NULL, &result, &(Error){.arena = arena});
}

static void load_as_customizations(Arena *arena, const Value *text, const Value *object) {
    Error err = {.arena = arena};
    const Customizations *customizations;
    CustomizationSources sources = {
        object_with(arena, NULL, WORDS("data", "resource.customizations"), text)};
    Health health;
    ResourceActions actions;
    UNUSED bool used = customizations_load(arena, sources, &customizations, &err) &&
                       resource_health(arena, customizations, object, &health, &err) &&
                       resource_list_actions(arena, customizations, object, &actions, &err);
}

static bool fuzz(Arena *arena, Str input, UNUSED Error *err) {
    const Value *text = value_string(arena, input);
    Value *object = map_new(arena);
    map_set(arena, object, "kind", value_c_string(arena, "A"));
    map_set(arena, object, "text", text);
    run(arena, text->text, object);
    run(arena,
        S("local text = obj.text pcall(string.gsub, 'a(b) 1', text, text) pcall(os.date, text, 0)"
          "return {tonumber(text) or 0, text:format(1.5, text, -1)}"),
        object);
    load_as_customizations(arena, text, object);
    return true;
}
