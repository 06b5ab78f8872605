#include "base/file.h"
#include "base/path.h"
#include "module/packages/tool.h"

#include <ctype.h>
#include <sys/stat.h>

enum { PIP_PRESENT, PIP_LATEST, PIP_ABSENT, PIP_REINSTALL };

static const char *const states[] = {"present", "latest", "absent", "forcereinstall", NULL};

typedef struct {
    StrList name;
    int state;
    const char *version, *requirements, *extra_args, *executable, *chdir, *umask;
    const char *virtualenv, *virtualenv_command, *virtualenv_python;
    bool virtualenv_site_packages, editable, break_system_packages;
} Pip;

typedef struct {
    Task *task;
    const Pip *pip;
    const char *program;
    StrList targets;
} Session;

/* Commas also part the conditions of "name>1,<2" and the extras of "name[a,b]": rejoins those. */
static StrList rejoin_requirements(Arena *arena, StrList pieces) {
    StrList whole = {0};
    for (size_t i = 0; i < pieces.count; i++) {
        Str piece = pieces.items[i], *last = whole.count ? &whole.items[whole.count - 1] : NULL;
        bool in_extras = last && str_has_byte(*last, '[') && !str_has_byte(*last, ']');
        bool is_condition = strchr("<>=!", *piece.ptr) || str_starts_with(piece, S("~="));
        if (last && (in_extras || is_condition))
            *last = str_format(arena, "%s,%s", last->ptr, piece.ptr);
        else
            vec_push(arena, &whole, piece);
    }
    return whole;
}

static bool choose_targets(Session *session, Error *err) {
    Arena *arena = session->task->arena;
    const Pip *pip = session->pip;
    session->targets = rejoin_requirements(arena, package_names(arena, pip->name));
    if (!pip->version || !*pip->version || !session->targets.count)
        return true;
    Str *only = &session->targets.items[0];
    if (pip->state == PIP_LATEST)
        return fail(err, "version is incompatible with state=latest");
    if (session->targets.count > 1)
        return fail(err, "'version' argument is ambiguous when installing multiple package "
                         "distributions: put each version in `name`");
    if (strpbrk(only->ptr, "<>="))
        return fail(err, "The 'version' argument conflicts with any version specifier provided "
                         "along with a package name");
    Str version = str_trim(str_from(pip->version));
    *only = str_format(arena, "%s%s%.*s", only->ptr,
                       isdigit((unsigned char)*version.ptr) ? "==" : "", STR_ARG(version));
    return true;
}

static bool try_program(Session *session, const Argv *argv, Outcome *outcome, Error *err) {
    Program program = {
        .argv = argv->items,
        .env = WORDS("LC_ALL=C.UTF-8", "PIP_DISABLE_PIP_VERSION_CHECK=1",
                     session->pip->break_system_packages ? "PIP_BREAK_SYSTEM_PACKAGES=1" : NULL),
        .folder = session->pip->chdir ? session->pip->chdir : temporary_folder()};
    return task_try(session->task, program, outcome, err);
}

static bool report(Session *session, const Argv *argv, const Outcome *outcome, Error *err) {
    task_set_text(session->task, "cmd", argv_show(argv));
    if (outcome->status != 0)
        return tool_fail(session->task, path_name(argv->items[0]), outcome, err);
    tool_report(session->task, outcome);
    return true;
}

static bool create_environment(Session *session, const char *folder, Error *err) {
    const Pip *pip = session->pip;
    Argv argv = argv_new(session->task->arena, NULL);
    if (!argv_add_split(&argv, pip->virtualenv_command, err))
        return false;
    if (argv.count == 0)
        return fail(err, "virtualenv_command is empty");
    bool is_venv =
        strstr(pip->virtualenv_command, "pyvenv") || strstr(pip->virtualenv_command, "-m venv");
    if (is_venv && pip->virtualenv_python)
        return fail(err, "virtualenv_python should not be used when using the venv module or "
                         "pyvenv as virtualenv_command");
    argv_add_if(&argv, pip->virtualenv_site_packages, "--system-site-packages");
    argv_add_option(&argv, "-p", pip->virtualenv_python);
    argv_add(&argv, folder);
    Outcome outcome;
    if (!task_in_check_mode(session->task) &&
        !(try_program(session, &argv, &outcome, err) && report(session, &argv, &outcome, err)))
        return false;
    task_changed(session->task);
    return true;
}

