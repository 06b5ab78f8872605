#include "cli/doc/topic.h"

#include "config/config.h"
#include "plan/executor.h"
#include "play/external/external.h"
#include "report/format.h"
#include "template/function.h"
#include "template/go/function.h"

#include <stdlib.h>

static const char *const argument_types[] = {
    [ARG_KIND_STR] = "str",     [ARG_KIND_PATH] = "path",     [ARG_KIND_TEXT] = "str",
    [ARG_KIND_BOOL] = "bool",   [ARG_KIND_MAYBE] = "bool",    [ARG_KIND_INT] = "int",
    [ARG_KIND_FLOAT] = "float", [ARG_KIND_MAYBE_INT] = "int", [ARG_KIND_CHOICE] = "str",
    [ARG_KIND_LIST] = "list",   [ARG_KIND_STRINGS] = "list",  [ARG_KIND_MAP] = "dict",
    [ARG_KIND_ANY] = "raw",
};

static const char *const setting_types[] = {
    [SETTING_STRING] = "str",
    [SETTING_BOOL] = "bool",
    [SETTING_INT] = "int",
    [SETTING_FLOAT] = "float",
    [SETTING_LIST] = "list",
    [SETTING_PATH] = "path",
    [SETTING_PATH_LIST] = "pathspec",
    [SETTING_PATH_ITEMS] = "pathlist",
    [SETTING_SECONDS] = "seconds",
    [SETTING_DATA] = "raw",
};

static Topic builtin_topic(Arena *arena, const char *name, const char *const *aliases,
                           const char *summary) {
    const char *dot = strrchr(name, '.');
    return (Topic){.name = dot ? dot + 1 : name,
                   .full_name = dot ? name : str_format(arena, "ansible.builtin.%s", name).ptr,
                   .summary = summary ? summary : "",
                   .aliases = aliases};
}

static void add_note(Arena *arena, Topic *topic, const char *note) {
    if (note)
        vec_push(arena, &topic->notes, str_from(note));
}

static bool has_parameter(const Topic *topic, const char *name) {
    for (size_t i = 0; i < topic->parameters.count; i++)
        if (strcmp(topic->parameters.items[i].name, name) == 0)
            return true;
    return false;
}

static void add_arguments(Arena *arena, Topic *topic, const ArgSpec *specs) {
    ArgSpecList flat = args_flatten(arena, specs);
    for (size_t i = 0; i < flat.count; i++) {
        const ArgSpec *spec = &flat.items[i];
        if (spec->name[0] != '_' && !has_parameter(topic, spec->name))
            vec_push(arena, &topic->parameters,
                     (Parameter){spec->name, argument_types[spec->kind], spec->fallback, spec->help,
                                 spec->aliases, spec->choices, spec->required});
    }
}

static const char *check_mode_note(bool predicts, bool shows_diff) {
    if (!predicts)
        return "Skipped under --check.";
    return shows_diff ? "Supports --check and --diff." : "Supports --check.";
}

/* An action and the module of its name are one thing to a user. Either may be NULL. */
static Topic task_topic(Arena *arena, const Action *action, const Module *module) {
    static const Action no_action;
    static const Module no_module;
    const Action *a = action ? action : &no_action;
    const Module *m = module ? module : &no_module;
    Topic topic =
        builtin_topic(arena, action ? a->name : m->name, a->aliases ? a->aliases : m->aliases,
                      a->summary ? a->summary : m->summary);
    add_note(arena, &topic, a->notes ? a->notes : m->notes);
    if (a->flags & ACTION_FREE_FORM || m->flags & MODULE_FREE_FORM)
        add_note(arena, &topic, "Takes free-form text.");
    add_note(arena, &topic,
             check_mode_note(action ? a->flags & ACTION_CHECK : m->flags & MODULE_CHECK,
                             m->flags & MODULE_DIFF));
    add_arguments(arena, &topic, a->args);
    if (!a->args || !(m->flags & MODULE_INTERNAL))
        add_arguments(arena, &topic, m->args);
    return topic;
}

static void collect_tasks(Arena *arena, UNUSED int variant, Topics *topics) {
    for (size_t i = 0; i < action_count(); i++)
        vec_push(arena, topics,
                 task_topic(arena, action_at(i), module_find(str_from(action_at(i)->name))));
    for (size_t i = 0; i < module_count(); i++) {
        const Module *module = module_at(i);
        if (!(module->flags & MODULE_INTERNAL) && !action_find(str_from(module->name)))
            vec_push(arena, topics, task_topic(arena, NULL, module));
    }
}

static Topic external_topic(Arena *arena, const Manifest *manifest) {
    Topic topic = {manifest->name, manifest->name, manifest->summary ? manifest->summary : ""};
    add_note(arena, &topic, manifest->notes);
    add_note(arena, &topic,
             str_format(arena, "An external module, version %s.", manifest->version).ptr);
    add_note(arena, &topic, check_mode_note(manifest->has_check_mode, manifest->has_diff));
    add_arguments(arena, &topic, manifest->args);
    return topic;
}

