#include "module/packages/deb.h"
#include "module/packages/tool.h"

static const char *const selections[] = {"install", "hold", "deinstall", "purge", NULL};

typedef struct {
    const char *name;
    int selection;
} DpkgSelections;

static bool dpkg_selections_apply(Task *task, const void *args, Error *err) {
    const DpkgSelections *wanted = args;
    Arena *arena = task->arena;
    PackageSet known;
    PackageRequest request;
    if (!deb_parse_request(arena, str_from(wanted->name), &request, err) ||
        !packages_installed(task, package_format_find(S("apt")), &known, err))
        return false;
    const Package *package = packages_best(&known, &request, PACKAGE_ABSENT);
    if (!package || has_wildcard(request.text) || request.version.ptr)
        return fail(err, "Failed to find package '%s' to perform selection '%s'.", wanted->name,
                    selections[wanted->selection]);
    Str status = deb_field(package->record, S("Status")), before;
    Str after = str_from(selections[wanted->selection]);
    str_cut(status, S(" "), &before, &status);
    task_set_text(task, "before", before);
    task_set_text(task, "after", after);
    if (str_equal(before, after))
        return true;
    Program program = {.argv = WORDS("dpkg", "--set-selections"),
                       .input = str_format(arena, "%.*s %s\n", STR_ARG(request.text), after.ptr)};
    if (!task_in_check_mode(task) && !tool_run(task, &debian_tool, program, NULL, err))
        return false;
    task_diff_field(task, "selection", value_string(arena, before), value_string(arena, after));
    task_changed(task);
    return true;
}

MODULE(module_dpkg_selections) = {
    .name = "dpkg_selections",
    .summary = "Tells dpkg what should become of a package, such as holding its version.",
    .flags = MODULE_CHECK | MODULE_DIFF | MODULE_AHEAD,
    .args = ARGS(ARG_STR(DpkgSelections, name, .required = true,
                         .help = "A package that dpkg knows."),
                 ARG_CHOICE(DpkgSelections, selection, .required = true, .choices = selections,
                            .help = "What to record; nothing is installed or removed.")),
    .args_size = sizeof(DpkgSelections),
    .apply = dpkg_selections_apply,
};
