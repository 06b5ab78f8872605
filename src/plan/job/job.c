#include "plan/job/job.h"

#include "base/interrupt.h"
#include "base/path.h"
#include "base/utf8.h"
#include "plan/reconcile/inputs.h"
#include "plan/template.h"
#include "value/json.h"

#include <math.h>

Job *job_new(Arena *arena, JobHost *host, size_t index, Value *root) {
    const PlanAction *action = &host->plan->actions.items[index];
    JobInside *inside = arena_one(arena, JobInside);
    *inside = (JobInside){.host = host,
                          .index = index,
                          .action = action,
                          .root = root,
                          .created_at = wall_milliseconds()};
    for (size_t i = 0; i < LOG_STREAMS; i++)
        inside->open_lines[i].arena = arena;
    Job *job = arena_one(arena, Job);
    *job = (Job){.arena = arena,
                 .folder = host->plan->source.folder,
                 .variant = action->executor->variant,
                 .is_dry_run = host->dry_run,
                 .last_outputs = &value_empty_map,
                 .diff = {.arena = arena},
                 .outputs = map_new(arena),
                 .inside = inside};
    return job;
}

int64_t job_timeout(const Job *job) {
    return (int64_t)ceil(job->inside->action->policy.timeout);
}

void job_set_output(Job *job, const char *name, const Value *value) {
    map_set(job->arena, job->outputs, name, value);
}

void job_set_message(Job *job, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    job->message = str_vformat(job->arena, format, arguments);
    va_end(arguments);
}

void job_hide(Job *job, Str secret) {
    secrets_hide(job->inside->host->secrets, secret);
}

bool job_pin_content(Job *job, const char *name, const Value *content, Error *err) {
    Buf text = {.arena = job->arena};
    fingerprint_add(&text, content);
    const Value *hash = value_c_string(job->arena, token_of(buf_str(&text)).text);
    const Value *applied = map_get(job->last_outputs, name);
    job_set_output(job, name, hash);
    if (!applied || value_equal(applied, hash))
        return true;
    job->differs = job->inside->has_edited_files = true;
    job->is_new = !job->is_healing;
    return !job->is_healing ||
           fail(err, "its files have been edited since it was applied: apply the plan again");
}

const char *job_path(const Job *job, const char *path) {
    return path_normalize(job->arena,
                          path_join(job->arena, job->folder, path_expand_home(job->arena, path)));
}

void job_suspect_drift(Job *job) {
    job->inside->host->suspect(job->inside->host, job->inside->index);
}

const Value *job_sanitize_value(const Job *job, Arena *arena, const Value *value) {
    if (value_is(value, VALUE_STRING))
        return value_string(arena, job_sanitize(job, arena, value->text));
    if (!value_is(value, VALUE_LIST) && !value_is(value, VALUE_MAP))
        return value;
    Value *copy = value_is(value, VALUE_LIST) ? list_new(arena) : map_new(arena);
    for (size_t i = 0; i < value->count; i++)
        if (value_is(value, VALUE_LIST))
            list_push(arena, copy, job_sanitize_value(job, arena, value->items[i]));
        else
            map_put(arena, copy, job_sanitize_value(job, arena, value->entries[i].key),
                    job_sanitize_value(job, arena, value->entries[i].value));
    return copy;
}

void job_publish(Job *job, const char *name, const Value *value) {
    SCRATCH(scratch);
    JobHost *host = job->inside->host;
    JsonStyle compact = {.item_separator = ",", .key_separator = ":", .keep_unicode = true};
    Buf json = {.arena = scratch};
    if (!host->publish)
        return;
    bool fits = json_write(&json, job_sanitize_value(job, scratch, value), &compact,
                           &(Error){.arena = scratch}) &&
                json.len <= JOB_PUBLISHED_LIMIT;
    host->publish(host, job, name, fits ? buf_str(&json) : S("null"));
}

bool job_has_published(const Job *job, const char *name) {
    SCRATCH(scratch);
    const JobHost *host = job->inside->host;
    const Value *row;
    return host->publish && host->store &&
           store_query_one(
               scratch, host->store,
               SQL("SELECT 1 FROM published WHERE plan_id = $1 AND action = $2 AND name = $3",
                   sql_int(host->record.id), sql_text(job->inside->action->name),
                   sql_text(str_from(name))),
               &row, &(Error){.arena = scratch}) &&
           row;
}

void job_doze(Job *job, double seconds) {
    job->inside->is_dozing = true;
    job->inside->doze_seconds = seconds;
}

bool job_is_abandoned(const Job *job) {
    return job->inside->is_abandoned;
}

static bool prepare_rendered(Job *job, Error *err) {
    const Executor *executor = job->inside->action->executor;
    const Value *parameters;
    void *args = arena_alloc(job->arena, 1, executor->args_size + 1);
    StrList secrets = {0};
    if (!job_render(job, &parameters, err))
        return false;
    bool parsed =
        args_parse(job->arena, executor->name, executor_parameters(job->arena, executor).items,
                   parameters, args, &secrets, err);
    for (size_t i = 0; i < secrets.count; i++)
        job_hide(job, secrets.items[i]);
    job->inside->args = args;
    return parsed && (!executor->prepare || executor->prepare(job, args, err));
}