void topics_add_external(Arena *arena, Topics *topics) {
    StrList names = external_names(arena, NULL);
    for (size_t i = 0; i < names.count; i++) {
        const ExternalModule *module;
        Error err = {.arena = arena};
        if (!external_find(names.items[i], NULL, &module, &err))
            warning("%s:%u: %s", err.pos.file, err.pos.line, err.message.ptr);
        else if (module)
            vec_push(arena, topics, external_topic(arena, &module->manifest));
    }
}

static void collect_functions(Arena *arena, int kind, Topics *topics) {
    for (size_t i = 0; i < function_count(kind); i++) {
        const Function *function = function_at(kind, i);
        Topic topic = builtin_topic(arena, function->name, function->aliases, function->summary);
        for (size_t at = 0; function->params && function->params[at]; at++)
            vec_push(arena, &topic.parameters,
                     (Parameter){function->params[at], .required = at < function->required});
        if (function->flags & FUNCTION_REST)
            add_note(arena, &topic, "Takes further positional arguments.");
        if (function->flags & FUNCTION_KEYWORDS)
            add_note(arena, &topic, "Takes further keyword arguments.");
        vec_push(arena, topics, topic);
    }
}

static void collect_go_functions(Arena *arena, UNUSED int variant, Topics *topics) {
    for (size_t i = 0; i < go_function_count(); i++) {
        const GoFunction *function = go_function_at(i);
        Topic topic = {function->name, function->name, function->summary, function->aliases};
        if (function->usage)
            add_note(arena, &topic,
                     str_format(arena, "Usage: `%s %s`.", function->name, function->usage).ptr);
        vec_push(arena, topics, topic);
    }
}

static void collect_executors(Arena *arena, UNUSED int variant, Topics *topics) {
    for (size_t i = 0; i < executor_count(); i++) {
        const Executor *executor = executor_at(i);
        Topic topic = {executor->name, executor->name,
                       str_format(arena, "%s.", executor->summary).ptr, executor->aliases};
        add_note(arena, &topic, executor->notes);
        if (executor->outputs)
            add_note(arena, &topic, str_format(arena, "Outputs: %s.", executor->outputs).ptr);
        if (executor->default_timeout > 0)
            add_note(
                arena, &topic,
                str_format(arena, "Its timeout is %.0f s by default.", executor->default_timeout)
                    .ptr);
        add_arguments(arena, &topic, executor_parameters(arena, executor).items);
        vec_push(arena, topics, topic);
    }
}

static void collect_formats(Arena *arena, UNUSED int variant, Topics *topics) {
    for (size_t i = 0; i < format_count(); i++) {
        const Format *format = format_at(i);
        if (!format->name)
            continue;
        Topic topic = {format->name, format->name, format->summary, format->aliases};
        add_note(arena, &topic,
                 format->flags & FORMAT_BESIDE ? "Turned on by `callbacks_enabled`."
                                               : "Chosen by --output or `stdout_callback`.");
        vec_push(arena, topics, topic);
    }
}

static void add_words_note(Arena *arena, Topic *topic, const char *label,
                           const char *const *words) {
    Buf note = {.arena = arena};
    for (size_t i = 0; words && words[i]; i++)
        buf_format(&note, "%s `%s`", i ? "," : label, words[i]);
    if (note.len)
        add_note(arena, topic, str_format(arena, "%s.", buf_str(&note).ptr).ptr);
}

static void collect_settings(Arena *arena, UNUSED int variant, Topics *topics) {
    for (size_t i = 0; i < config_count(); i++) {
        const Setting *setting = config_at(i)->setting;
        if (config_at(i)->support != SUPPORT_OBEYED || !setting->summary)
            continue;
        const char *name = setting->plugin
                               ? str_format(arena, "%s.%s", setting->plugin, setting->name).ptr
                               : setting->name;
        Topic topic = {name, name, setting->summary};
        add_words_note(arena, &topic, "Type:", WORDS(setting_types[setting->type]));
        add_words_note(arena, &topic, "Choices:", setting->choices);
        if (str_from(setting->fallback).len)
            add_words_note(arena, &topic, "Default:", WORDS(setting->fallback));
        add_words_note(arena, &topic, "In ansible.cfg:", setting->ini);
        add_words_note(arena, &topic, "In muster.yml:", WORDS(setting->key));
        add_words_note(arena, &topic, "In the environment:", setting->env);
        vec_push(arena, topics, topic);
    }
}

const TopicType topic_types[] = {
    {"module", "Modules", collect_tasks},
    {"filter", "Filters", collect_functions, FUNCTION_FILTER},
    {"test", "Tests", collect_functions, FUNCTION_TEST},
    {"lookup", "Lookups", collect_functions, FUNCTION_LOOKUP},
    {"function", "Template functions", collect_functions, FUNCTION_GLOBAL},
    {"go-function", "Functions of Go templates", collect_go_functions},
    {"executor", "Executors", collect_executors},
    {"callback", "Output formats", collect_formats},
    {"setting", "Settings", collect_settings},
    {0},
};

static int compare_topics(const void *a, const void *b) {
    return strcmp(((const Topic *)a)->full_name, ((const Topic *)b)->full_name);
}

Topics topics_of(Arena *arena, const TopicType *type) {
    Topics topics = {0};
    type->collect(arena, type->variant, &topics);
    if (topics.count)
        qsort(topics.items, topics.count, sizeof(Topic), compare_topics);
    return topics;
}
