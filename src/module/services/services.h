/* What the modules for services share. */
#pragma once

#include "base/argv.h"
#include "module/module.h"

enum { SERVICE_STARTED, SERVICE_STOPPED, SERVICE_RESTARTED, SERVICE_RELOADED };

/* Their names, as choices of `state`. */
extern const char *const service_states[];

/* "start", "stop", "restart" or "reload", whichever brings about `state`; NULL if it holds. */
const char *service_verb(int state, bool running);
/* Reports that a verb changes the service, in the result and the diff. */
void service_report_verb(Task *task, const char *verb, bool was_running);
/* The same for a setting such as "enabled". */
void service_report_switch(Task *task, const char *setting, bool wanted);
/* Sets the result's `state`, in which a restart is "started". */
void service_report_state(Task *task, int state);
MUST_USE bool fail_missing_service(const char *name, Error *err);

typedef struct {
    const char *name;
    int state, scope;
    Maybe enabled, masked;
    bool force, daemon_reload, daemon_reexec, no_block;
} SystemdService;

MUST_USE bool systemd_ensure(Task *task, const SystemdService *service, Error *err);
/* The map of what `systemctl show` printed. */
Value *systemd_parse_properties(Arena *arena, Str text);

typedef struct {
    const char *name;
    Str state;       /* "enabled", "static" and so on */
    bool is_regular; /* it is known not to be another unit's alias */
} UnitFile;

typedef VEC(UnitFile) UnitFiles;

/* The services of `systemctl list-unit-files`, in its order. */
MUST_USE bool unit_files_list(Task *task, UnitFiles *files, Error *err);
/* Whether a lasting link enables the unit `id`, and nothing masks or renames it. False may also
 * mean that only systemctl can tell. */
bool unit_file_is_wanted(Arena *arena, const char *id);

/* A service that a script in /etc/init.d runs. */
typedef struct {
    const char *name, *pattern, *arguments;
    int state;
    Maybe enabled;
    MaybeInt sleep;
    StrList runlevels;
} InitScript;

/* NULL if there is no such script. */
const char *init_script_path(Arena *arena, const char *name);
/* Whether it starts in that runlevel, or in any for "?". */
bool init_script_is_enabled(Arena *arena, const char *name, const char *runlevel);
MUST_USE bool init_script_is_running(Task *task, const InitScript *script, bool *running,
                                     Error *err);
MUST_USE bool init_script_ensure(Task *task, const InitScript *script, Error *err);
bool openrc_is_installed(void);
