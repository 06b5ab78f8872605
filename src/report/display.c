#include "report/display.h"

#include "base/accounts.h"
#include "base/escape.h"
#include "base/excerpt.h"
#include "base/file.h"
#include "base/rehearsal.h"
#include "base/terminal.h"
#include "base/utf8.h"
#include "config/config.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { HELD_BYTES = 64 << 10, NARROWEST = 80 };

SETTING(log_path) = {
    .name = "DEFAULT_LOG_PATH",
    .type = SETTING_PATH,
    .env = WORDS("ANSIBLE_LOG_PATH"),
    .ini = WORDS("defaults.log_path"),
    .summary = "A file to which all output is added, with times.",
};

SETTING(log_verbosity) = {
    .name = "LOG_VERBOSITY",
    .type = SETTING_INT,
    .env = WORDS("ANSIBLE_LOG_VERBOSITY"),
    .ini = WORDS("defaults.log_verbosity"),
    .summary = "Log the notes of this many -v, even if they are not shown.",
};

SETTING(verbose_to_stderr) = {
    .name = "VERBOSE_TO_STDERR",
    .type = SETTING_BOOL,
    .env = WORDS("ANSIBLE_VERBOSE_TO_STDERR"),
    .ini = WORDS("defaults.verbose_to_stderr"),
    .fallback = "false",
    .summary = "Write the notes that -v adds to standard error.",
};

SETTING(deprecation_warnings) = {
    .name = "DEPRECATION_WARNINGS",
    .type = SETTING_BOOL,
    .env = WORDS("ANSIBLE_DEPRECATION_WARNINGS"),
    .ini = WORDS("defaults.deprecation_warnings"),
    .fallback = "true",
    .summary = "Show warnings about features that will go away.",
};

typedef struct {
    int fd;
    const char *name;
    bool colored;
    Buf pending;
} Channel;

static struct {
    pthread_mutex_t lock;
    Arena *arena;
    Channel channels[DISPLAY_LOG + 1];
    Str colors[COLOR_COUNT];
    Str log_author;
    Value *seen; /* hashes of the messages that are shown only once */
    Buf status;
    bool status_drawn, held, asking;
    Error failure;
} display = {
    .lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
    .channels = {{STDOUT_FILENO, "standard output"}, {STDERR_FILENO, "standard error"}, {-1}},
};

static void lock(void) {
    pthread_mutex_lock(&display.lock);
    if (display.arena)
        return;
    display.arena = display.status.arena = display.failure.arena = arena_new();
    display.seen = map_new(display.arena);
    for (size_t i = 0; i < COUNT_OF(display.channels); i++)
        display.channels[i].pending.arena = display.arena;
}

static void unlock(void) {
    pthread_mutex_unlock(&display.lock);
}

/* A reader that has gone, as after `| head`, must not stop a run halfway through its changes. */
static void channel_write(Channel *channel, Str text) {
    SCRATCH(scratch);
    Error err = {.arena = scratch};
    if (channel->fd < 0 || fd_write_all(channel->fd, text, channel->name, &err))
        return;
    if (errno != EPIPE)
        error_set(&display.failure, ERROR_GENERAL, (Pos){0}, "%s", err.message.ptr);
    channel->fd = -1;
}

static void erase_status(void) {
    if (display.status_drawn)
        channel_write(&display.channels[DISPLAY_OUT], S("\033[J"));
    display.status_drawn = false;
}

/* The status stands below the cursor, and only what follows the cursor is ever erased. So a
 * question that ssh puts on the terminal, which we cannot know of, stays whole. */
static void draw_status(void) {
    if (display.status_drawn || display.asking || !display.status.len)
        return;
    channel_write(&display.channels[DISPLAY_OUT], buf_str(&display.status));
    display.status_drawn = true;
}

static void flush_stream(DisplayStream stream) {
    Channel *channel = &display.channels[stream];
    if (!channel->pending.len)
        return;
    if (stream != DISPLAY_LOG)
        erase_status();
    channel_write(channel, buf_str(&channel->pending));
    channel->pending.len = 0;
}

