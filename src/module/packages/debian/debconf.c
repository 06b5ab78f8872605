/* Reads debconf's own files, and starts debconf only to set an answer. */
#include "base/file.h"
#include "module/packages/deb.h"
#include "module/packages/tool.h"
#include "value/convert.h"

#define OMITTED "(password omitted)"

enum { TYPE_BOOLEAN, TYPE_MULTISELECT, TYPE_PASSWORD, TYPE_SEEN };

static const char *const type_names[] = {"boolean", "multiselect", "password", "seen",
                                         "error",   "note",        "select",   "string",
                                         "text",    "title",       NULL};

typedef struct {
    const char *name, *question;
    int vtype;
    const Value *value;
    bool unseen;
} Debconf;

/* The questions that one package owns, each with its answer. */
typedef struct {
    Value *shown;  /* without the passwords */
    Value *actual; /* never part of a result */
    Value *seen;   /* "true" or "false" */
} Answers;

/* Only one space follows the colon, and a line break is written as "\n". */
static Str exact_field(Arena *arena, Str record, Str start) {
    for (Str line; str_next_line(&record, &line);)
        if (str_take_prefix(&line, start))
            return str_replace(arena, line, S("\\n"), S("\n"));
    return (Str){0};
}

static bool field_lists(Arena *arena, Str record, Str field, Str item) {
    return strlist_has(str_split(arena, deb_field(record, field), S(", ")), item);
}

static Str default_answer(Arena *arena, Str templates, Str record) {
    Str start = str_format(arena, "Name: %.*s\n", STR_ARG(deb_field(record, S("Template"))));
    Str rest = str_skip(templates, str_find(templates, start));
    Package template;
    return deb_next_package(&rest, &template) ? exact_field(arena, template.record, S("Default: "))
                                              : (Str){0};
}

static void read_answers(Arena *arena, Str database, bool secret, Str owner, Answers *answers) {
    Str templates = {0};
    for (Package question; deb_next_package(&database, &question);) {
        Str record = question.record, name = deb_field(record, S("Name"));
        if (!field_lists(arena, record, S("Owners"), owner))
            continue;
        Str answer = exact_field(arena, record, S("Value: "));
        if (!answer.ptr && !templates.ptr)
            templates = file_read_optional(arena, "/var/cache/debconf/templates.dat");
        if (!answer.ptr)
            answer = default_answer(arena, templates, record);
        map_set_str(arena, answers->actual, name, value_string(arena, answer));
        map_set_str(arena, answers->shown, name, value_string(arena, secret ? S(OMITTED) : answer));
        bool seen = field_lists(arena, record, S("Flags"), S("seen"));
        map_set_str(arena, answers->seen, name, value_c_string(arena, seen ? "true" : "false"));
    }
}

static Str sorted_choices(Arena *arena, StrList choices) {
    strlist_sort(choices);
    return str_join(arena, choices, S(", "));
}

static bool answer_text(Arena *arena, const Debconf *wanted, Str *text, Error *err) {
    const Value *value = wanted->value;
    *text = value_to_str(arena, value);
    if (wanted->vtype == TYPE_BOOLEAN || wanted->vtype == TYPE_SEEN)
        *text = str_ascii_lower(arena, *text);
    if (wanted->vtype == TYPE_MULTISELECT && value_is(value, VALUE_LIST)) {
        StrList choices = {0};
        for (size_t i = 0; i < value->count; i++) {
            if (!value_is(value->items[i], VALUE_STRING))
                return fail(err, "Invalid value provided for 'multiselect': %s is not text",
                            value_to_repr(arena, value->items[i]).ptr);
            vec_push(arena, &choices, value->items[i]->text);
        }
        *text = sorted_choices(arena, choices);
    }
    /* debconf reads lines, so anything after a line break would answer another question. */
    *text = str_trim(*text);
    return !(str_has_byte(*text, '\n') || str_ends_with(*text, S("\\"))) ||
           fail(err, "value cannot hold a line break or end in a backslash");
}

static bool is_answered(Arena *arena, const Debconf *wanted, const Answers *answers, Str answer) {
    const Value *known = wanted->vtype == TYPE_SEEN ? answers->seen : answers->actual;
    const Value *current = map_get(known, wanted->question);
    if (current && wanted->vtype == TYPE_MULTISELECT && value_is(wanted->value, VALUE_LIST))
        return str_equal(sorted_choices(arena, str_split(arena, current->text, S(", "))), answer);
    return current && str_equal(current->text, answer);
}

