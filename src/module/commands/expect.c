#include "base/argv.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "base/regex.h"
#include "base/shell.h"
#include "base/utf8.h"
#include "module/commands/timing.h"
#include "value/convert.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

/* A question is looked for only in this much of the latest output, so that work stays linear. */
enum { SEARCH_WINDOW = 64 << 10, READ_SIZE = 64 << 10 };
/* A program that has just asked may be about to turn off the echo, which discards early input. */
static const double ANSWER_DELAY = 0.05;
/* How often to see if it has ended, while a daemon that it started holds the terminal. */
static const double LOOK_INTERVAL = 0.1;

typedef struct {
    const char *command, *chdir, *creates, *removes;
    const Value *responses;
    int64_t timeout;
    bool echo;
} Expect;

typedef struct {
    Str pattern;
    const Regex *regex;
    const Value *answers; /* a list is used up; anything else is given every time */
    size_t used;
} Question;

typedef struct {
    VEC(Question) questions;
    Pipe terminal;
    pid_t pid;
    Buf output;
    size_t answered; /* how much of the output has been dealt with */
    double timeout, deadline;
} Dialogue;

static void dialogue_close(Dialogue *dialogue) {
    pipe_close(&dialogue->terminal);
    if (dialogue->pid)
        process_finish(dialogue->pid, 0);
}

static bool read_questions(Arena *arena, const Value *responses, Dialogue *dialogue, Error *err) {
    for (size_t i = 0; i < map_count(responses); i++) {
        Question question = {.pattern = value_to_str(arena, responses->entries[i].key),
                             .answers = responses->entries[i].value};
        if (!regex_compile(arena, question.pattern, REGEX_BYTES | REGEX_DOT_ALL, &question.regex,
                           err))
            return false;
        vec_push(arena, &dialogue->questions, question);
    }
    return true;
}

static bool start(Dialogue *dialogue, const Program *program, bool echo, Error *err) {
    char device[PATH_MAX];
    struct termios modes;
    if (!terminal_open(&dialogue->terminal, device, sizeof device, err))
        return false;
    int inside = dialogue->terminal.write;
    if (tcgetattr(inside, &modes) < 0)
        return fail_errno(err, "cannot read the terminal's modes");
    modes.c_lflag = echo ? modes.c_lflag | ECHO : modes.c_lflag & ~(tcflag_t)ECHO;
    if (tcsetattr(inside, TCSANOW, &modes) < 0 || fcntl(inside, F_SETFL, 0) < 0 ||
        ioctl(inside, TIOCSWINSZ, &(struct winsize){.ws_row = 24, .ws_col = 80}) < 0)
        return fail_errno(err, "cannot set up the terminal");
    Wiring wiring = {.in = inside, .out = inside, .err = inside, .terminal = device};
    if (!process_start(program, &wiring, &dialogue->pid, err))
        return false;
    fd_close(&dialogue->terminal.write);
    return true;
}

/* The question that comes first in the new output, or NULL. */
static bool next_question(Dialogue *dialogue, Question **asked, Error *err) {
    SCRATCH(scratch);
    Str fresh = str_skip(buf_str(&dialogue->output), dialogue->answered);
    Match first = {0};
    *asked = NULL;
    for (size_t i = 0; i < dialogue->questions.count; i++) {
        Match match = {0};
        if (!regex_find(scratch, dialogue->questions.items[i].regex, fresh, REGEX_ANYWHERE, &match,
                        err))
            return false;
        if (match.found && match.end && (!first.found || match.start < first.start)) {
            first = match;
            *asked = &dialogue->questions.items[i];
        }
    }
    dialogue->answered += first.found ? first.end : fresh.len - MIN(fresh.len, SEARCH_WINDOW);
    return true;
}

static bool answer(Dialogue *dialogue, Question *question, Error *err) {
    Arena *arena = dialogue->output.arena;
    const Value *reply = question->answers;
    if (value_is(reply, VALUE_LIST)) {
        if (question->used == reply->count)
            return fail(err, "No remaining responses for '%s', output was '%s'",
                        question->pattern.ptr, buf_str(&dialogue->output).ptr);
        reply = reply->items[question->used++];
    }
    Str line = value_to_str(arena, reply);
    while (str_take_suffix(&line, S("\n")))
        continue;
    line = str_format(arena, "%.*s\n", STR_ARG(line));
    if (!interruptible_sleep(ANSWER_DELAY, err))
        return false;
    dialogue->deadline = deadline_after(dialogue->timeout);
    for (struct pollfd room = {.fd = dialogue->terminal.read, .events = POLLOUT}; line.len;) {
        if (!interruptible_poll(&room, 1, dialogue->deadline, err))
            return false;
        ssize_t count = write(room.fd, line.ptr, line.len);
        if (count < 0 && ((errno != EAGAIN && errno != EINTR) || room.revents & POLLHUP))
            break; /* it has ended without waiting for the answer */
        line = str_skip(line, (size_t)MAX(count, 0));
    }
    return true;
}

