#include "plan/executors/git/access.h"

#include "http/http.h"
#include "module/git/remote.h"

const ArgSpec access_args[] = {
    ARG_STR(AccessArgs, repository, .required = true, .aliases = WORDS("repo", "url"),
            .help = "A path, or a file, git, http, https or ssh URL."),
    ARG_STR(AccessArgs, username, .help = "For http and https; by default the URL's, or `git`."),
    ARG_STR(AccessArgs, password, .secret = true, .aliases = WORDS("token"),
            .help = "For http and https. Take it from a secret."),
    ARG_STR(AccessArgs, ssh_key_file, .help = "The key to log in with over ssh."),
    {0},
};

static bool locate(Job *job, const char *repository, const char **url, Error *err) {
    size_t start = strcspn(repository, ":/");
    Str scheme = {repository, start}, rest = str_from(repository + start);
    if (!*repository || *repository == '-' || strpbrk(repository, "\r\n"))
        return fail(err, "the repository must be a path or a URL");
    if (str_starts_with(rest, S("::")) && *repository != '[')
        return fail(err, "the transport %.*s:: is refused: it runs a program", STR_ARG(scheme));
    if (str_starts_with(rest, S("://")) &&
        !str_is_one_of(scheme, WORDS("file", "git", "http", "https", "ssh")))
        return fail(err, "a repository's URL is file, git, http, https or ssh, not %.*s",
                    STR_ARG(scheme));
    /* Given a plain path, git would ignore `depth`. */
    Str path = str_replace(job->arena, str_from(job_path(job, repository)), S("%"), S("%25"));
    *url = str_starts_with(rest, S(":")) ? repository
                                         : str_format(job->arena, "file://%s", path.ptr).ptr;
    return true;
}

static bool add_credentials(Access *access, const AccessArgs *args, Error *err) {
    Arena *arena = access->job->arena;
    GitLogin login = git_login_in(arena, access->url);
    access->url = login.url;
    if (!login.username.ptr && !args->username && !args->password)
        return true;
    if (args->username || !login.username.ptr)
        login.username = str_from(args->username ? args->username : "git");
    if (args->password)
        login.password = str_trim(str_from(args->password));
    if (login.password.len)
        job_hide(access->job, login.password);
    return git_add_login(&access->command, &access->environment, login, err);
}

bool access_open(Job *job, const AccessArgs *args, Access *access, Error *err) {
    Arena *arena = job->arena;
    /* A git hook that applies a plan has these set for its own repository. */
    Argv command =
        argv_new(arena, "env", "-uGIT_DIR", "-uGIT_WORK_TREE", "-uGIT_INDEX_FILE", "git");
    *access = (Access){.job = job, .command = command, .environment = git_environment(arena)};
    argv_add(&access->environment, "GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never",
             "GCM_INTERACTIVE=never");
    if (args->ssh_key_file)
        argv_add(&access->environment,
                 git_ssh_setting(arena, NULL, job_path(job, args->ssh_key_file)));
    if (!locate(job, args->repository, &access->url, err))
        return false;
    if (http_is_web_url(access->url))
        return add_credentials(access, args, err);
    return (!args->username && !args->password) ||
           fail(err, "username and password are for an http or https repository");
}

static bool try_git(const Access *access, const char *const *words, Outcome *outcome, Error *err) {
    Argv command = argv_of_words(access->job->arena, access->command.items);
    argv_add_words(&command, words);
    Program git = {
        .argv = command.items, .env = access->environment.items, .folder = access->folder};
    return job_try(access->job, git, JOB_READS_OUTPUT, outcome, err);
}

/* Git gives the cause first, and advice last. */
static bool fail_git(const Access *access, const char *verb, const Outcome *outcome, Error *err) {
    for (Str rest = outcome->err, line; str_next_line(&rest, &line);)
        if (str_take_prefix(&line, S("fatal: ")) || str_take_prefix(&line, S("error: ")))
            return fail(err, "git %s: %.*s", verb, STR_ARG(line));
    return job_fail_program(access->job, "git", outcome, err);
}

bool access_run(const Access *access, const char *const *words, Str *out, Error *err) {
    Outcome outcome;
    if (!try_git(access, words, &outcome, err))
        return false;
    if (out)
        *out = outcome.out;
    return outcome.status == 0 || fail_git(access, words[0], &outcome, err);
}

bool access_ask(const Access *access, const char *const *words, const char **answer, Error *err) {
    Outcome outcome;
    if (!try_git(access, words, &outcome, err))
        return false;
    *answer = outcome.status == 0 ? str_to_c(access->job->arena, str_trim(outcome.out)) : NULL;
    return outcome.status == 0 || outcome.status == 1 || fail_git(access, words[0], &outcome, err);
}
