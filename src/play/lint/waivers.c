/* `# noqa: RULE` comments. The YAML parser drops comments, so they are read from the lines. */
#include "base/path.h"
#include "play/lint/linter.h"

bool line_waives(Str line, const Rule *rule) {
    for (Str before; str_cut(line, S("#"), &before, &line);) {
        Str rest = str_trim_start(line), word;
        if (!str_take_prefix(&rest, S("noqa")))
            continue;
        SCRATCH(scratch);
        rest = str_replace(scratch, str_replace(scratch, rest, S(":"), S(" ")), S(","), S(" "));
        while (str_next_word(&rest, &word) && word.ptr[0] != '#')
            if (str_is(word, rule->name))
                return true;
    }
    return false;
}

/* Counts from 1. Absent outside the file. */
static Str line_at(const Value *lines, size_t number) {
    return number && number <= lines->count ? lines->items[number - 1]->text : (Str){0};
}

static size_t indent_of(Str line) {
    return line.len - str_trim_start(line).len;
}

static bool is_comment(Str line) {
    return str_starts_with(str_trim_start(line), S("#"));
}

static bool opens_steps(Str keyed) {
    Str key, rest;
    Keyword keyword;
    return str_cut(keyed, S(":"), &key, &rest) && keyword_find(key, ON_PLAY | ON_BLOCK, &keyword) &&
           keyword_holds_steps(keyword);
}

/* The line of the dash, where that stands alone, and the comments directly above. */
static bool preamble_waives(const Value *lines, Pos start, const Rule *rule) {
    for (size_t number = start.line - 1; number; number--) {
        Str line = line_at(lines, number), rest = str_trim_start(line);
        bool has_dash = str_take_prefix(&rest, S("-"));
        if (indent_of(line) >= start.column - 1 ||
            !(is_comment(line) || (has_dash && is_comment(rest))))
            return false;
        if (line_waives(line, rule))
            return true;
    }
    return false;
}

/* The lines of the mapping that starts there, without those of the steps inside it. */
static bool step_waives(const Value *lines, Pos start, const Rule *rule) {
    size_t margin = start.column - 1;
    bool in_steps = false;
    for (size_t number = start.line; number <= lines->count; number++) {
        Str line = line_at(lines, number), keyed = str_skip(line, margin);
        size_t indent = number == start.line ? margin : indent_of(line);
        bool is_code = str_trim(line).len && !is_comment(line);
        if (is_code && indent < margin)
            break;
        bool is_key = is_code && indent == margin && !str_starts_with(keyed, S("-"));
        in_steps = is_key ? opens_steps(keyed) : in_steps;
        if (indent >= margin && (is_key || !in_steps) && line_waives(line, rule))
            return true;
    }
    return preamble_waives(lines, start, rule);
}

/* A finding inside a block of text cannot have a comment on its own line. */
static bool value_waives(const Value *lines, Pos pos, const Rule *rule) {
    size_t margin = SIZE_MAX;
    for (size_t number = pos.line; number && margin; number--) {
        Str line = line_at(lines, number);
        if (!str_trim(line).len || indent_of(line) >= margin)
            continue;
        if (line_waives(line, rule))
            return true;
        margin = indent_of(line);
    }
    return false;
}

/* A play is read once, however many findings it holds. */
static bool remembered_step_waives(Linter *linter, Pos start, const Rule *rule) {
    SCRATCH(scratch);
    Str key = str_format(scratch, "%s %s", rule->name, pos_key(scratch, start).ptr);
    const Value *known = map_get_str(linter->waivers, key);
    if (!known) {
        known = value_bool(step_waives(linter_lines(linter, start.file), start, rule));
        map_set_str(linter->arena, linter->waivers, key, known);
    }
    return known->boolean;
}

bool is_waived(Site site, const Rule *rule, Pos pos) {
    const Value *lines = linter_lines(site.linter, pos.file);
    if (!site.step && path_is_yaml(pos.file) ? value_waives(lines, pos, rule)
                                             : line_waives(line_at(lines, pos.line), rule))
        return true;
    /* A block's or a play's comment holds for the tasks that are written inside it. */
    for (const Step *step = site.step; step && step->pos.file && step->pos.column;
         step = step->parent) {
        if (step != site.step && (step->file || step->kind == STEP_ROLE))
            break;
        if (remembered_step_waives(site.linter, step->pos, rule))
            return true;
    }
    return false;
}
