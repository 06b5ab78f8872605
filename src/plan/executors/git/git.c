#include "base/file.h"
#include "base/path.h"
#include "module/git/remote.h"
#include "plan/executors/git/access.h"

enum { SHORT_COMMIT = 7, SHORTEST_COMMIT = 4, SHA1_DIGITS = 40, SHA256_DIGITS = 64 };

/* Set in a checkout that muster made, which may therefore be pointed at another repository. */
#define OWN_MARK "muster.checkout"
/* What muster last checked out, to tell it from commits that someone made on top. */
#define LAST_CHECKOUT "refs/muster/checkout"

typedef struct {
    AccessArgs access;
    const char *revision, *path;
    int64_t depth;
    bool force, submodules;
} GitAction;

typedef struct {
    Access git; /* its folder is set once there is a repository */
    const GitAction *args;
    const char *path;
    const char *wanted; /* a commit; abbreviated if only a fetch can tell more */
    const char *origin, *head;
    Str changes;
    bool submodules_differ;
} Checkout;

static bool is_abbreviation(const char *text) {
    return strlen(text) >= SHORTEST_COMMIT && !text[strspn(text, "0123456789abcdefABCDEF")];
}

static bool is_whole_commit(const char *text) {
    return is_abbreviation(text) && (strlen(text) == SHA1_DIGITS || strlen(text) == SHA256_DIGITS);
}

static bool git_prepare(Job *job, const void *given, Error *err) {
    const GitAction *args = given;
    Checkout *checkout = job->state = arena_one(job->arena, Checkout);
    *checkout = (Checkout){.args = args, .path = job_path(job, args->path)};
    if (!*args->revision || *args->revision == '-' || strpbrk(args->revision, " \t\r\n:*?[\\^~"))
        return fail(err, "the revision '%s' is not a branch, a tag or a commit", args->revision);
    if (!*args->path)
        return fail(err, "path cannot be empty");
    if (args->depth < 0)
        return fail(err, "depth cannot be negative");
    return access_open(job, &args->access, &checkout->git, err);
}

static bool resolve(const Access *git, const char *revision, const char **commit, Error *err) {
    const char *peeled = str_format(git->job->arena, "%s^{commit}", revision).ptr;
    *commit = NULL;
    return !git->folder ||
           access_ask(git, WORDS("rev-parse", "--quiet", "--verify", peeled), commit, err);
}

static bool check_ownership(const Checkout *checkout, size_t entries, Error *err) {
    const char *mark;
    bool is_barely_begun = entries == 1 && !checkout->origin && !checkout->head;
    if (is_barely_begun || git_same_url(checkout->origin, checkout->git.url))
        return true;
    return access_ask(&checkout->git, WORDS("config", "--local", "--get", OWN_MARK), &mark, err) &&
           (mark || fail(err, "%s holds another repository than %s, and is left alone",
                         checkout->path, checkout->git.url));
}

static bool inspect_submodules(Checkout *checkout, Error *err) {
    Str states, changes;
    if (!access_run(&checkout->git, WORDS("submodule", "status", "--recursive"), &states, err) ||
        !access_run(&checkout->git,
                    WORDS("submodule", "--quiet", "foreach", "--recursive",
                          "git status --porcelain --untracked-files=no --ignore-submodules"),
                    &changes, err))
        return false;
    for (Str line; str_next_line(&states, &line);)
        checkout->submodules_differ |= !str_starts_with(line, S(" "));
    checkout->changes = checkout->changes.len ? checkout->changes : changes;
    return true;
}

static bool inspect(Checkout *checkout, Error *err) {
    Access *git = &checkout->git;
    Arena *arena = git->job->arena;
    StrList names = {0};
    if (file_exists(checkout->path) && !folder_list(arena, checkout->path, &names, err))
        return false;
    if (!names.count)
        return true;
    if (!strlist_has(names, S(".git")))
        return fail(err, "%s is not empty and not a checkout, and is left alone", checkout->path);
    /* With a damaged .git, git would go on to a repository around the folder. */
    argv_add(&git->command, "--git-dir=.git");
    git->folder = checkout->path;
    return resolve(git, "HEAD", &checkout->head, err) &&
           access_ask(git, WORDS("config", "--local", "--get", "remote.origin.url"),
                      &checkout->origin, err) &&
           check_ownership(checkout, names.count, err) &&
           access_run(git,
                      WORDS("status", "--porcelain", "--untracked-files=no", "--ignore-submodules"),
                      &checkout->changes, err) &&
           (!checkout->args->submodules || inspect_submodules(checkout, err));
}

