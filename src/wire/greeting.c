#include "wire/greeting.h"

#include "base/file.h"
#include "base/interrupt.h"

#include <errno.h>

enum { NOISE_LIMIT = 1 << 20, UPLOAD_LIMIT = 8, REASON_LIMIT = 500, PAUSE_MILLISECONDS = 300 };
static const double EXIT_SECONDS = 2;

typedef struct {
    Arena *arena;
    Peer *peer;
    Greeting *greeting;
    size_t noise, uploads;
    Str unsent;             /* of the agent */
    double report_deadline; /* runs from the first output, which shows that the login is over */
    bool reported;          /* a report has come, so nothing asks for a password any more */
    bool answered, ready;
} Dialogue;

static bool fail_ended(Dialogue *dialogue, Error *err) {
    Peer *peer = dialogue->peer;
    peer_finish(peer, EXIT_SECONDS);
    queue_add(&peer->complaints, str_slice(queue_peek(&peer->heard), 0, REASON_LIMIT));
    Str words = peer_last_words(dialogue->arena, peer);
    const char *method = dialogue->greeting->method;
    if (!method)
        return fail_as(err, ERROR_UNREACHABLE, (Pos){0}, "%s", words.ptr);
    if (dialogue->answered && !dialogue->reported && str_contains(words, S("Authentication fail")))
        return fail(err, "Incorrect %s password", method);
    /* The words of sudo, sudo-rs, doas, and doas before 6.8.1. */
    if (str_contains_any(words,
                         WORDS("a password is required", "interactive authentication is required",
                               "Authentication required", "Authorization required")))
        return fail(err, "Missing %s password", method);
    return fail(err, "%s failed: %s", method, words.ptr);
}

static bool say(Dialogue *dialogue, Str bytes, double deadline, Error *err) {
    return peer_write(dialogue->peer, bytes, deadline, err) ||
           (err->kind == ERROR_UNREACHABLE && fail_ended(dialogue, err));
}

static bool begin_upload(Dialogue *dialogue, Str machine, Error *err) {
    Greeting *greeting = dialogue->greeting;
    dialogue->unsent = greeting->find_agent ? greeting->find_agent(machine) : (Str){0};
    return (dialogue->unsent.ptr && ++dialogue->uploads <= UPLOAD_LIMIT) ||
           fail(err, "the host asks for an agent that it cannot have");
}

static bool upload_more(Dialogue *dialogue, Str wanted, Error *err) {
    Str unsent = dialogue->unsent;
    int64_t count;
    if (!str_to_int(wanted, 10, &count) || (uint64_t)count > unsent.len)
        return fail(err, "the host asks for more of the agent than there is");
    dialogue->unsent = str_slice(unsent, (size_t)count, unsent.len);
    return say(dialogue, str_slice(unsent, 0, (size_t)count), dialogue->greeting->deadline, err);
}

static bool obey(Dialogue *dialogue, Str report, Error *err) {
    Str word, detail;
    str_cut(str_trim(report), S(" "), &word, &detail);
    dialogue->reported = true;
    dialogue->greeting->cache_failed = str_is(word, "cached");
    if (str_is(word, "script"))
        return say(dialogue, dialogue->greeting->script, dialogue->greeting->deadline, err);
    if (str_is(word, "missing"))
        return begin_upload(dialogue, detail, err);
    if (str_is(word, "more"))
        return upload_more(dialogue, detail, err);
    if (str_is(word, "refused")) {
        queue_add(&dialogue->peer->complaints, str_slice(detail, 0, REASON_LIMIT));
        return fail(err, "cannot start the agent: %s",
                    peer_last_words(dialogue->arena, dialogue->peer).ptr);
    }
    if (str_is(word, "ready")) {
        dialogue->ready = true;
        dialogue->greeting->agent_path = str_to_c(dialogue->arena, detail);
        queue_free(&dialogue->peer->complaints);
    }
    return true;
}

/* Lines that are not reports are kept as complaints: they may explain a failure. */
static bool take_lines(Dialogue *dialogue, Error *err) {
    Peer *peer = dialogue->peer;
    while (!dialogue->ready) {
        Str line, rest, before, report;
        if (!str_cut(queue_peek(&peer->heard), S("\n"), &line, &rest))
            break;
        if (!str_cut(line, S(GREETING_MARK " "), &before, &report))
            queue_add(&peer->complaints, (Str){line.ptr, line.len + 1});
        else if (!obey(dialogue, report, err))
            return false;
        queue_drop(&peer->heard, line.len + 1);
    }
    return true;
}

