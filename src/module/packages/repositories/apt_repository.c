#include "base/path.h"
#include "module/facts/distribution.h"
#include "module/files/edit.h"
#include "module/files/rivals.h"
#include "module/packages/apt.h"
#include "module/packages/repositories/repositories.h"
#include "module/packages/tool.h"
#include "value/json.h"

#include <ctype.h>

typedef struct {
    const char *repo, *filename, *codename;
    const Value *mode;
    int state;
    bool update_cache, validate_certs, install_python_apt;
    int64_t update_cache_retries, update_cache_retry_max_delay;
} AptRepository;

typedef struct {
    Str source; /* with single spaces; absent if the line is no source */
    Str comment;
    bool enabled;
} SourceLine;

typedef struct {
    const char *path;
    Str before, after; /* absent where there is no file */
    const Value *mode; /* before */
} FileChange;

typedef VEC(FileChange) FileChanges;

typedef struct {
    Task *task;
    const AptRepository *wanted;
    Str source, file_name;
    Str ppa_owner, ppa_name;
    bool found;
    FileChanges changes;
} Sources;

static SourceLine parse_line(Arena *arena, Str text) {
    text = str_trim(text);
    SourceLine line = {.enabled = !str_take_prefix(&text, S("#"))};
    str_cut(text, S("#"), &text, &line.comment);
    line.comment = str_trim(line.comment);
    StrList words = {0};
    for (Str word; str_next_word(&text, &word);)
        vec_push(arena, &words, word);
    if (words.count && str_is_one_of(words.items[0], WORDS("deb", "deb-src")))
        line.source = str_join(arena, words, S(" "));
    return line;
}

/* "TYPE [OPTIONS] URI SUITE COMPONENT...": absent unless there is a suite after it. */
static Str source_uri(Str source) {
    Str word, uri;
    str_next_word(&source, &word);
    if (str_starts_with(str_trim(source), S("[")))
        str_cut(source, S("]"), &word, &source);
    return str_next_word(&source, &uri) && str_next_word(&source, &word) ? uri : (Str){0};
}

/* The runs of letters and digits, joined by underscores. */
static Str name_from(Arena *arena, Str text) {
    Buf name = {.arena = arena};
    for (size_t i = 0; i < text.len; i++) {
        if (!isalnum((unsigned char)text.ptr[i]))
            continue;
        if (name.len && !isalnum((unsigned char)text.ptr[i - 1]))
            buf_add_char(&name, '_');
        buf_add_char(&name, text.ptr[i]);
    }
    return buf_str(&name);
}

static bool expand_ppa(Sources *sources, Str ppa, Error *err) {
    Arena *arena = sources->task->arena;
    ReleaseFiles files = release_files_read(arena);
    Str codename = sources->wanted->codename ? str_from(sources->wanted->codename)
                                             : distribution_identify(arena, &files).release;
    if (!str_cut(ppa, S("/"), &sources->ppa_owner, &sources->ppa_name))
        sources->ppa_name = S("ppa");
    sources->source =
        str_format(arena, "deb https://ppa.launchpadcontent.net/%.*s/%.*s/ubuntu %.*s main",
                   STR_ARG(sources->ppa_owner), STR_ARG(sources->ppa_name), STR_ARG(codename));
    sources->file_name =
        name_from(arena, str_format(arena, "ppa %.*s %.*s", STR_ARG(ppa), STR_ARG(codename)));
    return (ppa.len && strcspn(sources->source.ptr, "\r\n#") == sources->source.len) ||
           fail(err, "Invalid repository string: %s", sources->wanted->repo);
}

static bool parse_repository(Sources *sources, Error *err) {
    Arena *arena = sources->task->arena;
    Str text = str_trim(str_from(sources->wanted->repo)), skipped;
    if (text.len == 0)
        return fail(err, "Please set argument 'repo' to a non-empty value");
    if (str_take_prefix(&text, S("ppa:")))
        return expand_ppa(sources, text, err);
    SourceLine line = parse_line(arena, text);
    Str uri = source_uri(line.source);
    if (!line.enabled || !uri.len)
        return fail(err, "Invalid repository string: %.*s", STR_ARG(text));
    if (str_contains(uri, S("://")))
        str_cut(uri, S("://"), &skipped, &uri);
    if (str_has_byte(uri, '@'))
        str_cut(uri, S("@"), &skipped, &uri);
    sources->source = line.source;
    sources->file_name = name_from(arena, uri);
    return true;
}

static bool read_if_there(Arena *arena, const char *path, Str *text, Error *err) {
    *text = (Str){0};
    return !file_exists(path) || file_read(arena, path, text, err);
}

