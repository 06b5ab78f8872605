#include "cli/resource/outcome.h"

#include "base/draft.h"
#include "base/path.h"
#include "base/process.h"
#include "cli/print.h"
#include "report/display.h"
#include "value/json.h"

#include <stdlib.h>

bool outcome_check_format(const char *format, Error *err) {
    return !format || str_is_one_of(str_from(format), WORDS("yaml", "json", "patch")) ||
           fail_usage(err, "-o is yaml, json or patch, not '%s'", format);
}

static bool save_yaml(Arena *arena, const char *path, const Value *object, Error *err) {
    Buf text = {.arena = arena};
    return object_write_sorted_yaml(&text, object, err) &&
           file_publish(path, buf_str(&text), 0600, err);
}

static bool write_external_diff(Buf *out, Str command, const Value *before, const Value *after,
                                Error *err) {
    SCRATCH(scratch);
    const char *folder;
    if (!folder_make_temporary(scratch, &folder, err))
        return false;
    const char *old_path = path_join(scratch, folder, "old.yaml");
    const char *new_path = path_join(scratch, folder, "new.yaml");
    VEC(const char *) argv = {0};
    for (Str word; str_next_word(&command, &word);)
        vec_push(scratch, &argv, str_to_c(scratch, word));
    vec_push(scratch, &argv, old_path);
    vec_push(scratch, &argv, new_path);
    vec_push(scratch, &argv, NULL);
    Outcome outcome;
    if (!save_yaml(scratch, old_path, before, err) || !save_yaml(scratch, new_path, after, err) ||
        !process_run(scratch, &(Program){.argv = argv.items, .share_stderr = true}, &outcome, err))
        return fail_context(err, "KUBECTL_EXTERNAL_DIFF");
    buf_add(out, outcome.out);
    return true;
}

bool outcome_write_change(Buf *out, const Value *before, Operation operation, Error *err) {
    if (operation.kind == OPERATION_CREATE) {
        buf_add_c(out, "Following resource was created:\n");
        if (!object_write_sorted_yaml(out, operation.object, err))
            return false;
        buf_add_char(out, '\n');
        return true;
    }
    Str external = str_trim(str_from(getenv("KUBECTL_EXTERNAL_DIFF")));
    buf_add_c(out, "Following fields have been changed:\n\n");
    return external.len ? write_external_diff(out, external, before, operation.object, err)
                        : resource_write_diff(out, before, operation.object, err);
}

static bool print_change(Arena *arena, const Value *before, Operation operation, Error *err) {
    Buf out = {.arena = arena};
    return outcome_write_change(&out, before, operation, err) && print_text(buf_str(&out), err);
}

static bool print_json(Arena *arena, const Value *value, JsonStyle style, Error *err) {
    Buf out = {.arena = arena};
    if (!json_write(&out, value, &style, err))
        return false;
    buf_add_char(&out, '\n');
    return print_text(buf_str(&out), err);
}

static bool print_patch(Arena *arena, const Value *before, Operation operation, Error *err) {
    const Value *patch = operation.kind == OPERATION_CREATE
                             ? operation.object
                             : resource_merge_patch(arena, before, operation.object);
    return print_json(arena, patch, (JsonStyle){.item_separator = ",", .key_separator = ":"}, err);
}

static bool print_document(Arena *arena, const Value *object, bool is_first, Error *err) {
    Buf out = {.arena = arena};
    buf_add_c(&out, is_first ? "" : "---\n");
    return object_write_yaml(&out, object, err) && print_text(buf_str(&out), err);
}

/* Several objects become one List, as in kubectl. */
static const Value *as_one_object(Arena *arena, Operations operations) {
    if (operations.count == 1)
        return operations.items[0].object;
    Value *list = map_new(arena), *items = list_new(arena);
    for (size_t i = 0; i < operations.count; i++)
        list_push(arena, items, operations.items[i].object);
    map_set(arena, list, "apiVersion", value_c_string(arena, "v1"));
    map_set(arena, list, "kind", value_c_string(arena, "List"));
    map_set(arena, list, "items", items);
    return list;
}

bool outcome_print(Arena *arena, ActionRequest request, Operations operations, const char *format,
                   Error *err) {
    if (!operations.count) {
        display_line(format ? DISPLAY_ERR : DISPLAY_OUT, COLOR_NONE,
                     str_format(arena, "No fields had been changed by action: \n%.*s",
                                STR_ARG(request.action)));
        if (format)
            vec_push(arena, &operations, (Operation){OPERATION_PATCH, request.object});
    }
    Str chosen = str_from(format);
    if (str_is(chosen, "json"))
        return print_json(arena, as_one_object(arena, operations), (JsonStyle){.indent = "    "},
                          err);
    for (size_t i = 0; i < operations.count; i++) {
        Operation operation = operations.items[i];
        if (!(str_is(chosen, "yaml")    ? print_document(arena, operation.object, i == 0, err)
              : str_is(chosen, "patch") ? print_patch(arena, request.object, operation, err)
                                        : print_change(arena, request.object, operation, err)))
            return false;
    }
    return true;
}
