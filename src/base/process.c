#include "base/process.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/pidfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"

/* How long a child has between SIGTERM and SIGKILL. */
static const double STOP_SECONDS = 1;
/* A killed process ends only when its memory is freed, and not at all while a disk hangs. */
static const double DYING_SECONDS = 5;
/* Once a child has ended, what it started, such as a `tee`, may go on writing with short pauses. */
static const double LINGER_SECONDS = 30, PAUSE_SECONDS = 1;
enum { TICK_MILLISECONDS = 100 };

bool pipe_open(Pipe *ends, Error *err) {
    int fds[2];
    if (pipe2(fds, O_CLOEXEC) < 0)
        return fail_errno(err, "cannot create a pipe");
    *ends = (Pipe){fds[0], fds[1]};
    return true;
}

void pipe_close(Pipe *ends) {
    fd_close(&ends->read);
    fd_close(&ends->write);
}

/* The value that a list of "NAME=value" gives `name`, or NULL. */
static const char *assigned(const char *const *entries, Str name) {
    for (; entries && *entries; entries++)
        if (strncmp(*entries, name.ptr, name.len) == 0 && (*entries)[name.len] == '=')
            return *entries + name.len + 1;
    return NULL;
}

static const char *const *child_environment(Arena *arena, const char *const *extra) {
    if (!extra)
        return (const char *const *)environ;
    VEC(const char *) all = {0};
    for (char **entry = environ; *entry; entry++)
        if (!assigned(extra, (Str){*entry, strcspn(*entry, "=")}))
            vec_push(arena, &all, *entry);
    for (; *extra; extra++)
        if (!assigned(extra + 1, (Str){*extra, strcspn(*extra, "=")}))
            vec_push(arena, &all, *extra);
    vec_push(arena, &all, NULL);
    return all.items;
}

/* A relative entry of `folders` counts from `start`, which may be NULL. */
static const char *search(Arena *arena, const char *folders, const char *start, const char *name) {
    StrList list = str_split(arena, str_from(folders ? folders : DEFAULT_PATH), S(":"));
    int code = ENOENT;
    for (size_t i = 0; i < list.count; i++) {
        const char *path = path_join(arena, str_to_c(arena, list.items[i]), name);
        const char *from_here = start ? path_join(arena, start, path) : path;
        if (!file_is_regular(from_here))
            continue;
        if (access(from_here, X_OK) == 0)
            return path;
        code = EACCES;
    }
    errno = code;
    return NULL;
}

const char *process_find(Arena *arena, const char *name) {
    const char *path = search(arena, getenv("PATH"), NULL, name);
    return path ? path : search(arena, "/sbin:/usr/sbin:/usr/local/sbin", NULL, name);
}

static void plan_files(posix_spawn_file_actions_t *files, const Wiring *wiring,
                       const char *folder) {
    const int sources[] = {wiring->in, wiring->out, wiring->err};
    const int first_spare = COUNT_OF(sources);
    posix_spawn_file_actions_init(files);
    for (int fd = 0; fd < first_spare; fd++) {
        if (sources[fd] < 0)
            posix_spawn_file_actions_addopen(files, fd, "/dev/null", O_RDWR, 0);
        else
            posix_spawn_file_actions_adddup2(files, sources[fd], fd);
    }
    /* A session's leader gets a controlling terminal by opening one. */
    if (wiring->terminal)
        posix_spawn_file_actions_addopen(files, first_spare, wiring->terminal, O_RDWR, 0);
    posix_spawn_file_actions_addclosefrom_np(files, first_spare);
    if (folder)
        posix_spawn_file_actions_addchdir_np(files, folder);
}

static void plan_attributes(posix_spawnattr_t *attributes, const Wiring *wiring) {
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_init(attributes);
    posix_spawnattr_setsigmask(attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    posix_spawnattr_setsigdefault(attributes, &signals);
    posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                             (wiring->keep_terminal ? 0 : POSIX_SPAWN_SETSID));
}

bool process_start(const Program *program, const Wiring *wiring, pid_t *pid, Error *err) {
    SCRATCH(scratch);
    const char *name = program->argv[0], *path = name;
    const char *const *environment = child_environment(scratch, program->env);
    if (!strchr(name, '/'))
        path = search(scratch, assigned(environment, S("PATH")), program->folder, name);
    if (!path)
        return fail_errno(err, "cannot run %s", name);

    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    plan_files(&files, wiring, program->folder);
    plan_attributes(&attributes, wiring);
    int code = posix_spawn(pid, path, &files, &attributes, (char *const *)program->argv,
                           (char *const *)environment);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    errno = code;
    return code == 0 || fail_errno(err, "cannot run %s", name);
}

