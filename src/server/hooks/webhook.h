/* Which events start a template's plan, and with what variables. */
#pragma once

#include "plan/model.h"
#include "server/hooks/event.h"

typedef struct {
    const Value *secret;
    StrList events, branches, tags;
    const char *when;       /* JMESPath; may be NULL */
    const Value *variables; /* a map of names to JMESPath or null; may be NULL */
} Webhook;

/* `declared` are the plan's variables as written. Errors are ERROR_USAGE. */
MUST_USE bool webhook_read(Arena *arena, const Value *written, const Value *declared, Webhook *out,
                           Error *err);
/* `*reason` says why the event starts nothing; it is NULL if it does start a plan. */
MUST_USE bool webhook_filter(Arena *arena, const Webhook *webhook, const Event *event,
                             const char **reason, Error *err);
/* A map of what the event gives for the declared variables. */
MUST_USE bool webhook_variables(Arena *arena, const Webhook *webhook, const Event *event,
                                const Value *declared, const Value **out, Error *err);
