/* Finds the command that a command line names, and runs it. */
#include "base/path.h"
#include "base/version.h"
#include "base/wrap.h"
#include "cli/lookup.h"
#include "cli/options.h"
#include "config/config.h"
#include "report/display.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

RECORD_TABLE(commands, Command);

/* Room for the deepest nesting that the limits allow, whatever `ulimit -s` says. */
enum { STACK_BYTES = 128 << 20 };

typedef struct {
    Arena *arena;
    const char *compat_name; /* the Ansible command that we were called as, or NULL */
    StrList words;           /* starting with the command's first word, however we were called */
    int status;
} Launch;

static Launch launch_from(Arena *arena, int argc, char **argv) {
    Launch launch = {.arena = arena};
    Str program = str_from(argc ? path_name(argv[0]) : "muster");
    for (size_t i = 0; i < RECORD_COUNT(commands) && !launch.compat_name; i++) {
        const Command *command = RECORD_AT(commands, i);
        if (command->compat_name && str_is(program, command->compat_name)) {
            launch.compat_name = command->compat_name;
            vec_push(arena, &launch.words, str_copy(arena, command_family(command)));
        }
    }
    for (int i = 1; i < argc; i++)
        vec_push(arena, &launch.words, str_from(argv[i]));
    return launch;
}

/* A command's name as the user would type it now. */
static const char *called(const Launch *launch, const char *name) {
    if (launch->compat_name)
        return str_format(launch->arena, "%s%s", launch->compat_name, strchrnul(name, ' ')).ptr;
    return str_format(launch->arena, "muster%s%s", *name ? " " : "", name).ptr;
}

static int report_error(const Error *err) {
    display_error(DISPLAY_ERR, err->message, err->pos);
    switch (err->kind) {
    case ERROR_SYNTAX:
        return EXIT_SYNTAX;
    case ERROR_USAGE:
        return EXIT_USAGE;
    case ERROR_UNREACHABLE:
        return EXIT_UNREACHABLE;
    case ERROR_INTERRUPTED:
        return EXIT_INTERRUPTED;
    default:
        return EXIT_ERROR;
    }
}

static int report_bad_line(const Launch *launch, const char *name, Str message) {
    Str text = str_format(launch->arena, "%s: error: %s\nFor its usage, run: %s --help",
                          called(launch, name), message.ptr, called(launch, name));
    display_line(DISPLAY_ERR, COLOR_NONE, text);
    return EXIT_BAD_FLAGS;
}

static int report_misuse(const Launch *launch, const Command *command, Str message) {
    int status = report_bad_line(launch, command->name, message);
    return command->bad_line_status ? command->bad_line_status : status;
}

static int show_version(const Launch *launch) {
    Error err = {.arena = launch->arena};
    if (!config_load(&err))
        return report_error(&err);
    Buf out = {.arena = launch->arena};
    if (launch->compat_name)
        buf_format(&out, "%s [core " ANSIBLE_VERSION "]\n  muster version = " MUSTER_VERSION "\n",
                   launch->compat_name);
    else
        buf_add_c(&out, "muster " MUSTER_VERSION " (follows ansible-core " ANSIBLE_VERSION ")\n");
    buf_format(&out,
               "  config file = %s\n  executable location = %s\n  jinja version = " JINJA_VERSION
               " (built in)",
               config_file() ? config_file() : "None", path_real(launch->arena, "/proc/self/exe"));
    display_line(DISPLAY_OUT, COLOR_NONE, buf_str(&out));
    return EXIT_OK;
}

