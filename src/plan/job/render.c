#include "base/encoding.h"
#include "plan/job/printing.h"
#include "plan/template.h"
#include "template/go/format.h"
#include "value/json.h"

#include <ctype.h>

enum { SHORTEST_DERIVED_SECRET = 4 };

bool printed_ends_in(Printed printed, const char *const *functions) {
    return printed.functions.count &&
           str_is_one_of(printed.functions.items[printed.functions.count - 1], functions);
}

bool text_is_plain(Str text, const char *others) {
    for (size_t i = 0; i < text.len; i++)
        if (!isalnum((unsigned char)text.ptr[i]) && !str_has_byte(str_from(others), text.ptr[i]))
            return false;
    return text.len;
}

static bool reads_secrets(const Value *raw) {
    return str_contains(value_text(raw), S("secrets"));
}

static bool holds_text(Arena *arena, const Value *value, Str text) {
    for (size_t i = 0; i < list_count(value); i++)
        if (holds_text(arena, value->items[i], text))
            return true;
    for (size_t i = 0; i < map_count(value); i++)
        if (holds_text(arena, value->entries[i].key, text) ||
            holds_text(arena, value->entries[i].value, text))
            return true;
    return value && !list_count(value) && !map_count(value) &&
           str_equal(go_to_str(arena, value), text);
}

/* What functions make of a secret is as secret, and cannot be told from what they make of the rest.
 */
static bool note_if_secret(Job *job, const Value *raw, Str text) {
    SCRATCH(scratch);
    const Value *root = job->inside->root;
    if (!job->inside->action->secrets.count || !reads_secrets(raw))
        return false;
    bool is_public = text.len < SHORTEST_DERIVED_SECRET;
    for (size_t i = 0; i < root->count && !is_public; i++)
        is_public = !str_is(root->entries[i].key->text, "secrets") &&
                    holds_text(scratch, root->entries[i].value, text);
    if (!is_public)
        job_hide(job, text);
    return secrets_mask(job->inside->host->secrets, scratch, text).ptr != text.ptr;
}

static bool print_through(void *context, Buf *output, const Value *value, StrList functions,
                          Error *err) {
    Printer *printer = context;
    Printed printed = {go_to_str(printer->job->arena, value), functions};
    printed.is_secret = note_if_secret(printer->job, printer->raw, printed.text);
    return printer->print(printer, output, printed, err) ||
           fail_located(err, value_pos(printer->raw));
}

bool printer_render(Printer *printer, Str *out, Error *err) {
    GoOptions options = {printer->job->inside->root, .print = print_through, .context = printer};
    return plan_render_text(printer->job->arena, printer->raw, options, out, err);
}

static bool print_as_is(UNUSED Printer *printer, Buf *output, Printed printed, UNUSED Error *err) {
    buf_add(output, printed.text);
    return true;
}

/* A value may be a whole URL, its start or several parts of its path, but nothing more. */
static bool print_in_url(Printer *printer, Buf *output, Printed printed, Error *err) {
    Str so_far = buf_str(output), scheme, rest;
    if (!so_far.len || printed_ends_in(printed, WORDS("urlquery")))
        return print_as_is(printer, output, printed, err);
    if (str_has_byte(so_far, '?')) {
        percent_encode(output, printed.text, true);
        return true;
    }
    bool in_path = !str_cut(so_far, S("://"), &scheme, &rest) || str_has_byte(rest, '/') ||
                   (rest.len && str_starts_with(printed.text, S("/")));
    if (!in_path && printed.text.len && !text_is_plain(printed.text, "-._:[]"))
        return fail(err, "'%.*s' cannot be part of a URL's host", STR_ARG(printed.text));
    StrList parts = str_split(output->arena, printed.text, S("/"));
    for (size_t i = 0; i < parts.count; i++) {
        if (str_is(parts.items[i], ".."))
            return fail(err, "'..' in a value would lead out of the URL's path");
        buf_add_c(output, i ? "/" : "");
        if (text_is_plain(parts.items[i], "-._:[]"))
            buf_add(output, parts.items[i]);
        else
            percent_encode(output, parts.items[i], false);
    }
    if (printed.is_secret)
        job_hide(printer->job, str_skip(buf_str(output), so_far.len));
    return true;
}

