/* One grid of the grids of several shards, which share tasks and have no host in common. */
#include "plan/executors/hosts/grid.h"
#include "report/formats/grid.h"
#include "resource/object.h"
#include "value/build.h"

typedef struct {
    const Value *task;
    Value *counts;
    const Value **parts; /* by shard; NULL where it did not run */
} Row;

typedef VEC(Row) Rows;

typedef struct {
    size_t shard, index;
} Column;

typedef VEC(Column) Columns;

static int64_t number_of(const Value *map, Str key) {
    const Value *number = map_get_str(map, key);
    return value_is(number, VALUE_INT) ? number->integer : 0;
}

static bool is_same_task(const Value *a, const Value *b) {
    return str_equal(object_text(a, "name"), object_text(b, "name")) &&
           str_equal(object_text(a, "play"), object_text(b, "play"));
}

/* Shards go through tasks in one order, so each is looked for after the one before. */
static void add_tasks(Arena *arena, Rows *rows, const Value *tasks, size_t shard, size_t count) {
    for (size_t i = 0, next = 0; i < list_count(tasks); i++, next++) {
        const Value *task = tasks->items[i], *counts = map_get(task, "counts");
        size_t at = next;
        while (at < rows->count && !is_same_task(rows->items[at].task, task))
            at++;
        if (at == rows->count) {
            at = next;
            vec_push(arena, rows, (Row){0});
            memmove(rows->items + at + 1, rows->items + at, (rows->count - 1 - at) * sizeof(Row));
            rows->items[at] = (Row){task, map_new(arena), arena_array(arena, const Value *, count)};
        }
        Row *row = &rows->items[next = at];
        row->parts[shard] = task;
        for (size_t j = 0; j < map_count(counts); j++) {
            Str kind = value_text(counts->entries[j].key);
            map_set_str(arena, row->counts, kind,
                        value_int(arena, number_of(row->counts, kind) + number_of(counts, kind)));
        }
    }
}

static char cell_at(const Row *row, Column column) {
    Str cells = object_text(row->parts[column.shard], "cells");
    return column.index < cells.len ? cells.ptr[column.index] : *GRID_LETTERS;
}

static size_t worst_of(Rows rows, Column column) {
    size_t worst = 0;
    for (size_t i = 0; i < rows.count; i++)
        worst = MAX(worst, strcspn(GRID_LETTERS, (char[]){cell_at(&rows.items[i], column), 0}));
    return MIN(worst, strlen(GRID_LETTERS) - 1);
}

static Columns choose_hosts(Arena *arena, const Value *grids, Rows rows) {
    Columns by_worst[sizeof GRID_LETTERS - 1] = {0}, chosen = {0};
    for (size_t shard = 0; shard < grids->count; shard++)
        for (size_t i = 0; i < list_count(map_get(grids->items[shard], "hosts")); i++) {
            Columns *alike = &by_worst[worst_of(rows, (Column){shard, i})];
            vec_push(arena, alike, ((Column){shard, i}));
        }
    for (size_t worst = COUNT_OF(by_worst); worst--;)
        for (size_t i = 0; i < by_worst[worst].count && chosen.count < GRID_HOSTS; i++)
            vec_push(arena, &chosen, by_worst[worst].items[i]);
    return chosen;
}

static void add_failures(Arena *arena, Value *all, Rows rows, const Value *grid, size_t shard) {
    const Value *failures = map_get(grid, "failures"), *tasks = map_get(grid, "tasks");
    for (size_t i = 0; i < list_count(failures) && all->count < GRID_FAILURES; i++) {
        size_t own = (size_t)number_of(failures->items[i], S("task"));
        for (size_t at = 0; at < rows.count && own < list_count(tasks); at++)
            if (rows.items[at].parts[shard] == tasks->items[own])
                list_push(arena, all,
                          object_with(arena, failures->items[i], WORDS("task"),
                                      value_int(arena, (int64_t)at)));
    }
}

static const Value *describe_row(Arena *arena, const Row *row, Columns columns) {
    Buf cells = {.arena = arena};
    for (size_t i = 0; i < columns.count; i++)
        buf_add_char(&cells, cell_at(row, columns.items[i]));
    return MAP_OF(arena, {"name", map_get(row->task, "name")}, {"play", map_get(row->task, "play")},
                  {"cells", value_borrow(arena, buf_str(&cells))}, {"counts", row->counts});
}

const Value *grids_merge(Arena *arena, const Value *grids) {
    Rows rows = {0};
    int64_t host_count = 0, task_count = 0;
    for (size_t shard = 0; shard < grids->count; shard++) {
        const Value *grid = grids->items[shard];
        add_tasks(arena, &rows, map_get(grid, "tasks"), shard, grids->count);
        host_count += number_of(grid, S("hostCount"));
        task_count = MAX(MAX(task_count, (int64_t)rows.count), number_of(grid, S("taskCount")));
        rows.count = MIN(rows.count, GRID_TASKS);
    }
    Columns columns = choose_hosts(arena, grids, rows);
    Value *hosts = list_new(arena), *tasks = list_new(arena), *failures = list_new(arena);
    for (size_t i = 0; i < columns.count; i++) {
        Column column = columns.items[i];
        list_push(arena, hosts, map_get(grids->items[column.shard], "hosts")->items[column.index]);
    }
    for (size_t i = 0; i < rows.count; i++)
        list_push(arena, tasks, describe_row(arena, &rows.items[i], columns));
    for (size_t shard = 0; shard < grids->count; shard++)
        add_failures(arena, failures, rows, grids->items[shard], shard);
    return MAP_OF(arena, {"hosts", hosts}, {"hostCount", value_int(arena, host_count)},
                  {"tasks", tasks}, {"taskCount", value_int(arena, task_count)},
                  {"failures", failures});
}
