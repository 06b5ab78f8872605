/* Runs the Plan objects of a cluster. Its settings are under `operator:`. */
#pragma once

#include "kube/kube.h"

/* Stands by, and leads whenever it has the Lease, until it is interrupted. */
MUST_USE bool operator_run(Kube *kube, Error *err);
