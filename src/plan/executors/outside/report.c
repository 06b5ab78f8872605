#include "plan/executors/outside/report.h"

#include "base/utf8.h"
#include "http/form.h"
#include "value/convert.h"
#include "value/json.h"

#define fail_body(err, ...) fail_syntax(err, (Pos){0}, __VA_ARGS__)

enum { NAME_LIMIT = 200 };

/* The first of each is its own name. */
static const char *const *const status_words[] = {
    [REPORT_RUNNING] = WORDS("RUNNING", "PENDING", "ACCEPTED"),
    [REPORT_SUCCEEDED] = WORDS("SUCCEEDED", "SUCCESS"),
    [REPORT_FAILED] = WORDS("FAILED", "FAILURE", "ERROR", "CANCELLED", "CANCELED"),
};

static const char *const *const verdict_words[] = {
    [MAYBE_NO] = WORDS("FALSE", "NO", "REJECT", "REJECTED", "DENY", "DENIED", "DECLINE", "DECLINED",
                       "FAILED"),
    [MAYBE_YES] = WORDS("TRUE", "YES", "APPROVE", "APPROVED", "SUCCEEDED"),
};

/* The index of the list that has it, or 0. */
static size_t find_word(Arena *arena, const Value *value, const char *const *const *lists,
                        size_t count) {
    Str word = str_ascii_upper(arena, str_trim(value_to_str(arena, value)));
    for (size_t i = 1; i < count; i++)
        if (str_is_one_of(word, lists[i]))
            return i;
    return 0;
}

static bool parse_object(Arena *arena, Str text, const Value **out, Error *err) {
    if (!json_parse(arena, utf8_skip_bom(text), (JsonSource){0}, out, err))
        return fail_context(err, "the body is not JSON");
    return (*out)->kind == VALUE_MAP || fail_body(err, "the body must be a JSON object");
}

/* The first of the fields that is there. */
static Str text_field(Arena *arena, const Value *body, const char *const *names) {
    for (; *names; names++)
        if (!value_is_none(map_get(body, *names)))
            return value_to_str(arena, map_get(body, *names));
    return S("");
}

bool report_parse(Arena *arena, Str text, Report *out, Error *err) {
    const Value *body;
    if (!parse_object(arena, text, &body, err))
        return false;
    const Value *status = map_get(body, "status"), *outputs = map_get(body, "outputs");
    *out = (Report){.message = text_field(arena, body, WORDS("message", "error")),
                    .outputs = value_is_none(outputs) ? NULL : outputs};
    if (out->outputs && outputs->kind != VALUE_MAP)
        return fail_body(err, "outputs must be a JSON object");
    if (value_is_none(status)) {
        out->status = value_truthy(map_get(body, "accepted")) ? REPORT_RUNNING : REPORT_UNSTATED;
        return true;
    }
    out->status = (ReportStatus)find_word(arena, status, status_words, COUNT_OF(status_words));
    return out->status || fail_body(err, "status must be RUNNING, SUCCEEDED or FAILED");
}

/* Absent if it cannot be stored. */
static Str json_of(Arena *arena, const Value *value) {
    Buf json = {.arena = arena};
    return json_write(&json, value, &(JsonStyle){.keep_unicode = true}, &(Error){.arena = arena}) &&
                   utf8_is_valid(buf_str(&json))
               ? buf_str(&json)
               : (Str){0};
}

Str report_write(Arena *arena, Report report) {
    Value *body = map_new(arena);
    map_set(arena, body, "status", value_c_string(arena, status_words[report.status][0]));
    map_set(arena, body, "message", value_string(arena, report.message));
    if (report.outputs)
        map_set(arena, body, "outputs", report.outputs);
    return json_of(arena, body);
}

Report report_mask(Arena *arena, Secrets *secrets, Report report, Buf *notes) {
    Value *kept = map_new(arena);
    for (size_t i = 0; i < map_count(report.outputs); i++) {
        MapEntry output = report.outputs->entries[i];
        Value *alone = map_new(arena);
        map_put(arena, alone, output.key, output.value);
        Str json = json_of(arena, alone);
        if (json.ptr && secrets_mask(secrets, arena, json).ptr == json.ptr) {
            map_put(arena, kept, output.key, output.value);
            continue;
        }
        Str name = secrets_sanitize(secrets, arena, output.key->text);
        buf_format(notes, "the output '%.*s' is not kept: %s\n", STR_ARG(name),
                   json.ptr ? "it holds a secret" : "it is not text");
    }
    return (Report){report.status, secrets_sanitize(secrets, arena, report.message), kept};
}

static bool is_usable_name(Str name) {
    for (Str rest = name; rest.len;)
        if (!utf8_is_printable(utf8_next(&rest)))
            return false;
    return utf8_length(name) <= NAME_LIMIT;
}

/* A tool's record of a user is no name, and would never be found to be a submitter's. */
static Str name_field(Arena *arena, const Value *body) {
    for (const char *const *field =
             WORDS("by", "approver", "approvedBy", "rejectedBy", "user", "actor");
         *field; field++) {
        const Value *name = map_get(body, *field);
        if (value_is(name, VALUE_STRING) || value_is(name, VALUE_INT))
            return str_trim(value_to_str(arena, name));
    }
    return S("");
}

static bool add_statement(Arena *arena, const Value *body, const char *field, Maybe *approved,
                          Error *err) {
    const Value *value = map_get(body, field);
    if (!value)
        return true;
    Maybe stated = (Maybe)find_word(arena, value, verdict_words, COUNT_OF(verdict_words));
    if (stated == MAYBE_UNSET)
        return fail_body(err, "'%s' neither approves nor rejects", field);
    if (str_starts_with(str_from(field), S("reject"))) {
        /* Not to reject is not yet to approve. */
        if (stated == MAYBE_NO)
            return true;
        stated = MAYBE_NO;
    }
    if (*approved != MAYBE_UNSET && *approved != stated)
        return fail_body(err, "it both approves and rejects");
    *approved = stated;
    return true;
}

bool verdict_parse(Arena *arena, Str text, Maybe implied, Verdict *out, Error *err) {
    const Value *body;
    text = str_trim(utf8_skip_bom(text));
    bool is_form = !text.len || (text.ptr[0] != '{' && str_has_byte(text, '='));
    if (!(is_form ? form_parse(arena, text, &body, err) : parse_object(arena, text, &body, err)))
        return false;
    *out = (Verdict){implied, name_field(arena, body),
                     str_trim(text_field(arena, body, WORDS("comment", "reason", "message")))};
    if (!is_usable_name(out->by))
        return fail_body(err, "a name is at most %d printable characters", NAME_LIMIT);
    for (const char *const *field =
             WORDS("approved", "approve", "rejected", "reject", "decision", "status", "result");
         *field; field++)
        if (!add_statement(arena, body, *field, &out->approved, err))
            return false;
    return out->approved != MAYBE_UNSET ||
           fail_body(err, "it decides nothing: send {\"approved\": true} or {\"approved\": false}");
}
