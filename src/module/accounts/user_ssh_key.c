/* A user's SSH key pair. The user controls the folder, so no link in it is followed. */
#include "base/draft.h"
#include "base/path.h"
#include "module/accounts/ssh_key.h"
#include "module/accounts/user.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

static bool run_keygen(Task *task, const User *user, const char *path, Error *err) {
    Arena *arena = task->arena;
    struct utsname system;
    uname(&system);
    const char *comment = user->ssh_key_comment;
    if (!comment)
        comment = str_format(arena, "ansible-generated on %s", system.nodename).ptr;
    Argv argv = argv_new(arena, "-t", user->ssh_key_type, "-C", comment, "-f", path);
    if (user->ssh_key_bits.value > 0)
        argv_add(&argv, "-b", number_word(arena, user->ssh_key_bits));
    Program keygen;
    return ssh_keygen_program(arena, argv.items, user->ssh_key_passphrase, &keygen, err) &&
           task_run(task, &keygen, NULL, err);
}

static bool open_key_folder(const char *path, const UserAccount *owner, int *folder, Error *err) {
    bool created = mkdir(path, 0700) == 0;
    struct stat link, target;
    if ((!created && errno != EEXIST) || lstat(path, &link) < 0)
        return fail_errno(err, "Failed to create %s", path);
    *folder = open(path, O_DIRECTORY | O_CLOEXEC | (S_ISLNK(link.st_mode) ? 0 : O_NOFOLLOW));
    if (*folder < 0 || fstat(*folder, &target) < 0)
        return fail_errno(err, "cannot open %s", path);
    if (S_ISLNK(link.st_mode) && link.st_uid != 0 && link.st_uid != target.st_uid)
        return fail(err, "%s is a link to a folder of another user", path);
    return !created || fchown(*folder, owner->uid, owner->gid) == 0 ||
           fail_errno(err, "cannot give %s to %s", path, owner->name);
}

static bool install(Arena *arena, const char *source, int folder, const char *path, mode_t mode,
                    const UserAccount *owner, Error *err) {
    SCOPED(draft_discard) Draft draft = DRAFT_NONE;
    Str text;
    if (!file_read(arena, source, &text, err) || !draft_open_in(&draft, folder, path, err) ||
        !fd_write_all(draft.fd, text, path, err))
        return false;
    if (fchown(draft.fd, owner->uid, owner->gid) < 0 || fchmod(draft.fd, mode) < 0)
        return fail_errno(err, "cannot give %s to %s", path, owner->name);
    return draft_publish(&draft, err);
}

static const char *public_half(Arena *arena, const char *path) {
    return str_format(arena, "%s.pub", path).ptr;
}

static bool generate(Task *task, const User *user, const UserAccount *owner, const char *path,
                     Error *err) {
    SCRATCH(scratch);
    SCOPED(fd_close) int folder = -1;
    const char *workshop;
    if (!folder_make_temporary(scratch, &workshop, err))
        return false;
    const char *made = path_join(scratch, workshop, "key");
    return run_keygen(task, user, made, err) &&
           open_key_folder(path_parent(scratch, path), owner, &folder, err) &&
           install(scratch, made, folder, path, 0600, owner, err) &&
           install(scratch, public_half(scratch, made), folder, public_half(scratch, path), 0644,
                   owner, err);
}

/* Only what is a public key is reported: the path may be a link to anything. */
static void report_key(Task *task, const char *path) {
    const char *public_path = public_half(task->arena, path);
    Str text = file_is_regular(public_path) ? file_read_optional(task->arena, public_path) : S("");
    Str key = {0};
    str_next_line(&text, &key);
    Str fingerprint = ssh_key_fingerprint(task->arena, key);
    task_set_string(task, "ssh_key_file", path);
    task_set_text(task, "ssh_fingerprint", fingerprint);
    task_set_string(task, "ssh_public_key",
                    fingerprint.ptr ? str_to_c(task->arena, str_trim(key)) : NULL);
}

bool user_ensure_ssh_key(Task *task, const User *user, const UserAccount *account, Error *err) {
    Arena *arena = task->arena;
    const char *name = user->ssh_key_file;
    if (!name)
        name = str_format(arena, ".ssh/id_%s", user->ssh_key_type).ptr;
    if (name[0] != '/' && !file_exists(account->home) && !task_in_check_mode(task))
        return fail(err, "User %s home directory does not exist", user->name);
    /* In check mode the account still has its old home, which a real run may not bring along. */
    const char *path =
        path_join(arena, user->home && !user->move_home ? user->home : account->home, name);
    if (user->force || !(file_exists(path) || file_exists(public_half(arena, path)))) {
        if (!task_in_check_mode(task) && !generate(task, user, account, path, err))
            return false;
        task_diff_field(task, "ssh_key_file", NULL, value_c_string(arena, path));
        task_changed(task);
    }
    report_key(task, path);
    return true;
}
