/* Playbooks and their plays. */
#include "base/file.h"
#include "base/path.h"
#include "play/external/external.h"
#include "play/load/load.h"
#include "plugin/finder.h"
#include "value/convert.h"

static bool check_play(const Step *root, const Value *source, Error *err) {
    const Value *hosts = step_own(root, KEY_HOSTS);
    if (map_get(source, "user") && map_get(source, "remote_user"))
        return fail_syntax(err, root->pos, "both 'user' and 'remote_user' are set for this play.");
    if (!map_get(source, "hosts"))
        return fail_syntax(err, root->pos, "The field 'hosts' is required but was not set.");
    if (!value_truthy(hosts))
        return fail_syntax(err, root->pos,
                           "Hosts list cannot be empty. Please check your playbook");
    if (hosts->kind != VALUE_STRING && hosts->kind != VALUE_LIST)
        return fail_syntax(err, value_pos(hosts),
                           "Hosts list must be a sequence or string. Please check your playbook.");
    for (size_t i = 0; i < list_count(hosts); i++) {
        if (value_is_none(hosts->items[i]))
            return fail_syntax(err, value_pos(hosts),
                               "Hosts list cannot contain values of 'None'. Please check your "
                               "playbook");
        if (hosts->items[i]->kind != VALUE_STRING)
            return fail_syntax(err, value_pos(hosts->items[i]),
                               "Hosts list contains an invalid host value: '%s'",
                               value_to_str(err->arena, hosts->items[i]).ptr);
    }
    return true;
}

/* An import's variables win over the play's, and an outer import's over an inner one's. */
static const Value *play_vars(Arena *arena, const Step *root, const Value *own) {
    Value *vars = map_clone(arena, own);
    for (const Step *import = root->parent; import; import = import->parent)
        map_update(arena, vars, import->args);
    return vars;
}

/* Takes a step's `vars` off it, since they do not rank with a block's. */
static const Value *take_vars(Arena *arena, Step *step) {
    const Value *vars = step_own(step, KEY_VARS);
    step_set(arena, step, KEY_VARS, &value_empty_map);
    return vars ? vars : &value_empty_map;
}

static const Step *gather_task(Arena *arena, const Step *root) {
    static const Keyword options[] = {KEY_GATHER_SUBSET, KEY_GATHER_TIMEOUT, KEY_FACT_PATH};
    Value *args = map_new(arena);
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (step_own(root, options[i]))
            map_set(arena, args, keyword_name(options[i]), step_own(root, options[i]));
    Step *task = load_implicit_task(arena, root, "gather_facts", S("Gathering Facts"), args);
    if (step_gather(arena, root, KEY_TAGS).count)
        step_set(arena, task, KEY_TAGS, &value_empty_list);
    step_set(arena, task, KEY_RUN_ONCE, &value_false);
    return task;
}

/* With `validate_argspec`, a play's variables are checked against PLAYBOOK.meta.yml. */
static bool add_argument_check(Loading *loading, Step *section, Error *err) {
    Arena *arena = loading->arena;
    const Step *root = loading->play->root;
    const Value *asked = NULL, *meta;
    Templar templar;
    if (!step_own(root, KEY_VALIDATE_ARGSPEC))
        return true;
    if (!play_templar(loading->run, loading->play, NULL, NULL, arena, &templar, err) ||
        !step_value(&templar, root, KEY_VALIDATE_ARGSPEC, &asked, err))
        return false;
    bool enabled;
    if (asked && value_to_bool(asked, &enabled))
        asked = enabled ? value_borrow(arena, step_title(arena, &templar, root)) : NULL;
    if (!asked)
        return true;
    Str stem = str_from(root->pos.file);
    stem.len -= strlen(path_extension(root->pos.file));
    const char *path = str_format(arena, "%.*s.meta.yaml", STR_ARG(stem)).ptr;
    if (!file_exists(path))
        path = str_format(arena, "%.*s.meta.yml", STR_ARG(stem)).ptr;
    if (!loader_data(loading->run->loader, path, &meta, err))
        return fail_located(err, root->pos);
    const char *name = value_to_str(arena, asked).ptr;
    const Value *options = map_get(map_get(map_get(meta, "argument_specs"), name), "options");
    if (!options)
        return fail_syntax(err, root->pos, "No argument spec named '%s' in %s", name, path);
    Value *args = map_new(arena);
    map_set(arena, args, "argument_spec", options);
    Str title = str_format(arena, "Validating arguments against arg spec %s", name);
    vec_push(arena, &section->steps,
             load_implicit_task(arena, section, "validate_argument_spec", title, args));
    return true;
}

