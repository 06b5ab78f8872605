/* The Lua scripts that give objects their health and their actions. They are read for each use, so
 * an edit counts at once. */
#pragma once

#include "kube/kube.h"
#include "resource/resource.h"

/* `kube` is the objects' cluster. */
MUST_USE bool scripts_load(Arena *arena, Kube *kube, const Customizations **out, Error *err);
/* Reads those that are in files, so that a fault shows when the server starts. */
MUST_USE bool scripts_check(Error *err);