static bool is_one_word(const char *text) {
    return *text && *text != '#' && !strpbrk(text, " \t\r\n");
}

static void report_change(Task *task, const Debconf *wanted, const Value *before, Str answer) {
    Arena *arena = task->arena;
    const Value *old = map_get(before, wanted->question);
    const Value *shown = value_string(
        arena, wanted->vtype == TYPE_PASSWORD ? S("VALUE_SPECIFIED_IN_NO_LOG_PARAMETER") : answer);
    Value *previous = map_new(arena), *current = map_new(arena), *after = map_clone(arena, before);
    map_set(arena, previous, wanted->question, old ? old : value_c_string(arena, ""));
    map_set(arena, current, wanted->question, shown);
    map_update(arena, after, current);
    task_set(task, "previous", previous);
    task_set(task, "current", current);
    task_diff_entry(task, diff_entry_new(arena, before, after));
    task_changed(task);
}

static bool set_answer(Task *task, const Debconf *wanted, Str answer, Error *err) {
    Program program = {.argv = WORDS("debconf-set-selections", wanted->unseen ? "-u" : NULL),
                       .input = str_format(task->arena, "%s %s %s %.*s\n", wanted->name,
                                           wanted->question, type_names[wanted->vtype],
                                           STR_ARG(answer))};
    Outcome outcome;
    if (!tool_try(task, &debian_tool, PACKAGE_LOCK_SECONDS, program, &outcome, err))
        return false;
    if (wanted->vtype == TYPE_PASSWORD && answer.len)
        outcome.err = str_replace(task->arena, outcome.err, answer, S("********"));
    task_set_text(task, "msg", outcome.err);
    return outcome.status == 0 || tool_fail(task, "debconf-set-selections failed", &outcome, err);
}

static bool debconf_apply(Task *task, const void *args, Error *err) {
    const Debconf *wanted = args;
    Arena *arena = task->arena;
    Answers answers = {map_new(arena), map_new(arena), map_new(arena)};
    Str database, answer;
    if (!file_read(arena, "/var/cache/debconf/config.dat", &database, err))
        return false;
    read_answers(arena, database, false, str_from(wanted->name), &answers);
    read_answers(arena, file_read_optional(arena, "/var/cache/debconf/passwords.dat"), true,
                 str_from(wanted->name), &answers);
    /* The question's template may have another type than the task thinks. */
    if (wanted->vtype == TYPE_PASSWORD && map_get(answers.shown, wanted->question))
        map_set(arena, answers.shown, wanted->question, value_c_string(arena, OMITTED));
    task_set_string(task, "msg", "");
    task_set(task, "current", answers.shown);
    if (!wanted->question)
        return true;
    if (!is_one_word(wanted->name) || !is_one_word(wanted->question))
        return fail(err, "name and question must each be one word");
    if (!answer_text(arena, wanted, &answer, err))
        return false;
    if (is_answered(arena, wanted, &answers, answer))
        return true;
    if (!task_in_check_mode(task) && !set_answer(task, wanted, answer, err))
        return false;
    report_change(task, wanted, answers.shown, answer);
    return true;
}

MODULE(module_debconf) = {
    .name = "debconf",
    .summary = "Answers a question that a Debian package asks, or lists its answers.",
    .notes = "It reads the databases in /var/cache/debconf. A password is never returned.",
    .flags = MODULE_CHECK | MODULE_DIFF | MODULE_AHEAD,
    .args = ARGS(ARG_STR(Debconf, name, .required = true, .aliases = WORDS("pkg"),
                         .help = "The package."),
                 ARG_STR(Debconf, question, .aliases = WORDS("selection", "setting"),
                         .needs = WORDS("vtype", "value"), .help = "The question's name."),
                 ARG_CHOICE(Debconf, vtype, .choices = type_names,
                            .needs = WORDS("question", "value"), .help = "The question's type."),
                 ARG_ANY(Debconf, value, .unlogged = true, .aliases = WORDS("answer"),
                         .needs = WORDS("question", "vtype"),
                         .help = "The answer; for multiselect it may be a list."),
                 ARG_BOOL(Debconf, unseen, .fallback = "no",
                          .help = "Lets the question still be asked, with this as its default.")),
    .args_size = sizeof(Debconf),
    .apply = debconf_apply,
};