static void plan_change(Sources *sources, const char *path, Str before, Str after) {
    Arena *arena = sources->task->arena;
    struct stat info;
    const Value *mode = stat(path, &info) == 0 ? value_int(arena, info.st_mode & ALLPERMS) : NULL;
    vec_push(arena, &sources->changes, (FileChange){path, before, after, mode});
}

/* Enables or removes the source where this file has it. A file that is left empty goes. */
static bool plan_file(Sources *sources, const char *path, Error *err) {
    Arena *arena = sources->task->arena;
    Str before;
    if (!read_if_there(arena, path, &before, err))
        return false;
    bool present = sources->wanted->state == STATE_PRESENT;
    StrList lines = lines_split(arena, before);
    Buf after = {.arena = arena};
    for (size_t i = 0; i < lines.count; i++) {
        SourceLine line = parse_line(arena, lines.items[i]);
        bool same = str_equal(line.source, sources->source);
        sources->found |= same;
        if (!same || line.enabled == present)
            buf_add(&after, lines.items[i]);
        else if (present)
            buf_format(&after, "%s%s%.*s\n", line.source.ptr, line.comment.len ? " # " : "",
                       STR_ARG(line.comment));
    }
    if (!str_equal(before, buf_str(&after)))
        plan_change(sources, path, before, after.len ? buf_str(&after) : (Str){0});
    return true;
}

static bool plan_content(Sources *sources, const char *path, Str addition, bool append,
                         Error *err) {
    Arena *arena = sources->task->arena;
    Str before;
    if (!read_if_there(arena, path, &before, err))
        return false;
    StrList parts = append ? lines_split(arena, before) : (StrList){0};
    vec_push(arena, &parts, addition);
    plan_change(sources, path, before, lines_join(arena, parts));
    return true;
}

/* Launchpad names the key, and Ubuntu's keyserver has it. */
static bool plan_ppa_key(Sources *sources, Error *err) {
    Task *task = sources->task;
    Arena *arena = task->arena;
    DownloadOptions options = {.skip_verification = !sources->wanted->validate_certs};
    Str url = str_format(arena, "https://api.launchpad.net/1.0/~%.*s/+archive/%.*s",
                         STR_ARG(sources->ppa_owner), STR_ARG(sources->ppa_name));
    Str answer;
    const Value *archive;
    if (!download_text(task, url.ptr, options, &answer, err) ||
        !json_parse(arena, answer, (JsonSource){0}, &archive, err))
        return fail_context(err, "failed to fetch PPA information");
    Str id = pgp_parse_id(arena, value_text(map_get(archive, "signing_key_fingerprint")));
    if (!id.ptr)
        return fail(err, "failed to fetch PPA information: %s names no signing key", url.ptr);
    PgpKeys keys = {0};
    return keys_from_server(task, "hkp://keyserver.ubuntu.com:80", id, options, &keys, err) &&
           plan_content(sources,
                        str_format(arena, APT_KEYS_FOLDER "/%s.gpg", sources->file_name.ptr).ptr,
                        pgp_write_keys(arena, keys, false), false, err);
}

static bool plan(Sources *sources, Error *err) {
    Arena *arena = sources->task->arena;
    if (!plan_file(sources, "/etc/apt/sources.list", err))
        return false;
    StrList names = folder_list_optional(arena, APT_SOURCES_FOLDER);
    for (size_t i = 0; i < names.count; i++)
        if (str_ends_with(names.items[i], S(".list")) &&
            !plan_file(sources, path_join(arena, APT_SOURCES_FOLDER, names.items[i].ptr), err))
            return false;
    if (sources->found || sources->wanted->state == STATE_ABSENT)
        return true;
    if (sources->ppa_name.ptr && !task_in_check_mode(sources->task) && !plan_ppa_key(sources, err))
        return false;
    const char *name =
        sources->wanted->filename ? sources->wanted->filename : sources->file_name.ptr;
    return plan_content(
        sources, path_join(arena, APT_SOURCES_FOLDER, str_format(arena, "%s.list", name).ptr),
        str_format(arena, "%s\n", sources->source.ptr), true, err);
}

static bool put_file(Task *task, const char *path, Str from, Str to, const Value *mode,
                     Error *err) {
    Content content = {.text = to, .basis = from.ptr ? from : S("")};
    return to.ptr ? repository_file_write(task, path, content, mode, err)
                  : file_remove_unchanged(task, path, content.basis, err);
}

