#include "module/accounts/user.h"
#include "module/presence.h"

static bool check_arguments(Task *task, const User *user, Error *err) {
    const char *needs_shadow = user->umask         ? "umask"
                               : user->uid_min.set ? "uid_min"
                               : user->uid_max.set ? "uid_max"
                                                   : NULL;
    if (user->local && needs_shadow)
        return fail(err, "'%s' can not be used with 'local'", needs_shadow);
    if (user->append && !user->groups.items)
        task_warn(task, "'append' is set, but no 'groups' are specified. Use 'groups' for "
                        "appending new groups.");
    return user_check_password(task, user, err);
}

static void report_account(Task *task, const User *user, const UserAccount *account) {
    task_set_int(task, "uid", account->uid);
    task_set_int(task, "group", account->gid);
    task_set_string(task, "comment", account->comment);
    task_set_string(task, "home", account->home);
    task_set_string(task, "shell", account->shell);
    if (user->groups.items)
        task_set_text(task, "groups", str_join(task->arena, user->groups, S(",")));
    if (user->password)
        task_set_string(task, "password", "NOT_LOGGING_PASSWORD");
}

/* All that follows once the tools have made or changed the account itself. */
static bool complete(Task *task, const User *user, const UserAccount *account, bool is_new,
                     Error *err) {
    if (task_has_changed(task) && !(account = user_by_name(task->arena, user->name)))
        return fail(err, "failed to look up user name: %s", user->name);
    report_account(task, user, account);
    return user_update_shadow(task, user, account, is_new, err) &&
           (!user->create_home || user_ensure_home(task, user, account, err)) &&
           (!user->generate_ssh_key || user_ensure_ssh_key(task, user, account, err));
}

/* Check mode looks no further: an earlier task may only have pretended to create the groups. */
static bool create(Task *task, const User *user, Error *err) {
    task_set_bool(task, "system", user->system);
    task_set_bool(task, "create_home", user->create_home);
    if (task_in_check_mode(task))
        task_changed(task);
    else if (!user_create(task, user, err) || !complete(task, user, NULL, true, err))
        return false;
    /* The diff of a new account is that it exists. */
    task->fields_before = task->fields_after = NULL;
    diff_existence(task, false);
    return true;
}

static bool update(Task *task, const User *user, const UserAccount *account, Error *err) {
    task_set_bool(task, "append", user->append);
    task_set_bool(task, "move_home", user->move_home);
    return user_update(task, user, account, err) && complete(task, user, account, false, err);
}

static bool user_apply(Task *task, const void *args, Error *err) {
    const User *user = args;
    if (!check_arguments(task, user, err))
        return false;
    task_set_string(task, "name", user->name);
    task_set_string(task, "state", presence_name(user->state));
    const UserAccount *account = NULL;
    if (!user->local || account_is_local(task->arena, "passwd", user->name))
        account = user_by_name(task->arena, user->name);
    if (user->state == STATE_PRESENT)
        return account ? update(task, user, account, err) : create(task, user, err);
    if (!account)
        return true;
    task_set_bool(task, "force", user->force);
    task_set_bool(task, "remove", user->remove);
    diff_existence(task, true);
    return user_remove(task, user, err);
}

static const ArgSpec user_args[] = {
    ARG_STR(User, name, .required = true, .aliases = WORDS("user"), .help = "The login name."),
    ARG_PRESENCE(User, "Whether the account should exist."),
    ARG_MAYBE_INT(User, uid, .help = "Its numeric id."),
    ARG_MAYBE_INT(User, uid_min, .help = "The lowest id to pick for a new account."),
    ARG_MAYBE_INT(User, uid_max, .help = "The highest id to pick for a new account."),
    ARG_BOOL(User, non_unique, .fallback = "no", .help = "Allows an id that is in use."),
    ARG_BOOL(User, system, .fallback = "no", .help = "Makes a new account a system account."),
    ARG_STR(User, group, .help = "Its primary group, by name or id."),
    ARG_STRINGS(User, groups, .help = "Its other groups; empty for none."),
    ARG_BOOL(User, append, .fallback = "no", .help = "Keeps it in groups that are not listed."),
    ARG_STR(User, comment, .help = "The description, usually a full name."),
    ARG_PATH(User, shell, .help = "The login shell."),
    ARG_PATH(User, home, .help = "The home folder."),
    ARG_BOOL(User, create_home, .fallback = "yes", .aliases = WORDS("createhome"),
             .help = "Creates the home if it is missing."),
    ARG_BOOL(User, move_home, .fallback = "no", .help = "Moves the old home when `home` changes."),
    ARG_STR(User, skeleton, .help = "The folder that a new home is copied from."),
    ARG_STR(User, umask, .help = "The mask for the mode of a new account's home."),
    ARG_STR(User, seuser, .help = "The SELinux user of a new account."),
    ARG_STR(User, password, .secret = true, .help = "The password's hash."),
    ARG_CHOICE(User, update_password, .choices = WORDS("always", "on_create"), .fallback = "always",
               .help = "When to set the password."),
    ARG_MAYBE(User, password_lock, .help = "Locks or unlocks the password."),
    ARG_ANY(User, expires,
            .help = "When the account expires, in seconds since 1970; negative for never."),
    ARG_MAYBE_INT(User, password_expire_min, .help = "The fewest days between password changes."),
    ARG_MAYBE_INT(User, password_expire_max, .help = "The most days between password changes."),
    ARG_MAYBE_INT(User, password_expire_warn, .help = "Days of warning before it expires."),
    ARG_MAYBE_INT(User, password_expire_account_disable,
                  .help = "Days from the password's expiry until the account is disabled."),
    ARG_BOOL(User, generate_ssh_key, .fallback = "no",
             .help = "Creates an SSH key if none exists."),
    ARG_STR(User, ssh_key_type, .fallback = "rsa", .help = "The key's type."),
    ARG_MAYBE_INT(User, ssh_key_bits, .help = "The key's size."),
    ARG_PATH(User, ssh_key_file, .help = "The key's path from the home; .ssh/id_TYPE by default."),
    ARG_STR(User, ssh_key_comment, .help = "The key's comment; by default it names the host."),
    ARG_STR(User, ssh_key_passphrase, .secret = true, .help = "Encrypts the key."),
    ARG_BOOL(User, remove, .fallback = "no", .help = "Removes the home along with the account."),
    ARG_BOOL(User, force, .fallback = "no",
             .help = "Removes an account that is in use, or replaces an SSH key."),
    ARG_BOOL(User, local, .fallback = "no",
             .help = "Looks only at /etc/passwd, and uses libuser's tools."),
    ARG_STR(User, login_class, .help = "For the BSDs; Linux has no such setting."),
    ARG_MAYBE(User, hidden, .help = "For macOS; Linux has no such setting."),
    ARG_STR(User, profile, .help = "For Solaris; Linux has no such setting."),
    ARG_STR(User, authorization, .help = "For Solaris; Linux has no such setting."),
    ARG_STR(User, role, .help = "For Solaris; Linux has no such setting."),
    {0},
};

MODULE(module_user) = {
    .name = "user",
    .summary = "Creates, changes or removes a user account.",
    .notes = "Hashes and passphrases reach the tools on standard input, never as arguments. "
             "On Alpine, changing anything but the groups and the password of an existing "
             "account needs the shadow package.",
    .flags = MODULE_CHECK | MODULE_DIFF | MODULE_AHEAD,
    .args = user_args,
    .args_size = sizeof(User),
    .apply = user_apply,
};
