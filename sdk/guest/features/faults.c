/* Systematic fault injection, through /proc/thread-self/fail-nth. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "internal.h"

const char* guest_allow_faults(void) {
  /* A stack on the console for each fault would cost far more than the program. */
  static const struct setting all_points[] = {
      {"/sys/kernel/debug/failslab/verbose", "0"},
      {"/sys/kernel/debug/fail_page_alloc/verbose", "0"},
      {"/sys/kernel/debug/fail_page_alloc/ignore-gfp-wait", "N"},
      {"/sys/kernel/debug/fail_page_alloc/ignore-gfp-highmem", "N"},
      {"/sys/kernel/debug/fail_page_alloc/min-order", "0"},
      {"/sys/kernel/debug/fail_futex/verbose", "0"},
      {"/sys/kernel/debug/fail_futex/ignore-private", "N"},
      {"/sys/kernel/debug/fail_usercopy/verbose", "0"},
  };
  if (!guest_exists("/proc/thread-self/fail-nth")) {
    return "there is no /proc/thread-self/fail-nth; build the kernel with CONFIG_FAULT_INJECTION=y";
  }
  if (!guest_write_text("/sys/kernel/debug/failslab/ignore-gfp-wait", "N")) {
    return "there is no failslab in debugfs; build the kernel with CONFIG_FAILSLAB=y and "
           "CONFIG_FAULT_INJECTION_DEBUG_FS=y";
  }
  guest_apply(all_points, COUNT_OF(all_points));
  return NULL;
}

int guest_arm_fault(unsigned nth) {
  /* Out of the way, so that the call gets the descriptor that it would get without a fault. */
  const int low = open("/proc/thread-self/fail-nth", O_RDWR);
  const int fd = fcntl(low, F_DUPFD_CLOEXEC, GUEST_FIRST_FD + 2);
  close(low);
  char text[16];
  if (fd >= 0 && write(fd, text, snprintf(text, sizeof(text), "%u", nth)) < 0) {
    close(fd);
    return -1;
  }
  return fd;
}

/* The file counts down to 0. Reading and writing it pass fault points themselves: a read can fail
 * or run the count down, and neither means that the call met the fault. */
bool guest_disarm_fault(int fd) {
  if (fd < 0) {
    return false;
  }
  char left[16];
  const bool injected = pread(fd, left, sizeof(left), 0) > 0 && left[0] == '0';
  for (int tries = 0; !injected && tries < 2 && write(fd, "0", 1) < 0; tries++) {
  }
  close(fd);
  return injected;
}
