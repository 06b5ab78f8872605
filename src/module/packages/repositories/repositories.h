/* What the modules for repositories and their keys have in common. */
#pragma once

#include "module/files/content.h"
#include "module/network/download.h"
#include "module/packages/repositories/openpgp.h"
#include "module/presence.h"

#define APT_SOURCES_FOLDER "/etc/apt/sources.list.d"
#define APT_KEYS_FOLDER "/etc/apt/trusted.gpg.d"

typedef struct {
    const char *yes, *no;
    const char *separator; /* between a list's items */
} SettingStyle;

/* The parameter `spec` of the struct `settings` as text; absent if it was not given. */
Str setting_text(Arena *arena, const ArgSpec *spec, const void *settings, SettingStyle style);

/* Like file_ensure_text, and makes missing folders. `mode` may be NULL. */
MUST_USE bool repository_file_write(Task *task, const char *path, Content content,
                                    const Value *mode, Error *err);

/* Each fails unless it finds a key. `source` is a URL or a path. */
MUST_USE bool keys_from_text(Arena *arena, Str data, const char *name, PgpKeys *keys, Error *err);
MUST_USE bool keys_from_source(Task *task, const char *source, DownloadOptions options,
                               PgpKeys *keys, Error *err);
/* Whatever the server sends, this gives only the key that has `id`. */
MUST_USE bool keys_from_server(Task *task, const char *server, Str id, DownloadOptions options,
                               PgpKeys *keys, Error *err);
