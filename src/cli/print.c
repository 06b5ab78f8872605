#include "cli/print.h"

#include "base/file.h"
#include "value/json.h"
#include "value/yaml.h"

#include <unistd.h>

bool print_text(Str text, Error *err) {
    return fd_write_all(STDOUT_FILENO, text, "standard output", err);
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
