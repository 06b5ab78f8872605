/* Running an action on an object in a cluster. Any thread may do it. */
#pragma once

#include "kube/kube.h"
#include "resource/resource.h"

enum { LIVE_CONFLICT_LIMIT = 15 };

/* What a server-side dry run showed, without the fields that every write changes. */
typedef struct {
    const Value *source;
    Operations operations; /* none if the action changes nothing */
} LivePreview;

typedef struct {
    Kube *kube;
    KubeTarget target;
    const Value *object; /* the target, as it was last read */
    const Customizations *customizations;
    const Value *definitions; /* CRDs to check against, beside the cluster's schemas; may be NULL */
    Str action;
    const Value *parameters;
    const char *actor; /* who the Event names; NULL asks the cluster */
    /* Called before anything is written, and again whenever a conflict changes what would be.
     * `is_revision` says which. False, with an error, ends the action. NULL approves everything. */
    bool (*approve)(void *context, const LivePreview *preview, bool is_revision, Error *err);
    void *context;
} LiveAction;

typedef struct {
    LivePreview preview; /* the last one */
    Operations written;  /* as the cluster now has them; also after a failure */
} LiveResult;

/* The script's changes to `object`, with the values that they replace; NULL if it fails. */
const Value *live_effect(Arena *arena, const LiveAction *action, const Value *object);
/* Writes nothing. */
MUST_USE bool live_preview(Arena *arena, const LiveAction *action, LivePreview *out, Error *err);
/* Stops at the first failure and undoes nothing; the error then says what was written. */
MUST_USE bool live_run(Arena *arena, const LiveAction *action, LiveResult *out, Error *err);
