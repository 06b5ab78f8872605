#include "source/digest.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/rehearsal.h"
#include "source/vault.h"
#include "value/value.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Hosts that need one file wait for the first of them; other files are likely on other shelves. */
typedef struct {
    pthread_mutex_t lock;
    Arena *arena;
    Value *digests; /* by the identity and version of a file */
} Shelf;

static Shelf shelves[16];
static pthread_once_t shelves_ready = PTHREAD_ONCE_INIT;
static const ObjectClass digest_class = {.name = "digest"};

static void build_shelves(void) {
    for (Shelf *shelf = shelves; shelf < shelves + COUNT_OF(shelves); shelf++)
        pthread_mutex_init(&shelf->lock, NULL);
}

static bool measure(Arena *arena, const char *path, FileDigest *digest, Error *err) {
    SCOPED(fd_close) int fd = open(path, O_RDONLY | O_CLOEXEC);
    char start[64];
    ssize_t count = fd < 0 ? -1 : read(fd, start, sizeof start);
    if (count < 0)
        return fail_errno(err, "cannot read %s", path);
    digest->is_vault = vault_is_encrypted((Str){start, (size_t)count});
    return hash_file(arena, HASH_SHA1, fd, path, &digest->checksum, err);
}

static bool recall_or_measure(Shelf *shelf, Str key, const char *path, FileDigest *digest,
                              Error *err) {
    if (!shelf->arena) {
        shelf->arena = arena_new();
        shelf->digests = map_new(shelf->arena);
    }
    const Value *known = map_get_str(shelf->digests, key);
    if (known) {
        *digest = *(const FileDigest *)known->data;
        return true;
    }
    SCRATCH(scratch);
    if (!measure(scratch, path, digest, err))
        return false;
    digest->checksum = str_copy(shelf->arena, digest->checksum);
    FileDigest *kept = arena_one(shelf->arena, FileDigest);
    *kept = *digest;
    map_set_str(shelf->arena, shelf->digests, key, value_object(shelf->arena, &digest_class, kept));
    return true;
}

bool file_digest(Arena *arena, const char *path, FileDigest *digest, Error *err) {
    struct stat info;
    if (stat(path, &info) < 0)
        return fail_errno(err, "cannot read %s", path);
    if (!rehearsal_forbid_reading(path, err))
        return false;
    digest->size = info.st_size;
    /* Timestamps are coarse: a file that has just changed could change again and look the same. */
    if (time(NULL) - info.st_ctime < 2)
        return measure(arena, path, digest, err);

    const int64_t version[] = {(int64_t)info.st_dev, (int64_t)info.st_ino, info.st_size,
                               info.st_ctim.tv_sec, info.st_ctim.tv_nsec};
    Str key = {(const char *)version, sizeof version};
    Shelf *shelf = &shelves[str_hash(key) / 65536 % COUNT_OF(shelves)];
    pthread_once(&shelves_ready, build_shelves);
    pthread_mutex_lock(&shelf->lock);
    bool measured = recall_or_measure(shelf, key, path, digest, err);
    pthread_mutex_unlock(&shelf->lock);
    return measured;
}