/* sudo uses our prompt, and sudo-rs puts PAM's after it. The others ask in the host's language and
 * then wait on the same line, unlike a message that merely comes in pieces. */
static bool ends_in_prompt(const char *method, Str text, int source_fd) {
    while (str_take_suffix(&text, S(" ")))
        continue;
    if (strcmp(method, "sudo") == 0)
        return str_contains(str_skip(text, str_find_last(text, S("\n")) + 1), S(SUDO_PROMPT));
    return (str_ends_with(text, S(":")) || str_ends_with(text, S("\uFF1A"))) &&
           (str_ends_with(text, S("assword:")) ||
            poll(&(struct pollfd){.fd = source_fd, .events = POLLIN}, 1, PAUSE_MILLISECONDS) == 0);
}

static bool answer_prompt(Dialogue *dialogue, Queue *source, int source_fd, Error *err) {
    const Greeting *greeting = dialogue->greeting;
    if (!greeting->method || dialogue->reported ||
        !ends_in_prompt(greeting->method, queue_peek(source), source_fd))
        return true;
    if (!greeting->password.len || dialogue->answered)
        return fail(err, "%s %s password", dialogue->answered ? "Incorrect" : "Missing",
                    greeting->method);
    dialogue->answered = true;
    queue_free(source);
    Str line = str_format(dialogue->arena, "%.*s\n", STR_ARG(greeting->password));
    if (source_fd == dialogue->peer->terminal.read)
        return fd_write_all(source_fd, line, "the password", err);
    return say(dialogue, line, greeting->deadline, err);
}

static bool hear(Dialogue *dialogue, Error *err) {
    Peer *peer = dialogue->peer;
    ssize_t count = queue_read(&peer->heard, peer->out);
    if (count <= 0)
        return (count < 0 && errno == EAGAIN) || fail_ended(dialogue, err);
    if (!take_lines(dialogue, err))
        return false;
    if (dialogue->noise == 0)
        dialogue->report_deadline = deadline_after(dialogue->greeting->patience);
    dialogue->noise += (size_t)count;
    if (!dialogue->ready && dialogue->noise > NOISE_LIMIT)
        return fail_as(err, ERROR_UNREACHABLE, (Pos){0},
                       "the login printed more than %d MiB and did not start the agent",
                       NOISE_LIMIT >> 20);
    return answer_prompt(dialogue, &peer->heard, peer->out, err);
}

static bool await_any(Dialogue *dialogue, struct pollfd *watched, size_t count, Error *err) {
    double deadline = dialogue->greeting->deadline, own = dialogue->report_deadline;
    if (dialogue->reported || own == 0 || (deadline > 0 && deadline < own))
        return interruptible_poll(watched, count, deadline, err);
    if (interruptible_poll(watched, count, own, err))
        return true;
    if (err->kind != ERROR_TIMEOUT)
        return false;
    peer_finish(dialogue->peer, 0);
    fail_ended(dialogue, err);
    return fail_context(err, "the login did not start the agent, but said");
}

bool greeting_await(Arena *arena, Peer *peer, Greeting *greeting, Error *err) {
    enum { ERRORS, TERMINAL, OUTPUT };
    Dialogue dialogue = {.arena = arena, .peer = peer, .greeting = greeting};
    struct pollfd watched[] = {[ERRORS] = {.fd = peer->err, .events = POLLIN},
                               [TERMINAL] = {.fd = peer->terminal.read, .events = POLLIN},
                               [OUTPUT] = {.fd = peer->out, .events = POLLIN}};
    while (!dialogue.ready) {
        if (!await_any(&dialogue, watched, COUNT_OF(watched), err))
            return false;
        for (size_t i = ERRORS; i < OUTPUT; i++) {
            if (!watched[i].revents)
                continue;
            if (!peer_read_complaints(peer, watched[i].fd))
                watched[i].fd = -1;
            else if (!answer_prompt(&dialogue, &peer->complaints, watched[i].fd, err))
                return false;
        }
        if (watched[OUTPUT].revents && !hear(&dialogue, err))
            return false;
    }
    return true;
}
