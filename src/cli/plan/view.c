#include "cli/plan/view.h"

#include "base/interrupt.h"
#include "base/shell.h"
#include "cli/plan/session.h"
#include "cli/plan/tree.h"

enum { TAIL_BYTES = 2000, FINAL_TREE_ROWS = 200 };
static const double FRAME_SECONDS = 0.1;

/* The end of a running action's log, which is shown if it fails. */
typedef struct {
    size_t index; /* NO_ACTION if it is free */
    Buf text;
} Tail;

typedef struct {
    Spectator spectator;
    Arena *arena;
    ViewOptions options;
    bool is_live, has_news;
    double drawn_at;
    Seen *seen; /* made once the plan is known */
    VEC(Tail) tails;
} View;

static Seen *seen_of(View *view, const PlanState *state) {
    if (!view->seen)
        view->seen = arena_array(view->arena, Seen, state->plan->actions.count);
    return view->seen;
}

static Tail *find_tail(const View *view, size_t index) {
    for (size_t i = 0; i < view->tails.count; i++)
        if (view->tails.items[i].index == index)
            return &view->tails.items[i];
    return NULL;
}

static void keep_in_tail(View *view, size_t index, Str text) {
    if (!find_tail(view, index) && !find_tail(view, NO_ACTION))
        vec_push(view->arena, &view->tails, ((Tail){NO_ACTION, {.arena = view->arena}}));
    Tail *tail = find_tail(view, find_tail(view, index) ? index : NO_ACTION);
    tail->index = index;
    buf_add(&tail->text, str_skip(text, text.len - MIN(text.len, TAIL_BYTES + 1)));
    Str kept = buf_str(&tail->text), dropped;
    while (kept.len > TAIL_BYTES)
        str_next_line(&kept, &dropped);
    if (kept.len)
        memmove(tail->text.ptr, kept.ptr, kept.len);
    tail->text.len = kept.len;
}

static void view_logged(Spectator *spectator, const PlanState *state, size_t index, Str text) {
    SCRATCH(scratch);
    View *view = (View *)spectator;
    if (view->options.shows_logs)
        show_prefixed(str_format(scratch, "%s | ", state->plan->actions.items[index].name.ptr).ptr,
                      text);
    else
        keep_in_tail(view, index, text);
}

static void show_line(const View *view, const PlanState *state, Change change) {
    SCRATCH(scratch);
    const ActionRecord *record = &state->actions[change.index];
    Str message = change.is_unchanged ? S("unchanged") : record->message;
    Str elapsed = action_elapsed(scratch, record);
    bool is_timed = elapsed.len && plan_status_is_final(record->status) && !change.is_unchanged &&
                    !view->options.dry_run;
    Buf detail = {.arena = scratch};
    buf_format(&detail, " %s%s%s", state->plan->actions.items[change.index].name.ptr,
               message.len ? ": " : "", message.ptr);
    if (is_timed)
        buf_format(&detail, " (%s)", elapsed.ptr);
    Span spans[] = {{plan_status_color(record->status),
                     str_format(scratch, "%-11s", plan_status_names[record->status])},
                    {COLOR_NONE, buf_str(&detail)}};
    display_spans(DISPLAY_OUT, spans, COUNT_OF(spans));
    show_prefixed("    ", change.diff);
}

static void show_how_to_approve(const View *view, const PlanState *state, size_t index) {
    SCRATCH(scratch);
    show_prefixed("    to go on: ",
                  str_format(scratch, "muster plan approve %s %s%s", state->plan->name.ptr,
                             shell_quote(scratch, state->plan->actions.items[index].name).ptr,
                             view->options.service_options.ptr));
}

static void view_changed(Spectator *spectator, const PlanState *state, Change change) {
    View *view = (View *)spectator;
    const ActionRecord *record = &state->actions[change.index];
    if (change.is_repeated || (record->status == PLAN_PENDING && !record->message.len))
        return;
    bool asks = record->status == PLAN_WAITING && !record->retry_at;
    seen_of(view, state)[change.index] = change.is_unchanged ? SEEN_UNCHANGED : SEEN_CHANGING;
    view->has_news = true;
    if (!view->is_live || asks || record->status == PLAN_FAILED)
        show_line(view, state, change);
    if (asks)
        show_how_to_approve(view, state, change.index);
    Tail *tail = record->status == PLAN_RUNNING ? NULL : find_tail(view, change.index);
    if (!tail)
        return;
    if (record->status == PLAN_FAILED)
        show_prefixed("    | ", buf_str(&tail->text));
    tail->index = NO_ACTION;
    tail->text.len = 0;
}

static double view_refresh(Spectator *spectator, const PlanState *state) {
    SCRATCH(scratch);
    View *view = (View *)spectator;
    double now = monotonic_seconds();
    if (view->is_live && now >= view->drawn_at + FRAME_SECONDS) {
        TreeLines lines =
            tree_draw(scratch, state, seen_of(view, state), MAX(display_rows(), 3) - 2);
        display_panel(lines.items, lines.count);
        view->drawn_at = now;
        view->has_news = false;
    }
    display_flush();
    /* Without news only the times move on. */
    return !view->is_live ? 0 : view->has_news ? FRAME_SECONDS : 1;
}

static Str summarize_dry_run(Arena *arena, const PlanState *state) {
    size_t pending = 0;
    for (size_t i = 0; i < state->plan->actions.count; i++)
        pending += state->actions[i].status == PLAN_PENDING;
    return str_format(arena, "dry run: %zu of %zu actions would or may run", pending,
                      state->plan->actions.count);
}

static void view_concluded(Spectator *spectator, const PlanState *state) {
    SCRATCH(scratch);
    View *view = (View *)spectator;
    const PlanRecord *record = &state->record;
    TreeLines lines = view->is_live
                          ? tree_draw(scratch, state, seen_of(view, state), FINAL_TREE_ROWS)
                          : (TreeLines){0};
    view_close(spectator);
    for (size_t i = 0; i < lines.count; i++)
        display_line(DISPLAY_OUT, lines.items[i].color, lines.items[i].text);
    Str outcome = view->options.dry_run && record->status == PLAN_SUCCEEDED
                      ? summarize_dry_run(scratch, state)
                      : str_from(plan_status_names[record->status]);
    bool goes_on =
        view->options.watch && record->status != PLAN_FAILED && record->status != PLAN_CANCELLED;
    display_line(DISPLAY_OUT, plan_status_color(record->status),
                 str_format(scratch, "%s: %s%s%s%s", state->plan->name.ptr, outcome.ptr,
                            record->message.len ? ": " : "", record->message.ptr,
                            goes_on ? "; watching for drift" : ""));
}

Spectator *view_new(Arena *arena, const ViewOptions *options) {
    View *view = arena_one(arena, View);
    *view = (View){{view_changed, view_logged, view_refresh, view_concluded},
                   arena,
                   *options,
                   .is_live = display_is_live() && !options->dry_run};
    display_hold(true);
    return &view->spectator;
}

void view_close(Spectator *spectator) {
    ((View *)spectator)->is_live = false;
    display_panel(NULL, 0);
}