/* Leaves `program` NULL in check mode, if its environment has yet to be made. */
static bool find_program(Session *session, Error *err) {
    Arena *arena = session->task->arena;
    const Pip *pip = session->pip;
    if (!pip->virtualenv) {
        session->program = pip->executable ? pip->executable : process_find(arena, "pip3");
        if (!session->program)
            session->program = process_find(arena, "pip");
        return session->program ||
               fail(err, "Unable to find any of pip3, pip to use.  pip needs to be installed.");
    }
    const char *folder =
        path_absolute(arena, path_join(arena, pip->chdir ? pip->chdir : ".", pip->virtualenv));
    bool exists = file_exists(path_join(arena, folder, "bin/activate"));
    if (exists || !task_in_check_mode(session->task))
        session->program = path_join(arena, folder, "bin/pip");
    return exists || create_environment(session, folder, err);
}

static bool command_line(const Session *session, bool dry_run, Argv *argv, Error *err) {
    const Pip *pip = session->pip;
    bool removes = pip->state == PIP_ABSENT;
    *argv = argv_new(session->task->arena, session->program, removes ? "uninstall" : "install");
    argv_add_if(argv, removes, "-y");
    argv_add_if(argv, dry_run, "--dry-run");
    argv_add_if(argv, pip->state == PIP_LATEST || pip->state == PIP_REINSTALL, "-U");
    argv_add_if(argv, pip->state == PIP_REINSTALL, "--force-reinstall");
    if (!argv_add_split(argv, pip->extra_args, err))
        return false;
    argv_add_option(argv, "-r", pip->requirements);
    bool editable = pip->editable && !removes;
    argv_add_if(argv, !editable && session->targets.count, "--");
    for (size_t i = 0; i < session->targets.count; i++) {
        argv_add_if(argv, editable, "-e");
        argv_add(argv, session->targets.items[i].ptr);
    }
    return true;
}

/* Names are equal whatever their case, and whichever of "-", "_" and "." they use. */
static Str normal_name(Arena *arena, Str name) {
    name = str_replace(arena, str_replace(arena, name, S("_"), S("-")), S("."), S("-"));
    return str_ascii_lower(arena, str_trim(name));
}

/* `frozen` has a line "NAME==VERSION" for each package. Only such a version can be compared. */
static bool is_listed(Arena *arena, Str frozen, Str target, bool any_version) {
    size_t end = strcspn(target.ptr, "<>=!~[;@ ");
    Str wanted = normal_name(arena, str_slice(target, 0, end)), condition = str_skip(target, end);
    for (Str line, name; str_next_line(&frozen, &line);)
        if (str_cut(line, S("=="), &name, &line) && str_equal(normal_name(arena, name), wanted))
            return any_version || condition.len == 0 ||
                   (str_take_prefix(&condition, S("==")) && str_equal(condition, line));
    return false;
}

/* For removals, and for a pip older than 22.2, which cannot rehearse. */
static bool predict_from_list(Session *session, Error *err) {
    Arena *arena = session->task->arena;
    const Pip *pip = session->pip;
    Argv argv = argv_new(arena, session->program, "list", "--format=freeze");
    Outcome listed;
    if (!try_program(session, &argv, &listed, err) || !report(session, &argv, &listed, err))
        return false;
    bool removes = pip->state == PIP_ABSENT;
    bool changes = pip->requirements || pip->state == PIP_LATEST || pip->state == PIP_REINSTALL;
    for (size_t i = 0; i < session->targets.count; i++)
        changes |= is_listed(arena, listed.out, session->targets.items[i], removes) == removes;
    task_set_bool(session->task, "changed", changes);
    return true;
}

