#include "cli/resource/confirm.h"

#include "base/terminal.h"
#include "cli/resource/outcome.h"
#include "report/display.h"

typedef struct {
    Arena *arena;
    const LiveAction *action;
    ConfirmOptions options;
} Dialogue;

static bool ask(Arena *arena, Error *err) {
    Str answer;
    if (!terminal_ask(arena, "Apply this? [y/N] ", false, &answer, err))
        return fail_context(err, "not applied (--yes applies without asking)");
    return str_is_one_of(str_ascii_lower(arena, str_trim(answer)), WORDS("y", "yes")) ||
           fail_usage(err, "not applied: the answer was not yes");
}

static bool show_and_ask(void *context, const LivePreview *preview, bool is_revision, Error *err) {
    const Dialogue *dialogue = context;
    Arena *arena = dialogue->arena;
    const char *subject = object_describe(arena, preview->source);
    if (is_revision)
        display_line(DISPLAY_ERR, COLOR_NONE,
                     str_format(arena, "%s changed meanwhile, and so did the result.", subject));
    display_line(
        DISPLAY_ERR, COLOR_NONE,
        str_format(arena, "Dry run of %.*s on %s:", STR_ARG(dialogue->action->action), subject));
    Buf changes = {.arena = arena};
    for (size_t i = 0; i < preview->operations.count; i++)
        if (!outcome_write_change(&changes, preview->source, preview->operations.items[i], err))
            return false;
    display_line(dialogue->options.format ? DISPLAY_ERR : DISPLAY_OUT, COLOR_NONE,
                 buf_str(&changes));
    return dialogue->options.skip_question || ask(arena, err);
}

static bool print_preview(const Dialogue *dialogue, LivePreview preview, Error *err) {
    ActionRequest request = {.object = preview.source, .action = dialogue->action->action};
    return outcome_print(dialogue->arena, request, preview.operations, dialogue->options.format,
                         err);
}

static bool print_result(const Dialogue *dialogue, LiveResult result, Error *err) {
    Str format = str_from(dialogue->options.format);
    if (!result.written.count || str_is(format, "patch"))
        return print_preview(dialogue, result.preview, err);
    if (format.len)
        return print_preview(dialogue, (LivePreview){result.preview.source, result.written}, err);
    for (size_t i = 0; i < result.written.count; i++) {
        Operation operation = result.written.items[i];
        display_line(DISPLAY_OUT, COLOR_NONE,
                     str_format(dialogue->arena, "%s %s",
                                object_describe(dialogue->arena, operation.object),
                                operation.kind == OPERATION_CREATE ? "created" : "patched"));
    }
    return true;
}

bool confirm_and_run(Arena *arena, LiveAction action, ConfirmOptions options, Error *err) {
    Dialogue dialogue = {arena, &action, options};
    action.approve = show_and_ask;
    action.context = &dialogue;
    LiveResult result;
    if (options.dry_run)
        return live_preview(arena, &action, &result.preview, err) &&
               print_preview(&dialogue, result.preview, err);
    return live_run(arena, &action, &result, err) && print_result(&dialogue, result, err);
}
