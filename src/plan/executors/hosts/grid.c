#include "plan/executors/hosts/grid.h"

#include "base/file.h"
#include "base/path.h"
#include "base/thread.h"
#include "value/json.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_SIZE = 64 << 10 };

static void publish(Job *job, Str line) {
    SCRATCH(scratch);
    const Value *grid;
    if (json_parse(scratch, line, (JsonSource){0}, &grid, &(Error){.arena = scratch}))
        job_publish(job, "grid", grid);
}

static void *read_grids(void *context) {
    const GridReader *reader = context;
    SCRATCH(scratch);
    Buf unread = {.arena = scratch};
    for (;;) {
        ssize_t count = read(reader->pipe.read, buf_reserve(&unread, READ_SIZE), READ_SIZE);
        if (count == 0 || (count < 0 && errno != EINTR))
            return NULL;
        unread.len += (size_t)MAX(count, 0);
        Str rest = buf_str(&unread), line, after;
        for (; str_cut(rest, S("\n"), &line, &after); rest = after)
            publish(reader->job, line);
        memmove(unread.ptr, rest.ptr, rest.len);
        unread.len = rest.len;
    }
}

/* A child inherits no descriptor, and in a Job's Pod cannot open ours through /proc. Our own
 * writing end keeps the reading from ending before the child has begun. */
static bool open_named_pipe(Arena *arena, Pipe *ends, const char **path, Error *err) {
    const char *folder;
    if (!folder_make_temporary(arena, &folder, err))
        return false;
    *path = path_join(arena, folder, "grid");
    return (mkfifo(*path, 0600) == 0 &&
            (ends->read = open(*path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)) >= 0 &&
            (ends->write = open(*path, O_WRONLY | O_CLOEXEC)) >= 0 &&
            fcntl(ends->read, F_SETFL, 0) == 0) ||
           fail_errno(err, "cannot make the pipe %s", *path);
}

bool grid_reader_start(GridReader *reader, Job *job, Error *err) {
    const char *path;
    if (!open_named_pipe(job->arena, &reader->pipe, &path, err))
        return false;
    reader->job = job;
    if (!thread_start(&reader->thread, read_grids, reader))
        return fail_errno(err, "cannot start a thread");
    reader->path = path;
    return true;
}

void grid_reader_stop(GridReader *reader) {
    fd_close(&reader->pipe.write);
    if (reader->path)
        pthread_join(reader->thread, NULL);
    pipe_close(&reader->pipe);
}