static bool write_changes(Sources *sources, Error *err) {
    Task *task = sources->task;
    Value *added = list_new(task->arena), *removed = list_new(task->arena);
    for (size_t i = 0; i < sources->changes.count; i++) {
        const FileChange *change = &sources->changes.items[i];
        bool is_list = path_has_extension(change->path, ".list");
        const Value *mode = is_list ? sources->wanted->mode : NULL;
        if (!mode && !change->before.ptr)
            mode = value_int(task->arena, 0644);
        if (!put_file(task, change->path, change->before, change->after, mode, err))
            return false;
        if (is_list && (!change->before.ptr || !change->after.ptr))
            list_push(task->arena, change->after.ptr ? added : removed,
                      value_c_string(task->arena, change->path));
    }
    task_set(task, "sources_added", added);
    task_set(task, "sources_removed", removed);
    return true;
}

/* The way back for lists that something else has edited since. */
static bool ensure_opposite(Sources sources, Task *task, Error *err) {
    AptRepository opposite = *sources.wanted;
    opposite.state = opposite.state == STATE_ABSENT ? STATE_PRESENT : STATE_ABSENT;
    sources.task = task;
    sources.wanted = &opposite;
    sources.found = false;
    sources.changes = (FileChanges){0};
    return plan(&sources, err) && write_changes(&sources, err);
}

/* A source that apt cannot use would break every later update. */
static void undo_changes(Sources *sources) {
    Arena *arena = sources->task->arena;
    Task quiet = {.arena = arena, .result = map_new(arena)};
    task_set_bool(sources->task, "changed", false);
    for (size_t i = 0; i < sources->changes.count; i++) {
        const FileChange *change = &sources->changes.items[i];
        Error problem = {.arena = arena};
        if (!put_file(&quiet, change->path, change->after, change->before, change->mode,
                      &problem) &&
            !(problem.kind == ERROR_CONFLICT && ensure_opposite(*sources, &quiet, &problem))) {
            task_warn(sources->task, "%s", problem.message.ptr);
            task_changed(sources->task);
        }
    }
}

static bool apt_repository_apply(Task *task, const void *args, Error *err) {
    const AptRepository *wanted = args;
    Sources sources = {.task = task, .wanted = wanted};
    task->diff_as_list = true;
    task_set_string(task, "repo", wanted->repo);
    task_set_string(task, "state", presence_name(wanted->state));
    if (!parse_repository(&sources, err) || !plan(&sources, err) || !write_changes(&sources, err))
        return false;
    Apt apt = {.update_cache_retries = wanted->update_cache_retries,
               .update_cache_retry_max_delay = wanted->update_cache_retry_max_delay,
               .lock_timeout = PACKAGE_LOCK_SECONDS};
    bool updated;
    if (!sources.changes.count || !wanted->update_cache ||
        apt_update_lists(task, &apt, &updated, err))
        return true;
    undo_changes(&sources);
    return false;
}

MODULE(module_apt_repository) = {
    .name = "apt_repository",
    .summary = "Adds or removes a line in apt's lists of sources.",
    .notes = "If updating fails afterwards, the change is undone. Fetching a PPA's key follows "
             "Launchpad's documentation, and is not tested against Launchpad.",
    .flags = MODULE_CHECK | MODULE_DIFF | MODULE_AHEAD,
    .args = ARGS(
        ARG_STR(AptRepository, repo, .required = true, .help = "The line, or ppa:OWNER/NAME."),
        ARG_PRESENCE(AptRepository, "Whether apt should use that source."),
        ARG_STR(AptRepository, filename,
                .help = "The file for a new line, without .list; by default named after the URL."),
        ARG_ANY(AptRepository, mode, .help = "The mode of a file that is written."),
        ARG_STR(AptRepository, codename, .help = "The release for a PPA; by default the host's."),
        ARG_BOOL(AptRepository, update_cache, .fallback = "yes", .aliases = WORDS("update-cache"),
                 .help = "Updates the package lists after a change."),
        ARG_INT(AptRepository, update_cache_retries, .fallback = "5",
                .help = "How often to try that."),
        ARG_INT(AptRepository, update_cache_retry_max_delay, .fallback = "12",
                .help = "The longest pause between tries, in seconds."),
        ARG_BOOL(AptRepository, validate_certs, .fallback = "yes",
                 .help = "Whether Launchpad's certificate is checked."),
        ARG_BOOL(AptRepository, install_python_apt, .fallback = "yes",
                 .help = "The module needs nothing that could be missing.")),
    .args_size = sizeof(AptRepository),
    .apply = apt_repository_apply,
};
