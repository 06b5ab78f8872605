#include "archive/listing.h"

#include "base/encoding.h"

enum { CHUNK = 128 << 10 };
enum { NAME, TARGET, ORIGINAL, OWNER, GROUP, MODE, UID, GID, SIZE, TIME, DEVICE, CHECKSUM };

static bool hash_content(Arena *arena, ArchiveReader *reader, char *buffer, Str *checksum,
                         Error *err) {
    SCRATCH(scratch);
    Hasher *hasher = hasher_new(scratch, LISTING_HASH);
    for (Str bytes; archive_read_bytes(reader, buffer, CHUNK, &bytes, err);) {
        if (!bytes.len) {
            *checksum = hex_encode(arena, hasher_finish(hasher));
            return true;
        }
        hasher_add(hasher, bytes);
    }
    return false;
}

static const Value *describe(Arena *arena, const ArchiveEntry *entry, Str checksum) {
    const struct stat *info = &entry->info;
    const Value *fields[] = {[NAME] = value_c_string(arena, entry->name),
                             [TARGET] = value_c_string(arena, entry->target),
                             [ORIGINAL] = value_c_string(arena, entry->original),
                             [OWNER] = value_c_string(arena, entry->owner),
                             [GROUP] = value_c_string(arena, entry->group),
                             [MODE] = value_int(arena, info->st_mode),
                             [UID] = value_int(arena, info->st_uid),
                             [GID] = value_int(arena, info->st_gid),
                             [SIZE] = value_int(arena, info->st_size),
                             [TIME] = value_int(arena, info->st_mtime),
                             [DEVICE] = value_int(arena, (int64_t)info->st_rdev),
                             [CHECKSUM] = value_string(arena, checksum)};
    Value *row = list_new(arena);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        list_push(arena, row, fields[i]);
    return row;
}

bool listing_make(Arena *arena, ArchiveReader *reader, const Value **listing, Error *err) {
    char *buffer = arena_bytes(arena, CHUNK);
    Value *whole = map_new(arena), *entries = list_new(arena);
    for (ArchiveEntry entry; archive_next(arena, reader, &entry, err);) {
        if (!entry.name) {
            map_set(arena, whole, "packing", value_int(arena, archive_packing(reader)));
            map_set(arena, whole, "entries", entries);
            *listing = whole;
            return true;
        }
        if (entries->count == LISTING_ENTRY_LIMIT)
            return fail(err, "it has more than %d members", LISTING_ENTRY_LIMIT);
        Str checksum = {0};
        if (S_ISREG(entry.info.st_mode) && !hash_content(arena, reader, buffer, &checksum, err))
            return false;
        list_push(arena, entries, describe(arena, &entry, checksum));
    }
    return false;
}

Packing listing_packing(const Value *listing) {
    return (Packing)map_get(listing, "packing")->integer;
}

void listing_entry(const Value *listing, size_t position, ArchiveEntry *entry, Str *checksum) {
    const Value *entries = map_get(listing, "entries");
    *entry = (ArchiveEntry){0};
    if (position == list_count(entries))
        return;
    const Value **fields = entries->items[position]->items;
    *entry = (ArchiveEntry){.name = value_text(fields[NAME]).ptr,
                            .target = value_text(fields[TARGET]).ptr,
                            .original = value_text(fields[ORIGINAL]).ptr,
                            .owner = value_text(fields[OWNER]).ptr,
                            .group = value_text(fields[GROUP]).ptr,
                            .info = {.st_mode = (mode_t)fields[MODE]->integer,
                                     .st_uid = (uid_t)fields[UID]->integer,
                                     .st_gid = (gid_t)fields[GID]->integer,
                                     .st_size = fields[SIZE]->integer,
                                     .st_mtim.tv_sec = fields[TIME]->integer,
                                     .st_rdev = (dev_t)fields[DEVICE]->integer}};
    *checksum = value_text(fields[CHECKSUM]);
}