/* Lists the commands whose names start with the words `family`. */
static Str list_commands(const Launch *launch, Str family) {
    enum { COLUMN = 28, WIDTH = 100 };
    Commands listed = commands_listed(launch->arena);
    Buf out = {.arena = launch->arena};
    const char *program = called(launch, family.ptr), *example = NULL;
    buf_format(&out, "usage: %s COMMAND [OPTION...]\n\ncommands:\n", program);
    for (size_t i = 0; i < listed.count; i++) {
        Str name = str_from(listed.items[i].name);
        if (!str_take_prefix(&name, family))
            continue;
        wrap_entry(&out, str_trim(name), str_from(listed.items[i].summary), COLUMN, WIDTH);
        if (!example || str_is(name, "play"))
            example = listed.items[i].example;
    }
    buf_format(&out, "\nexample:\n  %s\n\nFor a command's options, run: %s COMMAND --help", example,
               program);
    return buf_str(&out);
}

/* Answers a line that names no command, or only the first words of one. */
static int explain_commands(const Launch *launch, const Lookup *found) {
    Str family = str_join(launch->arena, found->name, S(" "));
    if (strlist_has(launch->words, S("--version")))
        return show_version(launch);
    if (found->mistake.ptr)
        return report_bad_line(launch, family.ptr, found->mistake);
    bool is_asked = strlist_has(launch->words, S("-h")) || strlist_has(launch->words, S("--help"));
    display_line(is_asked ? DISPLAY_OUT : DISPLAY_ERR, COLOR_NONE, list_commands(launch, family));
    return is_asked ? EXIT_OK : EXIT_BAD_FLAGS;
}

static int run(Launch *launch) {
    Lookup found = command_lookup(launch->arena, launch->words);
    size_t name_length = found.name.count;
    if (!found.command && name_length < launch->words.count &&
        str_is(launch->words.items[name_length], "help")) {
        launch->words.items[name_length] = S("--help");
        return run(launch);
    }
    const Command *command = found.command;
    if (!command)
        return explain_commands(launch, &found);

    Error err = {.arena = launch->arena};
    CommandLine line;
    if (!options_parse(launch->arena, command, launch->words, &line, &err))
        return report_misuse(launch, command, err.message);
    if (line.version)
        return show_version(launch);
    if (line.help) {
        Buf help = {.arena = launch->arena};
        options_write_help(&help, command, called(launch, command->name));
        display_line(DISPLAY_OUT, COLOR_NONE, buf_str(&help));
        return EXIT_OK;
    }
    Invocation invocation = {.arena = launch->arena};
    for (size_t i = name_length; i < line.operands.count; i++)
        vec_push(launch->arena, &invocation.operands, line.operands.items[i]);
    if (!options_check_operands(command, invocation.operands, &err))
        return report_misuse(launch, command, err.message);

    if (!(line.config_file ? config_load_named(line.config_file, &err) : config_load(&err)))
        return report_error(&err);
    display_configure();
    return command->run(&invocation, line.options, &err) ? invocation.status : report_error(&err);
}

static void *run_on_thread(void *argument) {
    Launch *launch = argument;
    launch->status = run(launch);
    return NULL;
}

static void ignore_signal(UNUSED int number) {
}

static void prepare_process(void) {
    /* Unlike SIG_IGN, a handler is not passed on to the programs that we start. */
    signal(SIGPIPE, ignore_signal);
    /* A closed standard stream would otherwise become the next file that is opened. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd)
            exit(EXIT_ERROR);
}

static bool run_with_deep_stack(Launch *launch, Error *err) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    int code = pthread_create(&thread, &attributes, run_on_thread, launch);
    pthread_attr_destroy(&attributes);
    if (code)
        return fail(err, "cannot start a thread: %s", strerror(code));

    /* Signals are for the threads that work, whose system calls they interrupt. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    pthread_join(thread, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return true;
}

int main(int argc, char **argv) {
    prepare_process();
    SCRATCH(arena);
    Error err = {.arena = arena};
    Launch launch = launch_from(arena, argc, argv);
    if (!run_with_deep_stack(&launch, &err))
        return report_error(&err);
    if (!display_finish(&err) && launch.status == EXIT_OK)
        return report_error(&err);
    return launch.status;
}
