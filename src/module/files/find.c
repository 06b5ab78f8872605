#include "base/accounts.h"
#include "base/charset.h"
#include "base/hash.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "base/regex.h"
#include "base/utf8.h"
#include "module/files/mode.h"
#include "module/files/stat.h"
#include "module/files/state.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <time.h>

enum { TYPE_ANY, TYPE_DIRECTORY, TYPE_FILE, TYPE_LINK };
enum { STAMP_ACCESS, STAMP_CHANGE, STAMP_MODIFICATION };

typedef struct {
    StrList paths, patterns, excludes;
    Str contains;
    const char *age, *size, *encoding;
    const Value *mode;
    int file_type, age_stamp, checksum_algorithm;
    bool read_whole_file, recurse, hidden, follow, get_checksum, use_regex, exact_mode;
    MaybeInt depth, limit;
} Find;

typedef struct {
    StrList globs;
    VEC(const Regex *) regexes;
} Patterns;

typedef struct {
    Task *task;
    const Find *args;
    Patterns wanted, unwanted;
    const Regex *contains;
    double age, size, now; /* a negative age or size is an upper bound */
    mode_t mode;
    Value *found, *skipped;
    Value *users, *groups; /* names by number */
    int64_t examined;
} Search;

static bool compile_patterns(Arena *arena, StrList texts, bool use_regex, Patterns *patterns,
                             Error *err) {
    if (!use_regex)
        patterns->globs = texts;
    for (size_t i = 0; use_regex && i < texts.count; i++) {
        const Regex *regex;
        if (!regex_compile(arena, texts.items[i], 0, &regex, err))
            return false;
        vec_push(arena, &patterns->regexes, regex);
    }
    return true;
}

static bool match_any(const Patterns *patterns, const char *name, bool *found, Error *err) {
    *found = false;
    for (size_t i = 0; i < patterns->globs.count && !*found; i++)
        *found = fnmatch(patterns->globs.items[i].ptr, name, FNM_NOESCAPE) == 0;
    for (size_t i = 0; i < patterns->regexes.count && !*found; i++)
        if (!regex_test(patterns->regexes.items[i], str_from(name), REGEX_AT_START, found, err))
            return false;
    return true;
}

/* A whole number, with one of the letters `units` or none. */
static bool parse_amount(const char *text, const char *units, const double *factors, double *out) {
    Str number = str_from(text);
    const char *unit =
        number.len ? strchr(units, tolower((unsigned char)text[number.len - 1])) : NULL;
    int64_t count = 0;
    if (text && !str_to_int(str_slice(number, 0, number.len - (unit != NULL)), 10, &count))
        return false;
    *out = (double)count * (unit ? factors[unit - units] : 1);
    return true;
}

static bool prepare(Search *search, Error *err) {
    const Find *args = search->args;
    Arena *arena = search->task->arena;
    if (!parse_amount(args->age, "smhdw", (double[]){1, 60, 3600, 86400, 604800}, &search->age))
        return fail(err, "failed to process age");
    if (!parse_amount(args->size, "bkmgt", (double[]){1, 0x1p10, 0x1p20, 0x1p30, 0x1p40},
                      &search->size))
        return fail(err, "failed to process size");
    if (args->limit.set && args->limit.value <= 0)
        return fail(err, "limit cannot be %lld (use None for unlimited)",
                    (long long)args->limit.value);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    search->now = timespec_seconds(now);
    return (!args->mode || mode_apply(args->mode, 0, &search->mode, err)) &&
           (!args->contains.ptr ||
            regex_compile(arena, args->contains, 0, &search->contains, err)) &&
           compile_patterns(arena, args->patterns, args->use_regex, &search->wanted, err) &&
           compile_patterns(arena, args->excludes, args->use_regex, &search->unwanted, err);
}

static bool within(double amount, double bound) {
    return bound < 0 ? amount <= -bound : amount >= bound;
}

static bool has_wanted_metadata(const Search *search, const struct stat *info) {
    static const mode_t types[] = {[TYPE_DIRECTORY] = S_IFDIR, S_IFREG, S_IFLNK};
    const Find *args = search->args;
    const struct timespec stamps[] = {info->st_atim, info->st_ctim, info->st_mtim};
    mode_t mode = info->st_mode & ALLPERMS;
    return (args->file_type == TYPE_ANY || (info->st_mode & S_IFMT) == types[args->file_type]) &&
           (!args->mode || (args->exact_mode ? mode == search->mode : mode & search->mode)) &&
           (!args->age ||
            within(search->now - timespec_seconds(stamps[args->age_stamp]), search->age)) &&
           (!S_ISREG(info->st_mode) || within((double)info->st_size, search->size));
}

