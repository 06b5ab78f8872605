/* What the name of a task's action stands for. */
#pragma once

#include "play/action.h"
#include "play/step.h"
#include "plugin/finder.h"

typedef struct {
    const char *name;     /* where redirects lead */
    const Action *action; /* what runs on the controller; NULL if a native module does it all */
    const Module *module; /* the native module, or NULL */
    /* A module that is a file of Ansible's kind, in any language, or NULL. */
    const Plugin *foreign;
    const struct ExternalModule *external; /* a module from modules.d, or NULL */
    const Plugin *action_plugin; /* the Python action plugin that comes before it, or NULL */
    const char *deprecation;     /* or NULL */
} Resolution;

/* The error says why nothing has that name, and what to install. */
MUST_USE bool task_resolve(const Step *step, const Value *name, Resolution *out, Error *err);
/* Whether muster has a module or an action of that name, which takes no search to tell. */
bool task_name_is_native(Str name);
/* `task_resolve` among modules only, as an action means a name. `collections` may be NULL. */
MUST_USE bool module_resolve(Str name, const Value *collections, Resolution *out, Error *err);
