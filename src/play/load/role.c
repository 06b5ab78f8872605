/* Roles: their files, their dependencies and the ways to use one. */
#include "base/file.h"
#include "base/path.h"
#include "base/rehearsal.h"
#include "config/config.h"
#include "galaxy/galaxy.h"
#include "play/load/load.h"
#include "plugin/finder.h"
#include "source/combine.h"
#include "value/convert.h"

SETTING(setting_private_role_vars) = {
    .name = "DEFAULT_PRIVATE_ROLE_VARS",
    .type = SETTING_BOOL,
    .env = WORDS("ANSIBLE_PRIVATE_ROLE_VARS"),
    .ini = WORDS("defaults.private_role_vars"),
    .fallback = "false",
    .summary = "Whether a role's variables stay hidden from the rest of its play.",
};

/* What is being loaded, and how it was asked for. */
typedef struct {
    Loading *loading;
    Step *step;
    Role *role;
    const Value *args; /* of include_role or import_role, or NULL */
    const Value *meta;
} RoleUse;

static bool tolerates(const RoleUse *use, Error *err) {
    return load_tolerates(use->loading->run, use->step, err);
}

static const char *role_folder(const RoleUse *use, const char *name) {
    return path_join(use->loading->arena, use->role->path->text.ptr, name);
}

/* The name of the file that is read in a folder such as `tasks`, if it is not "main". */
static const char *chosen_file(const RoleUse *use, const char *folder) {
    const Value *name = map_get(use->args, str_format(use->loading->arena, "%s_from", folder).ptr);
    return value_truthy(name) ? value_to_str(use->loading->arena, name).ptr : NULL;
}

static const char *find_file(Arena *arena, const char *folder, const char *name) {
    for (const char *const *ending = WORDS(".yml", ".yaml", ".json", ""); *ending; ending++) {
        const char *path = str_format(arena, "%s%s", path_join(arena, folder, name), *ending).ptr;
        if (file_is_regular(path))
            return path_normalize(arena, path);
    }
    return NULL;
}

/* The file of a part of the role, or for variables the files of a folder of that name. */
static bool find_part(const RoleUse *use, const char *part, bool folder_too, StrList *paths,
                      Error *err) {
    Arena *arena = use->loading->arena;
    const char *chosen = chosen_file(use, part), *name = chosen ? chosen : "main";
    const char *folder = role_folder(use, part), *path = find_file(arena, folder, name);
    *paths = (StrList){0};
    if (path && !str_starts_with(str_from(path), str_from(role_folder(use, ""))))
        return fail_syntax(err, use->step->pos,
                           "Failed loading '%s' for role (%s) as it is not inside the expected "
                           "role path: '%s'",
                           path, use->role->name->text.ptr, folder);
    if (path)
        vec_push(arena, paths, str_from(path));
    else if (folder_too && !loader_find_vars_files(arena, folder, name, paths, err))
        return false;
    if (chosen && paths->count == 0 && file_is_folder(folder))
        return fail_syntax(err, use->step->pos, "Could not find specified file in role: %s/%s",
                           part, chosen);
    return true;
}

static bool read_map(const RoleUse *use, const char *path, const Value **out, Error *err) {
    if (loader_data(use->loading->run->loader, path, out, err) &&
        (value_is_none(*out) || (*out)->kind == VALUE_MAP ||
         fail_syntax(err, value_pos(*out),
                     "this file of the role '%s' must hold a dictionary, not %s",
                     use->role->name->text.ptr, value_type_name(*out))))
        return true;
    *out = &value_empty_map;
    return tolerates(use, err);
}

static bool read_variables(const RoleUse *use, const char *part, const Value **out, Error *err) {
    StrList paths;
    if (!find_part(use, part, true, &paths, err))
        return false;
    Value *all = map_new(use->loading->arena);
    for (size_t i = 0; i < paths.count; i++) {
        if (!read_map(use, paths.items[i].ptr, out, err))
            return false;
        if (paths.count == 1)
            return true;
        vars_update(use->loading->arena, all, *out);
    }
    *out = all;
    return true;
}

