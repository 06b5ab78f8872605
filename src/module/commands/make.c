#include "base/argv.h"
#include "module/module.h"
#include "value/convert.h"

typedef struct {
    const char *chdir, *target, *file, *make;
    StrList targets;
    const Value *params;
    MaybeInt jobs;
} Make;

static Argv command_line(Arena *arena, const Make *make) {
    const char *tool = make->make ? make->make : process_find(arena, "gmake");
    tool = tool ? tool : process_find(arena, "make");
    Argv argv = argv_new(arena, tool ? tool : "make");
    if (make->jobs.set)
        argv_add(&argv, "-j", str_format(arena, "%lld", (long long)make->jobs.value).ptr);
    argv_add_option(&argv, "-f", make->file);
    argv_add_if(&argv, make->target && *make->target, make->target);
    argv_add_list(&argv, make->targets);
    for (size_t i = 0; i < map_count(make->params); i++) {
        MapEntry entry = make->params->entries[i];
        Str word = value_to_str(arena, entry.key);
        if (!value_is_none(entry.value))
            word = str_format(arena, "%s=%s", word.ptr, value_to_str(arena, entry.value).ptr);
        argv_add(&argv, word.ptr);
    }
    return argv;
}

static void describe(Task *task, const Make *make, Argv argv) {
    Arena *arena = task->arena;
    task_set_text(task, "command", argv_show(&argv));
    task_set_string(task, "chdir", make->chdir);
    task_set_string(task, "file", make->file);
    task_set_string(task, "target", make->target);
    task_set(task, "targets", make->targets.items ? list_of_strings(arena, make->targets) : NULL);
    task_set(task, "params", make->params);
    task_set(task, "jobs", make->jobs.set ? value_int(arena, make->jobs.value) : NULL);
}

static bool make_apply(Task *task, const void *args, Error *err) {
    const Make *make = args;
    Argv build = command_line(task->arena, make),
         question = argv_of_words(task->arena, build.items);
    argv_add(&question, "-q");
    describe(task, make, build);
    Outcome ran;
    if (!task_try(task, (Program){.argv = question.items, .folder = make->chdir}, &ran, err))
        return false;
    if (ran.status != 0) {
        if (!task_in_check_mode(task) &&
            !task_run(task, &(Program){.argv = build.items, .folder = make->chdir}, &ran, err))
            return false;
        task_changed(task);
    }
    task_set_text(task, "stdout", str_trim_end(ran.out));
    task_set_text(task, "stderr", str_trim_end(ran.err));
    return true;
}

MODULE(module_make) = {
    .name = "community.general.make",
    .summary = "Builds targets of a Makefile that are out of date.",
    .notes = "It first asks `make -q`, in check mode too. Even then make runs the recipe lines "
             "that start with `+` or call `$(MAKE)`.",
    .flags = MODULE_CHECK,
    .args = ARGS(ARG_PATH(Make, chdir, .required = true, .help = "The folder to build in."),
                 ARG_STR(Make, target, .excludes = WORDS("targets"), .help = "What to build."),
                 ARG_STRINGS(Make, targets, .help = "Several things to build."),
                 ARG_MAP(Make, params,
                         .help = "Variables for make; one that is null is a bare argument."),
                 ARG_PATH(Make, file, .help = "The Makefile, if it has another name."),
                 ARG_PATH(Make, make, .help = "The program to run; gmake or make by default."),
                 ARG_MAYBE_INT(Make, jobs, .help = "How many recipes may run at once.")),
    .args_size = sizeof(Make),
    .apply = make_apply,
};
