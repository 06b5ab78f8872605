#include "cli/vault/session.h"

#include "base/terminal.h"

typedef struct {
    VaultOptions vault;
    StrList names;
    const char *stdin_name;
    bool prompt, show_input;
} StringOptions;

typedef struct {
    Arena *arena;
    VaultSecret secret;
    Buf yaml;
} Encrypter;

static bool add_string(Encrypter *encrypter, Str name, Str text, Error *err) {
    if (text.len == 0)
        return fail_usage(err, "The plaintext was empty, not encrypting");
    Str vault;
    if (!vault_encrypt(encrypter->arena, text, encrypter->secret, (Str){0}, &vault, err))
        return false;
    buf_format(&encrypter->yaml, "%.*s%s!vault |\n", STR_ARG(name), name.len ? ": " : "");
    for (Str line; str_next_line(&vault, &line);)
        buf_format(&encrypter->yaml, "          %.*s\n", STR_ARG(line));
    return true;
}

static bool add_prompted(Encrypter *encrypter, Str name, bool hidden, Error *err) {
    Arena *arena = encrypter->arena;
    const char *prompt = hidden ? "String to encrypt (hidden): " : "String to encrypt: ";
    Str text;
    return (name.len ||
            terminal_ask(arena, "Variable name (enter for no name): ", false, &name, err)) &&
           terminal_ask(arena, prompt, hidden, &text, err) &&
           add_string(encrypter, name, text, err);
}

static Str take_name(StrList *names) {
    if (names->count == 0)
        return (Str){0};
    names->count--;
    return *names->items++;
}

static bool run_encrypt_string(Invocation *invocation, const void *given, Error *err) {
    const StringOptions *options = given;
    Arena *arena = invocation->arena;
    StrList strings = invocation->operands, names = options->names;
    bool has_dash = strlist_has(strings, S("-")),
         has_other_strings = strings.count > (has_dash ? 1 : 0);
    bool from_stdin = options->stdin_name || has_dash || (!strings.count && !options->prompt);
    if (from_stdin && options->prompt)
        return fail_usage(err,
                          "The --prompt option is not supported if also reading input from stdin");
    Encrypter encrypter = {.arena = arena, .yaml = {.arena = arena}};
    if (!vault_load_secret(arena, &options->vault, 0, &encrypter.secret, err))
        return false;
    if (options->prompt && !add_prompted(&encrypter, take_name(&names), !options->show_input, err))
        return false;
    if (from_stdin) {
        Str text, name = str_from(options->stdin_name);
        if (!name.ptr && !has_other_strings)
            name = take_name(&names);
        if (!vault_read(arena, "-", &text, err) || !add_string(&encrypter, name, text, err))
            return false;
    }
    for (size_t i = 0; i < strings.count; i++)
        if (!str_is(strings.items[i], "-") &&
            !add_string(&encrypter, take_name(&names), strings.items[i], err))
            return false;
    const char *output = options->vault.output ? options->vault.output : "-";
    if (!vault_write(output, buf_str(&encrypter.yaml), VAULT_MAKE_PRIVATE, err))
        return false;
    vault_announce("Encryption successful");
    return true;
}

COMMAND(command_vault_encrypt_string) = {
    .name = "vault encrypt_string",
    .compat_name = "ansible-vault",
    .operands = "[TEXT...]",
    .summary = "Encrypt texts, or standard input, as !vault values for a YAML file",
    .example = "muster vault encrypt_string --prompt --name db_password",
    .options = OPTIONS(
        OPTION_GROUP(StringOptions, vault, vault_encrypting_options), OPTION_VAULT_OUTPUT,
        OPTION_LIST(StringOptions, names, "-n --name", "NAME", "The variable for the next text"),
        OPTION_TEXT(StringOptions, stdin_name, "--stdin-name", "NAME",
                    "The variable for standard input"),
        OPTION_FLAG(StringOptions, prompt, "-p --prompt", "Ask for the text"),
        OPTION_FLAG(StringOptions, show_input, "--show-input", "Show the text as it is typed")),
    .options_size = sizeof(StringOptions),
    .run = run_encrypt_string,
};
