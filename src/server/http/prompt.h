/* Apart from the rest, as the kernel's headers for this clash with those of threads. */
#pragma once

/* For the calling thread, and for nothing that it starts. */
void thread_ask_for_prompt_turns(void);
