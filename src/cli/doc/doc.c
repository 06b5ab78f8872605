/* muster doc */
#include "base/draft.h"
#include "base/file.h"
#include "base/suggest.h"
#include "cli/command.h"
#include "cli/doc/manual.h"
#include "cli/doc/page.h"
#include "cli/project_options.h"
#include "module/module.h"
#include "report/display.h"
#include "value/json.h"

typedef struct {
    const char *type, *markdown, *manual;
    bool list, json, snippet;
    ProjectOptions project;
} DocOptions;

static bool write_reference(Arena *arena, const char *folder, Error *err) {
    if (!folder_make(folder, 0777, err))
        return false;
    for (const TopicType *type = topic_types; type->name; type++) {
        Buf page = {.arena = arena};
        buf_format(
            &page,
            "# %s\n\n`make docs` writes this page. `muster doc -t %s NAME` shows one entry.\n",
            type->title, type->name);
        Topics topics = topics_of(arena, type);
        for (size_t i = 0; i < topics.count; i++)
            page_write_markdown(&page, &topics.items[i]);
        const char *path = str_format(arena, "%s/%ss.md", folder, type->name).ptr;
        if (!file_publish(path, buf_str(&page), 0644, err))
            return false;
    }
    return true;
}

static bool find_type(Arena *arena, const char *name, const TopicType **out, Error *err) {
    StrList names = {0};
    for (*out = topic_types; (*out)->name; ++*out) {
        if (!name || strcmp((*out)->name, name) == 0)
            return true;
        vec_push(arena, &names, str_from((*out)->name));
    }
    return fail_usage(err, "--type: '%s' is not one of %s", name,
                      str_join(arena, names, S(", ")).ptr);
}

static const Topic *topic_named(Topics all, Str name) {
    for (const Topic *topic = all.items; topic < all.items + all.count; topic++)
        if (str_is(name, topic->full_name) ||
            module_name_matches(name, topic->name, topic->aliases))
            return topic;
    return NULL;
}

static bool fail_no_topic(Arena *arena, const TopicType *type, Topics all, Str name, Error *err) {
    for (const TopicType *other = topic_types; other->name; other++)
        if (topic_named(topics_of(arena, other), name))
            return fail(err, "there is no %s '%s'; for the %s of that name, add -t %s", type->name,
                        name.ptr, other->name, other->name);
    Suggestion near = {.typed = name};
    for (size_t i = 0; i < all.count; i++) {
        suggestion_offer(&near, str_from(all.items[i].name));
        suggestion_offer(&near, str_from(all.items[i].full_name));
    }
    return fail(err, "there is no %s '%s'%s", type->name, name.ptr, suggestion_text(arena, &near));
}

/* With --list, the operands name collections. */
static Topics in_collections(Arena *arena, Topics all, StrList collections) {
    Topics chosen = {0};
    for (size_t i = 0; i < all.count; i++) {
        Str name = str_from(all.items[i].full_name);
        if (!collections.count ||
            strlist_has(collections, str_slice(name, 0, str_find_last(name, S(".")))))
            vec_push(arena, &chosen, all.items[i]);
    }
    return chosen;
}

/* A page goes by the name that was asked for. */
static bool write_json(Buf *out, Topics topics, const StrList *asked, Error *err) {
    Arena *arena = out->arena;
    Value *pages = map_new(arena);
    for (size_t i = 0; i < topics.count; i++) {
        const Topic *topic = &topics.items[i];
        if (asked)
            map_set_str(arena, pages, asked->items[i], page_value(arena, topic));
        else
            map_set(arena, pages, topic->full_name, value_c_string(arena, topic->summary));
    }
    return json_write(out, pages, &(JsonStyle){.indent = "    ", .sort_keys = true}, err);
}

static bool doc_run(Invocation *invocation, const void *given, Error *err) {
    const DocOptions *options = given;
    Arena *arena = invocation->arena;
    StrList names = invocation->operands;
    const TopicType *type;
    if (options->manual)
        return manual_write(arena, options->manual, err);
    if (options->markdown)
        return write_reference(arena, options->markdown, err);
    if (!project_options_apply(&options->project, err) ||
        !find_type(arena, options->type, &type, err))
        return false;
    if (!options->list && !names.count)
        return fail_usage(err, "name a %s, or give --list", type->name);
    if (options->snippet && (type != topic_types || options->list || options->json))
        return fail_usage(err, "--snippet takes only the names of modules");

    Topics all = topics_of(arena, type);
    if (type == topic_types)
        topics_add_external(arena, &all);
    Topics topics = options->list ? in_collections(arena, all, names) : (Topics){0};
    for (size_t i = 0; !options->list && i < names.count; i++) {
        const Topic *topic = topic_named(all, names.items[i]);
        if (!topic)
            return fail_no_topic(arena, type, all, names.items[i], err);
        vec_push(arena, &topics, *topic);
    }

    Buf out = {.arena = arena};
    void (*write_page)(Buf *, const Topic *) =
        options->snippet ? page_write_snippet : page_write_text;
    if (options->json && !write_json(&out, topics, options->list ? NULL : &names, err))
        return false;
    for (size_t i = 0; !options->json && i < topics.count; i++)
        (options->list ? page_write_entry : write_page)(&out, &topics.items[i]);
    if (out.len)
        display_line(DISPLAY_OUT, COLOR_NONE, str_trim_end(buf_str(&out)));
    return true;
}

COMMAND(command_doc) = {
    .name = "doc",
    .compat_name = "ansible-doc",
    .operands = "[NAME...]",
    .summary = "Describe modules, filters, tests, lookups and settings",
    .example = "muster doc lineinfile",
    .options = OPTIONS(
        OPTION_TEXT(DocOptions, type, "-t --type", "TYPE",
                    "module (the default), filter, test, lookup, function, go-function, callback, "
                    "executor or setting"),
        OPTION_FLAG(DocOptions, list, "-l --list", "List all, or those of the named collections"),
        OPTION_FLAG(DocOptions, json, "-j --json", "Write JSON."),
        OPTION_FLAG(DocOptions, snippet, "-s --snippet", "Write a task to paste into a playbook"),
        OPTION_TEXT(DocOptions, markdown, "--markdown", "FOLDER",
                    "Write a reference page for each type into this folder"),
        OPTION_TEXT(DocOptions, manual, "--man", "FOLDER", "Write the man pages into this folder"),
        OPTION_OWN_GROUP(DocOptions, project, project_options),
        OPTION_REFUSED("-F --list_files -M --module-path", "every module is built in"),
        OPTION_REFUSED("-r --roles-path -e --entry-point", "roles are not described")),
    .options_size = sizeof(DocOptions),
    .run = doc_run,
};
