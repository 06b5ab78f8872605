/* What outside services say: an executor of its task, and an approver of a question. */
#pragma once

#include "plan/job/secrets.h"

enum { REPORT_SIZE_LIMIT = 2 << 20 };

typedef enum { REPORT_UNSTATED, REPORT_RUNNING, REPORT_SUCCEEDED, REPORT_FAILED } ReportStatus;

typedef struct {
    ReportStatus status;
    Str message;
    const Value *outputs; /* a map, or NULL */
} Report;

/* A JSON object. A status that it does not know is an error. Errors are ERROR_SYNTAX. */
MUST_USE bool report_parse(Arena *arena, Str text, Report *out, Error *err);
/* What `report_parse` reads back. */
Str report_write(Arena *arena, Report report);
/* Fit to be stored: masked, and without the outputs that hold a secret, which `notes` names. */
Report report_mask(Arena *arena, Secrets *secrets, Report report, Buf *notes);

typedef struct {
    Maybe approved;
    Str by, comment; /* may be empty */
} Verdict;

/* A JSON object, a form, or nothing. `implied` is what its URL says. It fails, with ERROR_SYNTAX,
 * unless something states a decision and all that does so agrees. */
MUST_USE bool verdict_parse(Arena *arena, Str text, Maybe implied, Verdict *out, Error *err);
