#include "base/path.h"
#include "module/files/content.h"
#include "module/git/repository.h"

#include <fcntl.h>

/* A single commit can be fetched shallowly only through a refspec that leads to it. */
static void add_depth(const Git *git, Argv *command) {
    if (git->args->depth > 0 && (git->kind != VERSION_COMMIT || git->args->refspec))
        argv_add(command,
                 str_format(command->arena, "--depth=%lld", (long long)git->args->depth).ptr);
}

static bool fetch_refspec(const Git *git, Error *err) {
    Argv command = git_command(git, WORDS("fetch"));
    add_depth(git, &command);
    argv_add_if(&command, git->args->force, "--force");
    argv_add(&command, "--", git->args->remote, git->args->refspec);
    return !git->args->refspec || git_run(git, command, NULL, err);
}

static bool clone_repository(Git *git, Error *err) {
    const GitArgs *args = git->args;
    Argv command = git_command(git, args->bare ? WORDS("clone", "--bare")
                                               : WORDS("clone", "--origin", args->remote));
    add_depth(git, &command);
    if (args->depth > 0 && git->kind == VERSION_COMMIT && !args->refspec)
        task_warn(git->task,
                  "Ignoring depth argument: a commit needs a refspec to be cloned shallowly.");
    argv_add_if(&command, args->single_branch, "--single-branch");
    if ((args->depth > 0 || args->single_branch) &&
        (git->kind == VERSION_BRANCH || git->kind == VERSION_TAG))
        argv_add(&command, "--branch", git->name);
    argv_add_option(&command, "--reference", args->reference);
    argv_add_option(&command, "--separate-git-dir", args->separate_git_dir);
    argv_add(&command, "--", git->url, git->dest);
    if (!git_run(git, command, NULL, err))
        return false;
    git->folder = git->dest;
    return (!args->bare || strcmp(args->remote, "origin") == 0 ||
            git_do(git, err, "remote", "add", "--", args->remote, git->url)) &&
           fetch_refspec(git, err);
}

