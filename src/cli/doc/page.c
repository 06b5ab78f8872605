#include "cli/doc/page.h"

#include "base/wrap.h"

enum { WIDTH = 100, LIST_COLUMN = 46, PARAMETER_COLUMN = 26, INDENT = 2 };

static StrList word_list(Arena *arena, const char *const *words) {
    StrList list = {0};
    for (; words && *words; words++)
        vec_push(arena, &list, str_from(*words));
    return list;
}

static void add_words(Buf *out, const char *label, const char *const *words) {
    if (words && *words)
        buf_format(out, " %s: `%s`.", label,
                   str_join(out->arena, word_list(out->arena, words), S("`, `")).ptr);
}

static Str describe_topic(Arena *arena, const Topic *topic) {
    Buf text = {.arena = arena};
    buf_format(&text, "%s %s", topic->summary, str_join(arena, topic->notes, S(" ")).ptr);
    text.len = str_trim_end(buf_str(&text)).len;
    add_words(&text, "Also called", topic->aliases);
    return str_trim(buf_str(&text));
}

static Str describe_parameter(Arena *arena, const Parameter *parameter) {
    Buf text = {.arena = arena};
    buf_add_c(&text, parameter->help);
    buf_add_c(&text, parameter->required ? " Required." : "");
    add_words(&text, "Choices", parameter->choices);
    if (str_from(parameter->fallback).len)
        add_words(&text, "Default", WORDS(parameter->fallback));
    add_words(&text, "Also called", parameter->aliases);
    return str_trim(buf_str(&text));
}

void page_write_entry(Buf *out, const Topic *topic) {
    buf_format(out, "%-*s %s\n", LIST_COLUMN, topic->full_name, topic->summary);
}

void page_write_text(Buf *out, const Topic *topic) {
    SCRATCH(scratch);
    buf_format(out, "%s\n\n", topic->full_name);
    wrap_entry(out, S(""), describe_topic(scratch, topic), INDENT, WIDTH);
    if (topic->parameters.count)
        buf_add_c(out, "\nparameters:\n");
    for (size_t i = 0; i < topic->parameters.count; i++) {
        const Parameter *parameter = &topic->parameters.items[i];
        Str term = parameter->type
                       ? str_format(scratch, "%s (%s)", parameter->name, parameter->type)
                       : str_from(parameter->name);
        wrap_entry(out, term, describe_parameter(scratch, parameter), PARAMETER_COLUMN, WIDTH);
    }
    buf_add_char(out, '\n');
}

void page_write_snippet(Buf *out, const Topic *topic) {
    SCRATCH(scratch);
    buf_format(out, "- name: Use %s\n  %s:\n", topic->name, topic->full_name);
    for (size_t i = 0; i < topic->parameters.count; i++) {
        const Parameter *parameter = &topic->parameters.items[i];
        buf_format(out, "    %-*s # %.*s\n", PARAMETER_COLUMN,
                   str_format(scratch, "%s:", parameter->name).ptr,
                   STR_ARG(describe_parameter(scratch, parameter)));
    }
    buf_add_char(out, '\n');
}

static void write_parameter_table(Buf *out, const Topic *topic) {
    SCRATCH(scratch);
    buf_add_c(out, "\n| Parameter | Type | Meaning |\n|---|---|---|\n");
    for (size_t i = 0; i < topic->parameters.count; i++) {
        const Parameter *parameter = &topic->parameters.items[i];
        Str meaning =
            str_replace(scratch, describe_parameter(scratch, parameter), S("|"), S("\\|"));
        buf_format(out, "| `%s` | %s | %s |\n", parameter->name,
                   parameter->type ? parameter->type : "", meaning.ptr);
    }
}

void page_write_markdown(Buf *out, const Topic *topic) {
    SCRATCH(scratch);
    Str name = str_from(topic->full_name);
    str_take_prefix(&name, S("ansible.builtin."));
    buf_format(out, "\n## %s\n\n%.*s\n", name.ptr, STR_ARG(describe_topic(scratch, topic)));
    if (!topic->parameters.count)
        return;
    if (topic->parameters.items[0].help) {
        write_parameter_table(out, topic);
        return;
    }
    for (size_t i = 0; i < topic->parameters.count; i++)
        buf_format(out, "%s `%s`%s", i ? "," : "Parameters:", topic->parameters.items[i].name,
                   topic->parameters.items[i].required ? " (required)" : "");
    buf_add_c(out, ".\n");
}

static void set_words(Arena *arena, Value *map, const char *key, const char *const *words) {
    if (words && *words)
        map_set(arena, map, key, list_of_strings(arena, word_list(arena, words)));
}

static Value *parameter_value(Arena *arena, const Parameter *parameter) {
    Value *option = map_new(arena);
    set_words(arena, option, "description", WORDS(parameter->help));
    set_words(arena, option, "aliases", parameter->aliases);
    set_words(arena, option, "choices", parameter->choices);
    map_set(arena, option, "required", value_bool(parameter->required));
    if (parameter->type)
        map_set(arena, option, "type", value_c_string(arena, parameter->type));
    if (parameter->fallback)
        map_set(arena, option, "default", value_c_string(arena, parameter->fallback));
    return option;
}

Value *page_value(Arena *arena, const Topic *topic) {
    Value *page = map_new(arena), *doc = map_new(arena), *options = map_new(arena);
    for (size_t i = 0; i < topic->parameters.count; i++) {
        const Parameter *parameter = &topic->parameters.items[i];
        map_set(arena, options, parameter->name, parameter_value(arena, parameter));
    }
    map_set(arena, doc, "name", value_c_string(arena, topic->name));
    map_set(arena, doc, "plugin_name", value_c_string(arena, topic->full_name));
    map_set(arena, doc, "short_description", value_c_string(arena, topic->summary));
    map_set(arena, doc, "notes", list_of_strings(arena, topic->notes));
    map_set(arena, doc, "options", options);
    set_words(arena, doc, "aliases", topic->aliases);
    map_set(arena, page, "doc", doc);
    return page;
}
