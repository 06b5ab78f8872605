#include "server/api/submission.h"

#include "base/file.h"
#include "base/path.h"
#include "plan/drive.h"
#include "plan/job/job.h"
#include "server/api/logs.h"
#include "value/convert.h"
#include "value/json.h"

#include <inttypes.h>

/* Whether the body is a Submission, and not the plan itself. */
static bool has_envelope(const Request *request) {
    SCRATCH(scratch);
    const Value *body;
    return json_parse(scratch, request->body, (JsonSource){0}, &body, &(Error){.arena = scratch}) &&
           map_count(body) && !map_get(body, "apiVersion") && !map_get(body, "spec");
}

/* curl's -F wraps a file, and its -d drops the ends of the lines. */
static bool is_mangled(const Request *request) {
    return str_starts_with(request_header(request, "Content-Type"), S("multipart/")) ||
           str_starts_with(request->body, S("apiVersion: " PLAN_API_VERSION "kind:"));
}

static bool read_fields(Request *request, const Value **out, Error *err) {
    Arena *arena = request->arena;
    if (is_mangled(request))
        return fail_usage(err, "the body must be the plan as it is in its file; curl sends that "
                               "with --data-binary @FILE");
    if (has_envelope(request))
        return (!map_count(request->query) ||
                fail_usage(err, "a Submission has its fields in the body, not in the query")) &&
               request_json(request, out, err);
    Value *fields = map_clone(arena, request->query);
    Str text = request_query(request, "variables");
    const Value *variables = &value_empty_map;
    if (text.ptr && (!json_parse(arena, text, (JsonSource){0}, &variables, err) ||
                     variables->kind != VALUE_MAP))
        return fail_usage(err, "variables is a JSON object");
    map_set(arena, fields, "variables", variables);
    map_set_text(arena, fields, "text", request->body);
    *out = fields;
    return true;
}

static const char *text_or(const Value *fields, const char *key, const char *fallback) {
    Str text = value_text(map_get(fields, key));
    return text.len ? text.ptr : fallback;
}

static bool read_source(Request *request, PlanSource *source, size_t *parallel, Error *err) {
    const Value *fields;
    int64_t asked = 0;
    if (!read_fields(request, &fields, err))
        return false;
    const Value *given = map_get(fields, "parallel");
    if (given && (!value_to_int(given, &asked) || asked < 1 || asked > PARALLEL_LIMIT))
        return fail_usage(err, "parallel is from 1 to %d", PARALLEL_LIMIT);
    *parallel = (size_t)asked;
    *source = (PlanSource){.file = text_or(fields, "file", "plan"),
                           .folder = text_or(fields, "folder", ""),
                           .text = value_text(map_get(fields, "text")),
                           .commit = value_text(map_get(fields, "commit"))};
    return plan_overrides_from(request->arena, map_get(fields, "variables"), &source->overrides,
                               err);
}

/* Nothing on the server is looked at before the gate has let the caller. */
bool submitted_name(Request *request, Str *name, Error *err) {
    SCRATCH(scratch);
    PlanSource source;
    size_t parallel;
    Plan *plan;
    Problems problems;
    *name = S("");
    if (!read_source(request, &source, &parallel, err))
        return true;
    source.folder = "";
    if (plan_load(scratch, source, PLAN_TO_SHOW, &plan, &problems) || plan->name.len)
        *name = str_copy(request->arena, plan->name);
    return true;
}

bool submitted_source(Request *request, PlanSource *source, size_t *parallel, Error *err) {
    return read_source(request, source, parallel, err) &&
           (!*source->folder || (source->folder[0] == '/' && file_is_folder(source->folder)) ||
            fail_usage(err,
                       "the server has no folder %s: give an absolute path there, or an empty "
                       "one for a workspace",
                       source->folder));
}

static bool may_make_files(const PlanAction *action) {
    return str_is_one_of(str_from(action->executor->name),
                         WORDS("git", "shell", "playbook", "module"));
}

