/* Hands events to the output formats. Any thread may emit; readers get one event at a time. */
#pragma once

#include "report/event.h"

typedef struct {
    const char *format; /* --output; NULL for the configured one */
    const char *junit;  /* --junit: a file to write as well, or NULL */
    const char *tree;   /* --tree: a folder for each host's result, or NULL */
    const char *grid;   /* --grid: a file for the hosts-by-tasks grid, or NULL */
    int verbosity;
    bool check_mode;     /* --check */
    bool profile;        /* --profile */
    bool adhoc;          /* default to the `ansible` command's format */
    bool data_on_stdout; /* set by `report_open`: a program reads standard output */
} ReportOptions;

typedef struct Report Report;

/* Until `report_close`, standard output is written only through display.h. */
MUST_USE bool report_open(Arena *arena, const ReportOptions *options, Report **out, Error *err);
/* Whether a format reads the `results` of a loop. If none does, they may be left out. */
bool report_keeps_items(const Report *report);
void report_emit(Report *report, const Event *event);
/* Finishes every format's output. */
MUST_USE bool report_close(Report *report, Error *err);
