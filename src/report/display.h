/* Standard output, standard error and the log file, as people read them. Any thread may write.
 * Control characters other than tab and newline are written as "\u001b". */
#pragma once

#include "base/error.h"
#include "report/color.h"

typedef enum {
    DISPLAY_OUT,
    DISPLAY_ERR,
    DISPLAY_LOG, /* only the log file, which also gets the other two */
} DisplayStream;

typedef struct {
    Color color;
    Str text;
} Span;

/* Applies the settings for colour and the log, and takes over `warning`. */
void display_configure(void);
/* Writes what is held back. Fails if any output could not be written. */
MUST_USE bool display_finish(Error *err);

/* Each writes one message, and ends it with a newline if it has none. */
void display_spans(DisplayStream stream, const Span *spans, size_t count);
void display_line(DisplayStream stream, Color color, Str text);
/* "TITLE *****", after an empty line. */
void display_banner(Str title);
/* Shown if `verbosity` reaches `level`, and logged if the log's verbosity does. */
void display_verbose(int verbosity, int level, Str text);
/* Whether such a note would go anywhere. */
bool display_wants(int verbosity, int level);

/* These three show each message only once. */
void display_error(DisplayStream stream, Str message, Pos pos);
void display_warning(Str message);
void display_deprecation(Str message);

/* While held, standard output is gathered until `display_flush` or until there is much of it. */
void display_hold(bool hold);
void display_flush(void);

/* Whether standard output is a terminal that can show a status line. */
bool display_is_live(void);
/* Keeps one line below the output until it is replaced. Empty text removes it. */
void display_status(Str text);
/* The same with any number of lines below `display_rows`. */
void display_panel(const Span *lines, size_t count);
size_t display_rows(void);
