#include "play/resolve.h"

#include "base/file.h"
#include "base/path.h"
#include "base/suggest.h"
#include "play/external/external.h"
#include "play/foreign/foreign.h"
#include "play/foreign/python_action.h"

static bool find_native(Str name, bool with_actions, Resolution *out) {
    const Module *module = module_find(name);
    out->module = module && !(module->flags & MODULE_INTERNAL) ? module : NULL;
    out->action = with_actions ? action_find(name) : NULL;
    if (out->module || out->action)
        out->name = out->action ? out->action->name : out->module->name;
    return out->module || out->action;
}

bool task_name_is_native(Str name) {
    return find_native(name, true, &(Resolution){0});
}

/* The folder of the playbook that the run was started with, or NULL. */
static const char *playbook_folder_of(Arena *arena, const Step *step) {
    while (step && step->parent)
        step = step->parent;
    return step && step->file ? path_parent(arena, step->file) : NULL;
}

/* Leaves `out` as it is if there is none. */
static bool find_external(const Step *step, Str name, Resolution *out, Error *err) {
    SCRATCH(scratch);
    if (!external_find(name, playbook_folder_of(scratch, step), &out->external, err))
        return false;
    if (out->external) {
        out->name = out->external->manifest.name;
        out->action = &external_module_action;
    }
    return true;
}

static void offer_files(Arena *arena, Suggestion *near, const char *folder) {
    StrList files = folder_list_optional(arena, folder);
    for (size_t i = 0; i < files.count; i++)
        suggestion_offer(near, str_slice(files.items[i], 0, str_find(files.items[i], S("."))));
}

static void offer_foreign(Arena *arena, Suggestion *near) {
    Str collection, rest;
    if (!collection_split(near->typed, &collection, &rest)) {
        const Value *folders = plugin_folders(PLUGIN_MODULE);
        for (size_t i = 0; i < folders->count; i++)
            offer_files(arena, near, folders->items[i]->text.ptr);
    } else if (collection_folder(collection)) {
        Suggestion inside = {.typed = rest};
        offer_files(arena, &inside,
                    path_join(arena, collection_folder(collection), "plugins/modules"));
        if (inside.best.ptr)
            suggestion_offer(
                near, str_format(arena, "%.*s.%.*s", STR_ARG(collection), STR_ARG(inside.best)));
    }
}

/* `step` may be NULL. */
static bool fail_unknown(const Step *step, Str name, const Plugin *missing, Error *err) {
    Suggestion near = {.typed = name};
    str_take_prefix(&near.typed, S("ansible.builtin."));
    StrList external = external_names(err->arena, playbook_folder_of(err->arena, step));
    for (size_t i = 0; i < external.count; i++)
        suggestion_offer(&near, external.items[i]);
    for (size_t i = 0; i < module_count(); i++)
        if (!(module_at(i)->flags & MODULE_INTERNAL))
            suggestion_offer(&near, str_from(module_at(i)->name));
    for (size_t i = 0; i < action_count(); i++)
        suggestion_offer(&near, str_from(action_at(i)->name));
    offer_foreign(err->arena, &near);
    return fail(err, "couldn't resolve module/action '%.*s': muster has no such module%s (%s)",
                STR_ARG(name), suggestion_text(err->arena, &near), missing->problem);
}

/* In a collection, or behind a redirect, may be a module that muster has too. */
static bool take_module(const Plugin *plugin, bool with_actions, Resolution *out) {
    out->name = plugin->name;
    out->deprecation = plugin->deprecation;
    if (plugin->origin != PLUGIN_IN_PROJECT && !plugin->is_removed &&
        find_native(str_from(plugin->name), with_actions, out))
        return true;
    out->foreign = plugin->path ? plugin : NULL;
    out->action = plugin->path ? &foreign_module_action : NULL;
    return plugin->path;
}

bool module_resolve(Str name, const Value *collections, Resolution *out, Error *err) {
    *out = (Resolution){0};
    const Plugin *plugin = plugin_find_override(PLUGIN_MODULE, name, collections);
    if (!plugin && find_native(name, false, out))
        return true;
    plugin = plugin ? plugin : plugin_find(PLUGIN_MODULE, name, NULL);
    return take_module(plugin, false, out) || fail_unknown(NULL, name, plugin, err);
}

static const Plugin *action_of(const Plugin *module) {
    if (module->origin == PLUGIN_IN_PROJECT || module->is_removed)
        return NULL;
    const char *name = module->action ? module->action : module->name;
    const Plugin *action = plugin_find(PLUGIN_ACTION, str_from(name), NULL);
    return action->path ? action : NULL;
}

static bool take_action_plugin(const Plugin *plugin, Resolution *out) {
    if (plugin->origin != PLUGIN_IN_PROJECT && find_native(str_from(plugin->name), true, out))
        return true;
    out->name = out->foreign ? out->name : plugin->name;
    out->action_plugin = plugin;
    out->action = &python_action;
    return true;
}

bool task_resolve(const Step *step, const Value *name, Resolution *out, Error *err) {
    *out = (Resolution){0};
    Str text = name->text;
    const Value *collections = step_raw(step, KEY_COLLECTIONS);
    const Plugin *action = plugin_find_override(PLUGIN_ACTION, text, collections);
    const Plugin *module = plugin_find_override(PLUGIN_MODULE, text, collections);
    action = action && action->path ? action : NULL;
    /* An action that has no module, such as `debug`, is not replaced by a project's module. */
    bool is_replaced = module && (module->origin != PLUGIN_IN_PROJECT || module_find(text));
    if (!action && !is_replaced && find_native(text, true, out))
        return true;
    if (!module && !action && !find_external(step, text, out, err))
        return false;
    if (out->external)
        return true;
    if (!module && !action)
        module = plugin_find(PLUGIN_MODULE, text, NULL);
    bool found = module && take_module(module, true, out);
    if (!action && (!found || out->foreign))
        action = action_of(module);
    if (action)
        return take_action_plugin(action, out);
    return found || fail_unknown(step, text, module, err) || fail_located(err, value_pos(name));
}
