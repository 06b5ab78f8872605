#include "module/git/repository.h"

#include "base/file.h"
#include "base/path.h"

static void set_ssh_command(Git *git) {
    Arena *arena = git->task->arena;
    const GitArgs *args = git->args;
    if (!args->ssh_opts && !args->key_file && !args->accept_hostkey && !args->accept_newhostkey)
        return;
    const char *host_keys = args->accept_hostkey      ? " -o StrictHostKeyChecking=no"
                            : args->accept_newhostkey ? " -o StrictHostKeyChecking=accept-new"
                                                      : "";
    Str options = str_format(arena, "%s%s", args->ssh_opts ? args->ssh_opts : "", host_keys);
    argv_add(&git->env, git_ssh_setting(arena, options.ptr, args->key_file));
}

void git_open(Git *git, Task *task, const GitArgs *args) {
    Arena *arena = task->arena;
    *git = (Git){.task = task, .args = args, .url = args->repo};
    git->env = git_environment(arena);
    set_ssh_command(git);
    const char *path = path_expand_home(arena, args->repo);
    if (args->dest) {
        git->dest = path_absolute(arena, args->dest);
        if (file_exists(path_join(arena, git->dest, args->bare ? "config" : ".git")))
            git->folder = git->dest;
        const char *beside = path_join(arena, path_parent(arena, git->dest), path);
        path = file_exists(beside) ? beside : path;
    }
    /* Given a plain path, git would ignore `depth`. */
    if (*path == '/')
        git->url = str_format(arena, "file://%s", path).ptr;
}

Argv git_command(const Git *git, const char *const *words) {
    Argv argv = argv_new(git->task->arena, git->args->executable ? git->args->executable : "git");
    argv_add_words(&argv, words);
    return argv;
}

static Program program_of(const Git *git, Argv command) {
    return (Program){.argv = command.items, .env = git->env.items, .folder = git->folder};
}

bool git_run(const Git *git, Argv command, Str *out, Error *err) {
    Program program = program_of(git, command);
    Outcome outcome;
    if (!task_run(git->task, &program, &outcome, err))
        return false;
    if (out)
        *out = outcome.out;
    return true;
}

bool git_ask(const Git *git, const char *const *words, const char **answer, Error *err) {
    Outcome outcome;
    if (!task_try(git->task, program_of(git, git_command(git, words)), &outcome, err))
        return false;
    *answer = outcome.status == 0 ? str_to_c(git->task->arena, str_trim(outcome.out)) : NULL;
    return true;
}

bool git_resolve(const Git *git, const char *revision, const char **commit, Error *err) {
    *commit = NULL;
    const char *peeled = str_format(git->task->arena, "%s^{commit}", revision).ptr;
    return !git->folder || *revision == '-' ||
           git_ask(git, WORDS("rev-parse", "--quiet", "--verify", peeled), commit, err);
}

/* In a clone, "HEAD" stands for the branch that is checked out, or else the remote's own. */
static bool follow_head(Git *git, Error *err) {
    Arena *arena = git->task->arena;
    Str remote = str_format(arena, "refs/remotes/%s/", git->args->remote);
    const char *target;
    if (!git_ask(git, WORDS("symbolic-ref", "--quiet", "HEAD"), &target, err) ||
        (!target &&
         !git_ask(git,
                  WORDS("symbolic-ref", "--quiet", str_format(arena, "%sHEAD", remote.ptr).ptr),
                  &target, err)))
        return false;
    Str branch = str_from(target);
    if (str_take_prefix(&branch, S("refs/heads/")) || str_take_prefix(&branch, remote))
        git->name = branch.ptr;
    return true;
}

bool git_find_version(Git *git, Error *err) {
    Arena *arena = git->task->arena;
    git->name = git->args->version;
    if (git->folder && strcmp(git->name, "HEAD") == 0 && !follow_head(git, err))
        return false;
    /* "origin/main" is wherever that branch is now, not where the last fetch left it. */
    Str rest = str_from(git->name);
    const char *exact = str_take_prefix(&rest, str_format(arena, "%s/", git->args->remote))
                            ? str_format(arena, "refs/heads/%s", rest.ptr).ptr
                            : git->name;
    GitMeanings meanings = git_meanings(arena, git->name, exact);
    Argv command = git_command(git, WORDS("ls-remote", "--", git->url));
    argv_add_words(&command, meanings.references);
    Str listing;
    if (!git_run(git, command, &listing, err))
        return false;
    git->commit = git_listed_commit(arena, &meanings, listing, &git->kind);
    if (strcmp(git->name, "HEAD") == 0)
        git->kind = VERSION_REMOTE_HEAD;
    else if (!git->commit && strcmp(git->args->version, "HEAD") == 0)
        return fail(err, "Failed to checkout branch %s: %s has no such branch", git->name,
                    git->args->remote);
    /* Any other name is looked up after the fetch, which check mode does not make. */
    return git->commit || git->kind == VERSION_REMOTE_HEAD || !task_in_check_mode(git->task) ||
           git_resolve(git, git->name, &git->commit, err);
}

const char *git_fetched_name(const Git *git) {
    Arena *arena = git->task->arena;
    if (git->kind == VERSION_TAG)
        return str_format(arena, "refs/tags/%s", git->name).ptr;
    if (git->kind != VERSION_BRANCH)
        return git->commit ? git->commit : git->name;
    return git->args->bare
               ? str_format(arena, "refs/heads/%s", git->name).ptr
               : str_format(arena, "refs/remotes/%s/%s", git->args->remote, git->name).ptr;
}

/* The last word of gpg's VALIDSIG line is the fingerprint of the signer's primary key. */
static Str signer(Str status) {
    Str last = {0};
    for (Str line, word; str_next_line(&status, &line);)
        if (str_take_prefix(&line, S("[GNUPG:] VALIDSIG ")))
            while (str_next_word(&line, &word))
                last = word;
    return last;
}

bool git_verify_signature(const Git *git, Error *err) {
    const char *name = git_fetched_name(git), *type;
    if (*name == '-')
        return fail(err, "there is no version \"%s\" to verify", name);
    if (!git_ask(git, WORDS("cat-file", "-t", name), &type, err))
        return false;
    const char *verb = str_is(str_from(type), "tag") ? "verify-tag" : "verify-commit";
    Program program = program_of(git, git_command(git, WORDS(verb, "--raw", name)));
    Outcome outcome;
    if (!task_run(git->task, &program, &outcome, err))
        return fail_context(err, "Failed to verify GPG signature of commit/tag \"%s\"",
                            git->args->version);
    StrList allowed = git->args->gpg_allowlist;
    Str key = signer(outcome.err);
    return !allowed.count || (key.len && strlist_has(allowed, key)) ||
           fail(err, "The gpg_allowlist does not include the public key \"%.*s\" for this commit",
                STR_ARG(key));
}
