/* A command is one record in its own file. Its options are data: parsing and --help come from them.
 */
#pragma once

#include "base/error.h"

typedef enum {
    OPTION_KIND_END,
    OPTION_KIND_FLAG,
    OPTION_KIND_SWITCH,
    OPTION_KIND_COUNT,
    OPTION_KIND_TEXT,
    OPTION_KIND_NUMBER,
    OPTION_KIND_LIST,
    OPTION_KIND_CONFIG,
    OPTION_KIND_TEXT_OR_CONFIG,
    OPTION_KIND_GROUP,
    OPTION_KIND_REFUSED,
} OptionKind;

typedef struct Option Option;
struct Option {
    OptionKind kind;
    size_t offset;
    const char *names; /* "-i --inventory --inventory-file" */
    const char *value; /* what the help calls its value: "PATH" */
    const char *help;  /* for a refused option, the reason */
    const Option *group;
    bool needs_full_names; /* of a group: its names cannot be cut short */
};

/* Does not compile if the field is not of type `CType`. */
#define OPTION_FIELD(kind, CType, Struct, field, names, value, help)                               \
    {                                                                                              \
        kind,                                                                                      \
            _Generic(((Struct *)0)->field, CType                                                   \
                     : offsetof(Struct, field)),                                                   \
            names, value, help, NULL                                                               \
    }

#define OPTION_FLAG(Struct, field, names, help)                                                    \
    OPTION_FIELD(OPTION_KIND_FLAG, bool, Struct, field, names, NULL, help)
/* A flag that also takes "=false". It gives "true" or "false", and NULL if it was not given. */
#define OPTION_SWITCH(Struct, field, names, help)                                                  \
    OPTION_FIELD(OPTION_KIND_SWITCH, const char *, Struct, field, names, "[=false]", help)
/* Counts how often it is given: -vvv. */
#define OPTION_COUNT(Struct, field, names, help)                                                   \
    OPTION_FIELD(OPTION_KIND_COUNT, int, Struct, field, names, NULL, help)
#define OPTION_TEXT(...) OPTION_FIELD(OPTION_KIND_TEXT, const char *, __VA_ARGS__)
/* A whole number above 0, so 0 means that it was not given. */
#define OPTION_NUMBER(...) OPTION_FIELD(OPTION_KIND_NUMBER, int, __VA_ARGS__)
/* May be repeated. */
#define OPTION_LIST(...) OPTION_FIELD(OPTION_KIND_LIST, StrList, __VA_ARGS__)
/* Names the configuration file, which is loaded before the command runs. */
#define OPTION_CONFIG(option_names, text)                                                          \
    { .kind = OPTION_KIND_CONFIG, .names = (option_names), .value = "FILE", .help = (text) }
/* The same for a value that ends in .yml or .yaml; for any other it is an OPTION_TEXT. */
#define OPTION_TEXT_OR_CONFIG(...)                                                                 \
    OPTION_FIELD(OPTION_KIND_TEXT_OR_CONFIG, const char *, __VA_ARGS__)
/* Options that several commands share, in a struct of their own. */
#define OPTION_GROUP(Struct, field, options)                                                       \
    { .kind = OPTION_KIND_GROUP, .offset = offsetof(Struct, field), .group = (options) }
/* The same for options that Ansible lacks, so that its abbreviations keep their meaning. */
#define OPTION_OWN_GROUP(Struct, field, options)                                                   \
    {                                                                                              \
        .kind = OPTION_KIND_GROUP, .offset = offsetof(Struct, field), .group = (options),          \
        .needs_full_names = true                                                                   \
    }
#define OPTION_REFUSED(option_names, reason)                                                       \
    { .kind = OPTION_KIND_REFUSED, .names = (option_names), .help = (reason) }

#define OPTIONS(...) ((const Option[]){__VA_ARGS__, {0}})

/* Ansible's exit codes. */
enum {
    EXIT_OK = 0,
    EXIT_ERROR = 1,
    EXIT_HOST_FAILED = 2,
    EXIT_BAD_FLAGS = 2,
    EXIT_UNREACHABLE = 4,
    EXIT_SYNTAX = 4,
    EXIT_USAGE = 5,
    EXIT_INTERRUPTED = 99,
};

typedef struct {
    Arena *arena;     /* ends when the command does */
    StrList operands; /* NUL-terminated */
    int status;       /* the exit code, if the command returns true */
} Invocation;

typedef struct {
    const char *name;        /* "play", or two words: "vault encrypt" */
    const char *compat_name; /* the Ansible command that the first word stands for, or NULL */
    const char *operands;    /* "PLAYBOOK..."; brackets mark optional ones; NULL for none */
    const char *summary;
    const char *example;
    const Option *options;
    size_t options_size;
    bool is_hidden;      /* it is for muster itself, and no list shows it */
    int bad_line_status; /* the exit code for a wrong command line, if not EXIT_BAD_FLAGS */
    /* The configuration is loaded. After false, the error is printed and decides the exit code. */
    bool (*run)(Invocation *invocation, const void *options, Error *err);
} Command;

#define COMMAND(id) RECORD(commands, Command, id)

typedef VEC(Command) Commands;

/* All but the hidden ones, by name. */
Commands commands_listed(Arena *arena);
/* The first word of its name. */
Str command_family(const Command *command);