/* Leaves the child unreaped, so that its id and its group's stay ours to signal. */
bool process_has_ended(pid_t pid) {
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) < 0 || info.si_pid != 0;
}

/* Most children are only moments from their end, so the pauses start short. */
static bool ends_within(pid_t pid, double seconds) {
    const useconds_t longest_pause = 20000;
    double deadline = monotonic_seconds() + seconds;
    for (useconds_t pause = 20; !process_has_ended(pid);
         pause = MIN(pause + pause / 2, longest_pause)) {
        if (monotonic_seconds() >= deadline)
            return false;
        usleep(pause);
    }
    return true;
}

static void signal_group(pid_t pid, int number) {
    if (kill(-pid, number) < 0)
        kill(pid, number);
}

int process_wait(pid_t pid) {
    int status = 0;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    return WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
}

Pids processes_list(Arena *arena) {
    StrList names = folder_list_optional(arena, "/proc");
    Pids pids = {0};
    int64_t pid;
    for (size_t i = 0; i < names.count; i++)
        if (str_to_int(names.items[i], 10, &pid))
            vec_push(arena, &pids, (pid_t)pid);
    return pids;
}

void processes_kill(Pids pids) {
    for (size_t i = 0; i < pids.count; i++)
        kill(pids.items[i], SIGKILL);
    double deadline = deadline_after(DYING_SECONDS);
    for (size_t i = 0; i < pids.count; i++) {
        /* One that became another user is beyond our signals. */
        SCOPED(fd_close) int process = kill(pids.items[i], 0) ? -1 : pidfd_open(pids.items[i], 0);
        struct pollfd ended = {.fd = process, .events = POLLIN};
        while (process >= 0 && poll(&ended, 1, milliseconds_until(deadline)) < 0 && errno == EINTR)
            continue;
    }
}

static void kill_members(pid_t group) {
    SCRATCH(scratch);
    Pids all = processes_list(scratch), members = {0};
    for (size_t i = 0; i < all.count; i++)
        if (getpgid(all.items[i]) == group)
            vec_push(scratch, &members, all.items[i]);
    processes_kill(members);
}

int process_finish(pid_t pid, double patience) {
    if (patience > 0 && ends_within(pid, patience))
        return process_wait(pid);
    signal_group(pid, SIGTERM);
    ends_within(pid, STOP_SECONDS);
    signal_group(pid, SIGKILL);
    /* A child that became another user may be beyond our signals. */
    int status = ends_within(pid, STOP_SECONDS) ? process_wait(pid) : -SIGKILL;
    if (kill(-pid, 0) == 0)
        kill_members(pid);
    return status;
}

const char *process_describe_status(Arena *arena, int status) {
    if (status >= 0)
        return str_format(arena, "exited with status %d", status).ptr;
    const char *name = sigdescr_np(-status);
    return str_format(arena, "was killed by signal %d (%s)", -status, name ? name : "unknown").ptr;
}

typedef struct {
    const char *name;
    pid_t pid;
    /* We keep the reading end of `in`, so that a child that stops reading causes no SIGPIPE. */
    Pipe in, out, err;
    Str unsent;
    Buf out_text, err_text;
    Listener *listener;
    size_t output_limit;
} Exchange;

static void exchange_close(Exchange *exchange) {
    pipe_close(&exchange->in);
    pipe_close(&exchange->out);
    pipe_close(&exchange->err);
}

static void feed(Exchange *exchange) {
    ssize_t count = write(exchange->in.write, exchange->unsent.ptr, exchange->unsent.len);
    if (count > 0)
        exchange->unsent = str_skip(exchange->unsent, (size_t)count);
    if (exchange->unsent.len == 0)
        pipe_close(&exchange->in);
}

static void collect(Exchange *exchange, bool on_stderr) {
    char block[64 * 1024];
    int *fd = on_stderr ? &exchange->err.read : &exchange->out.read;
    ssize_t count = read(*fd, block, sizeof block);
    if (count > 0 && exchange->listener)
        exchange->listener->heard(exchange->listener, on_stderr, (Str){block, (size_t)count});
    else if (count > 0)
        buf_add(on_stderr ? &exchange->err_text : &exchange->out_text, (Str){block, (size_t)count});
    else if (count == 0 || errno != EINTR)
        fd_close(fd);
}

