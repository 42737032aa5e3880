/* Pseudo-calls that open files whose names descriptions cannot spell. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "internal.h"

/* (path, id, flags): each # in the path takes a decimal digit of the id, lowest first.
 * (0xc or 0xb, major, minor): a character or block device. */
long syz_open_dev(const uint64_t* arguments) {
  char path[256] = "";
  if (arguments[0] == 0xc || arguments[0] == 0xb) {
    snprintf(path, sizeof(path), "/dev/%s/%u:%u", arguments[0] == 0xc ? "char" : "block",
             (uint8_t)arguments[1], (uint8_t)arguments[2]);
    return open(path, O_RDWR);
  }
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
