/* muster's modules as a binary module of Ansible, which runs it with the path of a JSON file of
 * arguments and reads the result from its output. */
#include "base/file.h"
#include "base/path.h"
#include "module/module.h"
#include "value/json.h"

#include <nss.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const Value *without_internals(Arena *arena, const Value *given) {
    Value *args = map_new(arena);
    for (size_t i = 0; i < map_count(given); i++)
        if (!str_starts_with(given->entries[i].key->text, S("_ansible_")))
            map_put(arena, args, given->entries[i].key, given->entries[i].value);
    return args;
}

/* Ansible renames the file that it copies to a host, but tells the name that the task used. */
static bool choose_module(const Value *given, const char *program, const Module **module,
                          Error *err) {
    Str name = value_text(map_get(given, "_ansible_module_name"));
    name =
        name.ptr ? str_skip(name, str_find_last(name, S(".")) + 1) : str_from(path_name(program));
    *module = module_find(name);
    return *module ||
           fail(err, "this file is not the module %.*s: keep the name that it was built with",
                STR_ARG(name));
}

static bool run(Task *task, int count, char **arguments, Error *err) {
    Str text;
    const Value *given;
    const Module *module;
    if (count != 2)
        return fail(err,
                    "this is a module for Ansible's library/; it takes a JSON file of arguments");
    if (!file_read(task->arena, arguments[1], &text, err) ||
        !json_parse(task->arena, text, (JsonSource){0}, &given, err))
        return fail_context(err, "cannot read the arguments");
    if (!choose_module(given, arguments[0], &module, err))
        return false;
    task->is_for_check = value_truthy(map_get(given, "_ansible_check_mode"));
    task->diff_mode = value_truthy(map_get(given, "_ansible_diff"));
    module_run(task, module, without_internals(task->arena, given));
    return true;
}

int main(int count, char **arguments) {
    SCRATCH(arena);
    Error err = {.arena = arena};
    signal(SIGPIPE, SIG_IGN);
    /* A static program cannot load the plug-ins that other sources of names need. */
    __nss_configure_lookup("hosts", "files dns");
    Task task = {.arena = arena, .extra = &value_empty_map, .result = map_new(arena)};
    if (!run(&task, count, arguments, &err)) {
        task_set_bool(&task, "failed", true);
        task_set_text(&task, "msg", err.message);
    }
    Buf out = {.arena = arena};
    if (!json_write(&out, task.result, &(JsonStyle){0}, &err) || puts(buf_str(&out).ptr) < 0)
        return EXIT_FAILURE;
    return map_get(task.result, "failed") ? EXIT_FAILURE : EXIT_SUCCESS;
}
