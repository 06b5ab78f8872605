#include "module/packages/rpm/rpm.h"

#include "base/path.h"
#include "http/http.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>

enum { RPM_NAME, RPM_VERSION, RPM_RELEASE, RPM_EPOCH, RPM_ARCHITECTURE, RPM_FIELDS };

static const char record_format[] = "%{NAME} %{VERSION} %{RELEASE} %{EPOCH} %{ARCH}\\n";

const PackageTool rpm_tool = {"rpm", WORDS("already locked by", "currently holding the yum lock",
                                           "transaction lock", "System management is locked")};

/* rpm's database is SQLite, Berkeley DB or its own, so rpm is asked. */
static bool query(Task *task, const char *const *what, PackageSet *set, Error *err) {
    Argv argv = argv_new(task->arena, "rpm", "-q", "--queryformat", record_format);
    argv_add_words(&argv, what);
    Outcome listed;
    if (!task_run(task, &(Program){.argv = argv.items}, &listed, err))
        return false;
    for (Str line; str_next_line(&listed.out, &line);) {
        StrList fields = str_split(task->arena, line, S(" "));
        if (fields.count == RPM_FIELDS)
            vec_push(task->arena, &set->packages,
                     (Package){fields.items[RPM_NAME], fields.items[RPM_ARCHITECTURE],
                               fields.items[RPM_VERSION], .record = line,
                               .state = PACKAGE_INSTALLED});
    }
    return true;
}

bool rpm_read_installed(Task *task, const char *root, PackageSet *set, Error *err) {
    return query(task, WORDS("--all", "--nosignature", "--nodigest", root ? "--root" : NULL, root),
                 set, err);
}

bool rpm_is_provided(Task *task, const char *root, Str name, bool *provided, Error *err) {
    Program program = {
        .argv = WORDS("rpm", "--root", root ? root : "/", "-q", "--whatprovides", "--", name.ptr)};
    Outcome outcome;
    if (!task_try(task, program, &outcome, err))
        return false;
    *provided = outcome.status == 0;
    return true;
}

/* Where a version may go on, in ascending order. */
typedef enum { PIECE_TILDE, PIECE_END, PIECE_CARET, PIECE_LETTERS, PIECE_DIGITS } PieceKind;

static PieceKind take_piece(Str *rest, Str *piece) {
    *piece = (Str){0};
    while (rest->len && !isalnum((unsigned char)*rest->ptr)) {
        char mark = str_take_byte(rest);
        if (mark == '~' || mark == '^')
            return mark == '~' ? PIECE_TILDE : PIECE_CARET;
    }
    if (rest->len == 0)
        return PIECE_END;
    bool digits = isdigit((unsigned char)*rest->ptr);
    while (str_take_prefix(rest, S("0")))
        continue;
    *piece = str_take_while(rest, digits ? isdigit : isalpha);
    return digits ? PIECE_DIGITS : PIECE_LETTERS;
}

static int compare_part(Str a, Str b) {
    for (;;) {
        Str left, right;
        PieceKind kind = take_piece(&a, &left), other = take_piece(&b, &right);
        if (kind != other || kind == PIECE_END)
            return (int)kind - (int)other;
        if (kind == PIECE_DIGITS && left.len != right.len)
            return left.len < right.len ? -1 : 1;
        if (!str_equal(left, right))
            return str_compare(left, right);
    }
}

typedef struct {
    Str epoch, version, release;
} Edition;

static Edition parse_edition(Str text) {
    Edition edition = {.epoch = S("0")};
    if (str_has_byte(text, ':'))
        str_cut(text, S(":"), &edition.epoch, &text);
    str_cut(text, S("-"), &edition.version, &edition.release);
    return edition;
}

int rpm_compare_versions(Str a, Str b) {
    Edition left = parse_edition(a), right = parse_edition(b);
    int order = compare_part(left.epoch, right.epoch);
    if (order == 0)
        order = compare_part(left.version, right.version);
    if (order == 0 && left.release.len && right.release.len)
        order = compare_part(left.release, right.release);
    return order;
}

/* EPOCH:VERSION-RELEASE. */
static Str edition_of(Arena *arena, const Package *package) {
    const Str *fields = str_split(arena, package->record, S(" ")).items;
    Str epoch = str_is(fields[RPM_EPOCH], "(none)") ? S("0") : fields[RPM_EPOCH];
    return str_format(arena, "%.*s:%.*s-%.*s", STR_ARG(epoch), STR_ARG(package->version),
                      STR_ARG(fields[RPM_RELEASE]));
}

Str rpm_full_name(Arena *arena, const Package *package) {
    Str edition = edition_of(arena, package);
    str_take_prefix(&edition, S("0:"));
    return str_format(arena, "%.*s-%.*s.%.*s", STR_ARG(package->name), STR_ARG(edition),
                      STR_ARG(package->architecture));
}

