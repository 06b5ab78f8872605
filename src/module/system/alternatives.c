#include "base/argv.h"
#include "base/path.h"
#include "module/system/settings_file.h"

#include <fcntl.h>

enum { SELECTED, PRESENT, AUTO, ABSENT };
enum { USUAL_PRIORITY = 50 };

typedef struct {
    const char *name, *path, *link, *family;
    MaybeInt priority;
    int state;
    const Value *subcommands;
} Alternatives;

typedef struct {
    const char *name, *link, *path;
} Follower;

typedef VEC(Follower) FollowerList;

static const ArgSpec follower_args[] = {
    ARG_STR(Follower, name, .required = true),
    ARG_PATH(Follower, link, .required = true),
    ARG_PATH(Follower, path, .required = true),
    {0},
};

typedef struct {
    const char *path, *family;
    int64_t priority;
    FollowerList followers;
} Choice;

typedef struct {
    bool manual;
    const char *link, *selected; /* NULL if the group is unknown */
    VEC(Choice) choices;
} Group;

/* "" at the end of the text too. */
static const char *take_line(Arena *arena, Str *rest) {
    Str line = {0};
    return str_next_line(rest, &line) ? str_to_c(arena, line) : "";
}

/* "50", or on Red Hat "@FAMILY@50 SERVICE". */
static bool read_priority(Arena *arena, Str line, Choice *choice) {
    Str family, number;
    if (str_take_prefix(&line, S("@")) && str_cut(line, S("@"), &family, &line))
        choice->family = str_to_c(arena, family);
    return str_next_word(&line, &number) && str_to_int(number, 10, &choice->priority);
}

/* The tool's record has the mode, the link, each follower's name and link, and a blank line.
 * Then each choice has its path, its priority and one line for each follower. */
static bool group_read(Arena *arena, const char *name, Group *group, Error *err) {
    Str rest = file_read_optional(arena, path_join(arena, "/var/lib/dpkg/alternatives", name));
    if (!rest.ptr)
        rest = file_read_optional(arena, path_join(arena, "/var/lib/alternatives", name));
    if (!rest.ptr)
        return true;
    group->manual = strcmp(take_line(arena, &rest), "manual") == 0;
    group->link = take_line(arena, &rest);
    FollowerList followers = {0};
    for (const char *follower; *(follower = take_line(arena, &rest));)
        vec_push(arena, &followers, (Follower){follower, .link = take_line(arena, &rest)});
    for (const char *path; *(path = take_line(arena, &rest));) {
        Choice choice = {.path = path};
        if (!read_priority(arena, str_from(take_line(arena, &rest)), &choice))
            return fail(err, "the record of the alternatives for '%s' is damaged", name);
        for (size_t i = 0; i < followers.count; i++) {
            Follower follower = followers.items[i];
            follower.path = take_line(arena, &rest);
            if (*follower.path)
                vec_push(arena, &choice.followers, follower);
        }
        vec_push(arena, &group->choices, choice);
    }
    if (!link_read(arena, AT_FDCWD, path_join(arena, "/etc/alternatives", name), &group->selected))
        group->selected = NULL;
    return true;
}

static bool same_text(const char *a, const char *b) {
    return a && b && strcmp(a, b) == 0;
}

/* By path, or else by family, where the selected one comes first. NULL if there is none. */
static const Choice *find_choice(const Group *group, const Alternatives *wanted) {
    const Choice *found = NULL;
    for (size_t i = 0; i < group->choices.count; i++) {
        const Choice *choice = &group->choices.items[i];
        bool fits = wanted->path ? same_text(choice->path, wanted->path)
                                 : same_text(choice->family, wanted->family);
        if (fits && (!found || same_text(choice->path, group->selected)))
            found = choice;
    }
    return found;
}

static bool same_followers(FollowerList a, FollowerList b) {
    size_t shared = 0;
    for (size_t i = 0; i < a.count; i++)
        for (size_t j = 0; j < b.count; j++)
            shared += same_text(a.items[i].name, b.items[j].name) &&
                      same_text(a.items[i].link, b.items[j].link) &&
                      same_text(a.items[i].path, b.items[j].path);
    return shared == a.count && shared == b.count;
}

static bool change(Task *task, const char *const *words, Str message, Error *err) {
    Argv argv = argv_new(task->arena, "update-alternatives");
    argv_add_words(&argv, words);
    Str said = value_text(map_get(task->result, "msg"));
    task_set_text(task, "msg",
                  said.len ? str_format(task->arena, "%s %s", said.ptr, message.ptr) : message);
    return task_change_by(task, &(Program){.argv = argv.items}, err);
}

