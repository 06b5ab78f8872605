/* Takes the rules through plays, following the includes that have fixed names. */
#include "base/file.h"
#include "base/path.h"
#include "play/lint/linter.h"
#include "play/load/load.h"
#include "plugin/finder.h"

typedef struct {
    Site site;
    Survey *survey;
    Loading loading;
    Value *followed; /* a key for each include */
} Walk;

static void walk_step(Walk *walk, const Step *step);

static void walk_steps(Walk *walk, StepList steps) {
    for (size_t i = 0; i < steps.count; i++)
        walk_step(walk, steps.items[i]);
}

/* The include's arguments, or NULL if those that choose what it brings need a host. */
static const Value *fixed_arguments(Site site) {
    bool is_partial;
    Value *args = map_clone(site.arena, task_arguments(site, &is_partial));
    for (size_t i = args->count; !is_partial && i--;) {
        MapEntry entry = args->entries[i];
        Str name = value_text(entry.key);
        if (!is_templated(entry.value) || str_is(name, "apply"))
            continue;
        Str fixed = fixed_path(site, entry.value);
        if (fixed.ptr)
            map_put(site.arena, args, entry.key, value_string(site.arena, fixed));
        else if (str_is_one_of(name, WORDS("file", "_raw_params", "name", "role", "tasks_from")))
            return NULL;
        else
            map_remove(args, entry.key);
    }
    return is_partial ? NULL : args;
}

static void note_unfollowed(Walk *walk, const Step *include) {
    bool is_role = include->kind == STEP_INCLUDE_ROLE;
    walk->survey->lacks_tasks = true;
    walk->survey->lacks_roles |= is_role;
    if (!is_role && include->role)
        strlist_add_new(walk->site.arena, &walk->site.linter->open_tasks,
                        include->role->path->text);
}

/* Each include is followed once in a play, which also ends those that lead back to themselves. */
static void follow_include(Walk *walk, Site site) {
    const Step *include = site.step, *block;
    if (!add_new_key(site.arena, walk->followed, pos_key(site.arena, include->pos)))
        return;
    const Value *args = fixed_arguments(site);
    const char *name;
    Error err = {.arena = site.arena};
    if (!args)
        note_unfollowed(walk, include);
    else if (load_inclusion(&walk->loading, include, args, NULL, &block, &name, &err))
        walk_step(walk, block);
    else if (load_tolerates(&site.linter->run, include, &err))
        walk->survey->lacks_tasks = true;
}

static void check_role_variables(Site site, const Value *variables) {
    for (size_t i = 0; i < map_count(variables); i++) {
        const char *path = value_pos(variables->entries[i].key).file;
        if (path && (i == 0 || path != value_pos(variables->entries[i - 1].key).file))
            check_variables_file(site, path);
    }
}

static void check_written(Site site) {
    const Step *step = site.step;
    if (step->kind == STEP_ROLE) {
        const char *meta = path_join(site.arena, step->role->path->text.ptr, "meta/main.yml");
        if (file_exists(meta))
            linter_first_file(site.linter, meta);
        check_role_variables(site, step->role->defaults);
        check_role_variables(site, step->role->vars);
        check_value_texts(site, step->role->params);
        check_value_texts(site, step->role->entry_vars);
    }
    if (step == site.play->root)
        check_value_texts(site, site.play->vars);
    check_step_texts(site);
    for (size_t i = 0; i < rule_count(); i++)
        if (rule_at(i)->check_step)
            rule_at(i)->check_step(site);
}

/* A block that the loader makes stands where its parent does, and holds nothing of its own. */
static bool is_first_sight(Site site) {
    const Step *step = site.step;
    const Value *role = step->kind == STEP_ROLE ? step->role->path : NULL;
    /* The loader keeps one copy of each file's name. */
    const uint64_t key[] = {(uintptr_t)step->pos.file, step->pos.line, step->pos.column, step->kind,
                            role ? value_hash(role) : 0};
    return add_new_key(site.arena, site.linter->seen, (Str){(const char *)key, sizeof key});
}

static void walk_step(Walk *walk, const Step *step) {
    Site site = walk->site;
    site.step = step;
    if (step->is_implicit)
        return;
    if (step->file)
        linter_first_file(site.linter, step->file);
    bool is_new = is_first_sight(site);
    if (is_new || !walk->survey->is_fragment)
        vec_push(site.arena, &walk->survey->steps, step);
    if (is_new)
        check_written(site);
    if (step_is_include(step))
        follow_include(walk, site);
    walk_steps(walk, step->steps);
    walk_steps(walk, step->rescue);
    walk_steps(walk, step->always);
}

/* The play lists handlers without the blocks and imports that hold them. */
static void walk_handlers(Walk *walk) {
    const Play *play = walk->site.play;
    const Step *walked = NULL;
    for (size_t i = 0; i < play->handlers.count; i++) {
        const Step *outermost = play->handlers.items[i].step;
        while (outermost->parent->is_handler)
            outermost = outermost->parent;
        if (outermost != walked)
            walk_step(walk, walked = outermost);
    }
}

