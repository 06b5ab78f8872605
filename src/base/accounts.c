#include "base/accounts.h"

#include "base/file.h"
#include "base/process.h"

enum { NAME_FIELD = 0, ID_FIELD = 2, MEMBERS_FIELD = 3, MOST_FIELDS = 9 };

/* Fields that a line lacks are empty. */
typedef struct {
    Str fields[MOST_FIELDS];
} Entry;

typedef struct {
    const char *name;
    Str text;
} KeptFile;

static _Thread_local struct {
    Arena *arena; /* NULL unless files are kept */
    VEC(KeptFile) files;
} kept;

static void forget_files(UNUSED void *nothing) {
    memset(&kept, 0, sizeof kept);
}

void accounts_keep_files(Arena *arena) {
    kept.arena = arena;
    arena_defer(arena, forget_files, NULL);
}

static Str read_configuration(Arena *arena, const char *name) {
    for (size_t i = 0; i < kept.files.count; i++)
        if (strcmp(kept.files.items[i].name, name) == 0)
            return kept.files.items[i].text;
    Str path = str_format(arena, "/etc/%s", name);
    Str text = file_read_optional(kept.arena ? kept.arena : arena, path.ptr);
    if (kept.arena)
        vec_push(kept.arena, &kept.files, (KeptFile){str_to_c(kept.arena, str_from(name)), text});
    return text;
}

StrList name_service_sources(Arena *arena, const char *database) {
    StrList sources = {0};
    Str rest = read_configuration(arena, "nsswitch.conf"), line, name, comment, word;
    while (str_next_line(&rest, &line)) {
        str_cut(line, S("#"), &line, &comment);
        if (!str_cut(line, S(":"), &name, &line) || !str_is(str_trim(name), database))
            continue;
        while (str_next_word(&line, &word))
            if (!str_contains(word, S("=")))
                vec_push(arena, &sources, word);
    }
    return sources;
}

/* What `getent` prints for a key, or for all keys if it is NULL; nothing if files are all there is.
 */
static Str ask_other_sources(Arena *arena, const char *database, const char *key) {
    StrList sources = name_service_sources(arena, database);
    if (sources.count == 0 || (sources.count == 1 && str_is(sources.items[0], "files")))
        return S("");
    Error ignored = {.arena = arena};
    Outcome outcome;
    Program getent = {.argv = WORDS("getent", "--", database, key)};
    return process_run(arena, &getent, &outcome, &ignored) ? outcome.out : S("");
}

static bool next_entry(Str *rest, Entry *entry) {
    for (Str line; str_next_line(rest, &line);) {
        line = str_trim_start(line);
        /* "+" and "-" start references to NIS. */
        if (line.len == 0 || strchr("#+-", line.ptr[0]))
            continue;
        for (size_t i = 0; i < MOST_FIELDS; i++)
            str_cut(line, S(":"), &entry->fields[i], &line);
        return true;
    }
    return false;
}

static bool find_in_text(Str text, size_t field, const char *key, Entry *entry) {
    Str wanted = str_from(key);
    while (next_entry(&text, entry))
        if (str_equal(entry->fields[field], wanted))
            return true;
    return false;
}

static bool find_entry(Arena *arena, const char *database, size_t field, const char *key,
                       Entry *entry) {
    if (find_in_text(read_configuration(arena, database), field, key, entry))
        return true;
    /* A directory may answer with its own spelling of a name, but getent reads digits as an id. */
    int64_t number;
    bool misread = field == NAME_FIELD && str_to_int(str_from(key), 10, &number);
    Str answer = *key ? ask_other_sources(arena, database, key) : S("");
    return misread ? find_in_text(answer, field, key, entry) : next_entry(&answer, entry);
}

static int64_t entry_number(const Entry *entry, size_t field) {
    int64_t number;
    return str_to_int(entry->fields[field], 10, &number) ? number : -1;
}

static const UserAccount *find_user(Arena *arena, size_t field, const char *key) {
    SCRATCH(scratch);
    Entry entry;
    if (!find_entry(scratch, "passwd", field, key, &entry) || entry_number(&entry, ID_FIELD) < 0)
        return NULL;
    UserAccount *user = arena_one(arena, UserAccount);
    *user = (UserAccount){
        .name = str_to_c(arena, entry.fields[NAME_FIELD]),
        .password = str_to_c(arena, entry.fields[1]),
        .uid = (uid_t)entry_number(&entry, ID_FIELD),
        .gid = (gid_t)entry_number(&entry, 3),
        .comment = str_to_c(arena, entry.fields[4]),
        .home = str_to_c(arena, entry.fields[5]),
        .shell = str_to_c(arena, entry.fields[6]),
    };
    return user;
}

static StrList entry_members(Arena *arena, const Entry *entry) {
    StrList members = {0};
    for (Str rest = entry->fields[MEMBERS_FIELD], member; rest.len;) {
        str_cut(rest, S(","), &member, &rest);
        if (str_trim(member).len)
            vec_push(arena, &members, str_copy(arena, str_trim(member)));
    }
    return members;
}

static const GroupAccount *find_group(Arena *arena, size_t field, const char *key) {
    SCRATCH(scratch);
    Entry entry;
    if (!find_entry(scratch, "group", field, key, &entry) || entry_number(&entry, ID_FIELD) < 0)
        return NULL;
    GroupAccount *group = arena_one(arena, GroupAccount);
    *group = (GroupAccount){
        .name = str_to_c(arena, entry.fields[NAME_FIELD]),
        .password = str_to_c(arena, entry.fields[1]),
        .gid = (gid_t)entry_number(&entry, ID_FIELD),
        .members = entry_members(arena, &entry),
    };
    return group;
}

const UserAccount *user_by_name(Arena *arena, const char *name) {
    return find_user(arena, NAME_FIELD, name);
}

const UserAccount *user_by_id(Arena *arena, uid_t uid) {
    return find_user(arena, ID_FIELD, str_format(arena, "%u", uid).ptr);
}

const GroupAccount *group_by_name(Arena *arena, const char *name) {
    return find_group(arena, NAME_FIELD, name);
}

const GroupAccount *group_by_id(Arena *arena, gid_t gid) {
    return find_group(arena, ID_FIELD, str_format(arena, "%u", gid).ptr);
}

const ShadowAccount *shadow_by_name(Arena *arena, const char *name) {
    SCRATCH(scratch);
    Entry entry;
    if (!find_entry(scratch, "shadow", NAME_FIELD, name, &entry))
        return NULL;
    ShadowAccount *shadow = arena_one(arena, ShadowAccount);
    *shadow = (ShadowAccount){
        .password = str_to_c(arena, entry.fields[1]),
        .minimum_days = entry_number(&entry, 3),
        .maximum_days = entry_number(&entry, 4),
        .warning_days = entry_number(&entry, 5),
        .inactive_days = entry_number(&entry, 6),
        .expiry_day = entry_number(&entry, 7),
    };
    return shadow;
}

bool account_is_local(Arena *arena, const char *database, const char *name) {
    Entry entry;
    return find_in_text(read_configuration(arena, database), NAME_FIELD, name, &entry);
}

StrList groups_with_member(Arena *arena, const char *user) {
    StrList names = {0};
    Str rest = read_configuration(arena, "group");
    for (Entry entry; next_entry(&rest, &entry);)
        if (strlist_has(entry_members(arena, &entry), str_from(user)))
            vec_push(arena, &names, str_copy(arena, entry.fields[NAME_FIELD]));
    return names;
}
