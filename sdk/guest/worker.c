/* What a process does before its first program, and between programs. */
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "internal.h"

struct leftover {
  void (*undo)(void* address, size_t size);
  void* address;
  size_t size;
};

static struct leftover leftovers[64];
static unsigned leftover_count;

/* For pseudo-calls: has guest_reset_worker() call undo(address, size). */
void guest_on_reset(void (*undo)(void* address, size_t size), void* address, size_t size) {
  const unsigned index = __atomic_fetch_add(&leftover_count, 1, __ATOMIC_RELAXED);
  if (index < COUNT_OF(leftovers)) {
    leftovers[index] = (struct leftover){undo, address, size};
  }
}

bool guest_reset_worker(void) {
  if (leftover_count > COUNT_OF(leftovers)) {
    return false;
  }
  while (leftover_count > 0) {
    struct leftover* last = &leftovers[--leftover_count];
    if (last->undo) {
      last->undo(last->address, last->size);
    }
    last->undo = NULL;
  }
  return guest_enter_clean_folder() && guest_reset_features();
}

const char* guest_set_up_worker(void) {
  prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
  prctl(PR_SET_DUMPABLE, 1, 0, 0, 0);
  setpgid(0, 0);
  guest_write_text("/proc/self/oom_score_adj", "1000");
  if (!guest_enter_clean_folder() || !guest_reset_features()) {
    return guest_reason("a program has damaged the sandbox: %m");
  }
  return NULL;
}

static void abort_connection(const char* name, unsigned char type, void* state) {
  (void)type;
  (void)state;
  char path[320];
  snprintf(path, sizeof(path), "/sys/fs/fuse/connections/%s/abort", name);
  guest_write_text(path, "1");
}

/* A task that waits for the answer to a FUSE request outlasts SIGKILL. */
void guest_release_stuck_tasks(void) {
  guest_list("/sys/fs/fuse/connections", abort_connection, NULL);
}
