/* ssh runs this in place of prompting, so that a password needs no terminal and the questions
 * about many hosts come one at a time. */
#include "agent/agent.h"

#include "base/file.h"
#include "base/terminal.h"
#include "wire/greeting.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

/* The pipe gives its content once, so a wrong password is not tried again. */
static bool take_password(Arena *arena, const char *path, Str *password, Error *err) {
    SCOPED(fd_close) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return fail_errno(err, "cannot read the password");
    return fd_read_all(arena, fd, "the password", password, err) &&
           (password->len || fail(err, "the password was not accepted"));
}

static bool ask_in_turn(Arena *arena, const char *self, const char *question, Str *answer,
                        Error *err) {
    SCOPED(fd_close) int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC | O_NOCTTY);
    if (terminal < 0)
        return fail(err, "there is no terminal on which to ask: %s", question);
    /* Each run has its own copy of this program, so the lock is the run's. */
    SCOPED(fd_close) int turn = open(self, O_RDONLY | O_CLOEXEC);
    if (turn < 0 || flock(turn, LOCK_EX) < 0)
        return fail_errno(err, "cannot wait for the terminal");
    /* ssh sets this for a mere notice, such as to touch a security key. */
    if (str_is(str_from(getenv("SSH_ASKPASS_PROMPT")), "none"))
        return fd_write_all(terminal, str_format(arena, "%s\n", question), "a notice", err);
    bool confirms = strstr(question, "(yes/no") || strstr(question, "type 'yes'");
    return terminal_ask(arena, question, !confirms, answer, err);
}

static bool asker_owns_password(Arena *arena) {
    Error unreadable = {.arena = arena};
    Str words;
    return file_read(arena, str_format(arena, "/proc/%d/cmdline", getppid()).ptr, &words,
                     &unreadable) &&
           str_contains(words, S(ASKPASS_OPTION));
}

bool askpass_answer(const char *self, const char *question, Error *err) {
    SCRATCH(scratch);
    const char *pipe_path = getenv(ASKPASS_PIPE), *prompt = getenv(ASKPASS_PROMPT);
    bool wants_password = pipe_path && *pipe_path && prompt && strstr(question, prompt) &&
                          !strstr(question, "(yes/no") && asker_owns_password(scratch);
    Str answer = {0};
    return (wants_password ? take_password(scratch, pipe_path, &answer, err)
                           : ask_in_turn(scratch, self, question, &answer, err)) &&
           fd_write_all(STDOUT_FILENO, str_format(scratch, "%.*s\n", STR_ARG(answer)), "the answer",
                        err);
}
