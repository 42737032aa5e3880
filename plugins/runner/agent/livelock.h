/* Reports a task that has been killed, and yet goes on running in the kernel.
 *
 * If its loop gives up the CPU now and then, no watchdog of the kernel sees it: it is neither a
 * lockup nor a hung task. It takes the machine's time until the next boot. */
#pragma once

#include "system.h"

typedef struct livelock {
  pid_t task; /* The suspect, or 0. */
  nanos since;
  nanos next_look;
} livelock;

/* Looking is dear, so a search begins only while something has `outlived` SIGKILL. */
void livelock_tend(livelock* self, bool outlived);
