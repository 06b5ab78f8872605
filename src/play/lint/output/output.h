/* A verdict, for people and for programs. */
#pragma once

#include "play/lint/lint.h"
#include "report/display.h"

/* "FILE:LINE:COLUMN: error: REASON [RULE]", and the fix below it. */
void finding_show(DisplayStream stream, const Finding *finding);
/* Every finding, and their counts. */
void verdict_show(const Verdict *verdict);
const Value *verdict_json(Arena *arena, const Verdict *verdict);
const Value *verdict_sarif(Arena *arena, const Verdict *verdict);

/* The uses, by how they run, with their counts and places. */
const Value *compat_json(Arena *arena, const Verdict *verdict);
void compat_show(const Value *report);

/* From the current folder, for a file below it. */
const char *shown_path(Arena *arena, const char *path);

static inline const char *severity_name(bool is_warning) {
    return is_warning ? "warning" : "error";
}

static inline const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}
