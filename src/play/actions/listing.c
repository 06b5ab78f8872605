#include "play/actions/listing.h"

#include "archive/listing.h"
#include "base/file.h"
#include "source/digest.h"
#include "wire/codec.h"

#include <fcntl.h>
#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>

/* A listing lies in a file in memory, so that all hosts read one copy, also after another archive
 * has taken its slot. */
typedef struct {
    pthread_mutex_t lock;
    char checksum[64];
    int fd; /* -1 if the archive has no listing */
} Slot;

enum { SLOT_COUNT = 16 };
static Slot slots[SLOT_COUNT] = {[0 ... SLOT_COUNT - 1] = {PTHREAD_MUTEX_INITIALIZER, .fd = -1}};

static bool read_archive(Arena *arena, const Offer *archive, Str checksum, const Value **listing,
                         Error *err) {
    SCOPED(fd_close) int fd = archive->path ? open(archive->path, O_RDONLY | O_CLOEXEC) : -1;
    SCOPED(archive_close) ArchiveReader reader = {0};
    if (!archive->path)
        return archive_open_text(&reader, archive->content, err) &&
               listing_make(arena, &reader, listing, err);
    /* The file may have been replaced since its checksum was taken. */
    FileDigest now;
    return fd >= 0 && archive_open_file(&reader, fd, err) &&
           listing_make(arena, &reader, listing, err) &&
           file_digest(arena, archive->path, &now, err) && str_equal(now.checksum, checksum);
}

static void fill(Slot *slot, const Offer *archive, Str checksum) {
    SCRATCH(scratch);
    Error err = {.arena = scratch};
    const Value *listing;
    snprintf(slot->checksum, sizeof slot->checksum, "%.*s", STR_ARG(checksum));
    fd_close(&slot->fd);
    /* libarchive gives names in the locale's encoding, which is UTF-8 in the agent. */
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), usual = uselocale(utf8);
    bool is_listed = read_archive(scratch, archive, checksum, &listing, &err);
    uselocale(usual);
    if (utf8)
        freelocale(utf8);
    if (!is_listed)
        return;
    Buf encoded = {.arena = scratch};
    wire_encode(&encoded, listing);
    slot->fd = memfd_create("listing", MFD_CLOEXEC);
    if (!fd_write_all(slot->fd, buf_str(&encoded), "the listing", &err))
        fd_close(&slot->fd);
}

bool listing_offer(Arena *arena, const Offer *archive, Str checksum, Offer *offer) {
    Slot *slot = &slots[str_hash(checksum) % SLOT_COUNT];
    int *fd = arena_one(arena, int);
    pthread_mutex_lock(&slot->lock);
    if (!str_is(checksum, slot->checksum))
        fill(slot, archive, checksum);
    *fd = fcntl(slot->fd, F_DUPFD_CLOEXEC, 0);
    pthread_mutex_unlock(&slot->lock);
    fd_close_with(arena, fd);
    *offer = (Offer){.path = str_format(arena, "/proc/self/fd/%d", *fd).ptr};
    return *fd >= 0;
}