static bool fail_unknown_revision(const Checkout *checkout, const char *revision, Error *err) {
    return fail(err, "%s has no branch, tag or commit '%s'", checkout->git.url, revision);
}

static bool find_wanted(Checkout *checkout, Error *err) {
    Job *job = checkout->git.job;
    const char *applied = value_text(map_get(job->last_outputs, "commit")).ptr, *known;
    const char *revision = job->is_healing && applied ? applied : checkout->args->revision;
    if (!is_whole_commit(revision)) {
        GitMeanings meanings = git_meanings(job->arena, revision, revision);
        Argv command = argv_new(job->arena, "ls-remote", "--", checkout->git.url);
        argv_add_words(&command, meanings.references);
        Str listing;
        VersionKind kind;
        if (!access_run(&checkout->git, command.items, &listing, err))
            return false;
        const char *listed = git_listed_commit(job->arena, &meanings, listing, &kind);
        revision = listed ? listed : revision;
    }
    if (!is_abbreviation(revision))
        return fail_unknown_revision(checkout, revision, err);
    if (!resolve(&checkout->git, revision, &known, err))
        return false;
    checkout->wanted = known ? known : str_ascii_lower(job->arena, str_from(revision)).ptr;
    return true;
}

/* Brings the wanted commit into the repository of `git`, and spells it out. */
static bool fetch_wanted(Checkout *checkout, const Access *git, Error *err) {
    const char *wanted = checkout->wanted, *found = NULL;
    int64_t depth = is_whole_commit(wanted) ? checkout->args->depth : 0;
    if (!depth && !(access_run(git,
                               WORDS("fetch", "--quiet", "--force", "--tags", "--", git->url,
                                     "+refs/heads/*:refs/remotes/origin/*"),
                               NULL, err) &&
                    resolve(git, wanted, &found, err)))
        return false;
    if (!found && is_whole_commit(wanted)) {
        Argv command = argv_new(git->job->arena, "fetch", "--quiet");
        argv_add_if(&command, depth,
                    str_format(command.arena, "--depth=%lld", (long long)depth).ptr);
        argv_add(&command, "--", git->url, wanted);
        if (!access_run(git, command.items, NULL, err) || !resolve(git, wanted, &found, err))
            return false;
    }
    checkout->wanted = found;
    return found || fail_unknown_revision(checkout, wanted, err);
}

static bool spell_out_elsewhere(Checkout *checkout, Error *err) {
    Access elsewhere = checkout->git;
    return folder_make_temporary(elsewhere.job->arena, &elsewhere.folder, err) &&
           access_run(&elsewhere, WORDS("init", "--quiet"), NULL, err) &&
           fetch_wanted(checkout, &elsewhere, err);
}

static bool moves(const Checkout *checkout) {
    return !str_is(str_from(checkout->head), checkout->wanted);
}

static bool check_nothing_is_lost(const Checkout *checkout, Error *err) {
    Str line, changes = checkout->changes, commits = {0};
    if (checkout->args->force)
        return true;
    if (str_next_line(&changes, &line))
        return fail(err, "%s has uncommitted changes, first in %.*s: `force: true` discards them",
                    checkout->path, STR_ARG(str_skip(line, strlen("XY "))));
    if (checkout->head && moves(checkout) &&
        !access_run(&checkout->git, WORDS("rev-list", "-1", "HEAD", "--not", "--glob=refs/*", "--"),
                    &commits, err))
        return false;
    /* $sha1 is the commit that the repository around it names. */
    if (!commits.len && checkout->submodules_differ &&
        !access_run(&checkout->git,
                    WORDS("submodule", "--quiet", "foreach", "--recursive",
                          "git rev-list -1 --ignore-missing HEAD --not '--glob=refs/*' $sha1 --"),
                    &commits, err))
        return false;
    return !commits.len ||
           fail(err, "%s has commits on no branch: `force: true` discards them", checkout->path);
}

static void report(Job *job, const Checkout *checkout) {
    Str commit = str_from(checkout->wanted), start = str_slice(commit, 0, SHORT_COMMIT);
    job_set_output(job, "commit", value_string(job->arena, commit));
    job_set_output(job, "shortCommit", value_string(job->arena, start));
    job_set_output(job, "path", value_c_string(job->arena, checkout->path));
    job_set_message(job, "%s at %.*s", checkout->args->revision, STR_ARG(start));
}

