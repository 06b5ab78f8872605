#include "base/accounts.h"
#include "module/system/access_list.h"

enum { QUERY, PRESENT, ABSENT };
enum { MASK_UNLESS_GIVEN, MASK_ALWAYS, MASK_NEVER };
enum { TYPE_USER, TYPE_GROUP, TYPE_MASK, TYPE_OTHER };

static const char *const types[] = {"user", "group", "mask", "other", NULL};

typedef struct {
    const char *path, *entity, *permissions, *entry;
    int state, etype, recalculate_mask;
    bool default_, follow, recursive, use_nfsv4_acls;
} Acl;

typedef struct {
    Task *task;
    const Acl *acl;
    AccessEntry entry;
    bool inherited;
    bool execute_if_usual; /* "X": on a folder, or a file that someone may execute */
} Change;

static bool read_rights(Str letters, Change *change, Error *err) {
    if (letters.len == 1 && letters.ptr[0] >= '0' && letters.ptr[0] <= '7') {
        change->entry.rights = (unsigned)(letters.ptr[0] - '0');
        return true;
    }
    if (!letters.len || strspn(letters.ptr, "rwxX-") < letters.len)
        return fail(err, "'%.*s' are not permissions: use r, w, x, X and -", STR_ARG(letters));
    change->entry.rights = (str_has_byte(letters, 'r') ? ACL_READ : 0U) |
                           (str_has_byte(letters, 'w') ? ACL_WRITE : 0U) |
                           (str_has_byte(letters, 'x') ? ACL_EXECUTE : 0U);
    change->execute_if_usual = str_has_byte(letters, 'X');
    return true;
}

static bool read_holder(Arena *arena, int type, const char *name, AccessEntry *entry, Error *err) {
    static const unsigned unnamed[] = {ACL_USER_OBJ, ACL_GROUP_OBJ, ACL_MASK, ACL_OTHER};
    entry->tag = unnamed[type];
    if (!name || !*name)
        return true;
    if (type > TYPE_GROUP)
        return fail(err, "an entry of type %s cannot have an entity", types[type]);
    entry->tag = type == TYPE_USER ? ACL_USER : ACL_GROUP;
    int64_t id;
    if (str_to_int(str_from(name), 10, &id) && id >= 0 && id < UINT32_MAX) {
        entry->id = (uint32_t)id;
        return true;
    }
    const UserAccount *user = type == TYPE_USER ? user_by_name(arena, name) : NULL;
    const GroupAccount *group = type == TYPE_GROUP ? group_by_name(arena, name) : NULL;
    if (!user && !group)
        return fail(err, "there is no %s '%s'", types[type], name);
    entry->id = user ? user->uid : group->gid;
    return true;
}

/* Turns "[default:]TYPE:ENTITY[:PERMISSIONS]" into the separate parameters. */
static bool open_entry(Arena *arena, Acl *acl, Error *err) {
    Str rest = str_from(acl->entry), type, entity;
    acl->default_ |= str_take_prefix(&rest, S("default:")) || str_take_prefix(&rest, S("d:"));
    bool complete = str_cut(rest, S(":"), &type, &rest);
    if (str_cut(rest, S(":"), &entity, &rest) && rest.len)
        acl->permissions = str_to_c(arena, rest);
    acl->entity = str_to_c(arena, entity);
    for (int i = 0; types[i]; i++)
        if (type.len && str_starts_with(str_from(types[i]), type))
            acl->etype = i;
    return (complete && acl->etype != CHOICE_UNSET) ||
           fail(err, "'entry' must look like user:NAME:rwx, not '%s'", acl->entry);
}

static bool read_change(Arena *arena, Acl *acl, Change *change, Error *err) {
    if (acl->entry && !open_entry(arena, acl, err))
        return false;
    change->inherited = acl->default_;
    if (acl->etype == CHOICE_UNSET)
        return fail(err, "'etype' MUST be set unless 'state=query'.");
    if (acl->state == ABSENT && acl->permissions)
        return fail(err, "'permissions' MUST NOT be set when 'state=absent'.");
    if (acl->state == ABSENT && !(acl->entity && *acl->entity) && acl->etype != TYPE_MASK)
        return fail(err, "'entity' MUST be set when 'state=absent'.");
    return read_holder(arena, acl->etype, acl->entity, &change->entry, err) &&
           (acl->state == ABSENT || read_rights(str_from(acl->permissions), change, err));
}

static bool anyone_may_execute(AccessList list) {
    for (size_t i = 0; i < list.count; i++)
        if (list.items[i].rights & ACL_EXECUTE)
            return true;
    return false;
}

/* A new inherited list starts from the folder's own owner, group and others. */
static bool start_inherited(Arena *arena, const FileState *folder, AccessList *list, Error *err) {
    AccessList own;
    if (!access_list_read(arena, folder, false, &own, err))
        return false;
    for (size_t i = 0; i < own.count; i++)
        if (own.items[i].tag & (ACL_USER_OBJ | ACL_GROUP_OBJ | ACL_OTHER))
            access_list_put(arena, list, own.items[i]);
    return true;
}

static Str list_text(Arena *arena, AccessList list, bool inherited) {
    StrList lines = {0};
    access_list_describe(arena, list, inherited ? "default:" : "", &lines);
    vec_push(arena, &lines, S(""));
    return str_join(arena, lines, S("\n"));
}

