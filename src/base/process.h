/* Starting other programs. No shell is involved unless argv names one. Any thread may call these.
 */
#pragma once

#include "base/error.h"

#include <sys/types.h>

enum { PROCESS_OUTPUT_LIMIT = 1 << 30 };

/* Follows a program as it runs. Its output then goes here, and not into the Outcome. */
typedef struct Listener Listener;
struct Listener {
    void (*started)(Listener *listener, pid_t pid);
    void (*heard)(Listener *listener, bool on_stderr, Str text);
};

typedef struct {
    const char *const *argv; /* argv[0] is looked up in the child's PATH if it has no slash */
    const char *const *env;  /* "NAME=value" entries to set on top of ours; may be NULL */
    const char *folder;      /* where it starts; NULL for here */
    Str input;               /* its standard input, which then ends */
    bool share_stdin;        /* it reads our standard input, in place of `input` */
    bool share_stderr;       /* it keeps our standard error and terminal, to prompt the user */
    double timeout;          /* seconds until it is stopped with ERROR_TIMEOUT; 0 for never */
    bool must_finish;        /* an interrupt leaves it running, as half its work would do harm */
    Listener *listener;      /* may be NULL */
    size_t output_limit;     /* in bytes; 0 for PROCESS_OUTPUT_LIMIT */
} Program;

typedef struct {
    int status;   /* the exit status, or minus the signal that killed it */
    Str out, err; /* NUL-terminated */
} Outcome;

/* Runs a program to its end. False only if it could not be run (errno says why) or its output
 * passed the limit; a non-zero status is an outcome. It does not wait long for a daemon
 * that the program started. An interrupt stops the program and its children: ERROR_INTERRUPTED.
 * A program that had to be stopped still has an outcome. */
MUST_USE bool process_run(Arena *arena, const Program *program, Outcome *outcome, Error *err);
/* The path of a program in PATH or the sbin folders, or NULL. */
const char *process_find(Arena *arena, const char *name);

/* What a child that runs alongside us is connected to. It inherits no other descriptor. */
typedef struct {
    int in, out, err;     /* -1 for /dev/null */
    bool keep_terminal;   /* otherwise it leads a session of its own */
    const char *terminal; /* the device that controls that session; may be NULL */
} Wiring;

/* Uses the program's argv, env and folder. */
MUST_USE bool process_start(const Program *program, const Wiring *wiring, pid_t *pid, Error *err);
bool process_has_ended(pid_t pid);
/* Returns its status, as in an Outcome. */
int process_wait(pid_t pid);
typedef VEC(pid_t) Pids;
/* Every process that /proc shows. */
Pids processes_list(Arena *arena);
/* Sends SIGKILL, and waits some seconds at most until they have let go of their locks and ports. */
void processes_kill(Pids pids);
/* Gives a child `patience` seconds to end, then stops it and its group. Returns its status. */
int process_finish(pid_t pid, double patience);
/* "exited with status 3" or "was killed by signal 11 (Segmentation fault)". */
const char *process_describe_status(Arena *arena, int status);

typedef struct {
    int read, write;
} Pipe;

#define PIPE_NONE ((Pipe){-1, -1})

MUST_USE bool pipe_open(Pipe *ends, Error *err);
void pipe_close(Pipe *ends);
/* A new pseudo-terminal, whose master is the reading end. Neither end blocks. */
MUST_USE bool terminal_open(Pipe *ends, char *name, size_t size, Error *err);
