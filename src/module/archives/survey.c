/* The first reading of an archive. */
#include "archive/listing.h"
#include "base/accounts.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "module/archives/unpack.h"
#include "module/files/mode.h"

#include <fcntl.h>
#include <unistd.h>

typedef struct {
    Unpacking *unpacking;
    ArchiveReader reader;
    const Value *listing;  /* may be NULL */
    Str checksum;          /* of the listing's current entry */
    bool *included;        /* whether each pattern has matched */
    Value *users, *groups; /* the numbers of the names seen so far, as text, or null */
    mode_t umask;
    char *packed, *on_disk; /* a chunk each */
} Survey;

/* NULL if the archive has no member with that path. */
static const Member *find_member(const Unpacking *unpacking, Str path) {
    const Value *number = map_get_str(unpacking->index, path);
    return number ? &unpacking->members.items[number->integer] : NULL;
}

/* Past a missing folder no link is followed, although a ".." may lead back to one. */
static bool observe_fully(Arena *arena, const char *path, LinkMeaning links, FileState *file,
                          Error *err) {
    enum { ROUND_LIMIT = 40 };
    for (int round = 0; round < ROUND_LIMIT; round++, path = file->real) {
        if (!file_observe(arena, path, links, file, err))
            return false;
        if (file->folder >= 0 || file->planted || strcmp(file->real, path) == 0)
            return true;
    }
    return fail(err, "too many links lead to %s", path);
}

bool unpack_observe(Arena *arena, const Unpacking *unpacking, const char *path, bool is_folder,
                    FileState *file, Error *err) {
    const char *root = unpacking->destination->real;
    if (!observe_fully(arena, path_join(arena, root, path), is_folder ? LINK_TARGET : LINK_ITSELF,
                       file, err))
        return false;
    Str rest = str_from(file->real);
    if (strcmp(root, "/") == 0 ||
        (str_take_prefix(&rest, str_from(root)) && (!rest.len || rest.ptr[0] == '/')))
        return true;
    return fail(err, "a link would place the archive's member '%s' outside its folder, at %s", path,
                file->real);
}

/* As tar does, this prefers the name to the number. */
static const char *local_id(Survey *survey, const char *name, bool is_group, unsigned id) {
    Arena *arena = survey->unpacking->task->arena;
    Value *known = is_group ? survey->groups : survey->users;
    if (!name || !*name || survey->unpacking->selection.numeric_owner)
        return str_format(arena, "%u", id).ptr;
    if (!map_get(known, name)) {
        const UserAccount *user = is_group ? NULL : user_by_name(arena, name);
        const GroupAccount *group = is_group ? group_by_name(arena, name) : NULL;
        map_set(arena, known, name,
                user || group ? value_format(arena, "%u", user ? user->uid : group->gid)
                              : &value_null);
    }
    const char *number = value_text(map_get(known, name)).ptr;
    return number ? number : local_id(survey, NULL, is_group, id);
}

static mode_t packed_mode(const Survey *survey, mode_t mode) {
    const Selection *selection = &survey->unpacking->selection;
    if (survey->unpacking->packing == PACKING_ZIP) {
        /* libarchive makes these two up for an entry that has no Unix permissions. */
        bool made_up = (mode & ALLPERMS) == (S_ISDIR(mode) ? 0775 : 0664);
        return mode & ACCESSPERMS & (made_up ? ~survey->umask : ACCESSPERMS);
    }
    bool exact = selection->exact_permissions || (geteuid() == 0 && !selection->own_permissions);
    return mode & (exact ? ALLPERMS : ACCESSPERMS & ~survey->umask);
}

/* As after chown, a program does not run as an owner or group that the archive did not mean. */
static mode_t without_set_ids(Survey *survey, const ArchiveEntry *entry, mode_t mode) {
    const FileAttributes *given = &survey->unpacking->attributes;
    if (S_ISDIR(entry->info.st_mode) || !(mode & (S_ISUID | S_ISGID)))
        return mode;
    for (int is_group = 0; is_group < 2; is_group++) {
        const char *wanted = is_group ? given->group : given->owner;
        const char *name = is_group ? entry->group : entry->owner;
        unsigned id = is_group ? entry->info.st_gid : entry->info.st_uid;
        if (wanted && !(name && strcmp(wanted, name) == 0) &&
            strcmp(wanted, local_id(survey, name, is_group, id)) != 0)
            return mode & ACCESSPERMS;
    }
    return mode;
}

