#include "report/recap.h"

#include "base/utf8.h"
#include "config/config.h"
#include "report/result.h"

enum { HOST_WIDTH = 26 };

SETTING(show_custom_stats) = {
    .name = "SHOW_CUSTOM_STATS",
    .type = SETTING_BOOL,
    .env = WORDS("ANSIBLE_SHOW_CUSTOM_STATS"),
    .ini = WORDS("defaults.show_custom_stats"),
    .fallback = "false",
    .summary = "Show the figures of `set_stats` after the recap.",
};

static Span count_span(Arena *arena, const char *name, unsigned count, Color color) {
    return (Span){count ? color : COLOR_NONE, str_format(arena, " %s=%-4u", name, count)};
}

static void show_tally(Arena *arena, const Tally *tally) {
    Color color = tally->failed || tally->unreachable ? COLOR_ERROR
                  : tally->changed                    ? COLOR_CHANGED
                                                      : COLOR_OK;
    int padding = HOST_WIDTH - (int)MIN(utf8_length(tally->host), (size_t)HOST_WIDTH);
    Span spans[] = {
        {color, tally->host},
        {COLOR_NONE, str_format(arena, "%*s :", padding, "")},
        count_span(arena, "ok", tally->ok, COLOR_OK),
        count_span(arena, "changed", tally->changed, COLOR_CHANGED),
        count_span(arena, "unreachable", tally->unreachable, COLOR_UNREACHABLE),
        count_span(arena, "failed", tally->failed, COLOR_ERROR),
        count_span(arena, "skipped", tally->skipped, COLOR_SKIP),
        count_span(arena, "rescued", tally->rescued, COLOR_OK),
        count_span(arena, "ignored", tally->ignored, COLOR_WARN),
    };
    display_spans(DISPLAY_OUT, spans, COUNT_OF(spans));
}

void recap_show(Arena *arena, const Event *recap) {
    display_banner(S("PLAY RECAP"));
    for (size_t i = 0; i < recap->tally_count; i++)
        show_tally(arena, &recap->tallies[i]);
    display_line(DISPLAY_OUT, COLOR_NONE, S(""));
}

void recap_show_rollout(Arena *arena, const Event *recap) {
    if (!recap->rollout)
        return;
    display_banner(S("ROLLING UPDATE"));
    for (size_t i = 0; i < recap->rollout->count; i++) {
        Str stage = recap->rollout->entries[i].key->text;
        const Value *hosts = recap->rollout->entries[i].value;
        if (!hosts->count && str_is(stage, "unfinished"))
            continue;
        Buf line = {.arena = arena};
        buf_format(&line, "%s (%u):", stage.ptr, hosts->count);
        for (size_t at = 0; at < hosts->count; at++)
            buf_format(&line, "%s %s", at ? "," : "", hosts->items[at]->text.ptr);
        Color color = str_is(stage, "updated")  ? COLOR_OK
                      : str_is(stage, "failed") ? COLOR_ERROR
                                                : COLOR_WARN;
        display_line(DISPLAY_OUT, hosts->count ? color : COLOR_NONE, buf_str(&line));
    }
    display_line(DISPLAY_OUT, COLOR_NONE, S(""));
}

bool recap_wants_custom_stats(void) {
    return config_bool(&show_custom_stats);
}

static void show_stats(Arena *arena, Str owner, const Value *stats) {
    Buf json = {.arena = arena};
    result_write_json(&json, stats, " ");
    display_line(DISPLAY_OUT, COLOR_NONE,
                 str_format(arena, "\t%.*s: %s", STR_ARG(owner),
                            str_replace(arena, buf_str(&json), S("\n"), S("")).ptr));
}

void recap_show_custom_stats(Arena *arena, const Event *recap) {
    if (!map_count(recap->result))
        return;
    StrList owners = {0};
    for (size_t i = 0; i < recap->result->count; i++)
        vec_push(arena, &owners, value_text(recap->result->entries[i].key));
    strlist_sort(owners);
    display_banner(S("CUSTOM STATS:"));
    for (size_t i = 0; i < owners.count; i++)
        if (!str_is(owners.items[i], "_run"))
            show_stats(arena, owners.items[i], map_get_str(recap->result, owners.items[i]));
    if (map_get(recap->result, "_run")) {
        display_line(DISPLAY_OUT, COLOR_NONE, S(""));
        show_stats(arena, S("RUN"), map_get(recap->result, "_run"));
    }
    display_line(DISPLAY_OUT, COLOR_NONE, S(""));
}
