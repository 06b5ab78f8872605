/* What whoever runs the operator decides about its Jobs. */
#pragma once

#include "config/config.h"

/* Each value is NULL if it is unset, empty or 0. */
typedef struct {
    const Value *image, *images, *pull_policy, *pull_secrets;
    const Value *requests, *limits, *runtime_class, *user, *builder_level;
    const Value *workspace_class, *workspace_size, *workspace_access;
    const Value *allowed_images;                       /* null if unset */
    int64_t deadline, start_timeout, observe_interval; /* in seconds */
} JobsSettings;

JobsSettings jobs_settings(void);
/* The map that a list of NAME=VALUE stands for. */
Value *setting_pairs(Arena *arena, const Value *list);
