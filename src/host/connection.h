/* Runs modules on hosts. Any thread may call; each call blocks until its result is in. */
#pragma once

#include "template/template.h"

/* The task keywords that bear on connecting, already evaluated, or the command line's options in
 * their place. NULL is unset. Connection variables override them, and they override settings. */
typedef struct {
    const Value *connection, *remote_user, *port;
    const Value *become, *become_user, *become_method, *become_flags, *become_exe;
    /* These come only from the command line. */
    const Value *password, *become_password, *private_key, *timeout;
    const Value *ssh_common_args, *ssh_extra_args;
} RouteKeywords;

/* Everything that decides how a task reaches its host, and as whom it runs there. */
typedef struct Route Route;

/* Reads `ansible_host`, `ansible_become` and their kin from the templar's variables, which are
 * those of `host_name`. The route lives in the templar's arena. */
MUST_USE bool route_resolve(Templar *templar, Str host_name, const RouteKeywords *keywords,
                            const Route **out, Error *err);
/* Each fails for a plugin that muster does not have. */
MUST_USE bool transport_find(Str name, bool *is_local, Error *err);
MUST_USE bool become_method_check(Str name, Error *err);
/* The address that it connects to. */
Str route_address(const Route *route);
/* The user who logs in; absent if that is left to ssh. */
Str route_user(const Route *route);
bool route_is_local(const Route *route);
/* Absent if the task runs as the user who logs in. */
Str route_become_user(const Route *route);
/* Whether both lead to the same worker. */
bool route_equal(const Route *first, const Route *second);
const Route *route_copy(Arena *arena, const Route *route);
/* The same route for the user who logs in, with no `become`. */
const Route *route_as_login(Arena *arena, const Route *route);
/* A route to the controller itself, with the time limits of `route`. */
const Route *route_to_controller(Arena *arena, const Route *route);
/* How it logs in, for -vvv: "<web1> SSH: EXEC ssh -l deploy web1". It holds no password. */
Str route_describe(Arena *arena, const Route *route);
/* Where the host may keep temporary files, best first: a list of paths that may start with "~". */
const Value *route_temporary_folders(Arena *arena, const Route *route);

/* A file that the module may ask for: one on the controller, or `content` if `path` is NULL. */
typedef struct {
    const char *path;
    Str content;
} Offer;

typedef struct {
    const char *module;
    const Value *args;
    const Value *extra;       /* the module's `task->extra`; may be NULL */
    const Value *environment; /* a map of strings; may be NULL */
    bool check_mode, diff_mode;
    const char *local_folder; /* where a local connection starts: the playbook's folder */
    const Offer *offers;
    size_t offer_count;
    const int *download_fd;  /* where what the module sends goes; NULL refuses it */
    double timeout;          /* seconds until ERROR_TIMEOUT ends the module; 0 for never */
    int64_t connect_timeout; /* for a single attempt to log in; 0 keeps to the route */
    /* With `async_limit` seconds, the module starts as a job that outlives the connection. */
    int64_t async_limit;
    const Value *ahead;      /* a list of encoded requests: see ANSWERS_AHEAD. May be NULL. */
    const Value *full_agent; /* the connection's own: {name, offer} */
} Request;

/* All that the host gets to see of it, unless it asks for an offer. */
Str request_encode(Arena *arena, const Route *route, const Request *request);

/* A run's open connections. They are closed when `arena` ends. */
typedef struct Connections Connections;
/* At most `calls_per_login` run on one host at a time; 0 is no limit. */
Connections *connections_new(Arena *arena, size_t calls_per_login);
/* Starts to log in without waiting, for a call that is sure to come. No call may be under way. */
void connections_begin(Connections *connections, const Route *route);

/* `*result` is a map in `arena`, also when the module failed. It is untrusted data. False means
 * that no result came: ERROR_UNREACHABLE, ERROR_TIMEOUT, ERROR_INTERRUPTED, or a become failure. */
MUST_USE bool connections_call(Connections *connections, const Route *route, const Request *request,
                               Arena *arena, Value **result, Error *err);
/* For a request whose answer is known: leaves the host's workers as sending it would. */
void connections_pass_over(Connections *connections, const Route *route, const Request *request);
/* Runs a command line in the host's login shell, with no agent. Gives rc, stdout and stderr. */
MUST_USE bool connections_raw(const Route *route, Str command, double timeout, Arena *arena,
                              Value **result, Error *err);
/* Closes the connections of this route's login, so that the next call logs in again. */
void connections_reset(Connections *connections, const Route *route);