/* The task's attributes, with the archive's for those that it does not set. */
static bool choose_attributes(Survey *survey, Member *member, Error *err) {
    const Unpacking *unpacking = survey->unpacking;
    const ArchiveEntry *entry = &member->entry;
    FileAttributes *chosen = &member->attributes;
    *chosen = unpacking->attributes;
    mode_t mode = without_set_ids(survey, entry, packed_mode(survey, entry->info.st_mode));
    if (chosen->mode && !file_mode_resolve(unpacking->task, chosen->mode,
                                           (entry->info.st_mode & S_IFMT) | mode, &mode, err))
        return false;
    chosen->mode = value_int(unpacking->task->arena, mode);
    if (geteuid() != 0 || unpacking->packing == PACKING_ZIP || unpacking->selection.own_owner)
        return true;
    if (!chosen->owner)
        chosen->owner = local_id(survey, entry->owner, false, entry->info.st_uid);
    if (!chosen->group)
        chosen->group = local_id(survey, entry->group, true, entry->info.st_gid);
    return true;
}

/* Reads the content to its end even if it differs, which shows whether it is whole. */
static bool compare_content(Survey *survey, int fd, bool *stale, Error *err) {
    for (Str bytes; archive_read_bytes(&survey->reader, survey->packed, survey->unpacking->chunk,
                                       &bytes, err);) {
        if (!bytes.len)
            return true;
        *stale = *stale || read(fd, survey->on_disk, bytes.len) != (ssize_t)bytes.len ||
                 memcmp(survey->on_disk, bytes.ptr, bytes.len) != 0;
    }
    return false;
}

static bool compare_link(Arena *arena, const Unpacking *unpacking, Member *member,
                         const FileState *file, Error *err) {
    const char *target = "";
    if (!member->entry.original) {
        if (!member->stale && !file_link_target(arena, file, &target, err))
            return false;
        member->stale = strcmp(target, member->entry.target) != 0;
        return true;
    }
    const Member *source = find_member(unpacking, str_from(member->entry.original));
    FileState original;
    if (!source || member_is_folder(source))
        return fail(err, "the link '%s' leads to no file of the archive", member->path);
    if (!unpack_observe(arena, unpacking, source->path, false, &original, err))
        return false;
    member->stale = (source->stale && !source->untouched) || !file->exists ||
                    !file_is_same(&file->info, &original.info);
    return true;
}

static bool compare(Survey *survey, Member *member, Error *err) {
    SCRATCH(scratch);
    const Selection *selection = &survey->unpacking->selection;
    const struct stat *packed = &member->entry.info;
    FileState file;
    if (!unpack_observe(scratch, survey->unpacking, member->path, member_is_folder(member), &file,
                        err))
        return false;
    if (S_ISDIR(file.info.st_mode) && S_ISREG(packed->st_mode))
        return fail(err, "%s is a folder, and the archive has a file in its place", file.path);
    member->untouched =
        file.exists && (selection->keep_existing ||
                        (member_is_folder(member)
                             ? selection->keep_folders
                             : selection->keep_newer && file.info.st_mtime > packed->st_mtime));
    member->stale = (file.info.st_mode & S_IFMT) != (packed->st_mode & S_IFMT);
    if (member->entry.original || S_ISLNK(packed->st_mode))
        return compare_link(scratch, survey->unpacking, member, &file, err);
    if (!S_ISREG(packed->st_mode)) {
        member->stale |= file.info.st_rdev != packed->st_rdev;
        return true;
    }
    member->stale |= file.info.st_size != packed->st_size ||
                     (file.info.st_mtime != packed->st_mtime && !selection->own_time);
    /* A file that cannot be read can still be replaced. */
    SCOPED(fd_close)
    int fd = member->stale ? -1 : file_open(&file, O_RDONLY, &(Error){.arena = scratch});
    if (!survey->listing)
        return compare_content(survey, fd, &member->stale, err);
    Str checksum = {0};
    if (fd >= 0 && !hash_file(scratch, LISTING_HASH, fd, file.path, &checksum, err))
        return false;
    member->stale |= !str_equal(checksum, survey->checksum);
    return true;
}

static bool is_selected(Survey *survey, const char *name) {
    const Selection *selection = &survey->unpacking->selection;
    bool included = selection->include.count == 0;
    for (size_t i = 0; i < selection->include.count; i++)
        if (selection_pattern_includes(selection, selection->include.items[i], name))
            included = survey->included[i] = true;
    return included &&
           !selection_excludes(selection, name, survey->unpacking->packing == PACKING_ZIP);
}

static bool remember(Unpacking *unpacking, Member member, Error *err) {
    Arena *arena = unpacking->task->arena;
    if (unpacking->members.count == UNPACK_MEMBER_LIMIT)
        return fail(err, "it has more than %d members", UNPACK_MEMBER_LIMIT);
    const Value *earlier = map_get(unpacking->index, member.path);
    if (earlier)
        unpacking->members.items[earlier->integer].replaced = true;
    map_set(arena, unpacking->index, member.path,
            value_int(arena, (int64_t)unpacking->members.count));
    vec_push(arena, &unpacking->members, member);
    return true;
}