static bool is_spelled(Arena *arena, const Package *package, const char *pattern) {
    if (strncmp(pattern, package->name.ptr, MIN(package->name.len, strcspn(pattern, "*?["))) != 0)
        return false;
    Edition edition = parse_edition(edition_of(arena, package));
    Str epoch = str_format(arena, "%.*s:", STR_ARG(edition.epoch));
    StrList spellings = {0};
    vec_push(arena, &spellings, str_copy(arena, package->name));
    for (int with_epoch = 0; with_epoch < 2; with_epoch++) {
        Str versioned = str_format(arena, "%.*s-%s%.*s", STR_ARG(package->name),
                                   with_epoch ? epoch.ptr : "", STR_ARG(edition.version));
        vec_push(arena, &spellings, versioned);
        vec_push(arena, &spellings,
                 str_format(arena, "%s-%.*s", versioned.ptr, STR_ARG(edition.release)));
    }
    for (size_t i = 0; i < spellings.count; i++) {
        const char *spelling = spellings.items[i].ptr;
        Str qualified = str_format(arena, "%s.%.*s", spelling, STR_ARG(package->architecture));
        if (fnmatch(pattern, spelling, 0) == 0 || fnmatch(pattern, qualified.ptr, 0) == 0)
            return true;
    }
    return false;
}

bool rpm_matches(Arena *arena, const Package *package, const RpmRequest *request) {
    if (!is_spelled(arena, package, request->name.ptr) ||
        (request->architecture.ptr && !str_equal(request->architecture, package->architecture)))
        return false;
    if (!request->relation.ptr)
        return true;
    int order = rpm_compare_versions(edition_of(arena, package), request->version);
    return str_contains(request->relation, order < 0 ? S("<") : order > 0 ? S(">") : S("="));
}

const Package *rpm_find(Arena *arena, const PackageSet *set, const RpmRequest *request) {
    for (size_t i = 0; i < set->packages.count; i++)
        if (rpm_matches(arena, &set->packages.items[i], request))
            return &set->packages.items[i];
    return NULL;
}

static bool request_file(Task *task, const char *source, DownloadOptions options,
                         RpmRequest *request, Error *err) {
    Arena *arena = task->arena;
    const char *path = path_absolute(arena, source);
    if (is_url(source) && !download_file(task, source, options, &path, err))
        return false;
    const char *shown = is_url(source) ? http_public_url(arena, source) : source;
    PackageSet inside = {0};
    if (!query(task, WORDS("--nosignature", "--nomanifest", "--package", path), &inside, err))
        return fail_context(err, "Could not open %s", shown);
    if (inside.packages.count != 1)
        return fail(err, "Could not open %s: it is not one package", shown);
    /* The managers know a file by its extension. */
    const char *named =
        path_has_extension(path, ".rpm") ? path : str_format(arena, "%s.rpm", path).ptr;
    if (named != path && rename(path, named) < 0)
        return fail_errno(err, "cannot rename %s", path);
    const Package *package = &inside.packages.items[0];
    *request = (RpmRequest){.text = str_from(named),
                            .name = str_copy(arena, package->name),
                            .relation = S("="),
                            .version = edition_of(arena, package),
                            .architecture = package->architecture,
                            .is_file = true};
    return true;
}

static RpmRequest request_name(Arena *arena, Str text) {
    size_t start = strcspn(text.ptr, "<=>"), end = start + strspn(text.ptr + start, "<=>");
    return (RpmRequest){.text = text,
                        .name = str_copy(arena, str_trim(str_slice(text, 0, start))),
                        .relation = end > start ? str_slice(text, start, end) : (Str){0},
                        .version = str_trim(str_skip(text, end))};
}

bool rpm_parse_requests(Task *task, StrList names, DownloadOptions options, RpmRequests *requests,
                        Error *err) {
    names = package_names(task->arena, names);
    for (size_t i = 0; i < names.count; i++) {
        Str text = names.items[i];
        RpmRequest request = request_name(task->arena, text);
        if ((is_url(text.ptr) || str_ends_with(text, S(".rpm"))) &&
            !request_file(task, text.ptr, options, &request, err))
            return false;
        vec_push(task->arena, requests, request);
    }
    return true;
}

static bool read_installed(Task *task, PackageSet *set, Error *err) {
    return rpm_read_installed(task, NULL, set, err);
}

static void describe_rpm(Arena *arena, const Package *package, Value *entry) {
    StrList fields = str_split(arena, package->record, S(" "));
    int64_t epoch;
    bool has_epoch = str_to_int(fields.items[RPM_EPOCH], 10, &epoch);
    bool has_architecture = !str_is(package->architecture, "(none)");
    map_set(arena, entry, "release", value_string(arena, fields.items[RPM_RELEASE]));
    map_set(arena, entry, "epoch", has_epoch ? value_int(arena, epoch) : &value_null);
    map_set(arena, entry, "arch",
            has_architecture ? value_string(arena, package->architecture) : &value_null);
}

PACKAGE_FORMAT(format_rpm) = {
    .managers = WORDS("rpm", "dnf", "dnf5", "yum", "zypper"),
    .database = "/usr/bin/rpm",
    .read_installed = read_installed,
    .compare_versions = rpm_compare_versions,
    .describe = describe_rpm,
};
