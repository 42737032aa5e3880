/* Pseudo-calls that open files whose names descriptions cannot spell. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "internal.h"

/* Only udev makes /dev/char and /dev/block, so the node is found by the name that sysfs gives. */
static int open_numbered_device(const char* kind, uint8_t major, uint8_t minor) {
  char path[256];
  snprintf(path, sizeof(path), "/sys/dev/%s/%u:%u/uevent", kind, major, minor);
  const int fd = open(path, O_RDONLY);
  if (fd < 0) {
    return -1;
  }
  char event[200] = "";
  const char* line = read(fd, event, sizeof(event) - 1) > 0 ? strstr(event, "DEVNAME=") : NULL;
  close(fd);
  if (!line) {
    errno = ENOENT;
    return -1;
  }
  const char* name = line + strlen("DEVNAME=");
  snprintf(path, sizeof(path), "/dev/%.*s", (int)strcspn(name, "\n"), name);
  return open(path, O_RDWR);
}

/* (path, id, flags): each # in the path takes a decimal digit of the id, lowest first.
 * (0xc or 0xb, major, minor): a character or block device. */
long syz_open_dev(const uint64_t* arguments) {
  if (arguments[0] == 0xc || arguments[0] == 0xb) {
    return open_numbered_device(arguments[0] == 0xc ? "char" : "block", (uint8_t)arguments[1],
                                (uint8_t)arguments[2]);
  }
  char path[256] = "";
  const char* pattern = (const char*)arguments[0];
  uint64_t id = arguments[1];
  for (size_t i = 0; i < sizeof(path) - 1 && pattern[i]; i++) {
    path[i] = pattern[i];
    if (path[i] == '#') {
      path[i] = (char)('0' + id % 10);
      id /= 10;
    }
  }
  /* A missing device must not become a plain file in the machine's /dev. */
  return open(path, (int)arguments[2] & ~O_CREAT, 0);
}

/* (thread, name): 0 is this process, and -1 this thread. For writing too, if that is allowed. */
long syz_open_procfs(const uint64_t* arguments) {
  const int thread = (int)arguments[0];
  char path[160];
  const int start = thread == 0    ? sprintf(path, "/proc/self/")
                    : thread == -1 ? sprintf(path, "/proc/thread-self/")
                                   : sprintf(path, "/proc/self/task/%d/", thread);
  const char* name = (const char*)arguments[1];
  const size_t length = strnlen(name, sizeof(path) - start - 1);
  memcpy(path + start, name, length);
  path[start + length] = '\0';
  const int fd = open(path, O_RDWR);
  return fd >= 0 ? fd : open(path, O_RDONLY);
}

/* (master, flags): the other end of a pseudo-terminal. */
long syz_open_pts(const uint64_t* arguments) {
  unsigned number = 0;
  if (ioctl((int)arguments[0], TIOCGPTN, &number) != 0) {
    return -1;
  }
  char path[32];
  snprintf(path, sizeof(path), "/dev/pts/%u", number);
  return open(path, (int)arguments[1], 0);
}

/* (value): the same value, which descriptions then treat as a resource. */
long syz_create_resource(const uint64_t* arguments) { return (long)arguments[0]; }
