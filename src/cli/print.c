#include "cli/print.h"

#include "base/file.h"
#include "value/json.h"
#include "value/yaml.h"

#include <fcntl.h>
#include <unistd.h>

bool print_text(Str text, Error *err) {
    return fd_write_all(STDOUT_FILENO, text, "standard output", err);
}

bool print_is_stream(const char *path) {
    Str name = str_from(path);
    return str_is_one_of(name, WORDS("-", "/dev/stdout", "/dev/stderr")) ||
           str_starts_with(name, S("/dev/fd/")) || str_starts_with(name, S("/proc/self/fd/")) ||
           (file_exists(path) && !file_is_regular(path));
}

bool print_to_stream(const char *path, Str text, Error *err) {
    if (str_is_one_of(str_from(path), WORDS("-", "/dev/stdout")))
        return print_text(text, err);
    if (strcmp(path, "/dev/stderr") == 0)
        return fd_write_all(STDERR_FILENO, text, "standard error", err);
    SCOPED(fd_close) int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
    return fd >= 0 ? fd_write_all(fd, text, path, err) : fail_errno(err, "cannot write %s", path);
}

bool print_data(const Value *data, const char *format, Error *err) {
    SCRATCH(scratch);
    Buf out = {.arena = scratch};
    if (strcmp(format, "yaml") == 0)
        return yaml_write(&out, data, &(YamlStyle){.flow = YAML_FLOW_NEVER}, err) &&
               print_text(buf_str(&out), err);
    if (strcmp(format, "json") != 0)
        return fail_usage(err, "'%s' is not a format of this command", format);
    return json_write(&out, data, &(JsonStyle){.indent = "    ", .sort_keys = true}, err) &&
           print_text(buf_str(&out), err) && print_text(S("\n"), err);
}
