#include "base/file.h"
#include "base/path.h"
#include "cli/command.h"
#include "cli/print.h"
#include "config/describe.h"
#include "galaxy/galaxy.h"
#include "report/display.h"
#include "value/convert.h"

typedef struct {
    const char *file, *kind, *format;
    bool only_changed, commented_out;
    int verbosity;
} ConfigOptions;

static const Option common_options[] = {
    OPTION_TEXT(ConfigOptions, file, "-c --config", "FILE",
                "Read this file, not the one that is found"),
    OPTION_TEXT(ConfigOptions, kind, "-t --type", "KIND",
                "base, all, or a kind of plugin such as connection"),
    OPTION_COUNT(ConfigOptions, verbosity, "-v --verbose", "Say which file is in use"),
    {0},
};

static bool select_entries(Invocation *invocation, const ConfigOptions *options,
                           const char *usual_kind, ConfigEntries *entries, Error *err) {
    Arena *arena = invocation->arena;
    const char *kind = options->kind ? options->kind : usual_kind;
    if (!str_is_one_of(str_from(kind),
                       WORDS("all", "base", "become", "cache", "callback", "cliconf", "connection",
                             "httpapi", "inventory", "lookup", "netconf", "shell", "vars")))
        return fail_usage(err, "'%s' is not a kind of setting", kind);
    if (options->file && !config_load_named(options->file, err))
        return false;
    if (options->verbosity)
        display_line(DISPLAY_ERR, COLOR_NONE, config_describe(arena));
    *entries = config_select(arena, kind, invocation->operands);
    return true;
}

static bool wants_environment(const ConfigOptions *options, bool *wanted, Error *err) {
    *wanted = options->format && strcmp(options->format, "env") == 0;
    return *wanted || !options->format || strcmp(options->format, "ini") == 0 ||
           fail_usage(err, "the format must be ini or env, not '%s'", options->format);
}

static bool run_list(Invocation *invocation, const void *given, Error *err) {
    const ConfigOptions *options = given;
    ConfigEntries entries;
    return select_entries(invocation, options, "base", &entries, err) &&
           print_data(config_definitions(invocation->arena, entries),
                      options->format ? options->format : "yaml", err);
}

static void write_dump(Buf *out, const Value *dump) {
    for (size_t i = 0; i < dump->count; i++) {
        const Value *item = dump->items[i];
        buf_format(out, "%s(%s) = %s\n", map_get(item, "name")->text.ptr,
                   map_get(item, "origin")->text.ptr,
                   value_to_str(out->arena, map_get(item, "value")).ptr);
    }
}

static bool run_dump(Invocation *invocation, const void *given, Error *err) {
    const ConfigOptions *options = given;
    Arena *arena = invocation->arena;
    ConfigEntries entries;
    ServerSections sections;
    if (!select_entries(invocation, options, "base", &entries, err) ||
        !galaxy_server_sections(arena, &sections, err))
        return false;
    bool is_for_display = !options->format || strcmp(options->format, "display") == 0;
    Value *dump = config_dump(arena, entries, options->only_changed, true);
    Value *servers = map_new(arena), *last_item = map_new(arena);
    Buf text = {.arena = arena};
    write_dump(&text, dump);
    for (size_t i = 0; i < sections.count; i++) {
        /* Programs read a server's token from the data formats, as they do from Ansible's. */
        const Value *server =
            config_dump(arena, sections.items[i].entries, options->only_changed, is_for_display);
        map_set(arena, servers, sections.items[i].name, server);
        buf_format(&text, "%s\n%s:\n", i ? "" : "\nGALAXY_SERVERS:\n", sections.items[i].name);
        write_dump(&text, server);
    }
    if (is_for_display)
        return print_text(buf_str(&text), err);
    map_set(arena, last_item, "GALAXY_SERVERS", servers);
    list_push(arena, dump, last_item);
    return print_data(dump, options->format, err);
}

static bool run_view(Invocation *invocation, const void *given, Error *err) {
    const ConfigOptions *options = given;
    ConfigEntries entries;
    Str text;
    if (!select_entries(invocation, options, "base", &entries, err))
        return false;
    const char *path =
        options->file ? path_expand(invocation->arena, options->file) : config_file();
    path = path ? path : config_project_file();
    return (path || fail(err, "Invalid or no config file was supplied")) &&
           file_read(invocation->arena, path, &text, err) && print_text(text, err);
}

static bool run_init(Invocation *invocation, const void *given, Error *err) {
    const ConfigOptions *options = given;
    ConfigEntries entries;
    bool as_environment;
    return select_entries(invocation, options, "base", &entries, err) &&
           wants_environment(options, &as_environment, err) &&
           print_text(
               config_sample(invocation->arena, entries, as_environment, options->commented_out),
               err);
}

static void report_problem(Str message, Pos pos) {
    display_error(DISPLAY_ERR, message, pos);
}

static bool run_validate(Invocation *invocation, const void *options, Error *err) {
    ConfigEntries known;
    ServerSections sections;
    bool in_environment;
    if (!select_entries(invocation, options, "all", &known, err) ||
        !wants_environment(options, &in_environment, err) ||
        !galaxy_server_sections(invocation->arena, &sections, err))
        return false;
    for (size_t i = 0; i < sections.count; i++)
        for (size_t at = 0; at < sections.items[i].entries.count; at++)
            vec_push(invocation->arena, &known, sections.items[i].entries.items[at]);
    if (config_find_unknown(known, in_environment, report_problem) == 0)
        return print_text(S("All configurations seem valid!\n"), err);
    invocation->status = EXIT_ERROR;
    return true;
}

#define CONFIG_COMMAND(word, function, ...)                                                        \
    .name = "config " word, .compat_name = "ansible-config", .operands = "[PLUGIN...]",            \
    .options = OPTIONS(OPTION_GROUP(ConfigOptions, file, common_options), ##__VA_ARGS__),          \
    .options_size = sizeof(ConfigOptions), .run = (function)

#define FORMAT_OPTION(formats) OPTION_TEXT(ConfigOptions, format, "-f --format", "FORMAT", formats)

COMMAND(command_config_list) = {
    CONFIG_COMMAND("list", run_list, FORMAT_OPTION("yaml or json")),
    .summary = "Describe every setting, and whether muster obeys it",
    .example = "muster config list -t connection",
};

COMMAND(command_config_dump) = {
    CONFIG_COMMAND("dump", run_dump, FORMAT_OPTION("display, json or yaml"),
                   OPTION_FLAG(ConfigOptions, only_changed, "--only-changed --changed-only",
                               "leave out what has its default")),
    .summary = "Show each setting's value and where it came from",
    .example = "muster config dump --only-changed -t all",
};

COMMAND(command_config_view) = {
    CONFIG_COMMAND("view", run_view),
    .summary = "Print the configuration file in use",
    .example = "muster config view",
};

COMMAND(command_config_init) = {
    CONFIG_COMMAND("init", run_init, FORMAT_OPTION("ini or env"),
                   OPTION_FLAG(ConfigOptions, commented_out, "--disabled",
                               "Comment out every line")),
    .summary = "Print a configuration with every setting that muster obeys",
    .example = "muster config init --disabled -t all > ansible.cfg",
};

COMMAND(command_config_validate) = {
    CONFIG_COMMAND("validate", run_validate,
                   FORMAT_OPTION("ini checks the file, env the environment")),
    .summary = "Find settings that do not exist",
    .example = "muster config validate",
};
