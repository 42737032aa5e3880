/* Memory leaks, as kmemleak finds them. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "internal.h"

static const char kmemleak_path[] = "/sys/kernel/debug/kmemleak";

/* kmemleak reports an object that is five seconds old, and the same in two scans. */
static bool scan_for_leaks(void) {
  if (!guest_write_text(kmemleak_path, "scan")) {
    return false;
  }
  sleep(5);
  return guest_write_text(kmemleak_path, "scan");
}

const char* guest_start_leak_check(void) {
  if (!guest_write_text(kmemleak_path, "scan=off") || !scan_for_leaks()) {
    return guest_reason(
        "cannot use %s: %m; build the kernel with CONFIG_DEBUG_KMEMLEAK=y, and boot it with "
        "kmemleak=on",
        kmemleak_path);
  }
  /* What leaked during boot is no program's doing. */
  guest_write_text(kmemleak_path, "clear");
  return NULL;
}

void guest_check_leaks(void) {
  static char report[32 << 10];
  if (!scan_for_leaks()) {
    return;
  }
  const int fd = open(kmemleak_path, O_RDONLY);
  size_t size = 0;
  for (ssize_t got = 0; (got = read(fd, report + size, sizeof(report) - 1 - size)) > 0;) {
    size += got;
  }
  close(fd);
  report[size] = '\0';
  char* rest = report;
  for (const char* line = NULL; (line = strtok_r(rest, "\n", &rest));) {
    if (strstr(line, "unreferenced object") == line) {
      guest_write_text("/dev/kmsg", "<3>BUG: memory leak\n");
    }
    guest_write_text("/dev/kmsg", "<3>%.120s\n", line);
  }
  guest_write_text(kmemleak_path, "clear");
}
