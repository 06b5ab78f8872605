#include "galaxy/bundle.h"

#include "archive/reader.h"
#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "http/http.h"
#include "module/git/remote.h"
#include "value/yaml.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

bool bundle_add(Bundle *bundle, Member member, Error *err) {
    const char *path;
    if (!archive_safe_path(bundle->arena, member.path, &path, err))
        return false;
    bundle->size += member.content.len;
    if (bundle->size > BUNDLE_SIZE_LIMIT || bundle->members.count == BUNDLE_MEMBER_LIMIT)
        return fail(err, "it has more than %d files or %d MiB", BUNDLE_MEMBER_LIMIT,
                    BUNDLE_SIZE_LIMIT >> 20);
    member.path = str_to_c(bundle->arena, str_from(path));
    if (strcmp(path, ".") != 0)
        vec_push(bundle->arena, &bundle->members, member);
    return true;
}

static bool read_member(Arena *arena, const char *path, Member *member, Error *err) {
    struct stat info;
    char target[PATH_MAX];
    if (lstat(path, &info) < 0)
        return fail_errno(err, "cannot read %s", path);
    member->executable = info.st_mode & S_IXUSR;
    member->kind = S_ISDIR(info.st_mode)   ? MEMBER_FOLDER
                   : S_ISREG(info.st_mode) ? MEMBER_FILE
                                           : MEMBER_LINK;
    if (member->kind != MEMBER_LINK)
        return member->kind == MEMBER_FOLDER || file_read(arena, path, &member->content, err);
    ssize_t length = readlink(path, target, sizeof target);
    if (length < 0)
        return fail(err, "%s is not a file, a folder or a link", path);
    member->content = str_copy(arena, (Str){target, (size_t)length});
    return true;
}

static bool add_below(Bundle *bundle, const char *root, const char *folder, bool with_git_folder,
                      Error *err) {
    Arena *arena = bundle->arena;
    StrList names;
    if (!folder_list(arena, path_join(arena, root, folder), &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        Member member = {.path = path_join(arena, folder, names.items[i].ptr)};
        if (str_is(names.items[i], ".git") && !with_git_folder)
            continue;
        if (!read_member(arena, path_join(arena, root, member.path), &member, err) ||
            !bundle_add(bundle, member, err) ||
            (member.kind == MEMBER_FOLDER &&
             !add_below(bundle, root, member.path, with_git_folder, err)))
            return false;
    }
    return true;
}

bool bundle_add_folder(Bundle *bundle, const char *folder, bool with_git_folder, Error *err) {
    return add_below(bundle, folder, ".", with_git_folder, err);
}

typedef struct {
    Argv command, environment;
} Git;

static bool run_git(const Git *git, const char *const *words, const char *folder, Str *output,
                    Error *err) {
    Arena *arena = git->command.arena;
    Argv argv = argv_of_words(arena, git->command.items);
    argv_add_words(&argv, words);
    /* It keeps the terminal so that it can ask for a password. */
    Program program = {
        .argv = argv.items, .env = git->environment.items, .folder = folder, .share_stderr = true};
    Outcome outcome;
    if (!process_run(arena, &program, &outcome, err))
        return false;
    *output = outcome.out;
    return outcome.status == 0 ||
           fail(err, "git %s %s", words[0], process_describe_status(arena, outcome.status));
}

bool bundle_add_git(Bundle *bundle, GitSource source, Error *err) {
    SCRATCH(scratch);
    const char *folder;
    Str output;
    if (source.revision && source.revision[0] == '-')
        return fail(err, "'%s' is not a git revision", source.revision);
    Git git = {argv_new(scratch, "git"), argv_new(scratch, NULL)};
    if (source.ignore_certs)
        argv_add(&git.command, "-c", "http.sslVerify=false");
    GitLogin login = git_login_in(scratch, source.url);
    if (login.username.ptr && http_is_web_url(source.url)) {
        source.url = login.url;
        if (!git_add_login(&git.command, &git.environment, login, err))
            return false;
    }
    if (!folder_make_temporary(scratch, &folder, err) ||
        !run_git(&git, WORDS("clone", "--quiet", "--", source.url, folder), NULL, &output, err) ||
        (source.revision &&
         !run_git(&git, WORDS("checkout", "--quiet", source.revision, "--"), folder, &output, err)))
        return false;
    if (!source.as_export)
        return bundle_add_folder(bundle, folder, source.with_git_folder, err);
    return run_git(&git, WORDS("archive", "--format=tar", "HEAD"), folder, &output, err) &&
           bundle_add_archive(bundle, output, err);
}

Bundle bundle_part(const Bundle *bundle, const char *folder) {
    Bundle part = {.arena = bundle->arena};
    Str prefix = *folder ? str_format(part.arena, "%s/", folder) : S("");
    for (size_t i = 0; i < bundle->members.count; i++) {
        Member member = bundle->members.items[i];
        if (!str_starts_with(str_from(member.path), prefix))
            continue;
        member.path += prefix.len;
        vec_push(part.arena, &part.members, member);
    }
    return part;
}

bool bundle_data(const Bundle *bundle, const char *path, const Value **out, Error *err) {
    *out = NULL;
    for (size_t i = bundle->members.count; i-- > 0;) {
        const Member *member = &bundle->members.items[i];
        if (member->kind == MEMBER_FILE && strcmp(member->path, path) == 0)
            return json_or_yaml_parse(bundle->arena, member->content, (YamlSource){0}, out, err) ||
                   fail_context(err, "%s", path);
    }
    return true;
}

/* For a link, this makes only the folders above it. */
static bool write_member(const Member *member, const char *root, Error *err) {
    SCRATCH(scratch);
    const char *path = path_join(scratch, root, member->path);
    if (!folder_make(member->kind == MEMBER_FOLDER ? path : path_parent(scratch, path), 0755, err))
        return false;
    if (member->kind != MEMBER_FILE)
        return true;
    SCOPED(fd_close)
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, member->executable ? 0755 : 0644);
    return fd >= 0 ? fd_write_all(fd, member->content, member->path, err)
                   : fail_errno(err, "cannot write %s", member->path);
}

