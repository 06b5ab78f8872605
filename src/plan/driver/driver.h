/* The inside of the engine. Only its own thread touches it; workers leave their news in the inbox.
 */
#pragma once

#include "base/interrupt.h"
#include "plan/driver/engine.h"
#include "plan/reconcile/reconciler.h"

typedef enum { ERRAND_GOES_ON, ERRAND_TIMED_OUT, ERRAND_CANCELLED, ERRAND_SUSPENDED } Halt;

typedef enum {
    ERRAND_WORK,
    ERRAND_WATCH,
    ERRAND_NOTICE, /* that an approval waits */
} Purpose;

/* Something for a worker's thread to do for an action. */
typedef struct {
    Chore chore;
    Arena *arena;
    Driver *driver;
    Purpose purpose;
    Job *job;
    Work work;
    Stop *stop;
    _Atomic Halt halt;
    double started, deadline, note_at, wake_at, leave_at; /* monotonic; 0 for never */
    bool has_thread, is_dozing, was_called, is_last_call;
    unsigned failures; /* of a notice */
    int noted_process;
    int64_t attempt;
    Token leftover; /* an earlier effort, whose processes must end first */
    Str process;
    Str cancelled_alone_by; /* absent unless someone has ended this attempt, and not the plan */
    Assessment assessment;
    bool succeeded;
    Error err;
} Errand;

typedef VEC(Errand *) Errands;

/* Lines of an action's log or, with a name, a value that it publishes. */
typedef struct {
    size_t index;
    int64_t attempt, at;
    Str name, text;
} Writing;

typedef struct {
    Driver *driver;
    bool is_suspicion; /* then only the index counts */
    Writing writing;
} Post;

typedef struct {
    Arena *arena;
    VEC(Post) posts;
} Inbox;

/* What has happened and is not stored yet. */
typedef struct {
    Arena *arena;
    bool *is_dirty; /* by action */
    Indexes dirty;
    bool plan_is_dirty;
    int64_t heard_calls;
    AuditEntries audit;
    VEC(Writing) writings;
} Journal;

struct Driver {
    JobHost host;
    Arena *arena;
    Engine *engine;
    Drive *drive;
    const DriveOptions *options;
    PlanState state;
    bool is_changed; /* the stored plan had other content */
    Arena *message_arena;
    Reconciler *reconciler;
    Journal journal;
    Errands active, starting, aside;
    double opened_at, wake_at;             /* monotonic; 0 for never */
    bool is_enrolled, is_astir, is_hungry; /* it is in that list of the engine */
    bool is_called, is_urgent;
    bool is_ending, is_cancelled, has_concluded, has_watched;
    bool is_lost; /* another has the plan now, so nothing more is stored */
    Error fault;  /* the first of the drive's own, if it has a message */
};

typedef VEC(Driver *) Drivers;

struct Engine {
    Arena *arena;
    Store *store;
    EngineOptions options;
    Workers *workers;
    int requests;
    Drivers drivers; /* in the order of their plans' ids */
    Drivers astir;   /* those with news for this turn */
    Drivers hungry;  /* those that wait for room, longest first */
    Errands young;   /* those that have just started */
    size_t threads, watches, starting, young_limit;
    bool has_unread_calls, is_ending;
    double halt_at;
    pthread_mutex_t inbox_lock;
    Inbox inbox;
};

/* engine.c */
void engine_stir(Driver *driver);

/* room.c: how much may start. */
void room_open(Engine *engine);
bool room_is_free(const Engine *engine, bool is_urgent);
bool room_has_watch(const Engine *engine);
void room_take(Errand *errand);
void room_give_back(Errand *errand);
void room_age(Engine *engine, double now);
/* When there will be room without any result; 0 for never. */
double room_wake_time(const Engine *engine);

/* begin.c: finds or makes the plan's records, and starts or resumes a round. */
MUST_USE bool driver_begin(Driver *driver, Error *err);

/* driver.c: one plan's part of a turn. */
Driver *driver_new(Engine *engine, Drive *drive);
MUST_USE bool driver_open(Driver *driver, Error *err);
void driver_take_news(Driver *driver);
/* False if it may have more work, for which there is no room. */
bool driver_take_work(Driver *driver);
void driver_start_work(Driver *driver);
bool driver_has_ended(const Driver *driver);
/* Also leaves the work that goes on elsewhere to a later driver. */
void driver_leave(Driver *driver);
void driver_halt(Driver *driver);
void driver_note_fault(Driver *driver, const Error *err);
/* Work whose intent could not be stored never starts, and its records stay as they were. */
void driver_drop_starting(Driver *driver);
void driver_lose(Driver *driver);
bool driver_has_just_lost(const Driver *driver);

/* journal.c */
void journal_open(Driver *driver);
/* A ReconcilerOptions.report. */
void journal_report(void *context, Change change, Str event, Str detail);
void journal_touch(Driver *driver, size_t index);
/* Something about the plan as a whole. */
void journal_note(Driver *driver, const char *event, Str detail);
void journal_write(Driver *driver, Writing writing);
void journal_set_status(Driver *driver, PlanStatus status, Str message);
/* Leaves the action as it is stored. */
void journal_forget(Driver *driver, size_t index);

/* commit.c: begins the transaction unless it is open. After a failure it can be tried again. */
MUST_USE bool commit_journals(Engine *engine, Drivers drivers, Transaction *transaction,
                              Error *err);

/* inbox.c */
void inbox_open(Engine *engine);
void inbox_connect(Driver *driver);
void inbox_read(Engine *engine);

/* assess.c */
MUST_USE bool assess(const Job *job, Assessment *out, Error *err);

/* errands.c */
/* It is then among those that are starting. */
Errand *errand_new(Driver *driver, Purpose purpose, Work work);
void errand_start(Errand *errand);
void errand_halt(Errand *errand, Halt halt);
/* Its process is about to end, and leaves work that can go on without it. */
void errand_leave(Errand *errand);
void errand_call(Errand *errand);
/* Enforces time limits, wakes those that doze, and notes processes. */
void errands_tend(Driver *driver);
/* When that is next needed, or 0. */
double errands_wake_time(const Driver *driver);
bool action_is_detached(const Driver *driver, size_t index);
