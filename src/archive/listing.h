/* An archive's entries with a checksum in place of each content, so that a folder can be compared
 * with an archive that is somewhere else. */
#pragma once

#include "archive/reader.h"
#include "base/hash.h"
#include "value/value.h"

#define LISTING_HASH HASH_SHA1
enum { LISTING_ENTRY_LIMIT = 200000 };

/* Reads the archive to its end. */
MUST_USE bool listing_make(Arena *arena, ArchiveReader *reader, const Value **listing, Error *err);
Packing listing_packing(const Value *listing);
/* The entry's name is NULL after the last one. */
void listing_entry(const Value *listing, size_t position, ArchiveEntry *entry, Str *checksum);