static bool run_pip(Session *session, Error *err) {
    Task *task = session->task;
    if (task_in_check_mode(task) && session->pip->state == PIP_ABSENT)
        return predict_from_list(session, err);
    Argv argv;
    Outcome outcome;
    if (!command_line(session, task_in_check_mode(task), &argv, err) ||
        !try_program(session, &argv, &outcome, err))
        return false;
    if (task_in_check_mode(task) && str_contains(outcome.err, S("no such option: --dry-run")))
        return predict_from_list(session, err);
    for (Str rest = outcome.out, line; str_next_line(&rest, &line);)
        if (str_starts_with(str_trim(line), S("Successfully installed")) ||
            str_starts_with(str_trim(line), S("Successfully uninstalled")) ||
            str_starts_with(line, S("Would install")))
            task_changed(task);
    return report(session, &argv, &outcome, err);
}

static void restore_umask(const int64_t *saved) {
    if (*saved >= 0)
        umask((mode_t)*saved);
}

static bool pip_apply(Task *task, const void *args, Error *err) {
    const Pip *pip = args;
    Session session = {.task = task, .pip = pip};
    int64_t mask = 0;
    if (pip->umask && (!str_to_int(str_from(pip->umask), 8, &mask) || mask < 0 || mask > 0777))
        return fail(err, "umask must be an octal integer");
    SCOPED(restore_umask)
    UNUSED int64_t saved_mask = pip->umask ? (int64_t)umask((mode_t)mask) : -1;
    if (!choose_targets(&session, err) || !find_program(&session, err))
        return false;
    task_set(task, "name", pip->name.items ? list_of_strings(task->arena, pip->name) : NULL);
    task_set_string(task, "version", pip->version);
    task_set_string(task, "state", states[pip->state]);
    task_set_string(task, "requirements", pip->requirements);
    task_set_string(task, "virtualenv", pip->virtualenv);
    if (session.targets.count || pip->requirements)
        return !session.program || run_pip(&session, err);
    task_warn(task, "No valid name or requirements file found.");
    return true;
}

MODULE(module_pip) = {
    .name = "pip",
    .summary = "Installs, upgrades or removes Python packages.",
    .notes = "Check mode is exact from pip 22.2 on, except that removing by `requirements` always "
             "counts as a change. With an older pip, so does all but NAME and NAME==VERSION.",
    .flags = MODULE_CHECK,
    .args = ARGS(
        ARG_STRINGS(Pip, name, .or_else = WORDS("requirements"), .excludes = WORDS("requirements"),
                    .help = "Packages with any conditions on their versions, paths or URLs."),
        ARG_STR(Pip, version, .help = "The version of a single package."),
        ARG_STR(Pip, requirements, .help = "A file on the host that lists the packages."),
        ARG_CHOICE(Pip, state, .choices = states, .fallback = "present",
                   .help = "What should hold for them."),
        ARG_PATH(Pip, executable, .excludes = WORDS("virtualenv"),
                 .help = "The pip to run; by default pip3, or else pip."),
        ARG_PATH(Pip, virtualenv, .help = "An environment to work in; it is made if missing."),
        ARG_PATH(Pip, virtualenv_command, .fallback = "virtualenv",
                 .help = "The command that makes it, such as python3 -m venv."),
        ARG_STR(Pip, virtualenv_python, .help = "The Python for a new environment."),
        ARG_BOOL(Pip, virtualenv_site_packages, .fallback = "no",
                 .help = "Lets a new environment see the system's packages."),
        ARG_STR(Pip, extra_args, .help = "More options for pip."),
        ARG_BOOL(Pip, editable, .fallback = "no", .help = "Links to a project instead of copying."),
        ARG_BOOL(Pip, break_system_packages, .fallback = "no",
                 .help = "Lets pip change a Python that the system manages."),
        ARG_PATH(Pip, chdir, .help = "The folder in which pip runs."),
        ARG_STR(Pip, umask, .help = "The umask meanwhile, in octal.")),
    .args_size = sizeof(Pip),
    .apply = pip_apply,
};
