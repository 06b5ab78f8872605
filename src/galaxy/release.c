/* A collection's own description of itself: MANIFEST.json and FILES.json, or galaxy.yml. */
#include "base/hash.h"
#include "base/path.h"
#include "galaxy/collection.h"
#include "galaxy/requirements.h"
#include "value/json.h"

#include <ctype.h>
#include <fnmatch.h>

bool collection_name_is_valid(Str name) {
    Str space, rest;
    return str_cut(name, S("."), &space, &rest) && str_is_identifier(space) &&
           str_is_identifier(rest);
}

bool release_describe(Arena *arena, const Value *info, Release **out, Error *err) {
    const char *space = entry_field(arena, info, "namespace"),
               *name = entry_field(arena, info, "name");
    const char *version = entry_field(arena, info, "version");
    const Value *dependencies = map_get(info, "dependencies");
    if (!space || !name)
        return fail(err, "the collection does not give its namespace and name");
    *out = arena_one(arena, Release);
    **out = (Release){.name = str_format(arena, "%s.%s", space, name).ptr,
                      .version = version ? version : "*",
                      .dependencies = dependencies ? dependencies : &value_empty_map};
    return collection_name_is_valid(str_from((*out)->name)) ||
           fail(err, "'%s' is not a valid name for a collection", (*out)->name);
}

static bool check_checksums(const Bundle *bundle, const Value *manifest, Error *err) {
    SCRATCH(scratch);
    const Value *files;
    if (!bundle_data(bundle, "FILES.json", &files, err))
        return false;
    Value *records = list_clone(scratch, map_get(files, "files")), *checksums = map_new(scratch);
    list_extend(scratch, records, list_wrap(scratch, map_get(manifest, "file_manifest_file")));
    for (size_t i = 0; i < records->count; i++) {
        const char *path = entry_field(scratch, records->items[i], "name");
        const Value *checksum = map_get(records->items[i], "chksum_sha256");
        if (path && value_is(checksum, VALUE_STRING))
            map_set(scratch, checksums, path_normalize(scratch, path), checksum);
    }
    for (size_t i = 0; i < bundle->members.count; i++) {
        const Member *member = &bundle->members.items[i];
        const Value *checksum = map_get(checksums, member->path);
        if (member->kind == MEMBER_FILE && checksum &&
            !str_equal_folded(checksum->text, hash_text(scratch, HASH_SHA256, member->content)))
            return fail(err, "Checksum mismatch for '%s' inside the collection", member->path);
    }
    return true;
}

bool release_unpack(Arena *arena, Str archive, Release **out, Error *err) {
    Bundle *bundle = arena_one(arena, Bundle);
    const Value *manifest;
    bundle->arena = arena;
    if (!bundle_add_archive(bundle, archive, err) ||
        !bundle_data(bundle, "MANIFEST.json", &manifest, err))
        return false;
    if (!manifest)
        return fail(err, "the archive does not contain the required file MANIFEST.json");
    if (!release_describe(arena, map_get(manifest, "collection_info"), out, err))
        return false;
    (*out)->bundle = bundle;
    return check_checksums(bundle, manifest, err);
}

static bool is_left_out(Arena *arena, const char *path, const Value *patterns) {
    if (!*path)
        return false;
    for (const char *const *pattern =
             WORDS("galaxy.yml", "MANIFEST.json", "FILES.json", "*.pyc", "*.retry", "tests/output",
                   "__pycache__", "*/__pycache__", ".tox");
         *pattern; pattern++)
        if (fnmatch(*pattern, path, 0) == 0)
            return true;
    for (size_t i = 0; i < list_count(patterns); i++)
        if (value_is(patterns->items[i], VALUE_STRING) &&
            fnmatch(patterns->items[i]->text.ptr, path, 0) == 0)
            return true;
    return is_left_out(arena, path_parent(arena, path), patterns);
}

static const Value *file_record(Arena *arena, const Member *member) {
    bool is_file = member->kind == MEMBER_FILE;
    Value *record = map_new(arena);
    map_set(arena, record, "name", value_c_string(arena, member->path));
    map_set(arena, record, "ftype",
            value_c_string(arena, member->kind == MEMBER_FOLDER ? "dir" : "file"));
    map_set(arena, record, "chksum_type", value_c_string(arena, is_file ? "sha256" : NULL));
    map_set(
        arena, record, "chksum_sha256",
        value_c_string(arena, is_file ? hash_text(arena, HASH_SHA256, member->content).ptr : NULL));
    map_set(arena, record, "format", value_int(arena, 1));
    return record;
}

static bool add_document(Bundle *bundle, const char *path, Value *document, Error *err) {
    Buf text = {.arena = bundle->arena};
    map_set(bundle->arena, document, "format", value_int(bundle->arena, 1));
    return json_write(&text, document, &(JsonStyle){.indent = " "}, err) &&
           bundle_add(bundle, (Member){path, .content = buf_str(&text)}, err);
}

static bool build_bundle(const Bundle *sources, const Value *info, Bundle *built, Error *err) {
    Arena *arena = built->arena = sources->arena;
    Value *records = list_new(arena), *files = map_new(arena), *manifest = map_new(arena);
    if (map_get(info, "manifest"))
        return fail(err, "galaxy.yml has a 'manifest', which muster does not support");
    for (size_t i = 0; i < sources->members.count; i++) {
        const Member *member = &sources->members.items[i];
        if (is_left_out(arena, member->path, map_get(info, "build_ignore")))
            continue;
        vec_push(arena, &built->members, *member);
        list_push(arena, records, file_record(arena, member));
    }
    map_set(arena, files, "files", records);
    if (!add_document(built, "FILES.json", files, err))
        return false;
    Value *described = map_clone(arena, info);
    map_remove_c(described, "build_ignore");
    if (!map_count(map_get(info, "dependencies")))
        map_set(arena, described, "dependencies", &value_empty_map);
    map_set(arena, manifest, "collection_info", described);
    map_set(arena, manifest, "file_manifest_file",
            file_record(arena, &built->members.items[built->members.count - 1]));
    return add_document(built, "MANIFEST.json", manifest, err);
}

/* Adds nothing if `sources` is not a collection. */
static bool build_one(Bundle sources, Releases *out, Error *err) {
    const Value *info, *manifest;
    Release *release;
    if (!bundle_data(&sources, "galaxy.yml", &info, err) ||
        !bundle_data(&sources, "MANIFEST.json", &manifest, err))
        return false;
    if (!info && !manifest)
        return true;
    if (!release_describe(sources.arena, info ? info : map_get(manifest, "collection_info"),
                          &release, err))
        return false;
    release->bundle = arena_one(sources.arena, Bundle);
    vec_push(sources.arena, out, release);
    if (!info)
        *release->bundle = sources;
    return !info || build_bundle(&sources, info, release->bundle, err);
}

bool releases_build(const Bundle *sources, Releases *out, Error *err) {
    *out = (Releases){0};
    if (!build_one(*sources, out, err))
        return false;
    bool at_top = out->count > 0;
    for (size_t i = 0; !at_top && i < sources->members.count; i++) {
        const Member *member = &sources->members.items[i];
        if (member->kind == MEMBER_FOLDER && !strchr(member->path, '/') &&
            !build_one(bundle_part(sources, member->path), out, err))
            return false;
    }
    return out->count || fail(err, "it has no galaxy.yml or MANIFEST.json");
}
