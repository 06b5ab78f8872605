#include "base/excerpt.h"

#include "base/credentials.h"
#include "base/file.h"
#include "base/utf8.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>

enum { WIDEST = 200, LINES_BEFORE = 2, KEPT_FILES = 8 };

typedef struct {
    Arena *arena;
    struct stat status;
    StrList lines;
    bool hides_values;
} SourceFile;

/* The last few files, so that many errors in a long one do not each read all of it. */
static struct {
    pthread_mutex_t lock;
    SourceFile files[KEPT_FILES];
    size_t next;
} kept = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool is_unchanged(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

static const SourceFile *source_file(const char *path, const struct stat *status) {
    for (size_t i = 0; i < KEPT_FILES; i++)
        if (kept.files[i].arena && is_unchanged(&kept.files[i].status, status))
            return &kept.files[i];
    SourceFile *file = &kept.files[kept.next++ % KEPT_FILES];
    arena_free(file->arena);
    *file = (SourceFile){arena_new(), *status};
    Str text = file_read_optional(file->arena, path);
    /* A line of ciphertext explains nothing. */
    if (!str_starts_with(text, S("$ANSIBLE_VAULT")))
        file->lines = lines_split(file->arena, text);
    credentials_hide(file->arena, file->lines);
    file->hides_values = str_contains(text, S("no_log"));
    return file;
}

static void write_excerpt(Buf *out, const SourceFile *file, Pos pos) {
    if (pos.line > file->lines.count)
        return;
    /* The lines before may belong to a task whose values are hidden. */
    uint32_t before = file->hides_values ? 0 : MIN(pos.line - 1, (uint32_t)LINES_BEFORE);
    int margin = snprintf(NULL, 0, "%u", pos.line);
    buf_add_char(out, '\n');
    for (uint32_t number = pos.line - before; number <= pos.line; number++) {
        Str line = str_trim_end(file->lines.items[number - 1]);
        buf_format(out, "%*u%s", margin, number, line.len ? " " : "");
        buf_add(out, utf8_head(line, WIDEST));
        buf_add(out, line.len > WIDEST ? S("...\n") : S("\n"));
    }
    if (pos.column && pos.column <= WIDEST)
        buf_format(out, "%*s^ column %u\n", margin + (int)pos.column, "", pos.column);
}

void pos_describe(Buf *out, Pos pos) {
    if (!pos.file)
        return;
    buf_format(out, "Origin: %s", pos.file);
    if (pos.line)
        buf_format(out, ":%u", pos.line);
    if (pos.line && pos.column)
        buf_format(out, ":%u", pos.column);
    buf_add_char(out, '\n');

    /* Reading a pipe again would block. */
    struct stat status;
    if (!pos.line || stat(pos.file, &status) < 0 || !S_ISREG(status.st_mode))
        return;
    pthread_mutex_lock(&kept.lock);
    write_excerpt(out, source_file(pos.file, &status), pos);
    pthread_mutex_unlock(&kept.lock);
}
