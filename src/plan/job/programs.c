/* The programs that executors run. */
#include "base/argv.h"
#include "base/file.h"
#include "plan/job/job.h"
#include "plan/job/leftovers.h"

enum { DATA_LIMIT = 256 << 20, SHORTEST_SECRET_IN_ARGV = 4 };

typedef struct {
    Listener listener;
    Job *job;
    JobOutput output;
    Buf out, err;
} Following;

static void note_start(Listener *listener, pid_t pid) {
    ((Following *)listener)->job->inside->process = pid;
}

static void keep_tail(Buf *kept, Str text) {
    buf_add(kept, text);
    if (kept->len <= JOB_OUTPUT_TAIL)
        return;
    memmove(kept->ptr, kept->ptr + kept->len - JOB_OUTPUT_TAIL, JOB_OUTPUT_TAIL);
    kept->len = JOB_OUTPUT_TAIL;
}

static void hear(Listener *listener, bool on_stderr, Str text) {
    Following *following = (Following *)listener;
    JobOutput output = following->output;
    if (on_stderr || output == JOB_LOGS_OUTPUT)
        keep_tail(on_stderr ? &following->err : &following->out, text);
    else if (following->out.len <= DATA_LIMIT)
        buf_add(&following->out, text);
    if (output != JOB_ASKS_QUIETLY && (on_stderr || output != JOB_READS_OUTPUT))
        job_log_stream(following->job, on_stderr ? LOG_STDERR : LOG_STDOUT, text);
}

static bool check_argv(const Job *job, const char *const *argv, Error *err) {
    const Value *secrets = map_get(job->inside->root, "secrets");
    for (size_t i = 0; i < map_count(secrets); i++) {
        Str secret = secrets->entries[i].value->text;
        /* A password such as "postgres" may be spelled like a word of the plan. */
        if (secret.len < SHORTEST_SECRET_IN_ARGV ||
            str_contains(job->inside->host->plan->source.text, secret))
            continue;
        for (const char *const *word = argv; *word; word++)
            if (str_contains(str_from(*word), secret))
                return fail(err,
                            "the secret '%s' would show in the list of processes, as an argument",
                            secrets->entries[i].key->text.ptr);
    }
    return true;
}

static const char *const *environment_of(const Job *job, const char *const *own) {
    StrList withheld = job->inside->host->withheld;
    Argv environment = {.arena = job->arena};
    for (size_t i = 0; i < withheld.count; i++)
        argv_add(&environment, str_format(job->arena, "%s=", withheld.items[i].ptr).ptr);
    if (token_is_set(job->inside->effort))
        argv_add(&environment, effort_marker(job->arena, job->inside->effort).ptr);
    if (own)
        argv_add_words(&environment, own);
    return environment.items;
}

bool job_try(Job *job, Program program, JobOutput output, Outcome *outcome, Error *err) {
    Arena *arena = job->arena;
    Following following = {{note_start, hear}, job, output, {.arena = arena}, {.arena = arena}};
    if (!check_argv(job, program.argv, err))
        return false;
    program.env = environment_of(job, program.env);
    program.folder = program.folder ? program.folder : job->folder;
    if (!file_is_folder(program.folder))
        return fail(err, "cannot run %s in %s, which is no folder", program.argv[0],
                    program.folder);
    program.listener = &following.listener;
    bool ran = process_run(arena, &program, outcome, err);
    job->inside->process = 0;
    job_log_flush(job);
    outcome->out = buf_str(&following.out);
    outcome->err = buf_str(&following.err);
    return ran && (outcome->out.len <= DATA_LIMIT ||
                   fail(err, "%s wrote more than %d MiB", program.argv[0], DATA_LIMIT >> 20));
}

bool job_fail_program(Job *job, const char *name, const Outcome *outcome, Error *err) {
    Str said = str_trim(outcome->err).len ? outcome->err : outcome->out;
    size_t last_break = str_find_last(str_trim(said), S("\n"));
    /* The start of a line that was cut may be the end of a secret. */
    if (last_break == STR_NOT_FOUND && said.len >= JOB_OUTPUT_TAIL)
        said = S("");
    said = str_trim(str_skip(str_trim(said), last_break == STR_NOT_FOUND ? 0 : last_break));
    return fail(err, "%s %s%s%.*s", name, process_describe_status(job->arena, outcome->status),
                said.len ? ": " : "", STR_ARG(said));
}

bool job_run(Job *job, Program program, JobOutput output, Outcome *outcome, Error *err) {
    Outcome own;
    outcome = outcome ? outcome : &own;
    return job_try(job, program, output, outcome, err) &&
           (outcome->status == 0 || job_fail_program(job, program.argv[0], outcome, err));
}
