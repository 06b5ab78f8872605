#include "module/packages/deb.h"

#include <ctype.h>

static PackageState parse_status(Str status) {
    Str state = str_skip(status, str_find_last(status, S(" ")) + 1);
    if (str_is_one_of(state, WORDS("installed", "triggers-pending", "triggers-awaited")))
        return PACKAGE_INSTALLED;
    if (str_is(state, "config-files"))
        return PACKAGE_LEFTOVERS;
    return str_is(state, "not-installed") ? PACKAGE_ABSENT : PACKAGE_BROKEN;
}

/* The indexes have a million lines, so this does as little as it can for each. */
static Str take_line(Str *rest) {
    const char *end = memchr(rest->ptr, '\n', rest->len);
    Str line = {rest->ptr, end ? (size_t)(end - rest->ptr) : rest->len};
    *rest = str_skip(*rest, line.len + 1);
    return line;
}

static void take_field(Str line, Str name, Str *value) {
    if (str_starts_with(line, name))
        *value = str_trim(str_skip(line, name.len));
}

bool deb_next_package(Str *rest, Package *package) {
    *rest = str_trim_start(*rest);
    *package = (Package){.record = *rest};
    Str status = {0};
    for (Str line; rest->len && (line = take_line(rest)).len && !str_equal(line, S("\r"));) {
        if (line.ptr[0] == 'P') {
            take_field(line, S("Package:"), &package->name);
            take_field(line, S("Provides:"), &package->provides);
        } else if (line.ptr[0] == 'A') {
            take_field(line, S("Architecture:"), &package->architecture);
        } else if (line.ptr[0] == 'V') {
            take_field(line, S("Version:"), &package->version);
        } else if (line.ptr[0] == 'S') {
            take_field(line, S("Status:"), &status);
        }
    }
    package->record.len -= rest->len;
    package->state = status.ptr ? parse_status(status) : PACKAGE_ABSENT;
    return package->record.len > 0;
}

Str deb_field(Str record, Str name) {
    for (Str line; str_next_line(&record, &line);)
        if (str_take_prefix(&line, name) && str_take_prefix(&line, S(":")))
            return str_trim(line);
    return (Str){0};
}

bool deb_next_provided(Str *provides, Str *name) {
    Str item;
    str_cut(*provides, S(","), &item, provides);
    return str_next_word(&item, name);
}

static bool starts_with_digit(Str text) {
    return text.len && isdigit((unsigned char)text.ptr[0]);
}

/* A tilde sorts before the end of a text, and letters before other characters. */
static int rank_of_first(Str text) {
    if (text.len == 0 || starts_with_digit(text))
        return 0;
    unsigned char first = (unsigned char)text.ptr[0];
    return first == '~' ? -1 : isalpha(first) ? first : first + 256;
}

static Str take_number(Str *text) {
    while (str_take_prefix(text, S("0")))
        continue;
    return str_take_while(text, isdigit);
}

static int compare_part(Str a, Str b) {
    while (a.len || b.len) {
        int order = rank_of_first(a) - rank_of_first(b);
        if (order)
            return order;
        if (rank_of_first(a)) {
            a = str_skip(a, 1);
            b = str_skip(b, 1);
            continue;
        }
        Str first = take_number(&a), second = take_number(&b);
        order = first.len == second.len  ? str_compare(first, second)
                : first.len > second.len ? 1
                                         : -1;
        if (order)
            return order;
    }
    return 0;
}

typedef struct {
    Str epoch, upstream, revision;
} Version;

static Version split_version(Str text) {
    Version version = {0};
    if (str_has_byte(text, ':'))
        str_cut(text, S(":"), &version.epoch, &text);
    size_t dash = str_find_last(text, S("-"));
    version.upstream = str_slice(text, 0, dash);
    if (dash != STR_NOT_FOUND)
        version.revision = str_skip(text, dash + 1);
    return version;
}

int deb_compare_versions(Str a, Str b) {
    Version first = split_version(a), second = split_version(b);
    int order = compare_part(first.epoch, second.epoch);
    if (!order)
        order = compare_part(first.upstream, second.upstream);
    return order ? order : compare_part(first.revision, second.revision);
}

bool deb_parse_request(Arena *arena, Str text, PackageRequest *request, Error *err) {
    Str name, version, architecture;
    *request = (PackageRequest){.text = str_copy(arena, str_trim(text))};
    if (str_cut(request->text, S("="), &name, &version)) {
        request->at_least = str_take_suffix(&name, S(">"));
        request->version = str_copy(arena, str_trim(version));
        if (request->version.len == 0 || str_has_byte(version, '='))
            return fail(err, "invalid package spec: %s", request->text.ptr);
    }
    if (str_cut(str_trim(name), S(":"), &name, &architecture))
        request->architecture = str_copy(arena, architecture);
    request->name = str_copy(arena, name);
    return true;
}
