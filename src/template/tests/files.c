/* Tests of paths on the controller. */
#include "base/file.h"
#include "base/path.h"
#include "source/vault.h"
#include "template/filters/support.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool link_exists(const char *path) {
    return lstat(path, &(struct stat){0}) == 0;
}

static bool is_absolute(const char *path) {
    return path[0] == '/';
}

static bool is_mount_point(const char *path) {
    SCRATCH(scratch);
    struct stat own, parent;
    return !file_is_link(path) && stat(path, &own) == 0 &&
           stat(path_join(scratch, path, ".."), &parent) == 0 &&
           (own.st_dev != parent.st_dev || own.st_ino == parent.st_ino);
}

typedef struct {
    bool (*holds)(const char *path);
} PathTest;

static bool path_apply(Call *call, const Value **out, Error *err) {
    const PathTest *test = call->variant;
    Str path;
    return input_text(call, &path, err) &&
           give_bool(out, !str_has_byte(path, '\0') && test->holds(path.ptr));
}

#define PATH_TEST(id, other_names, holds, text)                                                    \
    TEST(test_##id) = {.name = #id,                                                                \
                       .aliases = (other_names),                                                   \
                       .flags = FUNCTION_IMPURE,                                                   \
                       .only_looks = true,                                                         \
                       .apply = path_apply,                                                        \
                       .variant = &(const PathTest){holds},                                        \
                       .summary = (text)}

PATH_TEST(exists, NULL, file_exists, "Whether the path leads to something.");
PATH_TEST(link_exists, NULL, link_exists, "Whether the path exists, if only as a broken link.");
PATH_TEST(file, WORDS("is_file"), file_is_regular, "Whether the path leads to a regular file.");
PATH_TEST(directory, WORDS("is_dir"), file_is_folder, "Whether the path leads to a folder.");
PATH_TEST(link, WORDS("is_link"), file_is_link, "Whether the path is a symbolic link.");
PATH_TEST(abs, WORDS("is_abs"), is_absolute, "Whether the path is absolute.");
PATH_TEST(mount, WORDS("is_mount"), is_mount_point,
          "Whether a file system is mounted at the path.");

static bool inspect(Str path, struct stat *status, Error *err) {
    return stat(path.ptr, status) == 0 || fail_errno(err, "cannot inspect %s", path.ptr);
}

static bool same_file_apply(Call *call, const Value **out, Error *err) {
    Str path, other_path = S("");
    struct stat own, other;
    return input_text(call, &path, err) && call_text(call, 0, &other_path, err) &&
           inspect(path, &own, err) && inspect(other_path, &other, err) &&
           give_bool(out, own.st_dev == other.st_dev && own.st_ino == other.st_ino);
}

TEST(test_same_file) = {
    .name = "same_file",
    .only_looks = true,
    .aliases = WORDS("is_same_file"),
    .params = WORDS("f2"),
    .required = 1,
    .flags = FUNCTION_IMPURE,
    .apply = same_file_apply,
    .summary = "Whether two paths lead to one file.",
};

static bool vaulted_file_apply(Call *call, const Value **out, Error *err) {
    Str path;
    if (!input_text(call, &path, err))
        return false;
    char start[64];
    SCOPED(fd_close) int fd = open(path.ptr, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? -1 : read(fd, start, sizeof start);
    if (size < 0)
        return fail_errno(err, "Cannot test if the file '%s' is a vault", path.ptr);
    return give_bool(out, vault_is_encrypted((Str){start, (size_t)size}));
}

TEST(test_vaulted_file) = {
    .name = "vaulted_file",
    .flags = FUNCTION_IMPURE,
    .apply = vaulted_file_apply,
    .summary = "Whether the file is a vault.",
};
