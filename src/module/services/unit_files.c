/* Lists systemd's unit files. For each one that it is asked about, systemd searches all its folders
 * for links, which takes most of a second in all. Most are plainly static, and need no asking. */
#include "base/file.h"
#include "base/path.h"
#include "module/files/state.h"
#include "module/services/services.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

typedef struct {
    Arena *arena;
    Value *paths;     /* of each service's file, by name */
    Value *mentioned; /* stems of those that a link, a drop-in or a second file bears on */
} Survey;

/* What a template has in common with its instances. */
static Str stem_of(Str name) {
    Str stem, rest;
    return str_cut(name, S("@"), &stem, &rest) || str_cut(name, S(".service"), &stem, &rest) ? stem
                                                                                             : name;
}

static void mention(Survey *survey, const char *path) {
    map_set_str(survey->arena, survey->mentioned, stem_of(str_from(path_name(path))), &value_true);
}

static void mention_entry(Survey *survey, const char *path) {
    const char *target;
    mention(survey, path);
    if (link_read(survey->arena, AT_FDCWD, path, &target)) {
        mention(survey, target);
        mention(survey, path_real(survey->arena, path));
    }
}

static void mention_all(Survey *survey, const char *path) {
    StrList names = folder_list_optional(survey->arena, path);
    mention_entry(survey, path);
    for (size_t i = 0; i < names.count; i++)
        mention_entry(survey, path_join(survey->arena, path, names.items[i].ptr));
}

/* Links in the distribution's own folder enable nothing. */
static void survey_folder(Survey *survey, const char *folder) {
    Arena *arena = survey->arena;
    bool is_vendors =
        str_is_one_of(str_from(folder), WORDS("/lib/systemd/system", "/usr/lib/systemd/system"));
    StrList names = folder_list_optional(arena, folder);
    for (size_t i = 0; i < names.count; i++) {
        Str name = names.items[i];
        const char *path = path_join(arena, folder, name.ptr);
        if (!is_vendors)
            mention_all(survey, path);
        else if (str_ends_with(name, S(".d")) || map_get_str(survey->paths, name))
            mention(survey, path);
        if (str_ends_with(name, S(".service")))
            map_set_str(arena, survey->paths, name, value_c_string(arena, path));
    }
}

static bool has_ordinary_name(Str name) {
    for (size_t i = 0; i < stem_of(name).len; i++)
        if (!isalnum((unsigned char)name.ptr[i]) && !(i && strchr("-_.", name.ptr[i])))
            return false;
    return stem_of(name).len &&
           str_is_one_of(str_skip(name, stem_of(name).len), WORDS(".service", "@.service"));
}

static bool is_plainly_static(const Survey *survey, Str name, const char *path) {
    SCRATCH(scratch);
    struct stat info;
    if (!has_ordinary_name(name) || map_get_str(survey->mentioned, stem_of(name)) ||
        lstat(path, &info) < 0 || !S_ISREG(info.st_mode))
        return false;
    Str text = file_read_optional(scratch, path);
    return text.len && !str_contains(text, S("[Install]")) && !str_contains(text, S(".include"));
}

static bool survey_folders(Task *task, Survey *survey, Error *err) {
    Outcome shown;
    StrList seen = {0};
    if (!task_run(task, &(Program){.argv = WORDS("systemctl", "show", "--property=UnitPath")},
                  &shown, err))
        return false;
    Str folders = value_text(map_get(systemd_parse_properties(task->arena, shown.out), "UnitPath"));
    for (Str folder; str_next_word(&folders, &folder);) {
        Str real = str_from(path_real(task->arena, str_to_c(task->arena, folder)));
        if (!strlist_has(seen, real))
            survey_folder(survey, real.ptr);
        vec_push(task->arena, &seen, real);
    }
    return true;
}

static int compare_names(const void *first, const void *second) {
    return strcasecmp(((const UnitFile *)first)->name, ((const UnitFile *)second)->name);
}

bool unit_files_list(Task *task, UnitFiles *files, Error *err) {
    Arena *arena = task->arena;
    Survey survey = {arena, map_new(arena), map_new(arena)};
    Argv argv = argv_new(arena, "systemctl", "list-unit-files", "--type=service", "--all",
                         "--plain", "--no-legend", "--full", "--");
    if (!survey_folders(task, &survey, err))
        return false;
    for (size_t i = 0; i < survey.paths->count; i++) {
        Str name = survey.paths->entries[i].key->text;
        if (is_plainly_static(&survey, name, survey.paths->entries[i].value->text.ptr))
            vec_push(arena, files, ((UnitFile){name.ptr, S("static"), .is_regular = true}));
        else
            argv_add(&argv, name.ptr);
    }
    Outcome listed;
    if (!task_run(task, &(Program){.argv = argv.items}, &listed, err))
        return false;
    for (Str line, name, state; str_next_line(&listed.out, &line);)
        if (str_next_word(&line, &name) && str_next_word(&line, &state))
            vec_push(arena, files, ((UnitFile){str_to_c(arena, name), state}));
    if (files->count)
        qsort(files->items, files->count, sizeof *files->items, compare_names);
    return true;
}

bool unit_file_is_wanted(Arena *arena, const char *id) {
    const char *lasting = "/etc/systemd/system";
    /* An instance also depends on its template's file. */
    if (strchr(id, '@') || file_is_link(path_join(arena, lasting, id)) ||
        file_is_link(path_join(arena, "/run/systemd/system", id)))
        return false;
    StrList names = folder_list_optional(arena, lasting);
    for (size_t i = 0; i < names.count; i++)
        if (str_ends_with(names.items[i], S(".wants")) &&
            file_is_link(str_format(arena, "%s/%s/%s", lasting, names.items[i].ptr, id).ptr))
            return true;
    return false;
}