void display_flush(void) {
    lock();
    for (DisplayStream stream = DISPLAY_OUT; stream <= DISPLAY_LOG && !display.asking; stream++)
        flush_stream(stream);
    draw_status();
    unlock();
}

void display_hold(bool hold) {
    lock();
    display.held = hold;
    display_flush();
    unlock();
}

bool display_finish(Error *err) {
    display_hold(false);
    return !display.failure.message.ptr || fail(err, "%s", display.failure.message.ptr);
}

/* Each line is coloured by itself, so that a pager or `grep` may take any of them. */
static void add_colored(Buf *out, Str sequence, Str text) {
    while (text.len) {
        Str line;
        bool ended = str_cut(text, S("\n"), &line, &text);
        buf_add(out, sequence);
        printable_add(out, line);
        buf_add(out, ended ? S("\033[0m\n") : S("\033[0m"));
    }
}

static void add_message(Channel *channel, const Span *spans, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Str sequence = display.colors[spans[i].color];
        if (channel->colored && sequence.ptr)
            add_colored(&channel->pending, sequence, spans[i].text);
        else
            printable_add(&channel->pending, spans[i].text);
    }
    if (!count || !str_ends_with(spans[count - 1].text, S("\n")))
        buf_add_char(&channel->pending, '\n');
}

static void add_log_stamp(Buf *out, Color color) {
    struct timespec now;
    struct tm local;
    char date[sizeof "2000-01-01 00:00:00"] = "";
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(date, sizeof date, "%F %T", localtime_r(&now.tv_sec, &local));
    const char *level = color == COLOR_ERROR || color == COLOR_UNREACHABLE ? "ERROR"
                        : color == COLOR_WARN                              ? "WARNING"
                                                                           : "INFO";
    buf_format(out, "%s,%03ld %s %s| ", date, now.tv_nsec / 1000000, display.log_author.ptr, level);
}

void display_spans(DisplayStream stream, const Span *spans, size_t count) {
    lock();
    Channel *log = &display.channels[DISPLAY_LOG];
    if (log->fd >= 0 && count) {
        add_log_stamp(&log->pending, spans[0].color);
        add_message(log, spans, count);
    }
    if (stream != DISPLAY_LOG)
        add_message(&display.channels[stream], spans, count);
    if (!display.held || stream == DISPLAY_ERR || display.channels[stream].pending.len > HELD_BYTES)
        display_flush();
    unlock();
}

void display_line(DisplayStream stream, Color color, Str text) {
    display_spans(stream, &(Span){color, text}, 1);
}

/* Without its last column, in which a terminal would start a new line. */
static size_t terminal_width(void) {
    struct winsize size = {0};
    return (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : NARROWEST) -
           (size_t)1;
}

void display_banner(Str title) {
    enum { FEWEST_STARS = 3 };
    SCRATCH(scratch);
    Buf line = {.arena = scratch};
    size_t width = MAX(terminal_width(), (size_t)NARROWEST - 1), length = utf8_length(title);
    buf_add(&line, title);
    buf_add_char(&line, ' ');
    buf_repeat(&line, '*', length + FEWEST_STARS < width ? width - length : FEWEST_STARS);
    lock();
    display_spans(DISPLAY_OUT, NULL, 0);
    display_line(DISPLAY_OUT, COLOR_NONE, buf_str(&line));
    unlock();
}

bool display_wants(int verbosity, int level) {
    return MAX(verbosity, config_int(&log_verbosity)) >= level;
}

void display_verbose(int verbosity, int level, Str text) {
    if (level == 0)
        display_line(DISPLAY_OUT, COLOR_NONE, text);
    else if (verbosity >= level)
        display_line(config_bool(&verbose_to_stderr) ? DISPLAY_ERR : DISPLAY_OUT, COLOR_VERBOSE,
                     text);
    else if (display_wants(verbosity, level))
        display_line(DISPLAY_LOG, COLOR_VERBOSE, text);
}

static bool is_new(Str message) {
    Value hash = {.kind = VALUE_INT, .integer = (int64_t)str_hash(message)};
    lock();
    bool unseen = !map_lookup(display.seen, &hash);
    if (unseen)
        map_put(display.arena, display.seen, value_int(display.arena, hash.integer), &value_true);
    unlock();
    return unseen;
}

