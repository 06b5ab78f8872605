/* What those who read a grid must know of it. */
#pragma once

/* How many of each it shows. */
enum { GRID_HOSTS = 200, GRID_TASKS = 1000, GRID_FAILURES = 100 };

/* Of its cells. A later one deserves more attention. */
#define GRID_LETTERS ".sociuf"