static bool decode(Arena *arena, const char *encoding, const char *path, Str *text, Error *err) {
    const Charset *charset;
    if (!charset_find(arena, encoding, &charset, err))
        return false;
    return (charset_decode(arena, charset, *text, text, err) && utf8_is_valid(*text)) ||
           fail(err, "Failed to read the file %s due to an encoding error. current encoding: %s",
                path, encoding);
}

/* A file that cannot be read does not match. */
static bool has_wanted_content(const Search *search, const char *path, bool *found, Error *err) {
    SCRATCH(scratch);
    const Find *args = search->args;
    Str text = file_read_optional(scratch, path), line;
    *found = false;
    if (!text.ptr)
        return true;
    if (args->encoding && !decode(scratch, args->encoding, path, &text, err))
        return false;
    if (args->read_whole_file)
        return regex_test(search->contains, text, REGEX_ANYWHERE, found, err);
    while (!*found && str_next_line(&text, &line)) {
        line.len += line.ptr[line.len] == '\n';
        if (!regex_test(search->contains, line, REGEX_AT_START, found, err))
            return false;
    }
    return true;
}

static const Value *account_name(const Search *search, unsigned id, bool is_group) {
    Arena *arena = search->task->arena;
    Value *known = is_group ? search->groups : search->users;
    const Value *key = value_int(arena, id), *name = map_lookup(known, key);
    if (name)
        return name;
    const UserAccount *user = is_group ? NULL : user_by_id(arena, id);
    const GroupAccount *group = is_group ? group_by_id(arena, id) : NULL;
    name = value_c_string(arena, user ? user->name : group ? group->name : "");
    map_put(arena, known, key, name);
    return name;
}

static void report(Search *search, const char *path, const struct stat *info) {
    Arena *arena = search->task->arena;
    Value *facts = stat_describe(arena, path, info);
    map_set(arena, facts, "pw_name", account_name(search, info->st_uid, false));
    map_set(arena, facts, "gr_name", account_name(search, info->st_gid, true));
    if (search->args->get_checksum && S_ISREG(info->st_mode)) {
        SCOPED(fd_close) int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
        Error ignored = {.arena = arena};
        Str sum;
        bool known = hash_file(arena, search->args->checksum_algorithm, fd, path, &sum, &ignored);
        map_set(arena, facts, "checksum", known ? value_borrow(arena, sum) : &value_null);
    }
    list_push(arena, search->found, facts);
}

static bool consider(Search *search, const char *path, const struct stat *info, Error *err) {
    const Find *args = search->args;
    const char *name = path_name(path);
    bool wanted = !args->patterns.count, unwanted;
    if ((name[0] == '.' && !args->hidden) || !has_wanted_metadata(search, info))
        return true;
    if ((!wanted && !match_any(&search->wanted, name, &wanted, err)) ||
        !match_any(&search->unwanted, name, &unwanted, err))
        return false;
    wanted = wanted && !unwanted;
    if (wanted && search->contains && args->file_type == TYPE_FILE &&
        !has_wanted_content(search, path, &wanted, err))
        return false;
    if (wanted)
        report(search, path, info);
    return true;
}

static bool is_done(const Search *search) {
    return search->args->limit.set && search->found->count >= search->args->limit.value;
}

static void skip(Search *search, const char *path, Str reason) {
    Arena *arena = search->task->arena;
    task_warn(search->task, "Skipped '%s' path due to this access issue: %s", path, reason.ptr);
    map_set(arena, search->skipped, path, value_string(arena, reason));
}

/* A file and the folders that it is in, to notice a link that leads back. */
typedef struct Place {
    const char *path;
    struct stat info;
    const struct Place *outer;
} Place;

static bool may_enter(const Search *search, Place *place) {
    if (!S_ISDIR(place->info.st_mode) &&
        !(search->args->follow && stat(place->path, &place->info) == 0))
        return false;
    for (const Place *above = place->outer; above; above = above->outer)
        if (file_is_same(&above->info, &place->info))
            return false;
    return true;
}

