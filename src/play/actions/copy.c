#include "play/actions/copy.h"

#include "base/hash.h"
#include "base/path.h"
#include "module/files/copy.h"
#include "source/digest.h"
#include "source/search.h"
#include "value/convert.h"
#include "value/json.h"

static bool forward_source(ActionCall *call, const Value *args, Source source, const Offer *offers,
                           Error *err) {
    Value *extra = map_new(call->arena);
    map_set(call->arena, extra, "source", source_pack(call->arena, source));
    map_set(call->arena, call->result, "src", value_c_string(call->arena, source.items[0].path));
    return action_forward(call,
                          (Request){.module = "copy",
                                    .args = args,
                                    .extra = extra,
                                    .offers = offers,
                                    .offer_count = source.count},
                          err);
}

static Offer offer_text(Arena *arena, SourceEntry *entry, Str text) {
    entry->size = (int64_t)text.len;
    entry->checksum = hash_text(arena, HASH_SHA1, text);
    return (Offer){.content = text};
}

bool action_copy_text(ActionCall *call, const Value *args, Str text, const char *origin,
                      Error *err) {
    struct stat info = {.st_mode = S_IRUSR | S_IWUSR};
    if (origin && str_is(value_text(map_get(args, "mode")), "preserve") && stat(origin, &info) < 0)
        return fail_errno(err, "cannot read %s", origin);
    SourceEntry entry = {.name = origin ? path_name(origin) : "",
                         .mode = S_IFREG | (info.st_mode & ALLPERMS),
                         .path = origin};
    Offer offer = offer_text(call->arena, &entry, text);
    return forward_source(call, args, (Source){&entry, 1, 1}, &offer, err);
}

Value *action_args_among(ActionCall *call, const ArgSpec *specs) {
    ArgSpecList all = args_flatten(call->arena, specs);
    Value *args = map_new(call->arena);
    for (size_t i = 0; i < map_count(call->args); i++) {
        MapEntry given = call->args->entries[i];
        if (args_find(all, value_text(given.key)))
            map_put(call->arena, args, given.key, given.value);
    }
    return args;
}

bool copy_content_write(Buf *out, const Value *content, Error *err) {
    if (value_is(content, VALUE_MAP) || value_is(content, VALUE_LIST))
        return json_write(out, content, &(JsonStyle){0}, err);
    value_write(out, content);
    return true;
}

static bool copy_content(ActionCall *call, const Value *content, Error *err) {
    Buf text = {.arena = call->arena};
    if (!copy_content_write(&text, content, err))
        return false;
    Value *args = map_clone(call->arena, call->args);
    map_remove_c(args, "content");
    map_remove_c(args, "remote_src");
    return action_copy_text(call, args, buf_str(&text), NULL, err);
}

bool action_offer_file(ActionCall *call, bool decrypt, SourceEntry *entry, Offer *offer,
                       Error *err) {
    FileDigest digest;
    if (!file_digest(call->arena, entry->path, &digest, err))
        return false;
    entry->size = digest.size;
    entry->checksum = digest.checksum;
    *offer = (Offer){.path = entry->path};
    if (!decrypt || !digest.is_vault)
        return true;
    Loader *loader = template_env_loader(call->templar->env);
    if (!loader_has_passwords(loader))
        return fail(err, "A vault password or secret must be specified to decrypt %s", entry->path);
    Str text;
    if (!loader_read(loader, call->arena, entry->path, &text, NULL, err))
        return false;
    *offer = offer_text(call->arena, entry, text);
    return true;
}

static bool copy_files(ActionCall *call, const Copy *args, Error *err) {
    Arena *arena = call->arena;
    const char *path;
    if (!search_file(arena, call->search_path, "files", args->src, &path, err))
        return false;
    if (str_ends_with(str_from(args->src), S("/")) && file_is_folder(path))
        path = path_join(arena, path, "");
    Source source;
    if (!source_scan(arena, path, args->local_follow != MAYBE_NO, &source, err))
        return false;
    Offer *offers = arena_array(arena, Offer, source.count);
    for (size_t i = 0; i < source.count; i++)
        if (S_ISREG(source.items[i].mode) &&
            !action_offer_file(call, args->decrypt, &source.items[i], &offers[i], err))
            return false;
    return forward_source(call, call->args, source, offers, err);
}

static bool copy_run(ActionCall *call, UNUSED const void *parsed, Error *err) {
    bool has_source = value_truthy(map_get(call->args, "src"));
    bool has_content = !value_is_none(map_get(call->args, "content"));
    if (!has_source && !has_content)
        return fail(err, "src (or content) is required");
    if (!value_truthy(map_get(call->args, "dest")))
        return fail(err, "dest is required");
    if (has_source && has_content)
        return fail(err, "src and content are mutually exclusive");
    Copy args = {0};
    if (!args_parse(call->arena, "copy", copy_args, call->args, &args, NULL, err))
        return false;
    if (has_content)
        return copy_content(call, args.content, err);
    if (args.remote_src)
        return action_forward(call, (Request){.module = "copy", .args = call->args}, err);
    return copy_files(call, &args, err);
}

ACTION(action_copy) = {.name = "copy", .flags = ACTION_CHECK | ACTION_REHEARSED, .run = copy_run};
