/* What the plan and audit commands share. */
#pragma once

#include "cli/command.h"
#include "cli/plan/service.h"

enum { EXIT_INVALID_PLAN = 2 };

typedef struct {
    const char *state, *config;
    RemoteOptions remote;
} ServiceOptions;

extern const Option state_options[];
/* Those, and the ones that name a server. */
extern const Option service_options[];
/* Beside those, for the commands that read a plan's file. */
extern const Option folder_options[];

/* For the commands that only show something. */
typedef struct {
    bool json;
    ServiceOptions service;
} ShowOptions;

extern const Option show_options[];

/* Reads the configuration that the options name. */
MUST_USE bool session_configure(const ServiceOptions *options, Error *err);
/* Whether the options, or else MUSTER_SERVER, name a server. */
bool session_is_remote(const ServiceOptions *options);
/* Refuses the options that belong to the other kind of service. */
MUST_USE bool session_open(Arena *arena, const ServiceOptions *options, Service **out, Error *err);

/* For a call that has failed. If that is because the plan is invalid, this prints its problems,
 * sets the exit code and is true. */
bool session_report_problems(Invocation *invocation, Service *service);
/* `*out` is NULL if the plan is invalid, which is then reported. */
MUST_USE bool session_load_file(Invocation *invocation, Service *service, const char *path,
                                StrList assignments, const Plan **out, Error *err);

/* "2027-01-02 14:45:31" in the local zone, or "-". */
Str time_for_people(Arena *arena, int64_t milliseconds);
/* "850ms", "12.3s", "4m05s". */
Str elapsed_for_people(Arena *arena, int64_t milliseconds);
/* Each line of `text` after `prefix`. */
void show_prefixed(const char *prefix, Str text);