static bool load_roles(Loading *loading, Step *section, Error *err) {
    const Value *entries = step_own(loading->play->root, KEY_ROLES);
    for (size_t i = 0; i < list_count(entries); i++) {
        Step *role;
        if (!load_role_entry(loading, entries->items[i], section, false, &role, err)) {
            if (load_tolerates(loading->run, role, err))
                continue;
            return false;
        }
        load_announce_role(loading, role->role, true);
        vec_push(loading->arena, &section->steps, role);
    }
    return true;
}

static bool load_section(Loading *loading, Keyword keyword, Step *section, Error *err) {
    return load_steps(loading, step_own(loading->play->root, keyword), section, &section->steps,
                      err);
}

bool play_load(Run *run, Arena *arena, PlaySource source, Play **out, Error *err) {
    Play *play = *out = arena_one(arena, Play);
    Step *root = step_new(arena, STEP_BLOCK, source.import, value_pos(source.source));
    *play = (Play){.arena = arena,
                   .source = source,
                   .root = root,
                   .role_defaults = map_new(arena),
                   .role_vars = map_new(arena),
                   .role_identities = map_new(arena)};
    if (!load_keywords(arena, root, source.source, ON_PLAY, "Play", NULL, err) ||
        !(check_play(root, source.source, err) || load_tolerates(run, root, err)))
        return false;
    play->vars = play_vars(arena, root, take_vars(arena, root));
    play->gather = gather_task(arena, root);

    Step *before = step_new(arena, STEP_BLOCK, root, root->pos);
    Step *tasks = step_new(arena, STEP_BLOCK, root, root->pos);
    Step *after = step_new(arena, STEP_BLOCK, root, root->pos);
    Step *handlers = step_new(arena, STEP_BLOCK, root, root->pos);
    handlers->is_handler = true;
    vec_push(arena, &play->sections, before);
    vec_push(arena, &play->sections, tasks);
    vec_push(arena, &play->sections, after);

    Loading loading = {.run = run, .play = play, .arena = arena};
    if (!load_roles(&loading, tasks, err) || !load_section(&loading, KEY_HANDLERS, handlers, err) ||
        !load_register_handlers(&loading, handlers, err))
        return false;
    return add_argument_check(&loading, before, err) &&
           load_section(&loading, KEY_PRE_TASKS, before, err) &&
           load_section(&loading, KEY_TASKS, tasks, err) &&
           load_section(&loading, KEY_POST_TASKS, after, err) && load_order(&loading, NULL, err);
}

static bool add_plays(Run *run, Playbook *playbook, const Value *plays, const Step *import,
                      const char *folder, Error *err);

static bool add_file(Run *run, Playbook *playbook, Step *import, const char *folder,
                     const char *name, Error *err) {
    Arena *arena = run->arena;
    const Value *collection, *plays;
    if (!locate_playbook(arena, folder, name, &import->file, &collection, err))
        return fail_located(err, import->pos);
    Str cycle = str_from(import->file);
    for (const Step *outer = import->parent; outer; outer = outer->parent) {
        cycle = str_format(arena, "%s -> %s", outer->file, cycle.ptr);
        if (strcmp(outer->file, import->file) == 0)
            return fail_syntax(err, import->pos, "a playbook imports itself: %s", cycle.ptr);
    }
    if (collection)
        step_set(arena, import, KEY_COLLECTIONS, list_wrap(arena, collection));
    else
        plugin_add_playbook(path_parent(arena, import->file));
    if (!playbook->folder) {
        run->playbook_folder = playbook->folder = path_parent(arena, import->file);
        external_warn_of_hidden(playbook->folder);
    }
    if (!loader_data(run->loader, import->file, &plays, err))
        return false;
    if (value_is_none(plays))
        return fail_syntax(err, (Pos){import->file}, "Empty playbook, nothing to do");
    return add_plays(run, playbook, plays, import, path_parent(arena, import->file), err);
}