static bool claim_path(Job *job, const Checkout *checkout, Claim *claim, Error *err) {
    const char *path = path_real(job->arena, checkout->path);
    return job_claim(job, str_format(job->arena, "the checkout %s", path), claim, err);
}

static bool git_observe(Job *job, UNUSED const void *given, Error *err) {
    Checkout *checkout = job->state;
    SCOPED(claim_release) Claim claim = CLAIM_NONE;
    if (!claim_path(job, checkout, &claim, err))
        return false;
    if (!claim.is_ours) {
        map_update(job->arena, job->outputs, job->last_outputs);
        return true;
    }
    if (!inspect(checkout, err) || !find_wanted(checkout, err) ||
        (job->is_dry_run && !is_whole_commit(checkout->wanted) &&
         !spell_out_elsewhere(checkout, err)) ||
        !check_nothing_is_lost(checkout, err))
        return false;
    report(job, checkout);
    if (moves(checkout) && checkout->head)
        buf_format(&job->diff, "-commit %s\n", checkout->head);
    if (moves(checkout))
        buf_format(&job->diff, "+commit %s\n", checkout->wanted);
    buf_add(&job->diff, checkout->changes);
    job->differs = job->diff.len || checkout->submodules_differ ||
                   !git_same_url(checkout->origin, checkout->git.url) ||
                   (!job->is_new && !value_equal(job->outputs, job->last_outputs));
    return true;
}

static bool ensure_repository(Checkout *checkout, Error *err) {
    Access *git = &checkout->git;
    if (git_same_url(checkout->origin, git->url))
        return true;
    git->folder = checkout->path;
    return folder_make(checkout->path, 0777, err) &&
           access_run(git, WORDS("init", "--quiet"), NULL, err) &&
           access_run(git, WORDS("config", OWN_MARK, "true"), NULL, err) &&
           access_run(
               git, WORDS("remote", checkout->origin ? "set-url" : "add", "--", "origin", git->url),
               NULL, err);
}

static bool check_out(const Checkout *checkout, Error *err) {
    const Access *git = &checkout->git;
    bool force = checkout->args->force;
    Argv update = argv_new(git->job->arena, "submodule", "update", "--init", "--recursive");
    argv_add_if(&update, force, "--force");
    return access_run(git,
                      WORDS("checkout", "--quiet", "--detach",
                            force ? "--force" : "--no-overwrite-ignore", checkout->wanted, "--"),
                      NULL, err) &&
           access_run(git, WORDS("update-ref", LAST_CHECKOUT, checkout->wanted), NULL, err) &&
           (!checkout->args->submodules ||
            (access_run(git, WORDS("submodule", "sync", "--recursive"), NULL, err) &&
             access_run(git, update.items, NULL, err)));
}

static bool git_act(Job *job, UNUSED const void *given, Error *err) {
    Checkout *checkout = job->state;
    SCOPED(claim_release) Claim claim = CLAIM_NONE;
    if (!claim_path(job, checkout, &claim, err))
        return false;
    if (!claim.is_ours)
        return true;
    if (!ensure_repository(checkout, err) ||
        (moves(checkout) && !fetch_wanted(checkout, &checkout->git, err)) ||
        !check_out(checkout, err))
        return false;
    report(job, checkout);
    return true;
}

EXECUTOR(executor_git) = {
    .name = "git",
    .summary = "Keep a checkout at a branch, a tag or a commit",
    .notes =
        "Each apply follows the branch or tag, and `--watch` stays at the commit that was "
        "applied. HEAD is detached. Untracked files are no drift. A folder that holds anything "
        "but this repository is never touched, even with `force`.",
    .outputs = "commit, shortCommit, path",
    .args = ARGS(
        ARG_GROUP(GitAction, access, access_args),
        ARG_STR(GitAction, revision, .fallback = "HEAD", .aliases = WORDS("ref", "branch"),
                .help = "A branch, a tag, a commit, or a reference such as refs/pull/7/head."),
        ARG_STR(GitAction, path, .required = true, .help = "The folder of the checkout."),
        ARG_INT(GitAction, depth, .help = "Fetch only this many commits of history."),
        ARG_BOOL(GitAction, submodules, .fallback = "false", .help = "Also keep the submodules."),
        ARG_BOOL(GitAction, force, .fallback = "false",
                 .help = "Discard changes to tracked files, and commits on no branch, rather than "
                         "fail.")),
    .args_size = sizeof(GitAction),
    .pin = "commit",
    .nature = NATURE_OBSERVED,
    .prepare = git_prepare,
    .observe = git_observe,
    .act = git_act,
};
