/* Findings as text and as JSON. */
#include "base/path.h"
#include "play/lint/output/output.h"
#include "play/lint/rule.h"

const char *shown_path(Arena *arena, const char *path) {
    Str rest = str_from(path);
    str_take_prefix(&rest, str_from(path_join(arena, path_absolute(arena, "."), "")));
    return rest.ptr;
}

void finding_show(DisplayStream stream, const Finding *finding) {
    SCRATCH(scratch);
    Pos pos = finding->pos;
    const Span spans[] = {
        {COLOR_NONE,
         str_format(scratch, "%s:%u:%u: ", shown_path(scratch, pos.file), pos.line, pos.column)},
        {finding->is_warning ? COLOR_WARN : COLOR_ERROR,
         str_from(severity_name(finding->is_warning))},
        {COLOR_NONE, str_format(scratch, ": %s [%s]\n    fix: %s",
                                str_replace(scratch, finding->reason, S("\n"), S(" ")).ptr,
                                finding->rule->name, finding->fix.ptr)},
    };
    display_spans(stream, spans, COUNT_OF(spans));
}

void verdict_show(const Verdict *verdict) {
    SCRATCH(scratch);
    display_hold(true);
    for (size_t i = 0; i < verdict->findings.count; i++)
        finding_show(DISPLAY_OUT, &verdict->findings.items[i]);
    display_hold(false);
    display_flush();
    Str counts = str_format(scratch, "%zu error%s and %zu warning%s", verdict->errors,
                            plural(verdict->errors), verdict->warnings, plural(verdict->warnings));
    display_line(DISPLAY_ERR, COLOR_NONE,
                 str_format(scratch, "%s in %zu file%s.",
                            verdict->findings.count ? counts.ptr : "No findings", verdict->files,
                            plural(verdict->files)));
}

const Value *verdict_json(Arena *arena, const Verdict *verdict) {
    Value *list = list_new(arena);
    for (size_t i = 0; i < verdict->findings.count; i++) {
        const Finding *finding = &verdict->findings.items[i];
        Value *item = map_new(arena);
        map_set(arena, item, "file", value_c_string(arena, shown_path(arena, finding->pos.file)));
        map_set(arena, item, "line", value_int(arena, finding->pos.line));
        map_set(arena, item, "column", value_int(arena, finding->pos.column));
        map_set(arena, item, "rule", value_c_string(arena, finding->rule->name));
        map_set(arena, item, "severity", value_c_string(arena, severity_name(finding->is_warning)));
        map_set(arena, item, "reason", value_string(arena, finding->reason));
        map_set(arena, item, "fix", value_string(arena, finding->fix));
        list_push(arena, list, item);
    }
    return list;
}
