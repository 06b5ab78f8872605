/* Which task came to what on which host. Each line of its file has the whole grid so far. */
#include "report/formats/grid.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "report/result.h"
#include "value/json.h"

#include <fcntl.h>
#include <math.h>

enum { SHOWN_TEXT = 500 };

/* A small grid is written at each tick, and a large one less often. */
static const double BYTES_PER_SECOND = 500e3, SHARE_OF_TIME = 0.05;

/* A cell is an index of these, and a higher one deserves more attention. */
typedef enum {
    CELL_EMPTY,
    CELL_SKIPPED,
    CELL_OK,
    CELL_CHANGED,
    CELL_IGNORED,
    CELL_UNREACHABLE,
    CELL_FAILED,
    CELL_KINDS,
} Cell;

static const char *const cell_names[] = {NULL,      "skipped",     "ok",    "changed",
                                         "ignored", "unreachable", "failed"};

typedef struct {
    const Value *name, *play;
    Buf cells; /* by host, as far as any has a result */
    int64_t counts[CELL_KINDS];
    size_t again; /* the row of the same task's next run, or 0 */
} Row;

typedef struct {
    int fd;
    const Value *play;
    Value *host_indexes, *row_indexes, *failures;
    Buf worst_cells; /* by host */
    VEC(Row) rows;
    uint64_t last_task_id;
    int64_t unshown_tasks;
    bool has_news;
    double next_write;
} Grid;

static bool is_implied(const ReportOptions *options) {
    return options->grid;
}

static bool grid_open(Reader *reader, Error *err) {
    Grid *grid = reader->state;
    Arena *arena = reader->arena;
    const char *path = reader->options->grid;
    *grid = (Grid){open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600),
                   value_borrow(arena, S("")),
                   map_new(arena),
                   map_new(arena),
                   list_new(arena),
                   {.arena = arena}};
    return grid->fd >= 0 || fail_errno(err, "cannot write %s", path);
}

/* It ends at a space, since whoever masks secrets would not know the first half of one. */
static const Value *shortened(Arena *arena, Str text) {
    if (text.len <= SHOWN_TEXT)
        return value_string(arena, text);
    size_t end = str_find_last(str_slice(text, 0, SHOWN_TEXT), S(" "));
    return value_format(arena, "%.*s ...",
                        STR_ARG(str_slice(text, 0, end == STR_NOT_FOUND ? 0 : end)));
}

static size_t find_host(Reader *reader, Str name) {
    Grid *grid = reader->state;
    const Value *index = map_get_str(grid->host_indexes, name);
    if (index)
        return (size_t)index->integer;
    map_set_str(reader->arena, grid->host_indexes, name,
                value_int(reader->arena, (int64_t)grid->worst_cells.len));
    buf_add_char(&grid->worst_cells, CELL_EMPTY);
    return grid->worst_cells.len - 1;
}

static Cell cell_at(const Row *row, size_t host) {
    return host < row->cells.len ? (Cell)row->cells.ptr[host] : CELL_EMPTY;
}

/* Batches of hosts share a task's row, and a host that runs a task again gets the next. */
static Row *find_row(Reader *reader, const TaskInfo *task, size_t host) {
    Grid *grid = reader->state;
    Str key = str_format(reader->scratch, "%s %s %.*s", grid->play->text.ptr,
                         pos_path(reader->scratch, task->pos).ptr, STR_ARG(task->name));
    const Value *first = map_get_str(grid->row_indexes, key);
    Row *row = first ? &grid->rows.items[first->integer] : NULL;
    while (row && cell_at(row, host) != CELL_EMPTY && row->again)
        row = &grid->rows.items[row->again];
    if (row && cell_at(row, host) == CELL_EMPTY)
        return row;
    if (grid->rows.count == GRID_TASKS)
        return NULL;
    if (row)
        row->again = grid->rows.count;
    else
        map_set_str(reader->arena, grid->row_indexes, key,
                    value_int(reader->arena, (int64_t)grid->rows.count));
    vec_push(reader->arena, &grid->rows,
             ((Row){shortened(reader->arena, task->name), grid->play, {.arena = reader->arena}}));
    return &grid->rows.items[grid->rows.count - 1];
}

static Cell cell_of(const Event *event) {
    static const Cell cells[] = {[STATUS_OK] = CELL_OK,
                                 [STATUS_CHANGED] = CELL_CHANGED,
                                 [STATUS_SKIPPED] = CELL_SKIPPED,
                                 [STATUS_FAILED] = CELL_FAILED,
                                 [STATUS_UNREACHABLE] = CELL_UNREACHABLE};
    return event_is_failure(event) && event->ignored ? CELL_IGNORED : cells[event->status];
}

static void note_failure(Reader *reader, const Event *event, const Row *row) {
    Grid *grid = reader->state;
    Arena *arena = reader->arena;
    Value *failure = map_new(arena);
    map_set(arena, failure, "host", value_string(arena, event->host));
    map_set(arena, failure, "task", value_int(arena, row - grid->rows.items));
    map_set(arena, failure, "message",
            shortened(arena, result_message(reader->scratch, event->result)));
    list_push(arena, grid->failures, failure);
}