static bool write_link(const Member *member, const char *root, Error *err) {
    SCRATCH(scratch);
    return member->kind != MEMBER_LINK ||
           symlink(member->content.ptr, path_join(scratch, root, member->path)) == 0 ||
           fail_errno(err, "cannot make the link %s", member->path);
}

static bool check_link(const Member *member, const char *root, Error *err) {
    SCRATCH(scratch);
    if (member->kind != MEMBER_LINK)
        return true;
    Str target = str_from(path_real(scratch, path_join(scratch, root, member->path)));
    return (str_take_prefix(&target, str_from(root)) &&
            (target.len == 0 || target.ptr[0] == '/')) ||
           fail(err, "the link '%s' leads outside its folder, to '%s'", member->path,
                member->content.ptr);
}

/* Links are made last, so that nothing is written through one. */
static bool write_members(const Bundle *bundle, const char *root, Error *err) {
    static bool (*const passes[])(const Member *, const char *, Error *) = {write_member,
                                                                            write_link, check_link};
    for (size_t pass = 0; pass < COUNT_OF(passes); pass++)
        for (size_t i = 0; i < bundle->members.count; i++)
            if (!passes[pass](&bundle->members.items[i], root, err))
                return false;
    return true;
}

bool bundle_install(const Bundle *bundle, const char *destination, Error *err) {
    SCRATCH(scratch);
    const char *parent = path_parent(scratch, destination), *staging;
    if (!folder_make(parent, 0755, err) ||
        !folder_make_temporary_in(scratch, path_real(scratch, parent), &staging, err))
        return false;
    /* The name is as hard to guess as the folder's, so no link can leave and come back by it. */
    const char *fresh = path_join(scratch, staging, path_name(staging));
    const char *old = path_join(scratch, staging, "old");
    if (!folder_make(fresh, 0755, err) || !write_members(bundle, fresh, err))
        return false;
    if (rename(destination, old) < 0 && errno != ENOENT)
        return fail_errno(err, "cannot replace %s", destination);
    if (rename(fresh, destination) == 0)
        return true;
    error_set_errno(err, "cannot create %s", destination);
    rename(old, destination);
    return false;
}