static bool fetch_version(const Git *git, Error *err) {
    const GitArgs *args = git->args;
    Arena *arena = git->task->arena;
    Argv command = git_command(git, WORDS("fetch"));
    argv_add_if(&command, args->force, "--force");
    add_depth(git, &command);
    bool everything = args->depth <= 0 || (git->kind == VERSION_COMMIT && !args->refspec);
    argv_add_if(&command, everything, "--tags");
    argv_add(&command, "--", args->remote);
    if (everything && args->bare)
        argv_add(&command, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*");
    else if (everything && (!args->single_branch || git->kind == VERSION_COMMIT))
        argv_add(&command, str_format(arena, "+refs/heads/*:refs/remotes/%s/*", args->remote).ptr);
    if (git->kind == VERSION_BRANCH || git->kind == VERSION_TAG)
        argv_add(&command,
                 str_format(arena, "+refs/%s/%s:%s", git->kind == VERSION_TAG ? "tags" : "heads",
                            git->name, git_fetched_name(git))
                     .ptr);
    argv_add_if(&command, git->kind == VERSION_REMOTE_HEAD, "HEAD");
    argv_add(&command, args->refspec);
    if (git_run(git, command, NULL, err))
        return true;
    return fail_context(err, "Failed to download remote objects and refs");
}

static bool check_out(const Git *git, Error *err) {
    const char *name = git_fetched_name(git), *commit;
    if (!git_resolve(git, name, &commit, err))
        return false;
    if (!commit)
        return fail(err, "Failed to checkout %s", git->args->version);
    return git->kind == VERSION_BRANCH
               ? git_do(git, err, "checkout", "--force", "-B", git->name, name, "--")
               : git_do(git, err, "checkout", "--force", name, "--");
}

static bool ensure_submodules(const Git *git, Error *err) {
    Task *task = git->task;
    const GitArgs *args = git->args;
    if (!git->folder || args->bare || !args->recursive ||
        !file_exists(path_join(task->arena, git->folder, ".gitmodules")))
        return true;
    Argv status = git_command(git, WORDS("submodule", "status", "--recursive"));
    Argv update = git_command(git, WORDS("submodule", "update", "--init", "--recursive"));
    argv_add_if(&update, args->track_submodules, "--remote");
    argv_add_if(&update, args->force, "--force");
    Str before, after;
    if (!git_run(git, status, &before, err))
        return false;
    bool moved = false;
    if (task_in_check_mode(task)) {
        for (Str line; str_next_line(&before, &line);)
            moved |= str_starts_with(line, S("-")) ||
                     (!args->track_submodules && str_starts_with(line, S("+")));
    } else {
        if (!git_do(git, err, "submodule", "sync", "--recursive") ||
            !git_run(git, update, NULL, err) || !git_run(git, status, &after, err))
            return fail_context(err, "Failed to init/update submodules");
        moved = !str_equal(before, after);
    }
    if (moved) {
        task_set_bool(task, "submodules_changed", true);
        task_changed(task);
    }
    return true;
}

static bool discard_local_changes(const Git *git, Error *err) {
    Task *task = git->task;
    Argv status = git_command(git, WORDS("status", "--porcelain", "--untracked-files=no"));
    argv_add_if(&status, git->args->track_submodules, "--ignore-submodules");
    Str changes = {0};
    if (!git->args->bare && !git_run(git, status, &changes, err))
        return false;
    if (!changes.len)
        return true;
    const Value *message =
        value_format(task->arena, "Local modifications exist in the destination: %s", git->dest);
    if (!git->args->force)
        return fail(err, "%s (force=no).", message->text.ptr);
    task_set(task, "msg", message);
    task_changed(task);
    return task_in_check_mode(task) || git_do(git, err, "reset", "--hard", "HEAD", "--");
}

static bool ensure_url(const Git *git, Error *err) {
    Task *task = git->task;
    const char *remote = git->args->remote, *url;
    if (!git_ask(git,
                 WORDS("config", "--get", str_format(task->arena, "remote.%s.url", remote).ptr),
                 &url, err))
        return false;
    bool differs = !git_same_url(url, git->url);
    task_set_bool(task, "remote_url_changed", differs);
    if (!differs)
        return true;
    task_changed(task);
    return task_in_check_mode(task) ||
           git_do(git, err, "remote", url ? "set-url" : "add", "--", remote, git->url);
}

static bool ensure_git_folder(const Git *git, Error *err) {
    Task *task = git->task;
    Str found;
    if (!git->folder || !git->args->separate_git_dir)
        return true;
    if (!git_run(git, git_command(git, WORDS("rev-parse", "--git-dir")), &found, err))
        return false;
    const char *now = path_real(
        task->arena, path_join(task->arena, git->folder, str_to_c(task->arena, str_trim(found))));
    const char *wanted = path_real(task->arena, git->args->separate_git_dir);
    if (strcmp(now, wanted) == 0)
        return true;
    if (file_exists(wanted))
        return fail(err, "Separate-git-dir path %s already exists.", wanted);
    task_set_string(task, "git_dir_before", now);
    task_set_string(task, "git_dir_now", wanted);
    task_changed(task);
    return task_in_check_mode(task) || git_do(git, err, "init", "--separate-git-dir", wanted);
}

static const char *archive_format(const char *path) {
    const char *extension = path_extension(path);
    if (strcmp(extension, ".gz") == 0)
        return "tar.gz";
    return str_is_one_of(str_from(extension), WORDS(".zip", ".tar", ".tgz")) ? extension + 1 : NULL;
}

static bool ensure_archive(const Git *git, const char *commit, Error *err) {
    Task *task = git->task;
    const GitArgs *args = git->args;
    const char *workshop;
    if (!args->archive || !git->folder || !commit ||
        (task_in_check_mode(task) && task_has_changed(task)))
        return true;
    if (!folder_make_temporary(task->arena, &workshop, err))
        return false;
    const char *made = path_join(task->arena, workshop, "archive");
    Argv command = git_command(
        git, WORDS("archive", "--format", archive_format(args->archive), "--output", made));
    argv_add_option(&command, "--prefix", args->archive_prefix);
    argv_add(&command, commit);
    if (!git_run(git, command, NULL, err))
        return false;
    SCOPED(fd_close) int fd = open(made, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(err, "git made no archive");
    FileState file;
    Task quiet = *task;
    quiet.diff_mode = false; /* an archive has no lines to show */
    return file_observe(task->arena, args->archive, LINK_TARGET, &file, err) &&
           file_ensure_content(&quiet, &file, &(Content){.kind = CONTENT_FILE, .fd = fd}, NULL,
                               err);
}

/* Brings the clone to the wanted version, and gives the commit that it is then at. */
static bool advance(Git *git, const char **after, Error *err) {
    const GitArgs *args = git->args;
    bool is_new = !git->folder;
    if ((!is_new && !discard_local_changes(git, err)) || !git_find_version(git, err) ||
        (!is_new && !ensure_url(git, err)))
        return false;
    if (is_new)
        task_changed(git->task);
    if (task_in_check_mode(git->task) || (is_new && !args->clone)) {
        *after = git->commit || git->kind == VERSION_REMOTE_HEAD ? git->commit : args->version;
        return ensure_submodules(git, err);
    }
    bool stays = args->bare || (is_new && git->kind == VERSION_REMOTE_HEAD);
    return (is_new ? clone_repository(git, err) : fetch_version(git, err)) &&
           (!args->verify_commit || git_verify_signature(git, err)) &&
           (stays || check_out(git, err)) && ensure_submodules(git, err) &&
           git_resolve(git, args->bare ? git_fetched_name(git) : "HEAD", after, err);
}

/* A bare repository has no checkout, so it is measured at the wanted version. */
static bool current_commit(const Git *git, const char **commit, Error *err) {
    return git_resolve(git, git->args->bare ? git->args->version : "HEAD", commit, err);
}

static bool converge(Task *task, const GitArgs *args, Error *err) {
    Git git;
    git_open(&git, task, args);
    const char *before, *after;
    if (!ensure_git_folder(&git, err) || !current_commit(&git, &before, err))
        return false;
    task_set_string(task, "before", before);
    after = before;
    if ((!git.folder || args->update) && !advance(&git, &after, err))
        return false;
    task_set_string(task, "after", after);
    if (!str_equal(str_from(before), str_from(after))) {
        task_changed(task);
        task_diff_field(task, "commit", map_get(task->result, "before"),
                        map_get(task->result, "after"));
    }
    return ensure_archive(&git, after, err);
}

static bool git_apply(Task *task, const void *given, Error *err) {
    const GitArgs *args = given;
    if (!args->dest && args->clone)
        return fail(err, "the destination directory must be specified unless clone=no");
    if (args->archive && !archive_format(args->archive))
        return fail(err, "Unable to get file extension from archive file name : %s", args->archive);
    if (args->bare && args->separate_git_dir)
        return fail(err, "parameters are mutually exclusive: separate_git_dir|bare");
    if (args->accept_hostkey && args->accept_newhostkey)
        return fail(err, "parameters are mutually exclusive: accept_hostkey|accept_newhostkey");
    if (!args->umask)
        return converge(task, args, err);
    int64_t mask;
    if (!str_to_int(value_text(args->umask), 8, &mask) || mask < 0 || mask > 0777)
        return fail(err, "umask must be defined as a quoted octal integer");
    mode_t usual = umask((mode_t)mask);
    bool done = converge(task, args, err);
    umask(usual);
    return done;
}

static const ArgSpec git_args[] = {
    ARG_STR(GitArgs, repo, .required = true, .aliases = WORDS("name"),
            .help = "The URL or path to clone."),
    ARG_PATH(GitArgs, dest, .help = "The folder of the clone."),
    ARG_STR(GitArgs, version, .fallback = "HEAD", .help = "A branch, a tag or a commit."),
    ARG_STR(GitArgs, remote, .fallback = "origin", .help = "What the clone calls `repo`."),
    ARG_STR(GitArgs, refspec,
            .help = "More to fetch, for a commit that no branch or tag leads to."),
    ARG_STR(GitArgs, reference, .help = "A local repository to borrow objects from."),
    ARG_BOOL(GitArgs, clone, .fallback = "yes",
             .help = "With `no`, a missing clone stays missing."),
    ARG_BOOL(GitArgs, update, .fallback = "yes",
             .help = "With `no`, an existing clone stays as it is."),
    ARG_BOOL(GitArgs, force, .fallback = "no", .help = "Throws away changes to tracked files."),
    ARG_BOOL(GitArgs, bare, .fallback = "no", .help = "The clone has no working files."),
    ARG_INT(GitArgs, depth, .help = "Fetches only this many commits of history."),
    ARG_BOOL(GitArgs, single_branch, .fallback = "no", .help = "Fetches only the wanted branch."),
    ARG_BOOL(GitArgs, recursive, .fallback = "yes", .help = "Also brings the submodules."),
    ARG_BOOL(GitArgs, track_submodules, .fallback = "no",
             .help = "Submodules follow their branch, not the recorded commit."),
    ARG_PATH(GitArgs, separate_git_dir, .help = "Where the repository goes in place of `.git`."),
    ARG_BOOL(GitArgs, verify_commit, .fallback = "no",
             .help = "The version must have a good signature."),
    ARG_STRINGS(GitArgs, gpg_allowlist, .aliases = WORDS("gpg_whitelist"),
                .help = "The fingerprints of those who may sign it."),
    ARG_PATH(GitArgs, archive,
             .help = "Also packs the files into this .zip, .tar, .tar.gz or .tgz."),
    ARG_STR(GitArgs, archive_prefix, .needs = WORDS("archive"),
            .help = "Goes before each name in the archive."),
    ARG_PATH(GitArgs, key_file, .help = "The SSH key to log in with."),
    ARG_STR(GitArgs, ssh_opts, .help = "More options for ssh."),
    ARG_BOOL(GitArgs, accept_hostkey, .fallback = "no", .help = "Trusts any host key."),
    ARG_BOOL(GitArgs, accept_newhostkey, .fallback = "no",
             .help = "Trusts the key of a host that is not known yet."),
    ARG_PATH(GitArgs, executable, .help = "The git to run."),
    ARG_ANY(GitArgs, umask, .help = "The umask for new files, as octal text."),
    {0},
};

MODULE(module_git) = {
    .name = "git",
    .summary = "Keeps a clone of a Git repository at a version.",
    .notes = "--check fetches nothing. So the diff names the two commits and not their lines, and "
             "news in a submodule under `track_submodules` is not predicted.",
    .flags = MODULE_CHECK | MODULE_DIFF,
    .args = git_args,
    .args_size = sizeof(GitArgs),
    .apply = git_apply,
};