static bool answer_all(Dialogue *dialogue, Error *err) {
    for (Question *question; next_question(dialogue, &question, err);) {
        if (!question)
            return true;
        if (!answer(dialogue, question, err))
            return false;
    }
    return false;
}

static bool converse(Dialogue *dialogue, Error *err) {
    Buf *output = &dialogue->output;
    dialogue->deadline = deadline_after(dialogue->timeout);
    while (deadline_check(dialogue->deadline, err)) {
        bool ended = process_has_ended(dialogue->pid);
        ssize_t count = read(dialogue->terminal.read, buf_reserve(output, READ_SIZE), READ_SIZE);
        if (count > 0) {
            output->len += (size_t)count;
            if (output->len > PROCESS_OUTPUT_LIMIT)
                return fail(err, "the command printed more than %d bytes", PROCESS_OUTPUT_LIMIT);
            if (!answer_all(dialogue, err))
                return false;
        } else if (ended) {
            return true;
        } else if (count < 0 && errno == EAGAIN) {
            poll(&(struct pollfd){.fd = dialogue->terminal.read, .events = POLLIN}, 1,
                 (int)(LOOK_INTERVAL * 1000));
        } else if (!interruptible_sleep(LOOK_INTERVAL / 20, err)) { /* it has closed the terminal */
            return false;
        }
    }
    return false;
}

static bool skip_if_done(Task *task, const Expect *args) {
    const char *folder = args->chdir ? args->chdir : ".";
    bool created =
        arg_is_given(args->creates) && file_exists(path_join(task->arena, folder, args->creates));
    if (!created && (!arg_is_given(args->removes) ||
                     file_exists(path_join(task->arena, folder, args->removes))))
        return false;
    task_set(task, "stdout",
             value_format(task->arena, "skipped, since %s %s",
                          created ? args->creates : args->removes,
                          created ? "exists" : "does not exist"));
    task_set_int(task, "rc", 0);
    return true;
}

static bool expect_apply(Task *task, const void *given, Error *err) {
    const Expect *args = given;
    StrList words;
    if (!shell_split(task->arena, str_from(args->command), false, &words, err))
        return false;
    if (!words.count) {
        task_set_int(task, "rc", 256);
        return fail(err, "no command given");
    }
    task_set_string(task, "cmd", args->command);
    if (skip_if_done(task, args))
        return true;
    Argv argv = argv_new(task->arena, NULL);
    argv_add_list(&argv, words);
    SCOPED(dialogue_close)
    Dialogue dialogue = {
        .terminal = PIPE_NONE, .output.arena = task->arena, .timeout = (double)args->timeout};
    int64_t started = now_in_microseconds();
    Program program = {.argv = argv.items,
                       .folder = arg_is_given(args->chdir) ? args->chdir : NULL};
    if (!read_questions(task->arena, args->responses, &dialogue, err) ||
        !start(&dialogue, &program, args->echo, err))
        return false;
    bool finished = converse(&dialogue, err);
    Str output = buf_str(&dialogue.output);
    while (str_take_suffix(&output, S("\n")) || str_take_suffix(&output, S("\r")))
        continue;
    task_changed(task);
    task_set_times(task, started);
    task_set_text(task, "stdout", output);
    task_set(task, "rc", NULL);
    if (!finished)
        return err->kind == ERROR_TIMEOUT && fail(err, "command exceeded timeout");
    int status = process_wait(dialogue.pid);
    dialogue.pid = 0;
    task_set_int(task, "rc", status);
    if (!utf8_is_valid(output))
        return fail(err, "Refusing to deserialize an invalid UTF8 string value in the output");
    return status == 0 || fail(err, "non-zero return code");
}

MODULE(module_expect) = {
    .name = "expect",
    .summary = "Runs a program on a terminal, and answers its questions.",
    .notes = "There is no shell. Use `no_log` if an answer is a secret.",
    .args = ARGS(
        ARG_STR(Expect, command, .required = true, .help = "The program and its arguments."),
        ARG_MAP(
            Expect, responses, .required = true, .unlogged = true,
            .help =
                "For each regular expression, its answer or a list of answers to give in turn."),
        ARG_INT(Expect, timeout, .fallback = "30", .null_is_unset = true,
                .help = "Seconds to wait for each question, and for the end; null for no limit."),
        ARG_BOOL(Expect, echo, .fallback = "no", .help = "The answers appear in the output."),
        ARG_PATH(Expect, chdir, .help = "The folder in which it runs."),
        ARG_PATH(Expect, creates, .help = "It does not run if this exists."),
        ARG_PATH(Expect, removes, .help = "It runs only if this exists.")),
    .args_size = sizeof(Expect),
    .apply = expect_apply,
};