static bool read_meta(RoleUse *use, Error *err) {
    Arena *arena = use->loading->arena;
    const char *path = find_file(arena, role_folder(use, "meta"), "main");
    if (path && !read_map(use, path, &use->meta, err))
        return false;
    for (size_t i = 0; i < map_count(use->meta); i++) {
        const Value *key = use->meta->entries[i].key;
        Keyword unused;
        if (!str_is_one_of(value_text(key), WORDS("galaxy_info", "dependencies", "allow_duplicates",
                                                  "argument_specs")) &&
            !keyword_find(value_text(key), ON_ROLE, &unused))
            return fail_unknown_keyword(err, key, 0, "RoleMetadata") || tolerates(use, err);
    }
    Value *collections = list_clone(arena, list_wrap(arena, use->role->collection));
    list_extend(arena, collections, list_wrap(arena, map_get(use->meta, "collections")));
    step_set(arena, use->step, KEY_COLLECTIONS, collections);
    return true;
}

static bool read_flag(const Value *map, const char *name, bool *flag, Error *err) {
    const Value *value = map_get(map, name);
    return value_is_none(value) || value_to_bool(value, flag) ||
           fail_syntax(err, value_pos(value), "'%s' must be true or false", name);
}

static void assign_identity(const RoleUse *use) {
    Play *play = use->loading->play;
    Arena *arena = use->loading->arena;
    const Role *role = use->role;
    const Value *parts[] = {role->path,
                            role->name,
                            role->params,
                            role->entry_vars,
                            step_own(use->step, KEY_WHEN),
                            step_own(use->step, KEY_TAGS),
                            value_bool(use->args != NULL),
                            map_get(use->args, "tasks_from"),
                            map_get(use->args, "vars_from"),
                            map_get(use->args, "defaults_from"),
                            map_get(use->args, "handlers_from")};
    Value *key = list_new(arena);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        list_push(arena, key, value_truthy(parts[i]) ? parts[i] : &value_null);
    const Value *known = map_lookup(play->role_identities, key);
    use->role->identity = known ? (size_t)known->integer : play->role_identities->count;
    if (!known && !rehearsal_is_on())
        map_put(play->arena, play->role_identities, key, value_int(arena, (int64_t)role->identity));
}

static bool check_cycle(const Role *role, Pos pos, Error *err) {
    Str cycle = role->name->text;
    for (const Role *link = role; link->is_dependency; link = link->parent) {
        cycle = str_format(err->arena, "%s -> %s", link->parent->name->text.ptr, cycle.ptr);
        if (value_equal(link->parent->path, role->path))
            return fail_syntax(
                err, pos, "A recursion loop was detected with the roles specified: %s", cycle.ptr);
    }
    return true;
}

static bool load_dependencies(const RoleUse *use, Error *err) {
    const Value *entries = map_get(use->meta, "dependencies");
    if (value_truthy(entries) && entries->kind != VALUE_LIST)
        return fail_syntax(err, value_pos(entries), "Expected role dependencies to be a list.") ||
               tolerates(use, err);
    for (size_t i = 0; i < list_count(entries); i++) {
        Step *dependency;
        if (!load_role_entry(use->loading, entries->items[i], use->step, true, &dependency, err)) {
            if (load_tolerates(use->loading->run, dependency, err))
                continue;
            return false;
        }
        vec_push(use->loading->arena, &use->role->dependencies, dependency->role);
        vec_push(use->loading->arena, &use->step->steps, dependency);
    }
    return true;
}