static bool add_import(Run *run, Playbook *playbook, const Value *source, const Value *key,
                       const Step *outer, const char *folder, Error *err) {
    Arena *arena = run->arena;
    Step *import = step_new(arena, STEP_BLOCK, outer, value_pos(source));
    Value *keywords = map_clone(arena, source);
    const Value *name = map_remove(keywords, key);
    if (!load_keywords(arena, import, keywords, ON_PLAYBOOK_IMPORT, "PlaybookInclude", NULL, err))
        return false;
    import->args = take_vars(arena, import);

    Scope scope = {.run = run};
    scope_open_outside_play(&scope);
    Templar templar = scope_templar(&scope, arena);
    templar.vars = vars_over(arena, play_vars(arena, import, import->args), templar.vars);
    if (!template_resolve(&templar, name, &name, err))
        return false;
    if (!value_text(name).len)
        return fail_syntax(err, import->pos, "playbook import parameter must be a file's name");
    return add_file(run, playbook, import, folder, str_to_c(arena, str_trim(name->text)), err);
}

static const Value *import_key(const Value *source) {
    for (size_t i = 0; i < source->count; i++)
        if (action_is(source->entries[i].key, "import_playbook"))
            return source->entries[i].key;
    return NULL;
}

static bool add_entry(Run *run, Playbook *playbook, PlaySource entry, Pos pos, Error *err) {
    if (entry.source->kind != VALUE_MAP)
        return fail_syntax(err, pos,
                           "playbook entries must be either valid plays or 'import_playbook' "
                           "statements");
    if (run->first_play)
        play_connect_early(run, run->first_play);
    run->first_play = NULL;
    const Value *key = import_key(entry.source);
    if (key)
        return add_import(run, playbook, entry.source, key, entry.import, entry.folder, err);
    Play *play;
    if (!play_load(run, run->arena, entry, &play, err))
        return false;
    vec_push(run->arena, &playbook->plays, play);
    run->first_play = run->connects_early ? play : NULL;
    run->connects_early = false;
    return true;
}

static bool add_plays(Run *run, Playbook *playbook, const Value *plays, const Step *import,
                      const char *folder, Error *err) {
    if (plays->kind != VALUE_LIST)
        return fail_syntax(err, value_pos(plays),
                           "A playbook must be a list of plays, got a %s instead",
                           value_type_name(plays));
    if (plays->count == 0)
        return fail_syntax(err, value_pos(plays), "A playbook must contain at least one play");
    for (size_t i = 0; i < plays->count; i++) {
        const Value *source = plays->items[i];
        Step entry = {.kind = STEP_BLOCK, .pos = source->pos ? *source->pos : value_pos(plays)};
        if (!add_entry(run, playbook, (PlaySource){source, import, folder}, entry.pos, err) &&
            !load_tolerates(run, &entry, err))
            return false;
    }
    return true;
}

bool playbook_load(Run *run, const char *name, Playbook **out, Error *err) {
    *out = arena_one(run->arena, Playbook);
    (*out)->path = name;
    Step *file = step_new(run->arena, STEP_BLOCK, NULL, (Pos){0});
    return add_file(run, *out, file, path_absolute(run->arena, "."), name, err);
}

bool playbook_from_value(Run *run, const Value *plays, const char *folder, Playbook **out,
                         Error *err) {
    *out = arena_one(run->arena, Playbook);
    (*out)->folder = folder;
    return add_plays(run, *out, plays, NULL, folder, err);
}