static bool change_file(const Change *change, const FileState *file, Error *err) {
    SCRATCH(scratch);
    Task *task = change->task;
    AccessList old, list = {0};
    if (!access_list_read(scratch, file, change->inherited, &old, err))
        return false;
    for (size_t i = 0; i < old.count; i++)
        vec_push(scratch, &list, old.items[i]);
    AccessEntry entry = change->entry;
    if (change->execute_if_usual && (S_ISDIR(file->info.st_mode) || anyone_may_execute(old)))
        entry.rights |= ACL_EXECUTE;
    if (change->acl->state == ABSENT)
        access_list_remove(&list, entry);
    else if (list.count || start_inherited(scratch, file, &list, err))
        access_list_put(scratch, &list, entry);
    else
        return false;
    int masking = change->acl->recalculate_mask;
    access_list_mend_mask(scratch, &list,
                          masking == MASK_ALWAYS ||
                              (masking == MASK_UNLESS_GIVEN && entry.tag != ACL_MASK));
    if (access_list_equal(old, list))
        return true;
    if (!file_may_change(file, err) ||
        (!task_in_check_mode(task) &&
         !access_list_write(scratch, file, change->inherited, list, err)))
        return false;
    if (task->diff_mode)
        task_diff_text(task, file->path, list_text(scratch, old, change->inherited),
                       list_text(scratch, list, change->inherited));
    task_changed(task);
    return true;
}

static bool visit(void *context, FileState *file, Error *err) {
    const Change *change = context;
    bool is_folder = S_ISDIR(file->info.st_mode);
    if (S_ISLNK(file->info.st_mode) || (change->inherited && !is_folder))
        return true;
    return change_file(change, file, err) &&
           (!is_folder || !change->acl->recursive || folder_visit(file, visit, context, err));
}

static bool report(Task *task, const Acl *acl, FileState *file, Error *err) {
    Arena *arena = task->arena;
    AccessList own = {0}, inherited = {0};
    if (!file_refresh(file, err) ||
        (!acl->default_ && !access_list_read(arena, file, false, &own, err)) ||
        (S_ISDIR(file->info.st_mode) && !access_list_read(arena, file, true, &inherited, err)))
        return false;
    StrList lines = {0};
    access_list_describe(arena, own, "", &lines);
    access_list_describe(arena, inherited, acl->default_ ? "" : "default:", &lines);
    task_set(task, "acl", list_of_strings(arena, lines));
    return true;
}

static bool acl_apply(Task *task, const void *args, Error *err) {
    Acl acl = *(const Acl *)args;
    Arena *arena = task->arena;
    if (acl.use_nfsv4_acls)
        return fail(err, "use_nfsv4_acls is not supported: run nfs4_setfacl with `command`");
    FileState file;
    if (!file_observe(arena, acl.path, acl.follow ? LINK_TARGET : LINK_ITSELF, &file, err))
        return false;
    if (!file.exists)
        return fail(err, "Path not found or not accessible.");
    if (acl.state == QUERY) {
        if (acl.recursive || acl.entry || acl.recalculate_mask != MASK_UNLESS_GIVEN)
            return fail(err, "'%s' MUST NOT be set when 'state=query'.",
                        acl.recursive ? "recursive"
                        : acl.entry   ? "entry"
                                      : "recalculate_mask");
        task_set_string(task, "msg", "current acl");
        return report(task, &acl, &file, err);
    }
    Change change = {.task = task, .acl = &acl};
    if (!read_change(arena, &acl, &change, err))
        return false;
    if (change.inherited && !acl.recursive && !S_ISDIR(file.info.st_mode))
        return fail(err, "%s: Only directories can have default ACLs", acl.path);
    task_set(task, "msg",
             value_format(arena, "%s:%s%s%s is %s", types[acl.etype], acl.entity ? acl.entity : "",
                          acl.permissions ? ":" : "", acl.permissions ? acl.permissions : "",
                          acl.state == PRESENT ? "present" : "absent"));
    return visit(&change, &file, err) && report(task, &acl, &file, err);
}

MODULE(module_acl) = {
    .name = "ansible.posix.acl",
    .summary = "Reads or changes an entry of a file's POSIX access control list.",
    .notes = "The host needs no setfacl. Links inside a folder are never followed, and `acl` in "
             "the result is the list of `path` alone.",
    .flags = MODULE_CHECK | MODULE_DIFF | MODULE_AHEAD,
    .args = ARGS(
        ARG_PATH(Acl, path, .required = true, .aliases = WORDS("name"),
                 .help = "The file or folder."),
        ARG_CHOICE(Acl, state, .choices = WORDS("query", "present", "absent"), .fallback = "query",
                   .help = "Only reads the list, or ensures the entry or its absence."),
        ARG_CHOICE(Acl, etype, .choices = types, .help = "The kind of entry."),
        ARG_STR(Acl, entity, .help = "The user or group; by default the file's own."),
        ARG_STR(Acl, permissions, .help = "Some of r, w, x and X."),
        ARG_STR(Acl, entry, .excludes = WORDS("etype", "entity", "permissions"),
                .help = "Those three in one, as in user:joe:rw."),
        ARG_BOOL(Acl, default_, .fallback = "no",
                 .help = "The list that a folder gives to new files, not its own."),
        ARG_BOOL(Acl, recursive, .fallback = "no", .aliases = WORDS("recurse"),
                 .help = "Also all that the folder holds."),
        ARG_BOOL(Acl, follow, .fallback = "yes",
                 .help = "If `path` is a link, acts on its target."),
        ARG_CHOICE(Acl, recalculate_mask, .choices = WORDS("default", "mask", "no_mask"),
                   .fallback = "default",
                   .help = "When the mask becomes the sum of the entries: unless it is the entry "
                           "itself, always, or never."),
        ARG_BOOL(Acl, use_nfsv4_acls, .fallback = "no", .help = "Yes is refused.")),
    .args_size = sizeof(Acl),
    .apply = acl_apply,
};
