#include "base/file.h"
#include "base/path.h"
#include "base/suggest.h"
#include "config/config.h"
#include "play/lint/linter.h"
#include "play/lint/output/output.h"
#include "value/convert.h"

static void check_all(Site site);

RULE(rule_missing_handler) = {
    .name = "missing-handler",
    .summary = "A 'notify' names neither a handler nor a topic that one listens to.",
    .fix = "Use the exact name of a handler, or add a handler with that 'name' or 'listen'.",
    .check_all = check_all,
};

/* The names and topics of handlers, as written. */
typedef struct {
    Value *exact; /* as keys, also with their role before them */
    ValueList templated;
} Names;

static void add_name(Arena *arena, Names *names, const Role *role, const Value *name) {
    if (is_templated(name)) {
        vec_push(arena, &names->templated, name);
        return;
    }
    StrList spellings = handler_spellings(arena, role, value_to_str(arena, name));
    for (size_t i = 0; i < spellings.count; i++)
        map_set_str(arena, names->exact, spellings.items[i], &value_true);
}

static void add_names(Arena *arena, Names *names, const Role *role, const Value *name,
                      const Value *topics) {
    if (!value_is_none(name))
        add_name(arena, names, role, name);
    topics = list_wrap(arena, topics);
    for (size_t i = 0; i < topics->count; i++)
        add_name(arena, names, role, topics->items[i]);
}

static void add_play(Arena *arena, Names *names, const Play *play) {
    for (size_t i = 0; i < play->handlers.count; i++) {
        const Step *handler = play->handlers.items[i].step;
        add_names(arena, names, handler->role, step_own(handler, KEY_NAME),
                  step_raw(handler, KEY_LISTEN));
    }
}

static void add_written(Arena *arena, Names *names, const Value *handlers) {
    for (size_t i = 0; i < list_count(handlers); i++) {
        const Value *handler = handlers->items[i];
        add_names(arena, names, NULL, map_get(handler, "name"), map_get(handler, "listen"));
        add_written(arena, names, map_get(handler, "block"));
    }
}

static void add_file(Site site, Names *names, const char *path) {
    const Value *data;
    Error ignored = {.arena = site.arena};
    if (!path_is_yaml(path) || !file_is_regular(path) ||
        !loader_data(site.linter->run.loader, path, &data, &ignored))
        return;
    if (str_contains(str_from(path), S("/handlers/")))
        add_written(site.arena, names, data);
    for (size_t i = 0; i < list_count(data); i++)
        add_written(site.arena, names, map_get(data->items[i], "handlers"));
}

static void add_project(Site site, Names *names, const char *project) {
    Arena *arena = site.arena;
    StrList entries = folder_list_optional(arena, project);
    for (size_t i = 0; i < entries.count; i++)
        add_file(site, names, path_join(arena, project, entries.items[i].ptr));
    for (const char *const *part = WORDS("roles", "handlers", "playbooks"); *part; part++) {
        StrList files = files_below(arena, path_join(arena, project, *part));
        for (size_t i = 0; i < files.count; i++)
            if (part[0][0] != 'r' || str_contains(files.items[i], S("/handlers/")))
                add_file(site, names, files.items[i].ptr);
    }
}

/* Every handler that a play which is not wholly known might get. */
static Names gather_all(Site site) {
    Linter *linter = site.linter;
    Names names = {map_new(site.arena)};
    for (size_t i = 0; i < linter->surveys.count; i++) {
        const Play *play = linter->surveys.items[i]->play;
        add_play(site.arena, &names, play);
        strlist_add_new(site.arena, &linter->projects, str_from(play->source.folder));
    }
    for (size_t i = 0; i < linter->projects.count; i++)
        add_project(site, &names, linter->projects.items[i].ptr);
    return names;
}

/* A template may give anything between the text before it and the text after it. */
static bool may_give(Str template, Str asked) {
    size_t end = str_find_last(template, S("}"));
    return str_contains(asked, str_slice(template, 0, str_find(template, S("{")))) &&
           (end == STR_NOT_FOUND || str_ends_with(asked, str_skip(template, end + 1)));
}

static bool has_name(const Names *names, Str asked) {
    for (size_t i = 0; i < names->templated.count; i++)
        if (may_give(value_text(names->templated.items[i]), asked))
            return true;
    return map_get_str(names->exact, asked);
}

typedef struct {
    Site site;
    Names own, all; /* the latter is gathered when it is first needed */
    bool is_whole;
} Search;

static bool is_found(Search *search, Str asked) {
    if (has_name(&search->own, asked))
        return true;
    if (search->is_whole)
        return false;
    if (!search->all.exact)
        search->all = gather_all(search->site);
    Str role, name;
    return has_name(&search->all, asked) ||
           (str_cut(asked, S(" : "), &role, &name) && has_name(&search->all, name));
}

static void check_notification(Search *search, const Value *written) {
    Site site = search->site;
    Suggestion near = {.typed = value_to_str(site.arena, written)};
    if (is_templated(written) || value_is_none(written) || is_found(search, near.typed))
        return;
    for (size_t i = 0; i < search->own.exact->count; i++)
        suggestion_offer(&near, search->own.exact->entries[i].key->text);
    Pos pos = value_pos(written);
    Pos play = site.play->root->pos;
    Str where = search->is_whole && play.file != pos.file
                    ? str_format(site.arena, " of the play at %s:%u",
                                 shown_path(site.arena, play.file), play.line)
                    : S("");
    if (linter_first(site.linter, "notify %s", pos_key(site.arena, pos).ptr))
        lint_report(site, &rule_missing_handler, pos,
                    "no handler%s is named '%s' or listens to it%s", where.ptr, near.typed.ptr,
                    suggestion_text(site.arena, &near));
}

static void check_survey(Search *search, const Survey *survey) {
    SCRATCH(scratch);
    search->is_whole = !survey->is_fragment && !survey->lacks_tasks;
    search->site.play = survey->play;
    search->own = (Names){map_new(scratch)};
    add_play(scratch, &search->own, survey->play);
    for (size_t i = 0; i < survey->steps.count; i++) {
        search->site.step = survey->steps.items[i];
        const Value *names = list_wrap(scratch, step_own(search->site.step, KEY_NOTIFY));
        for (size_t j = 0; j < names->count; j++)
            check_notification(search, names->items[j]);
    }
}

static void check_all(Site site) {
    if (!config_bool(config_find(S("ERROR_ON_MISSING_HANDLER"))))
        return;
    Search search = {site};
    Surveys surveys = site.linter->surveys;
    for (size_t i = 0; i < surveys.count; i++) {
        const Survey *survey = surveys.items[i];
        if (!survey->lacks_roles &&
            !map_get_str(site.linter->incomplete, pos_key(site.arena, survey->play->root->pos)))
            check_survey(&search, survey);
    }
}
