/* A run is a stream of events, and every output format is a reader of it. */
#pragma once

#include "value/value.h"

typedef enum {
    EVENT_PLAYBOOK_START, /* text: its path */
    EVENT_PLAY_START,     /* play; once for each batch of hosts */
    EVENT_NO_HOSTS_MATCHED,
    EVENT_NO_HOSTS_LEFT,
    EVENT_TASK_START,  /* task; hosts: the names of those that will run it */
    EVENT_ITEM_RESULT, /* task, host, result, status; label */
    EVENT_RETRY,       /* task, host, result; retries_left */
    EVENT_ASYNC_POLL,  /* task, host, result; the last one has `finished` or `failed` */
    EVENT_RESULT,      /* task, host, result, status; a loop's has `results` */
    EVENT_INCLUDED,    /* task, hosts; text: the file or role; label in a loop */
    EVENT_NOTIFIED,    /* task: the handler; host */
    EVENT_NOTE,        /* text, shown from `verbosity` up */
    EVENT_WARNING,     /* text */
    EVENT_ERROR,       /* text, pos: an error that ends the run */
    EVENT_RECAP,       /* tallies; result: custom statistics by host and "_run", or NULL */
} EventKind;

typedef enum {
    STATUS_OK,
    STATUS_CHANGED,
    STATUS_SKIPPED,
    STATUS_FAILED,
    STATUS_UNREACHABLE,
} Status;

typedef struct {
    Str name;
    Pos pos;
    bool check_mode;
} PlayInfo;

typedef struct {
    uint64_t id; /* one for each time that a task starts */
    Str name;    /* "role : name", as in its banner */
    Str action;  /* as written */
    Pos pos;
    bool is_handler, check_mode;
    bool out_of_step; /* hosts start it one by one, as under the free strategy */
} TaskInfo;

typedef struct {
    Str host;
    unsigned ok, changed, unreachable, failed, skipped, rescued, ignored;
} Tally;

/* What it points to is valid only during the call. Results that `no_log` hides are censored
 * before they become events. Everything from a host is untrusted: it may hold control characters.
 */
typedef struct {
    EventKind kind;
    const PlayInfo *play;
    const TaskInfo *task;
    Str host;
    Str delegate, delegate_address; /* absent unless the task was delegated */
    const Value *hosts;
    const Value *result;
    const Value *label;
    Status status;
    bool ignored;     /* by `ignore_errors` or `ignore_unreachable` */
    bool looped;      /* the result sums up items that were reported one by one */
    bool show_result; /* print it even without -v */
    bool show_diff;
    int64_t retries_left;
    int verbosity;
    Str text;
    Pos pos; /* with a failure: the source of the error, if that is not the task itself */
    const Tally *tallies; /* sorted by host */
    size_t tally_count;
    /* With the recap of a rolling update: lists of hosts, under "updated", "failed" and so on. */
    const Value *rollout;
} Event;
