#include "report/result.h"

#include "base/builtin.h"
#include "config/config.h"
#include "value/convert.h"
#include "value/json.h"
#include "value/yaml.h"

enum { SHOW_ALL_VERBOSITY = 3, WIDEST_INDENT = 9 };

SETTING(result_format) = {
    .name = "result_format",
    .plugin = "callback.default",
    .env = WORDS("ANSIBLE_CALLBACK_RESULT_FORMAT"),
    .ini = WORDS("defaults.callback_result_format"),
    .fallback = "json",
    .choices = WORDS("json", "yaml"),
    .summary = "How results are written.",
};

SETTING(pretty_results) = {
    .name = "pretty_results",
    .plugin = "callback.default",
    .type = SETTING_BOOL,
    .env = WORDS("ANSIBLE_CALLBACK_FORMAT_PRETTY"),
    .ini = WORDS("defaults.callback_format_pretty"),
    .summary = "Favour reading: indent JSON, and tidy YAML's text. By default only YAML does.",
};

SETTING(result_indentation) = {
    .name = "result_indentation",
    .plugin = "callback.default",
    .type = SETTING_INT,
    .env = WORDS("ANSIBLE_CALLBACK_RESULT_INDENTATION"),
    .ini = WORDS("defaults.callback_result_indentation"),
    .fallback = "4",
    .summary = "The spaces by which each level of a result is indented.",
};

bool task_is_one_of(const TaskInfo *task, const char *const *actions) {
    Str name = task->action;
    return str_is_one_of(builtin_name(name), actions);
}

Str pos_path(Arena *arena, Pos pos) {
    return pos.file ? str_format(arena, "%s:%u", pos.file, pos.line) : S("");
}

Color status_color(Status status) {
    static const Color colors[] = {
        [STATUS_OK] = COLOR_OK,
        [STATUS_CHANGED] = COLOR_CHANGED,
        [STATUS_SKIPPED] = COLOR_SKIP,
        [STATUS_FAILED] = COLOR_ERROR,
        [STATUS_UNREACHABLE] = COLOR_UNREACHABLE,
    };
    return colors[status];
}

static void remove_all(Value *map, const char *const *keys) {
    for (; *keys; keys++)
        map_remove_c(map, *keys);
}

Value *result_visible(const Reader *reader, const Event *event) {
    Value *visible = map_new(reader->scratch);
    for (size_t i = 0; i < map_count(event->result); i++) {
        MapEntry entry = event->result->entries[i];
        if (!str_starts_with(value_text(entry.key), S("_ansible_")))
            map_put(reader->scratch, visible, entry.key, entry.value);
    }
    remove_all(visible, WORDS("failed", "skipped", "exception", "warnings", "deprecations"));
    if (reader->options->verbosity < SHOW_ALL_VERBOSITY)
        remove_all(visible, WORDS("invocation", "diff"));
    return visible;
}

Value *result_brief(const Reader *reader, const Event *event) {
    Value *brief = result_visible(reader, event);
    if (!task_is_one_of(event->task, WORDS("debug")))
        return brief;
    const Value *message = map_get(brief, "msg");
    if (message) {
        brief = map_new(reader->scratch);
        map_set(reader->scratch, brief, "msg", message);
    }
    remove_all(brief, WORDS("changed", "invocation", "skip_reason", "ansible_loop_var"));
    return brief;
}

/* Keys of different types have no order, so they keep the one that they have. */
void result_write_json(Buf *out, const Value *result, const char *indent) {
    SCRATCH(scratch);
    Error err = {.arena = scratch};
    size_t start = out->len;
    JsonStyle style = {.indent = indent, .sort_keys = true, .keep_unicode = true};
    if (json_write(out, result, &style, &err))
        return;
    out->len = start;
    style.sort_keys = false;
    if (json_write(out, result, &style, &err))
        return;
    out->len = start;
    value_write_repr(out, result);
}

static const Value *without_repeated_lines(Arena *arena, const Value *result) {
    static const char *const streams[][2] = {{"stdout", "stdout_lines"},
                                             {"stderr", "stderr_lines"}};
    Value *shorter = map_clone(arena, result);
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        if (map_get(result, streams[i][0]) && map_get(result, streams[i][1]))
            map_set(arena, shorter, streams[i][1], value_c_string(arena, "<omitted>"));
    return shorter;
}

static void write_yaml(Arena *arena, Buf *out, const Value *result, int indent) {
    const Value *setting = config_value(&pretty_results);
    bool pretty = value_is_none(setting) || value_truthy(setting);
    YamlStyle style = {.indent = indent, .flow = YAML_FLOW_NEVER, .readable = pretty};
    Error err = {.arena = arena};
    Buf yaml = {.arena = arena};
    if (!yaml_write(&yaml, pretty ? without_repeated_lines(arena, result) : result, &style, &err)) {
        value_write_repr(out, result);
        return;
    }
    for (Str rest = buf_str(&yaml), line; str_next_line(&rest, &line);) {
        buf_add_char(out, '\n');
        buf_repeat(out, ' ', line.len ? (size_t)indent : 0);
        buf_add(out, line);
    }
}

void result_write(const Reader *reader, Buf *out, const Value *result, Layout layout) {
    int indent = (int)MIN(MAX(config_int(&result_indentation), 0), WIDEST_INDENT);
    if (layout == LAYOUT_YAML || str_is(value_text(config_value(&result_format)), "yaml"))
        write_yaml(reader->scratch, out, result, indent);
    else if (layout == LAYOUT_INDENTED || config_bool(&pretty_results) ||
             reader->options->verbosity >= SHOW_ALL_VERBOSITY)
        result_write_json(out, result, str_format(reader->scratch, "%*s", indent, "").ptr);
    else
        result_write_json(out, result, NULL);
}

Str result_message(Arena *arena, const Value *result) {
    for (const char *const *key = WORDS("msg", "reason", "censored", "stderr"); *key; key++)
        if (value_truthy(map_get(result, *key)))
            return value_to_str(arena, map_get(result, *key));
    return S("Unknown error.");
}

void result_show_error(const Reader *reader, const Event *event, DisplayStream stream) {
    /* The source line of a task under `no_log` may hold what it hides. */
    if (event->looped || map_get(event->result, "censored"))
        return;
    Str message = result_message(reader->scratch, event->result);
    /* The task itself ran, but what it includes could not be loaded. */
    if (!map_get(event->result, "msg") &&
        task_is_one_of(event->task, WORDS("include_role", "include_tasks"))) {
        display_error(DISPLAY_ERR, message, event->pos);
        return;
    }
    const char *culprit = "Module failed: ";
    if (event->pos.file || event->status == STATUS_UNREACHABLE)
        culprit = "";
    else if (task_is_one_of(event->task, WORDS("assert", "debug", "fail")))
        culprit = "Action failed: ";
    if (!str_starts_with(message, S("Task failed")))
        message = str_format(reader->scratch, "Task failed: %s%s", culprit, message.ptr);
    display_error(stream, message, event->pos.file ? event->pos : event->task->pos);
}
