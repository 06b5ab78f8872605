#include "cli/host_view.h"
#include "cli/print.h"
#include "template/dialect.h"
#include "template/go/go.h"
#include "value/convert.h"

typedef struct {
    HostViewOptions view;
    const char *engine;
    bool is_text;
} RenderOptions;

static bool render_jinja_text(Templar *templar, Str template, Str *out, Error *err) {
    const Value *result;
    if (!template_resolve(templar, value_trust(value_string(templar->arena, template)), &result,
                          err))
        return false;
    *out = value_is_none(result) ? S("") : value_to_str(templar->arena, result);
    return true;
}

static bool render_go_text(Templar *templar, Str text, Str *out, Error *err) {
    GoTemplate template;
    return go_parse(templar->arena, (GoSource){text}, &template, err) &&
           go_render(templar, &template, NULL, out, err);
}

static bool render(Templar *templar, const RenderOptions *options, Str template, Str *out,
                   Error *err) {
    bool is_go = options->engine ? strcmp(options->engine, "go") == 0
                                 : !options->is_text && template_file_is_go(template.ptr);
    if (!options->is_text)
        return (is_go ? go_render_file : template_render_file)(templar, template.ptr, NULL, out,
                                                               err);
    if (!(is_go ? render_go_text : render_jinja_text)(templar, template, out, err))
        return false;
    if (!str_ends_with(*out, S("\n")))
        *out = str_format(templar->arena, "%s\n", out->ptr);
    return true;
}

static bool render_run(Invocation *invocation, const void *given, Error *err) {
    const RenderOptions *options = given;
    if (options->engine && !str_is_one_of(str_from(options->engine), WORDS("jinja", "go")))
        return fail_usage(err, "--engine is jinja or go, not '%s'", options->engine);
    Templar templar;
    Str text;
    return host_view_open(invocation->arena, &options->view, &templar, err) &&
           render(&templar, options, invocation->operands.items[0], &text, err) &&
           print_text(text, err);
}

COMMAND(command_render) = {
    .name = "render",
    .operands = "TEMPLATE",
    .summary = "Print a template as it would be for one host, without connecting to it",
    .example = "muster render templates/nginx.conf.j2 -i inventory.ini --host web1 -e port=8080",
    .options =
        OPTIONS(OPTION_FLAG(RenderOptions, is_text, "--text",
                            "TEMPLATE is the text itself, and not a file's name"),
                OPTION_TEXT(RenderOptions, engine, "--engine", "jinja|go",
                            "The template's language; jinja by default, but go for a .tmpl file in "
                            "the Goherence dialect"),
                OPTION_GROUP(RenderOptions, view, host_view_options)),
    .options_size = sizeof(RenderOptions),
    .run = render_run,
};