static bool ensure_installed(Task *task, const Alternatives *wanted, const Group *group,
                             const Choice *old, Error *err) {
    Arena *arena = task->arena;
    FollowerList followers = {0};
    for (size_t i = 0; i < list_count(wanted->subcommands); i++) {
        Follower follower = {0};
        const Value *given = args_to_map(arena, wanted->subcommands->items[i]);
        if (!given)
            return fail(err, "each of subcommands must be a dictionary");
        if (!args_parse(arena, "subcommands", follower_args, given, &follower, NULL, err))
            return false;
        vec_push(arena, &followers, follower);
    }
    if (old && !followers.count)
        followers = old->followers;
    int64_t priority = old ? old->priority : USUAL_PRIORITY;
    if (wanted->priority.set)
        priority = wanted->priority.value;
    if (old && priority == old->priority && same_followers(followers, old->followers))
        return true;

    const char *link = wanted->link ? wanted->link : group->link;
    if (!file_exists(wanted->path))
        return fail(err, "Specified path %s does not exist", wanted->path);
    if (!link)
        return fail(err, "Needed to install the alternative, but unable to do so as we are "
                         "missing the link");
    Argv argv = argv_new(arena, "--install", link, wanted->name, wanted->path,
                         str_format(arena, "%lld", (long long)priority).ptr);
    argv_add_option(&argv, "--family", wanted->family);
    for (const Follower *each = followers.items; followers.count--; each++)
        argv_add(&argv, "--slave", each->link, each->name, each->path);
    task_diff_field(task, "priority", old ? value_int(arena, old->priority) : NULL,
                    value_int(arena, priority));
    return change(
        task, argv.items,
        str_format(arena, "Install alternative '%s' for '%s'.", wanted->path, wanted->name), err);
}

static void diff_text_field(Task *task, const char *field, const char *before, const char *after) {
    task_diff_field(task, field, value_c_string(task->arena, before),
                    value_c_string(task->arena, after));
}

static bool alternatives_apply(Task *task, const void *args, Error *err) {
    const Alternatives *wanted = args;
    Arena *arena = task->arena;
    const char *name = wanted->name, *target = wanted->path ? wanted->path : wanted->family;
    Group group = {0};
    if (!require_plain_name("name", name, err) || !group_read(arena, name, &group, err))
        return false;
    const Choice *choice = find_choice(&group, wanted);
    task_set_string(task, "msg", "");
    if (wanted->state == ABSENT) {
        if (!choice)
            return true;
        diff_text_field(task, "state", "present", "absent");
        return change(task, WORDS("--remove", name, choice->path),
                      str_format(arena, "Remove alternative '%s' from '%s'.", target, name), err);
    }
    if (wanted->path && !ensure_installed(task, wanted, &group, choice, err))
        return false;
    if (wanted->state == SELECTED && !(choice && same_text(choice->path, group.selected))) {
        diff_text_field(task, "path", group.selected, target);
        return change(task, WORDS("--set", name, target),
                      str_format(arena, "Set alternative '%s' for '%s'.", target, name), err);
    }
    if (wanted->state != AUTO || !group.manual)
        return true;
    diff_text_field(task, "state", "selected", "auto");
    return change(task, WORDS("--auto", name),
                  str_format(arena, "Set alternative to auto for '%s'.", name), err);
}

MODULE(module_alternatives) = {
    .name = "community.general.alternatives",
    .summary = "Chooses which of several programs a common name stands for.",
    .notes = "It is tested with Debian's update-alternatives. Red Hat's, and so `family`, is not.",
    .flags = MODULE_CHECK | MODULE_DIFF | MODULE_AHEAD,
    .args = ARGS(
        ARG_STR(Alternatives, name, .required = true, .help = "The group, such as editor."),
        ARG_PATH(Alternatives, path, .or_else = WORDS("family"), .help = "The program."),
        ARG_STR(Alternatives, family, .help = "On Red Hat, the family of the program."),
        ARG_PATH(Alternatives, link, .help = "The common path; a new group needs it."),
        ARG_MAYBE_INT(Alternatives, priority,
                      .help = "The highest wins in automatic mode; a new program gets 50."),
        ARG_CHOICE(Alternatives, state, .choices = WORDS("selected", "present", "auto", "absent"),
                   .fallback = "selected",
                   .help = "Whether it is chosen, only offered, left to priority, or withdrawn."),
        ARG_LIST(Alternatives, subcommands, .aliases = WORDS("slaves"),
                 .help = "Links that follow the choice, each with a name, a link and a path.")),
    .args_size = sizeof(Alternatives),
    .apply = alternatives_apply,
};