static bool add_argument_check(const RoleUse *use, Step *body, Error *err) {
    Arena *arena = use->loading->arena;
    bool wanted = true;
    const Value *holder = use->meta;
    const char *path = find_file(arena, role_folder(use, "meta"), "argument_specs");
    if (!read_flag(use->args, "rolespec_validate", &wanted, err) ||
        (path && !read_map(use, path, &holder, err)))
        return false;
    const char *chosen = chosen_file(use, "tasks"), *entry_point = chosen ? chosen : "main";
    const Value *spec = map_get(map_get(holder, "argument_specs"), entry_point);
    if (!wanted || !value_truthy(spec))
        return true;

    Value *context = map_new(arena), *args = map_new(arena);
    map_set(arena, context, "type", value_borrow(arena, S("role")));
    map_set(arena, context, "name", use->role->short_name);
    map_set(arena, context, "argument_spec_name", value_c_string(arena, entry_point));
    map_set(arena, context, "path", use->role->path);
    const Value *options = map_get(spec, "options"), *about = map_get(spec, "short_description");
    map_set(arena, args, "argument_spec", value_is_none(options) ? &value_empty_map : options);
    map_set(arena, args, "provided_arguments", use->role->params);
    map_set(arena, args, "validate_args_context", context);
    Str name = str_format(arena, "Validating arguments against arg spec '%s'%s%s", entry_point,
                          about ? " - " : "", about ? value_to_str(arena, about).ptr : "");
    vec_push(arena, &body->steps,
             load_implicit_task(arena, body, "ansible.builtin.validate_argument_spec", name, args));
    return true;
}

static bool load_part(const RoleUse *use, const char *part, Step *block, Error *err) {
    StrList paths;
    return find_part(use, part, false, &paths, err) &&
           (paths.count == 0 || load_task_file(use->loading, paths.items[0].ptr, block, err) ||
            tolerates(use, err));
}

/* A rehearsal leaves the play as it is, and so cannot know what a role's own plugins would do. */
static bool admit_role(Play *play, const Role *role, Error *err) {
    if (rehearsal_is_on())
        return role->collection || !plugin_project_has_any(role->path->text.ptr) ||
               rehearsal_forbid(err);
    if (!role->collection)
        plugin_add_project(role->path->text.ptr);
    play->roles_loaded++;
    return true;
}

static bool load_handlers(const RoleUse *use, Error *err) {
    Step *handlers = step_new(use->loading->arena, STEP_BLOCK, use->step, use->step->pos);
    handlers->is_handler = true;
    return rehearsal_is_on() || (load_part(use, "handlers", handlers, err) &&
                                 load_register_handlers(use->loading, handlers, err));
}

static bool load_role(RoleUse *use, const Value *name, Error *err) {
    Loading *loading = use->loading;
    Role *role = use->role;
    Step *step = use->step;
    role->parent = step->role;
    if (!locate_role(loading, step, name, role, err))
        return fail_located(err, step->pos);
    step->role = role;
    if (!admit_role(loading->play, role, err) || !check_cycle(role, step->pos, err) ||
        !read_meta(use, err) ||
        !read_flag(use->args ? use->args : use->meta, "allow_duplicates", &role->allow_duplicates,
                   err) ||
        !read_variables(use, "defaults", &role->defaults, err) ||
        !read_variables(use, "vars", &role->vars, err) || !load_dependencies(use, err))
        return false;
    assign_identity(use);

    if (!load_handlers(use, err))
        return false;
    Step *body = step_new(loading->arena, STEP_BLOCK, step, step->pos);
    vec_push(loading->arena, &step->steps, body);
    return add_argument_check(use, body, err) && load_part(use, "tasks", body, err);
}

static RoleUse begin_use(Loading *loading, const Step *parent, Pos pos) {
    Role *role = arena_one(loading->arena, Role);
    role->params = &value_empty_map;
    role->is_public = !config_bool(&setting_private_role_vars);
    return (RoleUse){loading, step_new(loading->arena, STEP_ROLE, parent, pos), role};
}