typedef struct {
    Printer printer;
    size_t scanned;
    bool in_quotes;
} LiteralPrinter;

static bool print_in_literals(Printer *printer, Buf *output, Printed printed, Error *err) {
    LiteralPrinter *literals = (LiteralPrinter *)printer;
    for (; literals->scanned < output->len; literals->scanned++) {
        char byte = output->ptr[literals->scanned];
        literals->scanned += byte == '\\' && literals->in_quotes;
        literals->in_quotes ^= byte == '"';
    }
    if (literals->in_quotes) {
        Buf json = {.arena = output->arena};
        if (!json_write(&json, value_string(output->arena, printed.text),
                        &(JsonStyle){.keep_unicode = true}, err))
            return false;
        printed.text = str_slice(buf_str(&json), 1, json.len - 1);
    }
    buf_add(output, printed.text);
    literals->scanned = output->len;
    return true;
}

bool job_render_text(Job *job, const Value *raw, Str *out, Error *err) {
    return printer_render(&(Printer){print_as_is, job, raw}, out, err);
}

bool printed_check_public(Printed printed, Error *err) {
    return !printed.is_secret ||
           fail_as(err, ERROR_FORBIDDEN, (Pos){0},
                   "a secret would show in the list of processes here: pass it by env or stdin");
}

static bool print_in_argument(Printer *printer, Buf *output, Printed printed, Error *err) {
    return printed_check_public(printed, err) && print_as_is(printer, output, printed, err);
}

bool job_render_argument(Job *job, const Value *raw, Str *out, Error *err) {
    return printer_render(&(Printer){print_in_argument, job, raw}, out, err);
}

typedef struct {
    Job *job;
    Quoting quoting;
} Rendering;

static bool evaluate(Job *job, const Value *raw, const Value **out, Error *err) {
    /* Only printing shows which texts are made of secrets. */
    Str unused;
    return (!reads_secrets(raw) || job_render_text(job, raw, &unused, err)) &&
           plan_render_value(job->arena, raw, job->inside->root, out, err);
}

static bool render_scalar(void *context, const Value *raw, const Value **out, Error *err) {
    const Rendering *rendering = context;
    Job *job = rendering->job;
    *out = raw;
    if (!plan_is_template(raw))
        return true;
    if (rendering->quoting == QUOTING_VALUE)
        return evaluate(job, raw, out, err);
    LiteralPrinter printer = {{rendering->quoting == QUOTING_URL        ? print_in_url
                               : rendering->quoting == QUOTING_LITERALS ? print_in_literals
                                                                        : print_as_is,
                               job, raw}};
    Str text;
    if (!printer_render(&printer.printer, &text, err))
        return false;
    Value *rendered = value_string(job->arena, text);
    rendered->pos = raw->pos;
    *out = rendered;
    return true;
}

static bool render_parameter(Job *job, Quoting quoting, const Value *raw, const Value **out,
                             Error *err) {
    *out = raw;
    if (quoting == QUOTING_OWN || value_is_none(raw))
        return true;
    if (quoting == QUOTING_MANIFEST && raw->kind == VALUE_STRING)
        return render_manifest(job, raw, out, err);
    /* In a structure, each string already is one value. */
    bool is_structure = raw->kind != VALUE_STRING && quoting != QUOTING_TEXT;
    Rendering rendering = {job, is_structure ? QUOTING_VALUE : quoting};
    if (plan_has_template(raw) &&
        !plan_map_scalars(job->arena, raw, (ScalarMapper){render_scalar, &rendering}, out, err))
        return false;
    if (quoting == QUOTING_MANIFEST)
        *out = list_wrap(job->arena, *out);
    return true;
}

bool job_render(Job *job, const Value **out, Error *err) {
    const PlanAction *action = job->inside->action;
    Value *rendered = map_new(job->arena);
    for (size_t i = 0; i < action->parameters->count; i++) {
        MapEntry entry = action->parameters->entries[i];
        if (!render_parameter(job, executor_quoting(action->executor, entry.key->text), entry.value,
                              &entry.value, err))
            return fail_context(err, "%s", entry.key->text.ptr);
        map_put(job->arena, rendered, entry.key, entry.value);
    }
    *out = rendered;
    return true;
}