/* A top folder without an entry becomes a member, so that it gets the task's attributes. */
static bool imply_folder(Unpacking *unpacking, Str name, Error *err) {
    SCRATCH(scratch);
    Member member = {.entry.info.st_mode = S_IFDIR,
                     .path = str_to_c(unpacking->task->arena, name),
                     .attributes = unpacking->attributes,
                     .implied = true};
    FileState folder;
    if (!unpack_observe(scratch, unpacking, member.path, true, &folder, err))
        return false;
    member.stale = !folder.exists;
    return remember(unpacking, member, err);
}

static bool add_entry(Survey *survey, Member member, Error *err) {
    Unpacking *unpacking = survey->unpacking;
    Arena *arena = unpacking->task->arena;
    const Selection *selection = &unpacking->selection;
    ArchiveEntry *entry = &member.entry;
    if (!is_selected(survey, entry->name))
        return true;
    entry->name = selection_rename(arena, selection, entry->name);
    /* What is stripped away whole stands for the destination. */
    if (!*entry->name)
        return !selection->strip || find_member(unpacking, S(".")) ||
               imply_folder(unpacking, S("."), err);
    if (S_ISLNK(entry->info.st_mode))
        entry->target = selection_retarget(arena, selection, entry->target);
    if (!archive_safe_path(arena, entry->name, &member.path, err) ||
        (entry->original &&
         !archive_safe_path(arena, selection_rename(arena, selection, entry->original),
                            &entry->original, err)))
        return false;
    /* tar writes a file that it was given twice as a link to itself. */
    if (entry->original && strcmp(entry->original, member.path) == 0)
        return true;
    if (strcmp(member.path, ".") == 0 && !member_is_folder(&member))
        return fail(err, "the archive's member '%s' would replace its folder", entry->name);
    return choose_attributes(survey, &member, err) && compare(survey, &member, err) &&
           remember(unpacking, member, err);
}

/* Nothing may lie below a link of the archive. */
static bool check_folders_above(Unpacking *unpacking, const char *path, Error *err) {
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        Str folder = {path, (size_t)(slash - path)};
        const Member *above = find_member(unpacking, folder);
        if (above && !member_is_folder(above))
            return fail(err, "the archive's member '%s' lies below '%s', which is not a folder",
                        path, above->path);
        if (!above && !str_has_byte(folder, '/') && !imply_folder(unpacking, folder, err))
            return false;
    }
    return true;
}

static bool conclude(const Survey *survey, Error *err) {
    Unpacking *unpacking = survey->unpacking;
    for (size_t i = 0; i < unpacking->selection.include.count; i++)
        if (!survey->included[i])
            return fail(err, "%s: Not found in archive", unpacking->selection.include.items[i].ptr);
    for (size_t i = 0; i < unpacking->members.count; i++)
        if (!check_folders_above(unpacking, unpacking->members.items[i].path, err))
            return false;
    return true;
}

static bool next_entry(Survey *survey, Member *member, Error *err) {
    if (!survey->listing)
        return archive_next(survey->unpacking->task->arena, &survey->reader, &member->entry, err);
    listing_entry(survey->listing, member->position, &member->entry, &survey->checksum);
    return deadline_check(0, err);
}

static bool read_entries(Survey *survey, Error *err) {
    for (Member member = {0}; next_entry(survey, &member, err); member.position++) {
        if (!member.entry.name)
            return member.position ? conclude(survey, err) : fail(err, "it has no members");
        survey->unpacking->packing =
            survey->listing ? listing_packing(survey->listing) : archive_packing(&survey->reader);
        if (!add_entry(survey, member, err))
            return false;
    }
    return false;
}

bool unpack_survey(Unpacking *unpacking, const Value *listing, Error *err) {
    Arena *arena = unpacking->task->arena;
    unpacking->index = map_new(arena);
    unpacking->members.count = 0;
    Survey survey = {.unpacking = unpacking,
                     .listing = listing,
                     .included = arena_array(arena, bool, unpacking->selection.include.count + 1),
                     .users = map_new(arena),
                     .groups = map_new(arena),
                     .umask = mode_umask(),
                     .packed = arena_bytes(arena, unpacking->chunk),
                     .on_disk = arena_bytes(arena, unpacking->chunk)};
    bool whole = (listing || archive_open_file(&survey.reader, unpacking->archive, err)) &&
                 read_entries(&survey, err);
    archive_close(&survey.reader);
    return whole;
}

bool unpack_must_write(const Unpacking *unpacking) {
    for (size_t i = 0; i < unpacking->members.count; i++) {
        const Member *member = &unpacking->members.items[i];
        if (member->stale && !member->replaced && !member->untouched)
            return true;
    }
    return false;
}