/* A dependency may be written as Galaxy's "SOURCE,VERSION,NAME". */
static const Value *galaxy_name(Arena *arena, const Value *source) {
    StrList parts = str_split(arena, value_text(source), S(","));
    if (parts.count > 2)
        return value_string(arena, parts.items[2]);
    return value_c_string(arena, role_name_of_source(arena, str_to_c(arena, parts.items[0])));
}

bool load_role_entry(Loading *loading, const Value *entry, const Step *parent, bool is_dependency,
                     Step **out, Error *err) {
    Arena *arena = loading->arena;
    RoleUse use = begin_use(loading, parent, value_pos(entry));
    *out = use.step;
    use.role->is_dependency = is_dependency;
    const Value *name = entry;
    if (entry->kind == VALUE_MAP) {
        Value *params = map_new(arena);
        if (!load_keywords(arena, use.step, entry, ON_ROLE, NULL, params, err))
            return false;
        name = map_remove_c(params, "role");
        name = name ? name : step_own(use.step, KEY_NAME);
        if (!name && is_dependency && map_get(params, "src"))
            name = galaxy_name(arena, map_get(params, "src"));
        use.role->params = params;
        /* They rank with the role's own variables, and not with a block's. */
        use.role->entry_vars = step_own(use.step, KEY_VARS);
        step_set(arena, use.step, KEY_VARS, &value_empty_map);
    }
    Templar templar;
    if (name && name->flags & VALUE_UNRESOLVED &&
        !(play_templar(loading->run, loading->play, NULL, NULL, arena, &templar, err) &&
          template_resolve(&templar, name, &name, err)))
        return false;
    if (value_is(name, VALUE_INT))
        name = value_borrow(arena, value_to_str(arena, name));
    if (!value_text(name).len)
        return fail_syntax(err, use.step->pos, "role definitions must contain a role name");
    if (!is_dependency && str_contains(name->text, S(",")))
        return fail_syntax(err, use.step->pos, "Invalid old style role requirement: %s",
                           name->text.ptr);
    if (str_contains(name->text, S(",")))
        name = galaxy_name(arena, name);
    return load_role(&use, name, err);
}

bool load_role_from_task(Loading *loading, const Step *task, const Value *args, const Value *vars,
                         const Step *parent, Step **out, Error *err) {
    RoleUse use = begin_use(loading, parent, task->pos);
    use.args = args;
    use.role->entry_vars = vars;
    use.role->allow_duplicates = true;
    /* An include is private unless the setting is given, and says otherwise. */
    use.role->is_public &= !step_is_include(task) || config_is_set(&setting_private_role_vars);
    const Value *name = map_get(args, map_get(args, "name") ? "name" : "role");
    if (!value_truthy(name))
        return fail_syntax(err, task->pos, "'name' is a required field for %s.",
                           task->action->text.ptr);
    for (size_t i = 0; i < args->count; i++)
        if (str_ends_with(value_text(args->entries[i].key), S("_from")) &&
            args->entries[i].value->kind != VALUE_STRING)
            return fail_syntax(err, task->pos, "Expected a string for %s but got %s instead",
                               args->entries[i].key->text.ptr,
                               value_type_name(args->entries[i].value));
    if (step_own(task, KEY_COLLECTIONS))
        step_set(loading->arena, use.step, KEY_COLLECTIONS, step_own(task, KEY_COLLECTIONS));
    *out = use.step;
    if (name->kind != VALUE_STRING)
        name = value_borrow(loading->arena, value_to_str(loading->arena, name));
    return read_flag(args, "public", &use.role->is_public, err) && load_role(&use, name, err);
}

void load_announce_role(Loading *loading, const Role *role, bool is_static) {
    Play *play = loading->play;
    if ((!role->is_public && !is_static) || rehearsal_is_on())
        return;
    vec_push(play->arena, &play->roles, role);
    if (role->is_public)
        role_export(play->arena, role, play->role_defaults, play->role_vars);
}
