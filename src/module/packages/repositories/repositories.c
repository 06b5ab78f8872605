#include "module/packages/repositories/repositories.h"

#include "http/http.h"
#include "module/files/tree.h"

#include <inttypes.h>

Str setting_text(Arena *arena, const ArgSpec *spec, const void *settings, SettingStyle style) {
    const void *field = (const char *)settings + spec->offset;
    switch (spec->kind) {
    case ARG_KIND_MAYBE: {
        const Maybe *flag = field;
        return *flag == MAYBE_UNSET ? (Str){0}
                                    : str_from(*flag == MAYBE_YES ? style.yes : style.no);
    }
    case ARG_KIND_MAYBE_INT: {
        const MaybeInt *number = field;
        return number->set ? str_format(arena, "%" PRId64, number->value) : (Str){0};
    }
    case ARG_KIND_CHOICE: {
        const int *choice = field;
        return *choice == CHOICE_UNSET ? (Str){0} : str_from(spec->choices[*choice]);
    }
    case ARG_KIND_STRINGS: {
        const StrList *list = field;
        return list->items ? str_join(arena, *list, str_from(style.separator)) : (Str){0};
    }
    default:
        return str_from(*(const char *const *)field);
    }
}

bool repository_file_write(Task *task, const char *path, Content content, const Value *mode,
                           Error *err) {
    FileState file;
    return file_observe(task->arena, path, LINK_TARGET, &file, err) &&
           file_make_parents(task, &file, NULL, err) &&
           file_ensure_content(task, &file, &content, &(FileOptions){.attributes.mode = mode}, err);
}

bool keys_from_text(Arena *arena, Str data, const char *name, PgpKeys *keys, Error *err) {
    if (!pgp_read_keys(arena, data, keys, err))
        return fail_context(err, "Unable to extract key from '%s'", name);
    return keys->count || fail(err, "Unable to extract key from '%s': it holds none", name);
}

bool keys_from_source(Task *task, const char *source, DownloadOptions options, PgpKeys *keys,
                      Error *err) {
    Str data;
    const char *shown = is_url(source) ? http_public_url(task->arena, source) : source;
    return (is_url(source) ? download_text(task, source, options, &data, err)
                           : file_read(task->arena, source, &data, err)) &&
           keys_from_text(task->arena, data, shown, keys, err);
}

/* HKP is HTTP, on a port of its own by default. */
static Str server_address(Arena *arena, Str server) {
    str_take_suffix(&server, S("/"));
    if (str_take_prefix(&server, S("hkps://")))
        return str_format(arena, "https://%.*s", STR_ARG(server));
    if (!str_take_prefix(&server, S("hkp://")) && str_contains(server, S("://")))
        return server;
    bool has_port = str_has_byte(server, ':') && !str_ends_with(server, S("]"));
    return str_format(arena, "http://%.*s%s", STR_ARG(server), has_port ? "" : ":11371");
}

bool keys_from_server(Task *task, const char *server, Str id, DownloadOptions options,
                      PgpKeys *keys, Error *err) {
    Arena *arena = task->arena;
    Str url = str_format(arena, "%.*s/pks/lookup?op=get&options=mr&search=0x%.*s",
                         STR_ARG(server_address(arena, str_from(server))), STR_ARG(id));
    PgpKeys sent = {0};
    if (!keys_from_source(task, url.ptr, options, &sent, err))
        return fail_context(err, "Error fetching key %.*s from keyserver", STR_ARG(id));
    const PgpKey *key = pgp_find_key(sent, id);
    if (!key)
        return fail(err, "Key %.*s not found on keyserver %s", STR_ARG(id), server);
    vec_push(arena, keys, *key);
    return true;
}