static void display_once(DisplayStream stream, Color color, const char *label, Str message,
                         Pos pos) {
    SCRATCH(scratch);
    Buf text = {.arena = scratch};
    buf_format(&text, "[%s]: ", label);
    buf_add(&text, str_trim(message));
    buf_add_char(&text, '\n');
    size_t heading = text.len;
    buf_format(&text, "%s:%u:%u", pos.file ? pos.file : "", pos.line, pos.column);
    if (!is_new(buf_str(&text)))
        return;
    text.len = heading;
    pos_describe(&text, pos);
    if (pos.file)
        buf_add_char(&text, '\n');
    display_line(stream, color, buf_str(&text));
}

void display_error(DisplayStream stream, Str message, Pos pos) {
    display_once(stream, COLOR_ERROR, "ERROR", message, pos);
}

void display_warning(Str message) {
    display_once(DISPLAY_ERR, COLOR_WARN, "WARNING", message, (Pos){0});
}

void display_deprecation(Str message) {
    if (config_bool(&deprecation_warnings) && !rehearsal_is_on())
        display_once(DISPLAY_ERR, COLOR_DEPRECATE, "DEPRECATION WARNING", message, (Pos){0});
}

bool display_is_live(void) {
    Str terminal = str_from(getenv("TERM"));
    return terminal.len && !str_is(terminal, "dumb") && isatty(STDOUT_FILENO);
}

size_t display_rows(void) {
    enum { USUAL_ROWS = 24 };
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    return size.ws_row ? size.ws_row : USUAL_ROWS;
}

/* Makes room below, saves the cursor, and writes there without wrapping. */
static void add_panel(Buf *drawing, const Span *lines, size_t count) {
    for (size_t i = 0; i < count; i++)
        buf_add_c(drawing, "\033D");
    buf_format(drawing, "\033[%zuA\0337\033[?7l", count);
    for (size_t i = 0; i < count; i++) {
        Str line = str_replace(drawing->arena, lines[i].text, S("\n"), S(" "));
        buf_add_c(drawing, "\033[B\r");
        if (display.channels[DISPLAY_OUT].colored && display.colors[lines[i].color].ptr)
            add_colored(drawing, display.colors[lines[i].color], line);
        else
            printable_add(drawing, line);
    }
    buf_add_c(drawing, "\033[?7h\0338");
}

void display_status(Str text) {
    display_panel(&(Span){COLOR_NONE, text}, text.len > 0);
}

void display_panel(const Span *lines, size_t count) {
    SCRATCH(scratch);
    Buf drawing = {.arena = scratch};
    if (count)
        add_panel(&drawing, lines, count);
    lock();
    if (!str_equal(buf_str(&drawing), buf_str(&display.status))) {
        erase_status();
        display.status.len = 0;
        buf_add(&display.status, buf_str(&drawing));
    }
    unlock();
}

static void guard_question(bool asking) {
    lock();
    display_flush();
    erase_status();
    display.asking = asking;
    unlock();
}

static void receive_warning(UNUSED void *context, Str message) {
    display_warning(message);
}

static void open_log(const char *path) {
    Channel *log = &display.channels[DISPLAY_LOG];
    const UserAccount *user = user_by_id(display.arena, getuid());
    display.log_author =
        str_format(display.arena, "p=%d u=%s n=ansible", getpid(), user ? user->name : "unknown");
    log->name = path;
    log->fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, 0666);
    if (log->fd < 0)
        warning("nothing is logged, because %s cannot be written: %s", path, strerror(errno));
}

void display_configure(void) {
    lock();
    warning_set_sink(receive_warning, NULL);
    terminal_set_guard(guard_question);
    for (DisplayStream stream = DISPLAY_OUT; stream <= DISPLAY_ERR; stream++)
        display.channels[stream].colored = color_is_wanted(display.channels[stream].fd);
    for (Color color = COLOR_OK; color < COLOR_COUNT; color++)
        display.colors[color] = color_sequence(display.arena, color);
    if (str_from(config_string(&log_path)).len)
        open_log(config_string(&log_path));
    unlock();
}
