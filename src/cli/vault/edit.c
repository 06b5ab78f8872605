/* The commands that show a vault's text in the user's editor or pager. */
#include "cli/vault/session.h"

#include "base/draft.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "base/process.h"
#include "base/shell.h"
#include "config/config.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

SETTING(setting_editor) = {
    .name = "EDITOR",
    .env = WORDS("ANSIBLE_EDITOR", "EDITOR"),
    .ini = WORDS("defaults.editor"),
    .fallback = "vi",
    .summary = "The command that edits a vault's text.",
};

SETTING(setting_pager) = {
    .name = "PAGER",
    .env = WORDS("ANSIBLE_PAGER", "PAGER"),
    .ini = WORDS("defaults.pager"),
    .fallback = "less",
    .summary = "The command that shows a vault's text on a terminal.",
};

/* Runs the command that a setting names, on our terminal. `operand` may be NULL. */
static bool run_for_user(Arena *arena, const Setting *setting, const char *operand, int input,
                         Error *err) {
    StrList words;
    if (!shell_split(arena, value_text(config_value(setting)), false, &words, err))
        return fail_context(err, "%s", setting->name);
    if (words.count == 0)
        return fail(err, "%s is empty", setting->name);
    const char **argv = arena_array(arena, const char *, words.count + 2);
    for (size_t i = 0; i < words.count; i++)
        argv[i] = words.items[i].ptr;
    argv[words.count] = operand;

    pid_t child;
    int status;
    Wiring wiring = {input, STDOUT_FILENO, STDERR_FILENO, .keep_terminal = true};
    if (!process_start(&(Program){.argv = argv}, &wiring, &child, err))
        return false;
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            return fail_errno(err, "cannot wait for %s", argv[0]);
    return status == 0 ||
           fail(err, "%s %s", argv[0],
                process_describe_status(arena, WIFEXITED(status) ? WEXITSTATUS(status)
                                                                 : -WTERMSIG(status)));
}

/* The text lies in a private folder, which also takes the editor's swap file, until it is read. */
static bool edit_text(Arena *arena, const char *path, Str *text, Error *err) {
    interrupt_watch(); /* a signal must not leave that folder behind */
    SCRATCH(scratch);
    const char *folder;
    if (!folder_make_temporary(scratch, &folder, err))
        return false;
    const char *copy = path_join(scratch, folder, path_name(path));
    if (!file_publish(copy, *text, 0600, err))
        return false;
    if (!run_for_user(scratch, &setting_editor, copy, STDIN_FILENO, err))
        return fail_context(err, "%s is unchanged", path);
    return file_read(arena, copy, text, err);
}

/* What the user typed is nowhere else, and standard output needs no room on any disk. */
static bool save(Arena *arena, const char *path, Str text, VaultSecret secret, Error *err) {
    Str vault;
    if (!vault_encrypt(arena, text, secret, (Str){0}, &vault, err))
        return false;
    if (vault_write(path, vault, VAULT_KEEP_MODE, err))
        return true;
    if (vault_write("-", vault, VAULT_KEEP_MODE, &(Error){.arena = arena}))
        error_add_context(err, "the edited vault is on standard output, and not saved");
    return false;
}

typedef struct {
    VaultOptions vault;
    bool skip_tty_check;
} CreateOptions;

static bool run_create(Invocation *invocation, const void *given, Error *err) {
    const CreateOptions *options = given;
    Arena *arena = invocation->arena;
    const char *path = invocation->operands.items[0].ptr;
    if (!options->skip_tty_check && !isatty(STDOUT_FILENO))
        return fail_usage(err, "not a tty, editor cannot be opened");
    if (file_exists(path))
        return fail(err, "%s exists, please use 'edit' instead", path);
    VaultSecret secret;
    Str text = S("");
    return vault_load_secret(arena, &options->vault, 0, &secret, err) &&
           folder_make(path_parent(arena, path_absolute(arena, path)), 0777, err) &&
           edit_text(arena, path, &text, err) && save(arena, path, text, secret, err);
}

COMMAND(command_vault_create) = {
    .name = "vault create",
    .compat_name = "ansible-vault",
    .operands = "FILE",
    .summary = "Write a new encrypted file in your editor",
    .example = "muster vault create group_vars/all/secrets.yml",
    .options = OPTIONS(OPTION_GROUP(CreateOptions, vault, vault_encrypting_options),
                       OPTION_FLAG(CreateOptions, skip_tty_check, "--skip-tty-check",
                                   "Start the editor even without a terminal")),
    .options_size = sizeof(CreateOptions),
    .run = run_create,
};

static bool run_edit(Invocation *invocation, const void *given, Error *err) {
    const VaultOptions *options = given;
    Arena *arena = invocation->arena;
    Keyring keyring;
    if (!vault_load_keyring(arena, options, &keyring, err))
        return false;
    for (size_t i = 0; i < invocation->operands.count; i++) {
        const char *path = invocation->operands.items[i].ptr;
        VaultSecret secret;
        Str before;
        if (!vault_read_decrypted(arena, path, &keyring, &before, &secret, err) ||
            (options->encrypt_id && !keyring_choose(&keyring, options->encrypt_id, &secret, err)))
            return false;
        Str after = before;
        if (!edit_text(arena, path, &after, err))
            return false;
        if ((options->encrypt_id || !str_equal(before, after)) &&
            !save(arena, path, after, secret, err))
            return false;
    }
    return true;
}

COMMAND(command_vault_edit) = {
    .name = "vault edit",
    .compat_name = "ansible-vault",
    .operands = "FILE...",
    .summary = "Change encrypted files in your editor",
    .example = "muster vault edit group_vars/all/secrets.yml",
    .options = vault_encrypting_options,
    .options_size = sizeof(VaultOptions),
    .run = run_edit,
};

static bool show(Arena *arena, Str text, Error *err) {
    bool has_pager = config_is_set(&setting_pager) || process_find(arena, setting_pager.fallback);
    if (!isatty(STDOUT_FILENO) || !has_pager)
        return vault_write("-", text, VAULT_MAKE_PRIVATE, err) &&
               (str_ends_with(text, S("\n")) || vault_write("-", S("\n"), VAULT_MAKE_PRIVATE, err));
    SCOPED(fd_close) int memory = memfd_create("vault", MFD_CLOEXEC);
    if (memory < 0 || pwrite(memory, text.ptr, text.len, 0) != (ssize_t)text.len)
        return fail_errno(err, "cannot pass the text to the pager");
    return run_for_user(arena, &setting_pager, NULL, memory, err);
}

static bool run_view(Invocation *invocation, const void *options, Error *err) {
    Arena *arena = invocation->arena;
    Keyring keyring;
    if (!vault_load_keyring(arena, options, &keyring, err))
        return false;
    Str text;
    for (size_t i = 0; i < invocation->operands.count; i++)
        if (!vault_read_decrypted(arena, invocation->operands.items[i].ptr, &keyring, &text, NULL,
                                  err) ||
            !show(arena, text, err))
            return false;
    return true;
}

COMMAND(command_vault_view) = {
    .name = "vault view",
    .compat_name = "ansible-vault",
    .operands = "FILE...",
    .summary = "Show the text of encrypted files",
    .example = "muster vault view group_vars/all/secrets.yml",
    .options = vault_reading_options,
    .options_size = sizeof(VaultOptions),
    .run = run_view,
};