/* Moves what is ready within a tick, and says whether anything was. */
static bool exchange_step(Exchange *exchange) {
    struct pollfd watched[] = {{.fd = exchange->in.write, .events = POLLOUT},
                               {.fd = exchange->out.read, .events = POLLIN},
                               {.fd = exchange->err.read, .events = POLLIN},
                               {.fd = interrupt_fd(), .events = POLLIN},
                               {.fd = stop_fd(), .events = POLLIN}};
    int ready = poll(watched, COUNT_OF(watched), TICK_MILLISECONDS);
    if (watched[0].revents)
        feed(exchange);
    if (watched[1].revents)
        collect(exchange, false);
    if (watched[2].revents)
        collect(exchange, true);
    return ready != 0;
}

static bool exchange_run(Exchange *exchange, double deadline, Error *err) {
    double last_call = 0, last_heard = 0;
    while (exchange->in.write >= 0 || exchange->out.read >= 0 || exchange->err.read >= 0) {
        if (!deadline_check(deadline, err))
            return false;
        if (last_call == 0 && process_has_ended(exchange->pid)) {
            last_call = deadline_after(LINGER_SECONDS);
            last_heard = monotonic_seconds();
            pipe_close(&exchange->in);
            continue;
        }
        if (exchange_step(exchange))
            last_heard = monotonic_seconds();
        if (exchange->out_text.len + exchange->err_text.len > exchange->output_limit) {
            errno = EFBIG;
            return fail(err, "%s wrote more than %zu MiB", path_name(exchange->name),
                        exchange->output_limit >> 20);
        }
        if (last_call > 0 && monotonic_seconds() > MIN(last_call, last_heard + PAUSE_SECONDS))
            break;
    }
    while (!ends_within(exchange->pid, TICK_MILLISECONDS / 1000.0))
        if (!deadline_check(deadline, err))
            return false;
    return true;
}

/* Its output still needs a reader, or its next line would end it. */
static void leave_running(const Exchange *exchange, Arena *arena) {
    const int outputs[] = {exchange->out.read, exchange->err.read};
    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        Wiring wiring = {.in = outputs[i], .out = -1, .err = -1};
        pid_t reader;
        UNUSED bool started = process_start(&(Program){.argv = WORDS("/bin/cat")}, &wiring, &reader,
                                            &(Error){.arena = arena});
    }
}

bool process_run(Arena *arena, const Program *program, Outcome *outcome, Error *err) {
    SCOPED(exchange_close)
    Exchange exchange = {.name = program->argv[0],
                         .in = PIPE_NONE,
                         .out = PIPE_NONE,
                         .err = PIPE_NONE,
                         .unsent = program->input,
                         .out_text = {.arena = arena},
                         .err_text = {.arena = arena},
                         .output_limit =
                             program->output_limit ? program->output_limit : PROCESS_OUTPUT_LIMIT,
                         .listener = program->listener};
    if ((program->input.ptr && !pipe_open(&exchange.in, err)) || !pipe_open(&exchange.out, err) ||
        (!program->share_stderr && !pipe_open(&exchange.err, err)))
        return false;
    Wiring wiring = {.in = program->share_stdin ? STDIN_FILENO : exchange.in.read,
                     .out = exchange.out.write,
                     .err = program->share_stderr ? STDERR_FILENO : exchange.err.write,
                     .keep_terminal = program->share_stderr};
    if (!process_start(program, &wiring, &exchange.pid, err))
        return false;
    if (program->listener)
        program->listener->started(program->listener, exchange.pid);
    fd_close(&exchange.out.write);
    fd_close(&exchange.err.write);
    if (exchange.in.write >= 0)
        fcntl(exchange.in.write, F_SETFL, O_NONBLOCK);

    bool ended = exchange_run(&exchange, deadline_after(program->timeout), err);
    if (!ended && program->must_finish && err->kind == ERROR_INTERRUPTED) {
        leave_running(&exchange, arena);
        return false;
    }
    *outcome =
        (Outcome){.status = ended ? process_wait(exchange.pid) : process_finish(exchange.pid, 0),
                  .out = buf_str(&exchange.out_text),
                  .err = buf_str(&exchange.err_text)};
    return ended;
}

bool terminal_open(Pipe *ends, char *name, size_t size, Error *err) {
    const int flags = O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK;
    ends->read = posix_openpt(flags);
    if (ends->read >= 0 && grantpt(ends->read) == 0 && unlockpt(ends->read) == 0 &&
        ptsname_r(ends->read, name, size) == 0)
        ends->write = open(name, flags); /* while nobody holds this, the master reads as ended */
    return ends->write >= 0 || fail_errno(err, "cannot open a terminal");
}
