#include "base/charset.h"
#include "module/files/copy.h"
#include "play/actions/copy.h"
#include "source/search.h"
#include "template/dialect.h"
#include "template/go/go.h"

enum { ENGINE_JINJA, ENGINE_GO };

/* Jinja's settings are checked here, and read by the renderer. */
typedef struct {
    const char *src, *output_encoding, *newline_sequence;
    const char *block_start_string, *block_end_string;
    const char *variable_start_string, *variable_end_string;
    const char *comment_start_string, *comment_end_string;
    bool trim_blocks, lstrip_blocks, remote_src;
    int engine;
    CopyTarget target;
} Template;

static bool render(ActionCall *call, const Template *args, const char *path, Str *text,
                   Error *err) {
    if (args->engine == CHOICE_UNSET ? !template_file_is_go(path) : args->engine == ENGINE_JINJA)
        return template_render_file(call->templar, path, call->args, text, err);
    for (const char *const *name =
             WORDS("newline_sequence", "trim_blocks", "lstrip_blocks", "block_start_string",
                   "block_end_string", "variable_start_string", "variable_end_string",
                   "comment_start_string", "comment_end_string");
         *name; name++)
        if (map_get(call->args, *name))
            return fail(err, "%s is a setting of Jinja, and %s is a Go template", *name, args->src);
    return go_render_file(call->templar, path, call->args, text, err);
}

static bool template_run(ActionCall *call, const void *parsed, Error *err) {
    const Template *args = parsed;
    const Charset *charset;
    const char *path;
    Str text;
    if (args->remote_src)
        return fail(err, "remote_src is not supported: a template is read from the controller");
    return charset_find(call->arena, *args->output_encoding ? args->output_encoding : "utf-8",
                        &charset, err) &&
           search_file(call->arena, call->search_path, "templates", args->src, &path, err) &&
           render(call, args, path, &text, err) &&
           charset_encode(call->arena, charset, text, &text, err) &&
           action_copy_text(call, action_args_among(call, copy_target_args), text, path, err);
}

ACTION(action_template) = {
    .name = "template",
    .summary = "Renders a Jinja or Go template into a file on the target.",
    .notes = "`mode: preserve` gives the file the mode of the template.",
    .flags = ACTION_CHECK | ACTION_REHEARSED,
    .args = ARGS(
        ARG_PATH(Template, src, .required = true, .help = "The template, on the controller."),
        ARG_GROUP(Template, target, copy_target_args),
        ARG_CHOICE(Template, engine, .choices = WORDS("jinja", "go"),
                   .help = "The template's language. Without it, Jinja; but in the Goherence "
                           "dialect a `.tmpl` file is Go's."),
        ARG_STR(Template, output_encoding, .fallback = "utf-8", .help = "The file's encoding."),
        ARG_STR(Template, newline_sequence, .fallback = "\\n",
                .help = "What ends a line: `\\n`, `\\r` or `\\r\\n`."),
        ARG_BOOL(Template, trim_blocks, .fallback = "yes",
                 .help = "Drop the line break after a statement."),
        ARG_BOOL(Template, lstrip_blocks, .fallback = "no",
                 .help = "Drop the indentation before a statement."),
        ARG_STR(Template, block_start_string, .fallback = "{%", .help = "Opens a statement."),
        ARG_STR(Template, block_end_string, .fallback = "%}", .help = "Closes a statement."),
        ARG_STR(Template, variable_start_string, .fallback = "{{", .help = "Opens an expression."),
        ARG_STR(Template, variable_end_string, .fallback = "}}", .help = "Closes an expression."),
        ARG_STR(Template, comment_start_string, .fallback = "{#", .help = "Opens a comment."),
        ARG_STR(Template, comment_end_string, .fallback = "#}", .help = "Closes a comment."),
        ARG_BOOL(Template, remote_src, .fallback = "no", .help = "Only `no` is accepted.")),
    .args_size = sizeof(Template),
    .run = template_run,
};
