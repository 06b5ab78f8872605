/* How the formats for people show one result. */
#pragma once

#include "report/format.h"

typedef enum {
    LAYOUT_LINE,     /* JSON on one line, unless the settings or -vvv ask for more */
    LAYOUT_INDENTED, /* JSON on several lines, unless the settings ask for YAML */
    LAYOUT_YAML,
} Layout;

/* Whether the task's action is one of these built-in ones. */
bool task_is_one_of(const TaskInfo *task, const char *const *actions);
/* "FILE:LINE", or "" if there is no position. */
Str pos_path(Arena *arena, Pos pos);

static inline bool event_is_failure(const Event *event) {
    return event->status == STATUS_FAILED || event->status == STATUS_UNREACHABLE;
}

Color status_color(Status status);

/* The result without the fields that its status line, a warning or a diff already shows. */
Value *result_visible(const Reader *reader, const Event *event);
/* The same, and of a `debug` task only what it was asked to show. */
Value *result_brief(const Reader *reader, const Event *event);
void result_write(const Reader *reader, Buf *out, const Value *result, Layout layout);
/* JSON with sorted keys. `indent` is one level, or NULL for a single line. */
void result_write_json(Buf *out, const Value *result, const char *indent);
/* Why the task failed. */
Str result_message(Arena *arena, const Value *result);

/* The "[ERROR]" block of a failure, with its source line. */
void result_show_error(const Reader *reader, const Event *event, DisplayStream stream);

bool result_has_diff(const Event *event);
void result_write_diff(Buf *out, const Value *result);
void result_show_diff(const Reader *reader, const Event *event);
