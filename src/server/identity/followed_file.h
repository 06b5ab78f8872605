/* A file of settings that is read again when it changes. Any thread may refresh it. */
#pragma once

#include "base/error.h"

#include <pthread.h>

/* Zero for a file that is missing. */
typedef struct {
    int64_t inode, size, seconds, nanoseconds;
} FileVersion;

/* Embed it as the first member of whatever `load` fills in. */
typedef struct FollowedFile FollowedFile;
struct FollowedFile {
    const char *path; /* NULL for none: then `load` is called only once */
    bool (*load)(FollowedFile *file, Error *err);
    pthread_mutex_t lock;
    FileVersion version;
};

MUST_USE bool followed_file_open(FollowedFile *file, Error *err);
/* A failure to load it is a warning. */
void followed_file_refresh(FollowedFile *file);