/* As in Ansible: a folder's files, then its folders, then what those hold. */
static bool search_folder(Search *search, const Place *folder, int64_t depth, Error *err) {
    SCRATCH(scratch);
    const Find *args = search->args;
    Error unreadable = {.arena = scratch};
    StrList names = {0};
    if (!folder_list(scratch, folder->path, &names, &unreadable))
        skip(search, folder->path, unreadable.message);
    search->examined += (int64_t)names.count;
    if (args->depth.value && depth > args->depth.value)
        return true;
    VEC(Place) folders = {0};
    for (size_t i = 0; i < names.count && !is_done(search); i++) {
        Place child = {path_join(scratch, folder->path, names.items[i].ptr), .outer = folder};
        if (lstat(child.path, &child.info) < 0)
            skip(search, child.path, str_from(strerror(errno)));
        else if (S_ISDIR(child.info.st_mode) ||
                 (S_ISLNK(child.info.st_mode) && file_is_folder(child.path)))
            vec_push(scratch, &folders, child);
        else if (!consider(search, child.path, &child.info, err))
            return false;
    }
    for (size_t i = 0; i < folders.count && !is_done(search); i++)
        if (!consider(search, folders.items[i].path, &folders.items[i].info, err))
            return false;
    for (size_t i = 0; i < folders.count && args->recurse && !is_done(search) && !interrupted();
         i++)
        if (may_enter(search, &folders.items[i]) &&
            !search_folder(search, &folders.items[i], depth + 1, err))
            return false;
    return true;
}

static bool find_apply(Task *task, const void *parsed, Error *err) {
    const Find *args = parsed;
    Arena *arena = task->arena;
    Search search = {task,
                     args,
                     .found = list_new(arena),
                     .skipped = map_new(arena),
                     .users = map_new(arena),
                     .groups = map_new(arena)};
    if (!prepare(&search, err))
        return false;
    for (size_t i = 0; i < args->paths.count && !is_done(&search); i++) {
        Place top = {path_expand(arena, args->paths.items[i].ptr)};
        if (stat(top.path, &top.info) < 0 || !S_ISDIR(top.info.st_mode))
            skip(&search, top.path, str_format(arena, "'%s' is not a directory", top.path));
        else if (!search_folder(&search, &top, 1, err))
            skip(&search, top.path, err->message);
    }
    task_set(task, "files", search.found);
    task_set_int(task, "matched", search.found->count);
    task_set_int(task, "examined", search.examined);
    task_set(task, "skipped_paths", search.skipped);
    task_set_string(task, "msg",
                    search.skipped->count ? "Not all paths examined, check warnings for details"
                    : is_done(&search)    ? "Limit of matches reached"
                                          : "All paths examined");
    return deadline_check(0, err);
}

MODULE(module_find_files) = {
    .name = "find",
    .summary = "Lists the files that pass every given test.",
    .flags = MODULE_CHECK | MODULE_READ_ONLY | MODULE_SURVEY,
    .args = ARGS(
        ARG_STRINGS(Find, paths, .required = true, .aliases = WORDS("name", "path"),
                    .help = "The folders to look in."),
        ARG_STRINGS(Find, patterns, .aliases = WORDS("pattern"),
                    .help = "A file's name must match one of these."),
        ARG_STRINGS(Find, excludes, .aliases = WORDS("exclude"),
                    .help = "It must match none of these."),
        ARG_BOOL(Find, use_regex, .fallback = "no",
                 .help = "Patterns are regular expressions, not wildcards."),
        ARG_CHOICE(Find, file_type, .choices = WORDS("any", "directory", "file", "link"),
                   .fallback = "file", .help = "What to look for."),
        ARG_TEXT(Find, contains, .help = "A regular expression that starts one of its lines."),
        ARG_BOOL(Find, read_whole_file, .fallback = "no",
                 .help = "`contains` may match anywhere, across lines too."),
        ARG_STR(Find, encoding, .help = "The encoding of the files, for `contains`."),
        ARG_STR(Find, age, .help = "At least this old (`2d`, `1w`), or if negative at most."),
        ARG_CHOICE(Find, age_stamp, .choices = WORDS("atime", "ctime", "mtime"),
                   .fallback = "mtime", .help = "The time from which age counts."),
        ARG_STR(Find, size, .help = "At least this large (`10k`, `1g`), or if negative at most."),
        ARG_ANY(Find, mode, .help = "The permissions that it has."),
        ARG_BOOL(Find, exact_mode, .fallback = "yes",
                 .help = "With `no`, any one of those permissions is enough."),
        ARG_BOOL(Find, recurse, .fallback = "no", .help = "Look in the folders inside too."),
        ARG_MAYBE_INT(Find, depth, .help = "How many levels to look at."),
        ARG_BOOL(Find, hidden, .fallback = "no", .help = "Include names that start with a dot."),
        ARG_BOOL(Find, follow, .fallback = "no", .help = "Look behind links to folders."),
        ARG_MAYBE_INT(Find, limit, .help = "Stop after this many."),
        ARG_BOOL(Find, get_checksum, .fallback = "no", .help = "Give each file's checksum."),
        ARG_CHOICE(Find, checksum_algorithm, .aliases = WORDS("checksum", "checksum_algo"),
                   .choices = hash_names, .fallback = "sha1", .help = "The kind of checksum.")),
    .args_size = sizeof(Find),
    .apply = find_apply,
};
