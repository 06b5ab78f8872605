/* An action's log, which is masked by whole lines so that no secret is cut in two. */
#include "plan/job/job.h"

enum { LONGEST_LINE = 64 << 10 };

Str job_sanitize(const Job *job, Arena *arena, Str text) {
    return secrets_sanitize(job->inside->host->secrets, arena, text);
}

static void emit(Job *job, Str lines) {
    SCRATCH(scratch);
    JobInside *inside = job->inside;
    if (!lines.len || inside->logged > JOB_LOG_LIMIT)
        return;
    inside->logged += lines.len;
    lines = job_sanitize(job, scratch, lines);
    if (!str_ends_with(lines, S("\n")))
        lines = str_format(scratch, "%.*s\n", STR_ARG(lines));
    if (inside->logged > JOB_LOG_LIMIT)
        lines = str_format(scratch, "the log ends here: an attempt keeps %d MiB\n",
                           JOB_LOG_LIMIT >> 20);
    inside->host->log(inside->host, job, lines);
}

static void keep_only(Buf *open, Str rest) {
    open->len = 0;
    memmove(buf_reserve(open, rest.len), rest.ptr, rest.len);
    open->len = rest.len;
}

/* Its end is held back, as that may be the start of a secret. */
static void break_long_line(Job *job, Buf *open) {
    SCRATCH(scratch);
    Secrets *secrets = job->inside->host->secrets;
    Str masked = str_copy(scratch, secrets_mask(secrets, scratch, buf_str(open)));
    size_t cut = masked.len - MIN(masked.len, secrets_longest(secrets));
    emit(job, str_slice(masked, 0, cut));
    keep_only(open, str_skip(masked, cut));
}

void job_log_stream(Job *job, LogStream stream, Str text) {
    Buf *open = &job->inside->open_lines[stream];
    if (!text.len || job->inside->logged > JOB_LOG_LIMIT)
        return;
    size_t last_end = str_find_last(text, S("\n"));
    if (last_end != STR_NOT_FOUND) {
        buf_add(open, str_slice(text, 0, last_end + 1));
        emit(job, buf_str(open));
        open->len = 0;
        text = str_skip(text, last_end + 1);
    }
    buf_add(open, text);
    if (open->len > LONGEST_LINE)
        break_long_line(job, open);
}

void job_log_flush(Job *job) {
    for (size_t i = 0; i < LOG_STREAMS; i++) {
        Buf *open = &job->inside->open_lines[i];
        emit(job, (Str){open->ptr, open->len});
        open->len = 0;
    }
}

void job_log_text(Job *job, Str text) {
    job_log_stream(job, LOG_EXECUTOR, text);
}

void job_log(Job *job, const char *format, ...) {
    SCRATCH(scratch);
    va_list arguments;
    va_start(arguments, format);
    emit(job, str_vformat(scratch, format, arguments));
    va_end(arguments);
}