/* Some such parameters also take what is no path: a list of hosts, a URL, a chart's name. */
static bool is_relative_path(Str path) {
    Str extension = str_from(path_extension(path.ptr));
    return path.ptr[0] != '/' && !str_has_byte(path, ',') && !str_contains(path, S("://")) &&
           (path.ptr[0] == '.' || str_ends_with(path, S("/")) ||
            str_is_one_of(extension, WORDS(".yaml", ".yml", ".json", ".ini", ".tgz")));
}

/* A workspace starts empty, so only an earlier action can put a file there. */
static void find_missing_files(Arena *arena, const Plan *plan, Problems *problems) {
    for (size_t i = 0; i < plan->actions.count; i++) {
        const PlanAction *action = &plan->actions.items[i];
        StrList paths =
            action->dependencies.count ? (StrList){0} : files_named(arena, plan, action);
        for (size_t j = 0; j < paths.count && problems->count < PLAN_PROBLEM_LIMIT; j++) {
            Error problem = {.arena = arena};
            error_set(&problem, ERROR_SYNTAX, action->pos,
                      "%s needs %s, but the plan gets an empty workspace on the server: fetch it "
                      "with a git action first, or name a folder there (--folder)",
                      action->name.ptr, paths.items[j].ptr);
            if (is_relative_path(paths.items[j]))
                vec_push(arena, problems, problem);
        }
        if (may_make_files(action))
            return;
    }
}

static bool reply_invalid(Request *request, Problems problems) {
    enum { BAD_REQUEST = 400 };
    Arena *arena = request->arena;
    Value *body = map_new(arena), *described = list_new(arena);
    for (size_t i = 0; i < MIN(problems.count, PLAN_PROBLEM_LIMIT); i++)
        list_push(arena, described, describe_problem(arena, &problems.items[i]));
    map_set_text(arena, body, "error", problems_summarize(arena, problems));
    map_set(arena, body, "status", value_int(arena, BAD_REQUEST));
    map_set_text(arena, body, "code", S("invalid_plan"));
    map_set(arena, body, "problems", described);
    reply_status(request, BAD_REQUEST);
    return reply_json(request, body);
}

bool submitted_plan(Request *request, PlanSource source, const Plan **out, Error *err) {
    const char *permission = request->route->permission.action;
    Plan *plan;
    Problems problems;
    bool is_loaded = plan_load(request->arena, source, PLAN_TO_RUN, &plan, &problems);
    if (is_loaded && !*source.folder)
        find_missing_files(request->arena, plan, &problems);
    *out = is_loaded && !problems.count ? plan : NULL;
    /* The name that the gate saw came from another loading. */
    return *out ? request_require(request, "plans", permission, plan->name, err)
                : reply_invalid(request, problems);
}

bool submit_and_reply(Request *request, const Plan *plan, Submission submission, Error *err) {
    Arena *arena = request->arena;
    Store *store = request->store;
    SCOPED(transaction_end) Transaction transaction = {0};
    PlanRecord record;
    int64_t last_entry, last_log;
    submission.actor = request->identity.actor;
    if (!transaction_begin(&transaction, store, err) ||
        !plan_submit(&transaction, plan, submission, err) ||
        !records_find(arena, store, plan->name, &record, err) ||
        !audit_last_id(store, plan->name, &last_entry, err) ||
        !log_last_id(store, record.id, &last_log, err) || !plan_commit(&transaction, err))
        return false;
    Value *body = describe_record(arena, &record, DESCRIBE_BRIEFLY);
    map_set(arena, body, "joined", value_bool(!record.submission.len));
    map_set(arena, body, "after",
            value_format(arena, "%" PRId64 "-%" PRId64, last_entry, last_log));
    reply_header(request, "Location", str_format(arena, API "/plans/%s", plan->name.ptr).ptr);
    return reply_json(request, body);
}
