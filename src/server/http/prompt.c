/* An answer needs little processor time, but needs it soon, also while actions keep every core
 * busy. */
#include <linux/sched.h>
#include <linux/sched/types.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "server/http/prompt.h"

enum { SLICE_NANOSECONDS = 500000 };

/* From Linux 6.12 on, a thread with shorter turns gets them sooner, and no larger share. Older
 * kernels ignore the length. */
void thread_ask_for_prompt_turns(void) {
    struct sched_attr scheduling = {0};
    if (syscall(SYS_sched_getattr, 0, &scheduling, sizeof scheduling, 0) < 0)
        return;
    scheduling.sched_runtime = SLICE_NANOSECONDS;
    scheduling.sched_flags |= SCHED_FLAG_RESET_ON_FORK;
    syscall(SYS_sched_setattr, 0, &scheduling, 0);
}