static void note_result(Reader *reader, const Event *event) {
    Grid *grid = reader->state;
    size_t host = find_host(reader, event->host);
    Row *row = find_row(reader, event->task, host);
    Cell cell = cell_of(event);
    grid->has_news = true;
    if (cell > (Cell)grid->worst_cells.ptr[host])
        grid->worst_cells.ptr[host] = (char)cell;
    if (!row) {
        grid->unshown_tasks += event->task->id > grid->last_task_id;
        grid->last_task_id = MAX(grid->last_task_id, event->task->id);
        return;
    }
    if (row->cells.len <= host)
        buf_repeat(&row->cells, CELL_EMPTY, host + 1 - row->cells.len);
    row->cells.ptr[host] = (char)cell;
    row->counts[cell]++;
    if (event_is_failure(event) && grid->failures->count < GRID_FAILURES)
        note_failure(reader, event, row);
}

static void grid_read(Reader *reader, const Event *event) {
    Grid *grid = reader->state;
    if (event->kind == EVENT_PLAY_START)
        grid->play = shortened(reader->arena, event->play->name);
    else if (event->kind == EVENT_RESULT)
        note_result(reader, event);
    else if (event->kind == EVENT_TASK_START)
        for (size_t i = 0; i < list_count(event->hosts); i++)
            find_host(reader, value_text(event->hosts->items[i]));
}

typedef VEC(size_t) HostIndexes;

static HostIndexes choose_hosts(Arena *arena, const Grid *grid) {
    const Buf *worst = &grid->worst_cells;
    bool all_fit = worst->len <= GRID_HOSTS;
    HostIndexes chosen = {0};
    for (int cell = all_fit ? CELL_EMPTY : CELL_FAILED; cell >= CELL_EMPTY; cell--)
        for (size_t host = 0; host < worst->len && chosen.count < GRID_HOSTS; host++)
            if (all_fit || worst->ptr[host] == cell)
                vec_push(arena, &chosen, host);
    return chosen;
}

static const Value *describe_row(Arena *arena, const Row *row, HostIndexes hosts) {
    Value *task = map_new(arena), *counts = map_new(arena);
    Buf cells = {.arena = arena};
    for (size_t i = 0; i < hosts.count; i++)
        buf_add_char(&cells, GRID_LETTERS[cell_at(row, hosts.items[i])]);
    for (size_t cell = CELL_EMPTY + 1; cell < CELL_KINDS; cell++)
        if (row->counts[cell])
            map_set(arena, counts, cell_names[cell], value_int(arena, row->counts[cell]));
    map_set(arena, task, "name", row->name);
    map_set(arena, task, "play", row->play);
    map_set(arena, task, "cells", value_borrow(arena, buf_str(&cells)));
    map_set(arena, task, "counts", counts);
    return task;
}

static const Value *describe_grid(Arena *arena, const Grid *grid) {
    HostIndexes chosen = choose_hosts(arena, grid);
    Value *map = map_new(arena), *hosts = list_new(arena), *tasks = list_new(arena);
    for (size_t i = 0; i < chosen.count; i++)
        list_push(arena, hosts, grid->host_indexes->entries[chosen.items[i]].key);
    for (size_t i = 0; i < grid->rows.count; i++)
        list_push(arena, tasks, describe_row(arena, &grid->rows.items[i], chosen));
    map_set(arena, map, "hosts", hosts);
    map_set(arena, map, "hostCount", value_int(arena, grid->host_indexes->count));
    map_set(arena, map, "tasks", tasks);
    map_set(arena, map, "taskCount", value_int(arena, tasks->count + grid->unshown_tasks));
    map_set(arena, map, "failures", grid->failures);
    return map;
}

static bool write_grid(Reader *reader, Error *err) {
    Grid *grid = reader->state;
    Buf line = {.arena = reader->scratch};
    double started = monotonic_seconds();
    grid->has_news = false;
    if (!json_write(&line, describe_grid(reader->scratch, grid), &(JsonStyle){0}, err))
        return false;
    buf_add_char(&line, '\n');
    grid->next_write = started + fmax((double)line.len / BYTES_PER_SECOND,
                                      (monotonic_seconds() - started) / SHARE_OF_TIME);
    return fd_write_all(grid->fd, buf_str(&line), reader->options->grid, err);
}

static void grid_tick(Reader *reader) {
    Grid *grid = reader->state;
    if (grid->has_news && monotonic_seconds() >= grid->next_write &&
        !write_grid(reader, &(Error){.arena = reader->scratch}))
        grid->next_write = INFINITY;
}

static bool grid_close(Reader *reader, Error *err) {
    SCOPED(fd_close) int fd = ((Grid *)reader->state)->fd;
    return write_grid(reader, err);
}

FORMAT(format_grid) = {
    .flags = FORMAT_BESIDE,
    .state_size = sizeof(Grid),
    .is_implied = is_implied,
    .open = grid_open,
    .read = grid_read,
    .tick = grid_tick,
    .close = grid_close,
};