static bool prepare(Job *job, Error *err) {
    JobInside *inside = job->inside;
    Value *secrets = map_new(job->arena);
    for (size_t i = 0; i < inside->action->secrets.count; i++) {
        Str name = inside->action->secrets.items[i], secret;
        if (!secrets_fetch(job, name, &secret, err))
            return false;
        map_set_str(job->arena, secrets, name, value_string(job->arena, secret));
    }
    map_set(job->arena, inside->root, "secrets", secrets);
    return prepare_rendered(job, err);
}

static Str storable_message(Job *job, Str message) {
    message = job_sanitize(job, job->arena, message);
    if (message.len <= JOB_MESSAGE_LIMIT)
        return message;
    return str_format(job->arena, "%.*s...", STR_ARG(utf8_head(message, JOB_MESSAGE_LIMIT)));
}

static bool nests_within(const Value *value, int levels) {
    for (size_t i = 0; i < list_count(value) + map_count(value); i++)
        if (!levels ||
            !nests_within(value->kind == VALUE_MAP ? value->entries[i].value : value->items[i],
                          levels - 1))
            return false;
    return true;
}

/* A masked output would reach later actions as a wrong value, so it is left out instead. */
static void keep_storable_outputs(Job *job) {
    Value *kept = map_new(job->arena);
    size_t size = 0;
    for (size_t i = 0; i < job->outputs->count; i++) {
        MapEntry output = job->outputs->entries[i];
        Buf json = {.arena = job->arena};
        const char *name = output.key->text.ptr;
        if (!nests_within(output.value, JOB_OUTPUT_DEPTH_LIMIT))
            job_log(job, "the output '%s' is not kept: it nests over %d levels", name,
                    JOB_OUTPUT_DEPTH_LIMIT);
        else if (!json_write(&json, output.value, &(JsonStyle){.keep_unicode = true},
                             &(Error){.arena = job->arena}) ||
                 !utf8_is_valid(buf_str(&json)))
            job_log(job, "the output '%s' is not kept: it is not text", name);
        else if (secrets_mask(job->inside->host->secrets, job->arena, buf_str(&json)).ptr !=
                 json.ptr)
            job_log(job, "the output '%s' is not kept: it holds a secret", name);
        else if ((size += json.len) > JOB_OUTPUTS_LIMIT)
            job_log(job, "the output '%s' is not kept: it is over %d MiB", name,
                    JOB_OUTPUTS_LIMIT >> 20);
        else
            map_put(job->arena, kept, output.key, output.value);
    }
    job->outputs = kept;
}

static bool perform(Job *job, JobStep step, Error *err) {
    const Executor *executor = job->inside->action->executor;
    if (!job->inside->args && !prepare(job, err))
        return false;
    return (step == JOB_OBSERVE ? executor->observe
            : step == JOB_ACT   ? executor->act
                                : executor->watch)(job, job->inside->args, err);
}

bool job_perform(Job *job, JobStep step, Error *err) {
    return job_conclude(job, step, perform(job, step, err), err);
}

bool job_conclude(Job *job, JobStep step, bool done, Error *err) {
    done = done && (step != JOB_OBSERVE || claims_check_namesakes(job, err));
    Str diff = job_sanitize(job, job->arena, buf_str(&job->diff));
    job->diff = (Buf){.arena = job->arena};
    buf_add(&job->diff, diff);
    if (done && step == JOB_OBSERVE && job->differs && !job->inside->host->dry_run && diff.len) {
        job_log_text(job, diff);
        job_publish(job, "diff", value_string(job->arena, diff));
    }
    job_log_flush(job);
    if (!(done && step == JOB_OBSERVE && job->differs))
        keep_storable_outputs(job);
    job->message = storable_message(job, job->message);
    if (!done)
        err->message = storable_message(job, err->message);
    return done;
}

static void discard_log(UNUSED JobHost *host, UNUSED Job *job, UNUSED Str lines) {
}

bool job_rehearse(const Plan *plan, size_t index, Error *err) {
    Arena *arena = err->arena;
    const PlanAction *action = &plan->actions.items[index];
    JobHost host = {.plan = plan, .secrets = secrets_new(arena), .log = discard_log};
    Job *job = job_new(arena, &host, index, inputs_stand_in(arena, plan, index));
    bool is_known = !action->readings.count && !action->reads_failure, holds = true;
    if (is_known && !plan_condition(action->when, job->inside->root, &holds, err))
        return false;
    /* With made-up results and secrets, most faults could be theirs. */
    return !holds || prepare_rendered(job, err) ||
           (!(is_known && !action->secrets.count) && err->kind != ERROR_FORBIDDEN &&
            err->kind != ERROR_SYNTAX);
}
