#include "module/files/tree.h"
#include "module/packages/repositories/repositories.h"

#include <ctype.h>

typedef struct {
    const char *name, *inrelease_path, *signed_by;
    StrList architectures, components, languages, suites, targets, types, uris;
    Maybe allow_downgrade_to_insecure, allow_insecure, allow_weak, by_hash, check_date;
    Maybe check_valid_until, enabled, pdiffs, trusted;
    MaybeInt date_max_future;
} Fields;

typedef struct {
    Fields fields;
    const Value *mode;
    int state;
    bool install_python_debian;
} Deb822Repository;

/* In the order in which they are written. */
static const ArgSpec field_args[] = {
    ARG_MAYBE(Fields, allow_downgrade_to_insecure, .help = "Accepts it if it stops being signed."),
    ARG_MAYBE(Fields, allow_insecure, .help = "Accepts it without a signature."),
    ARG_MAYBE(Fields, allow_weak, .help = "Accepts a weak signature."),
    ARG_STRINGS(Fields, architectures, .help = "The architectures to fetch."),
    ARG_MAYBE(Fields, by_hash, .help = "Fetches indexes by their hash."),
    ARG_MAYBE(Fields, check_date, .help = "Compares its dates with the host's clock."),
    ARG_MAYBE(Fields, check_valid_until, .help = "Rejects indexes that have expired."),
    ARG_STRINGS(Fields, components, .help = "Its parts, such as main."),
    ARG_MAYBE_INT(Fields, date_max_future, .help = "Seconds that its date may lie ahead."),
    ARG_MAYBE(Fields, enabled, .help = "Whether apt uses it."),
    ARG_STR(Fields, inrelease_path, .help = "Where its InRelease file is."),
    ARG_STRINGS(Fields, languages, .help = "The translations to fetch."),
    ARG_STR(Fields, name, .required = true, .help = "Its name, which also names its files."),
    ARG_MAYBE(Fields, pdiffs, .help = "Updates indexes by patches."),
    ARG_STR(Fields, signed_by, .help = "Its key: a URL, a path, fingerprints or the armored text."),
    ARG_STRINGS(Fields, suites, .help = "Its releases, or a path that ends in a slash."),
    ARG_STRINGS(Fields, targets, .help = "The kinds of index to fetch."),
    ARG_MAYBE(Fields, trusted, .help = "Trusts it whatever its signature says."),
    ARG_STRINGS(Fields, types, .fallback = "deb", .choices = WORDS("deb", "deb-src"),
                .help = "Binary packages, sources or both."),
    ARG_STRINGS(Fields, uris, .help = "Where it is."),
    {0},
};

static const char *file_stem(Arena *arena, const char *name) {
    Buf stem = {.arena = arena};
    bool in_gap = false;
    for (const unsigned char *next = (const unsigned char *)name; *next; next++) {
        bool is_gap = *next == '_' || isspace(*next);
        if (is_gap && !in_gap)
            buf_add_char(&stem, '-');
        else if (isalnum(*next) || *next == '-')
            buf_add_char(&stem, (char)tolower(*next));
        in_gap = is_gap;
    }
    return buf_str(&stem).ptr;
}

static void write_field_name(Buf *out, const char *parameter) {
    if (strcmp(parameter, "name") == 0)
        buf_add(out, S("X-Repolib-Name"));
    else if (strcmp(parameter, "uris") == 0)
        buf_add(out, S("URIs"));
    else
        for (const char *next = parameter; *next; next++) {
            bool starts_word = next == parameter || next[-1] == '_';
            buf_add_char(out, (char)(*next == '_' ? '-' : starts_word ? toupper(*next) : *next));
        }
    buf_add_char(out, ':');
}

/* A text of several lines is indented, so that it cannot start another field. */
static void write_field_value(Buf *out, Str value) {
    if (!str_has_byte(value, '\n')) {
        buf_format(out, "%s%.*s\n", value.len ? " " : "", STR_ARG(value));
        return;
    }
    buf_add_char(out, '\n');
    for (Str rest = str_trim(value), line; str_next_line(&rest, &line);)
        buf_format(out, "    %.*s\n", STR_ARG(str_trim(line).len ? str_trim(line) : S(".")));
}

static Str paragraph(Arena *arena, const Fields *fields) {
    Buf out = {.arena = arena};
    for (const ArgSpec *spec = field_args; spec->name; spec++) {
        Str value = setting_text(arena, spec, fields, (SettingStyle){"yes", "no", " "});
        if (value.ptr) {
            write_field_name(&out, spec->name);
            write_field_value(&out, value);
        }
    }
    return buf_str(&out);
}

static const char *key_path(Arena *arena, const char *stem, bool armored) {
    return str_format(arena, "/etc/apt/keyrings/%s.%s", stem, armored ? "asc" : "gpg").ptr;
}

/* Leaves the path of the downloaded key in `signed_by`. */
static bool store_key(Task *task, const char *stem, const char **signed_by, Error *err) {
    Str key;
    if (!download_text(task, *signed_by, (DownloadOptions){0}, &key, err))
        return fail_context(err, "Could not fetch signed_by key");
    *signed_by = key_path(task->arena, stem, pgp_is_armored(key));
    task_set_string(task, "key_filename", *signed_by);
    return repository_file_write(task, *signed_by, (Content){.text = key},
                                 value_int(task->arena, 0644), err);
}

static bool deb822_repository_apply(Task *task, const void *args, Error *err) {
    const Deb822Repository *wanted = args;
    Arena *arena = task->arena;
    Fields fields = wanted->fields;
    const char *stem = file_stem(arena, fields.name);
    if (!*stem)
        return fail(err, "name needs a letter or a digit, to name its file");
    const char *path = str_format(arena, APT_SOURCES_FOLDER "/%s.sources", stem).ptr;
    task_set_string(task, "dest", path);
    task_set_string(task, "repo", NULL);
    task_set_string(task, "key_filename", NULL);
    if (wanted->state == STATE_ABSENT) {
        task_set_string(task, "key_filename", key_path(arena, stem, false));
        return file_ensure_absent(task, path, err) &&
               file_ensure_absent(task, key_path(arena, stem, true), err) &&
               file_ensure_absent(task, key_path(arena, stem, false), err);
    }
    if (fields.signed_by && is_url(fields.signed_by) &&
        !pgp_is_armored(str_from(fields.signed_by)) &&
        !store_key(task, stem, &fields.signed_by, err))
        return false;
    Str text = paragraph(arena, &fields);
    task_set_text(task, "repo", text);
    return repository_file_write(task, path, (Content){.text = text}, wanted->mode, err);
}

MODULE(module_deb822_repository) = {
    .name = "deb822_repository",
    .summary = "Writes or removes a .sources file for apt, and its key.",
    .flags = MODULE_CHECK | MODULE_DIFF | MODULE_AHEAD,
    .args = ARGS(ARG_GROUP(Deb822Repository, fields, field_args),
                 ARG_PRESENCE(Deb822Repository, "Whether the files should exist."),
                 ARG_ANY(Deb822Repository, mode, .fallback = "0644", .help = "The file's mode."),
                 ARG_BOOL(Deb822Repository, install_python_debian, .fallback = "no",
                          .help = "The module needs nothing that could be missing.")),
    .args_size = sizeof(Deb822Repository),
    .apply = deb822_repository_apply,
};
