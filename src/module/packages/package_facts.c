#include "base/file.h"
#include "module/packages/packages.h"

enum { STRATEGY_FIRST, STRATEGY_ALL };

typedef struct {
    StrList manager;
    int strategy;
} PackageFacts;

static void add_entry(Arena *arena, Value *entries, Str name, const Value *entry) {
    Value *same_name = (Value *)map_get_str(entries, name);
    if (!same_name)
        map_set_str(arena, entries, name, same_name = list_new(arena));
    list_push(arena, same_name, entry);
}

/* Says in `found` whether the host has any package of that format. */
static bool add_packages(Task *task, const PackageFormat *format, Value *entries, bool *found,
                         Error *err) {
    Arena *arena = task->arena;
    PackageSet set = {0};
    if (file_exists(format->database) && !packages_installed(task, format, &set, err))
        return false;
    const Value *source = value_c_string(arena, format->managers[0]);
    for (size_t i = 0; i < set.packages.count; i++) {
        const Package *package = &set.packages.items[i];
        if (package->state < PACKAGE_BROKEN)
            continue;
        Value *entry = map_new(arena);
        map_set(arena, entry, "name", value_string(arena, package->name));
        map_set(arena, entry, "version", value_string(arena, package->version));
        map_set(arena, entry, "source", source);
        format->describe(arena, package, entry);
        add_entry(arena, entries, package->name, entry);
        *found = true;
    }
    return set.packages.count == 0 || !format->describe_all ||
           format->describe_all(task, entries, err);
}

/* The formats' first names, in the order asked for. */
static bool choose_managers(Arena *arena, StrList asked, StrList *chosen, Error *err) {
    for (size_t i = 0; i < asked.count; i++) {
        Str name = str_ascii_lower(arena, asked.items[i]);
        const PackageFormat *named = package_format_find(name);
        if (!named && !str_is(name, "auto"))
            return fail(err, "Unsupported package managers requested: %s", name.ptr);
        for (size_t j = 0; j < package_format_count(); j++) {
            Str manager = str_from(package_format_at(j)->managers[0]);
            if ((!named || named == package_format_at(j)) && !strlist_has(*chosen, manager))
                vec_push(arena, chosen, manager);
        }
    }
    if (asked.count == 1 && chosen->count > 1)
        strlist_sort(*chosen);
    return true;
}

static bool package_facts_apply(Task *task, const void *args, Error *err) {
    const PackageFacts *wanted = args;
    StrList managers = {0};
    if (!choose_managers(task->arena, wanted->manager, &managers, err))
        return false;
    Value *entries = map_new(task->arena);
    bool found = false;
    for (size_t i = 0; i < managers.count && !(found && wanted->strategy == STRATEGY_FIRST); i++)
        if (!add_packages(task, package_format_find(managers.items[i]), entries, &found, err))
            return false;
    if (!found)
        return fail(err, "Could not detect a supported package manager from the following list: %s",
                    str_join(task->arena, managers, S(", ")).ptr);
    task_set_fact(task, "packages", entries);
    return true;
}

MODULE(module_package_facts) = {
    .name = "package_facts",
    .summary = "Lists the installed packages in the fact `packages`.",
    .flags = MODULE_CHECK | MODULE_READ_ONLY | MODULE_SURVEY,
    .args = ARGS(
        ARG_STRINGS(
            PackageFacts, manager, .fallback = "auto",
            .help = "Whose packages: auto, apt, rpm (also dnf, dnf5, yum, zypper), pacman or apk."),
        ARG_CHOICE(PackageFacts, strategy, .choices = WORDS("first", "all"), .fallback = "first",
                   .help = "Whether to stop at the first manager that has packages.")),
    .args_size = sizeof(PackageFacts),
    .apply = package_facts_apply,
};
