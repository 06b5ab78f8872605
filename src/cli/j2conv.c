#include "base/diff.h"
#include "base/draft.h"
#include "base/path.h"
#include "cli/host_view.h"
#include "report/display.h"
#include "source/vault.h"
#include "template/convert/convert.h"
#include "template/go/go.h"
#include "template/jinja/file.h"

#include <sys/stat.h>

typedef struct {
    bool force, verify, lstrip_blocks;
    const char *trim_blocks;
    HostViewOptions view;
} J2convOptions;

typedef struct {
    const J2convOptions *options;
    Syntax syntax;
    const Value *settings; /* the same as the `template` action takes them */
    Templar templar;       /* only with --verify */
} Conversion;

static bool add_templates(Arena *arena, const char *folder, StrList *paths, Error *err) {
    StrList names;
    if (!folder_list(arena, folder, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        const char *path = path_join(arena, folder, names.items[i].ptr);
        if (!file_is_folder(path) && path_has_extension(path, ".j2"))
            vec_push(arena, paths, str_from(path));
        else if (file_is_folder(path) && !file_is_link(path) &&
                 !add_templates(arena, path, paths, err))
            return false;
    }
    return true;
}

static bool find_templates(Arena *arena, StrList operands, StrList *paths, Error *err) {
    for (size_t i = 0; i < operands.count; i++) {
        const char *path = operands.items[i].ptr;
        if (!file_exists(path))
            return fail(err, "%s does not exist", path);
        if (!file_is_folder(path) && !path_has_extension(path, ".j2"))
            return fail(err, "%s is neither a .j2 file nor a folder", path);
        if (!file_is_folder(path))
            vec_push(arena, paths, operands.items[i]);
        else if (!add_templates(arena, path, paths, err))
            return false;
    }
    return true;
}

static bool convert_file(Arena *arena, const Conversion *conversion, const char *path, Str *go,
                         Error *err) {
    Str jinja;
    if (!file_is_regular(path))
        return fail(err, "it is not a regular file");
    if (!file_read(arena, path, &jinja, err))
        return false;
    if (vault_is_encrypted(jinja))
        return fail(err, "cannot convert a vault: the result would not be encrypted");
    return convert_to_go(arena, jinja, &conversion->syntax, path, go, err);
}

static bool fail_different(const char *path, const char *target, Str before, Str after,
                           Error *err) {
    Buf diff = {.arena = err->arena};
    diff_write(&diff, &(Diff){before, after, str_from(path), str_from(target), .context = 1});
    return fail(err, "%s renders differently:\n%.*s", target,
                STR_ARG(str_trim_end(buf_str(&diff))));
}

static bool verify(Arena *arena, const Conversion *conversion, const char *path, GoSource go,
                   Error *err) {
    Templar templar = {conversion->templar.env, arena, conversion->templar.vars};
    Str expected, rendered;
    GoTemplate template;
    Error original = {.arena = arena};
    bool renders = template_render_file(&templar, path, conversion->settings, &expected, &original);
    templar.vars = template_file_vars(&templar, path, NULL);
    if (!go_parse(arena, go, &template, err) ||
        !go_render(&templar, &template, NULL, &rendered, err))
        return renders ? fail_context(err, "%s does not render", go.pos.file)
                       : fail_at(err, original.pos, "not verified, as neither template renders: %s",
                                 original.message.ptr);
    if (!renders)
        return fail_at(err, original.pos, "%s renders, but the original fails: %s", go.pos.file,
                       original.message.ptr);
    return str_equal(expected, rendered) ||
           fail_different(path, go.pos.file, expected, rendered, err);
}

static bool write_like(const char *model, const char *target, Str text, Error *err) {
    struct stat status;
    return (stat(model, &status) == 0 || fail_errno(err, "cannot read %s", model)) &&
           file_publish(target, text, status.st_mode & ACCESSPERMS, err);
}

/* A .tmpl that stays as it is gets verified in place of the new text. */
static bool process(Arena *arena, const Conversion *conversion, Str path, Error *err) {
    const J2convOptions *options = conversion->options;
    const char *target =
        str_format(arena, "%.*s.tmpl", (int)(path.len - strlen(".j2")), path.ptr).ptr;
    Str go;
    if (!convert_file(arena, conversion, path.ptr, &go, err))
        return false;
    bool is_kept = !options->force && (file_exists(target) || file_is_link(target));
    Str kept = is_kept && file_is_regular(target) ? file_read_optional(arena, target) : (Str){0};
    if (is_kept && !(kept.ptr && (options->verify || str_equal(kept, go))))
        return fail(err, "%s exists; --force overwrites it", target);
    if ((options->verify &&
         !verify(arena, conversion, path.ptr, (GoSource){is_kept ? kept : go, {target}}, err)) ||
        (!is_kept && !write_like(path.ptr, target, go, err)))
        return false;
    const char *outcome = !is_kept              ? "written"
                          : str_equal(kept, go) ? "up to date"
                                                : "exists and is kept; --force overwrites it";
    display_line(DISPLAY_OUT, COLOR_NONE,
                 str_format(arena, "%s: %s%s", target, outcome,
                            options->verify ? ", renders the same" : ""));
    return true;
}

static bool process_and_report(const Conversion *conversion, Str path) {
    SCRATCH(arena);
    Error err = {.arena = arena};
    if (process(arena, conversion, path, &err))
        return true;
    bool has_line = err.pos.line && str_equal(str_from(err.pos.file), path);
    const char *line = has_line ? str_format(arena, ":%u", err.pos.line).ptr : "";
    display_line(DISPLAY_ERR, COLOR_NONE,
                 str_format(arena, "%s%s: %s", path.ptr, line, err.message.ptr));
    return false;
}

static bool j2conv_run(Invocation *invocation, const void *given, Error *err) {
    const J2convOptions *options = given;
    Arena *arena = invocation->arena;
    if (!options->verify && (options->view.workspace.extra_vars.count || options->view.host ||
                             options->view.workspace.inventory.count))
        return fail_usage(err, "variables are read only with --verify");
    Value *settings = map_new(arena);
    map_set(arena, settings, "trim_blocks", value_c_string(arena, options->trim_blocks));
    map_set(arena, settings, "lstrip_blocks", value_bool(options->lstrip_blocks));
    Conversion conversion = {options, syntax_default, settings};
    StrList paths = {0};
    if (!syntax_read_options(&conversion.syntax, settings, err) ||
        !find_templates(arena, invocation->operands, &paths, err) ||
        (options->verify && !host_view_open(arena, &options->view, &conversion.templar, err)))
        return false;
    size_t converted = 0;
    for (size_t i = 0; i < paths.count; i++)
        converted += process_and_report(&conversion, paths.items[i]);
    display_line(DISPLAY_OUT, COLOR_NONE,
                 str_format(arena, "%zu of %zu templates converted", converted, paths.count));
    invocation->status = converted == paths.count ? EXIT_OK : EXIT_ERROR;
    return true;
}

COMMAND(command_j2conv) = {
    .name = "j2conv",
    .operands = "PATH...",
    .summary = "Write a Go template beside each .j2 file, or say why its meaning cannot be kept",
    .example = "muster j2conv roles/web/templates --verify -e @roles/web/defaults/main.yml",
    .options = OPTIONS(
        OPTION_FLAG(J2convOptions, force, "--force", "Overwrite a .tmpl file that exists"),
        OPTION_FLAG(J2convOptions, verify, "--verify",
                    "Render both templates with the given variables, and write only if they agree"),
        OPTION_SWITCH(J2convOptions, trim_blocks, "--trim-blocks",
                      "As the task that renders the originals sets `trim_blocks`; on by default"),
        OPTION_FLAG(J2convOptions, lstrip_blocks, "--lstrip-blocks",
                    "The task that renders the originals sets `lstrip_blocks`"),
        OPTION_GROUP(J2convOptions, view, host_view_options)),
    .options_size = sizeof(J2convOptions),
    .run = j2conv_run,
};
