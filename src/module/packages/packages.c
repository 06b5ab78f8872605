#include "module/packages/packages.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>

RECORD_TABLE(package_formats, PackageFormat);

size_t package_format_count(void) {
    return RECORD_COUNT(package_formats);
}

const PackageFormat *package_format_at(size_t index) {
    return RECORD_AT(package_formats, index);
}

const PackageFormat *package_format_find(Str manager) {
    for (size_t i = 0; i < package_format_count(); i++)
        if (str_is_one_of(manager, package_format_at(i)->managers))
            return package_format_at(i);
    return NULL;
}

bool packages_installed(Task *task, const PackageFormat *format, PackageSet *set, Error *err) {
    *set = (PackageSet){.format = format};
    return format->read_installed(task, set, err);
}

bool has_wildcard(Str text) {
    return str_has_byte(text, '*') || str_has_byte(text, '?') || str_has_byte(text, '[');
}

static bool text_matches(Str pattern, Str text) {
    if (!has_wildcard(pattern))
        return str_equal(pattern, text);
    char terminated[NAME_MAX + 1];
    snprintf(terminated, sizeof terminated, "%.*s", STR_ARG(text));
    return fnmatch(pattern.ptr, terminated, FNM_NOESCAPE) == 0;
}

static bool architecture_matches(const PackageSet *set, Str actual, Str wanted) {
    if (!wanted.ptr || str_is_one_of(wanted, WORDS("all", "native")))
        wanted = set->native_architecture;
    if (str_is(actual, "all"))
        actual = set->native_architecture;
    /* As in Ansible, "name:*" means the foreign architectures. */
    if (has_wildcard(wanted) && str_equal(actual, set->native_architecture))
        return false;
    return !wanted.ptr || text_matches(wanted, actual);
}

bool package_matches(const PackageSet *set, const Package *package, const PackageRequest *request) {
    if (!text_matches(request->name, package->name) ||
        !architecture_matches(set, package->architecture, request->architecture))
        return false;
    if (request->at_least)
        return set->format->compare_versions(package->version, request->version) >= 0;
    return !request->version.ptr || text_matches(request->version, package->version);
}

const Package *packages_best(const PackageSet *set, const PackageRequest *request,
                             PackageState at_least) {
    const Package *best = NULL;
    for (size_t i = 0; i < set->packages.count; i++) {
        const Package *package = &set->packages.items[i];
        if (package->state >= at_least && package_matches(set, package, request) &&
            (!best || set->format->compare_versions(package->version, best->version) > 0))
            best = package;
    }
    return best;
}

PackageRequests packages_missing(Arena *arena, const PackageSet *installed,
                                 PackageRequests wanted) {
    PackageRequests missing = {0};
    for (size_t i = 0; i < wanted.count; i++)
        if (!packages_best(installed, &wanted.items[i], PACKAGE_INSTALLED))
            vec_push(arena, &missing, wanted.items[i]);
    return missing;
}

PackageSet packages_matching(Arena *arena, const PackageSet *set, PackageRequests requests,
                             PackageState at_least) {
    PackageSet found = {.format = set->format, .native_architecture = set->native_architecture};
    for (size_t i = 0; i < set->packages.count; i++) {
        const Package *package = &set->packages.items[i];
        bool matches = false;
        for (size_t j = 0; j < requests.count && !matches; j++)
            matches =
                package->state >= at_least && package_matches(set, package, &requests.items[j]);
        if (matches)
            vec_push(arena, &found.packages, *package);
    }
    return found;
}

const Package *packages_provider(const PackageSet *installed, Str name) {
    const Package *provider = NULL;
    for (size_t i = 0; i < installed->packages.count; i++) {
        const Package *package = &installed->packages.items[i];
        if (str_equal(package->name, name))
            return package;
        for (Str rest = package->provides, word; str_next_word(&rest, &word);)
            if (str_take_prefix(&word, name) && (word.len == 0 || word.ptr[0] == '='))
                provider = package;
    }
    return provider;
}