static Walk begin_walk(Linter *linter, Play *play) {
    Arena *arena = linter->arena;
    Survey *survey = arena_one(arena, Survey);
    *survey = (Survey){.play = play, .is_fragment = linter->is_fragment};
    vec_push(arena, &linter->surveys, survey);
    return (Walk){.site = {linter, arena, play},
                  .survey = survey,
                  .loading = {.run = &linter->run, .play = play, .arena = arena},
                  .followed = map_new(arena)};
}

static void walk_play(Walk *walk) {
    const Play *play = walk->site.play;
    for (const Step *outer = play->root; outer; outer = outer->parent)
        walk_step(walk, outer);
    walk_steps(walk, play->sections);
    walk_handlers(walk);
}

static void report_fault(Linter *linter, const char *path, Error *err) {
    fail_located(err, (Pos){path});
    report_load_fault(linter_site(linter), err);
}

void check_playbook(Linter *linter, const char *name) {
    Playbook *playbook;
    Error err = {.arena = linter->arena};
    linter->is_fragment = false;
    if (!playbook_load(&linter->run, name, &playbook, &err))
        report_fault(linter, name, &err);
    if (file_exists(name))
        linter_first_file(linter, name);
    for (size_t i = 0; i < playbook->plays.count; i++) {
        Walk walk = begin_walk(linter, playbook->plays.items[i]);
        walk_play(&walk);
    }
}

/* A play in `folder` that holds nothing but that role, if there is one. */
static Play *made_up_play(Linter *linter, const char *folder, const char *role) {
    Arena *arena = linter->arena;
    Value *source = value_new_at(arena, VALUE_MAP, (Pos){role ?: folder});
    map_set(arena, source, "hosts", value_c_string(arena, "all"));
    if (role) {
        Value *name = value_new_at(arena, VALUE_STRING, (Pos){role});
        name->text = str_from(role);
        map_set(arena, source, "roles", list_wrap(arena, name));
    }
    Playbook *playbook;
    Error err = {.arena = arena};
    linter->is_fragment = true;
    linter->run.playbook_folder = folder;
    plugin_add_playbook(folder);
    if (!playbook_from_value(&linter->run, list_wrap(arena, source), folder, &playbook, &err))
        report_fault(linter, folder, &err);
    return playbook->plays.count ? playbook->plays.items[0] : NULL;
}

static void walk_file(Walk *walk, const Step *parent, const char *path, bool is_handler) {
    Linter *linter = walk->site.linter;
    Error err = {.arena = linter->arena};
    Step *block = step_new(linter->arena, STEP_BLOCK, parent, (Pos){path});
    block->is_handler = is_handler;
    /* `before` and `after` are applied to what a section holds. */
    if (!is_handler)
        vec_push(linter->arena, &((Step *)walk->site.play->sections.items[2])->steps, block);
    if (!load_task_file(&walk->loading, path, block, &err) ||
        !load_order(&walk->loading, block, &err))
        report_fault(linter, path, &err);
    walk_step(walk, block);
}

/* The folder where a playbook that uses the role would be. */
static const char *role_project(Arena *arena, const char *role) {
    for (const char *folder = role; strcmp(folder, "/") != 0; folder = path_parent(arena, folder))
        if (strcmp(path_name(folder), "roles") == 0)
            return path_parent(arena, folder);
    return role;
}

static void walk_role_files(Walk *walk, const Step *role, const char *part, const char *only) {
    Arena *arena = walk->site.arena;
    StrList paths = files_below(arena, path_join(arena, role->role->path->text.ptr, part));
    for (size_t i = 0; i < paths.count; i++)
        if (only ? str_is(paths.items[i], only)
                 : path_is_yaml(paths.items[i].ptr) &&
                       !linter_has_file(walk->site.linter, paths.items[i].ptr))
            walk_file(walk, role, paths.items[i].ptr, strcmp(part, "handlers") == 0);
}

void check_role(Linter *linter, const char *folder, const char *only) {
    Arena *arena = linter->arena;
    strlist_add_new(arena, &linter->leniency.role_folders, str_from(path_parent(arena, folder)));
    strlist_add_new(arena, &linter->projects, str_from(role_project(arena, folder)));
    linter->is_quiet = only;
    Play *play = made_up_play(linter, role_project(arena, folder), folder);
    linter->is_quiet = false;
    if (!play || !play->roles.count)
        return;
    Walk walk = begin_walk(linter, play);
    if (!only)
        walk_play(&walk);
    const Step *role = play->sections.items[1]->steps.items[0];
    walk_role_files(&walk, role, "tasks", only);
    walk_role_files(&walk, role, "handlers", only);
}

void check_task_file(Linter *linter, const char *path) {
    Arena *arena = linter->arena;
    const char *folder = path_parent(arena, path);
    bool is_handler = str_is(str_from(path_name(folder)), "handlers") ||
                      str_contains(str_from(path_name(path)), S("handler"));
    if (str_is_one_of(str_from(path_name(folder)), WORDS("tasks", "handlers")))
        folder = path_parent(arena, folder);
    strlist_add_new(arena, &linter->projects, str_from(folder));
    Play *play = made_up_play(linter, folder, NULL);
    if (!play)
        return;
    Walk walk = begin_walk(linter, play);
    /* Only its includer knows which handlers there are. */
    walk.survey->lacks_roles = true;
    walk_file(&walk, play->sections.items[1], path, is_handler);
}
