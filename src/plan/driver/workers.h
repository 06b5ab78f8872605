/* Threads that each take one chore at a time. There are as many as there have lately been chores at
 * once. */
#pragma once

#include "base/error.h"

#include <pthread.h>

/* Embed it as the first member of whatever holds its state. */
typedef struct Chore Chore;
struct Chore {
    void (*run)(Chore *chore);
    void (*finish)(Chore *chore); /* for whoever takes it when it is done */
    Chore *next;
};

typedef struct Workers Workers;

/* They end with `arena`, once their chores have. */
MUST_USE bool workers_new(Arena *arena, Workers **out, Error *err);
MUST_USE bool workers_start(Workers *workers, Chore *chore, Error *err);
/* Readable once a chore is done, or after `workers_wake`, until `workers_take_done`. */
int workers_fd(const Workers *workers);
/* Any thread may call this. */
void workers_wake(Workers *workers);
/* A chain of the chores that are done, first finished first. */
Chore *workers_take_done(Workers *workers);
