/* Reasons, small files and descriptors. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

#include "internal.h"

/* Tells apart the sandboxes that exist at one time. */
unsigned guest_number;

/* %m stands for the text of errno. */
const char* guest_reason(const char* format, ...) {
  static char text[320];
  va_list values;
  va_start(values, format);
  vsnprintf(text, sizeof(text), format, values);
  va_end(values);
  return text;
}

void guest_close_quietly(int fd) {
  const int error = errno;
  close(fd);
  errno = error;
}

bool guest_write_text(const char* path, const char* format, ...) {
  char text[128];
  va_list values;
  va_start(values, format);
  vsnprintf(text, sizeof(text), format, values);
  va_end(values);
  const int fd = open(path, O_WRONLY | O_CLOEXEC);
  if (fd < 0) {
    return false;
  }
  const bool written = write(fd, text, strlen(text)) >= 0;
  guest_close_quietly(fd);
  return written;
}

/* A setting that this kernel lacks is passed over. */
void guest_apply(const struct setting* settings, size_t count) {
  for (size_t i = 0; i < count; i++) {
    guest_write_text(settings[i].path, "%s", settings[i].value);
  }
}

bool guest_exists(const char* path) { return access(path, F_OK) == 0; }

bool guest_move_fd(int fd, int target) {
  if (fd < 0) {
    return false;
  }
  const bool moved = dup2(fd, target) == target;
  guest_close_quietly(fd);
  return moved;
}

/* From now on the file is /dev/null in this mount namespace. */
void guest_mask(const char* path) { mount("/dev/null", path, NULL, MS_BIND, NULL); }

/* Calls visit(name, DT_ type, state) for each entry of a folder but . and .. */
void guest_list(const char* path, void (*visit)(const char*, unsigned char, void*), void* state) {
  const int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  char entries[1024] __attribute__((aligned(8)));
  for (ssize_t size = 0; (size = getdents64(fd, entries, sizeof(entries))) > 0;) {
    for (ssize_t at = 0; at < size;) {
      const struct dirent64* entry = (const struct dirent64*)(entries + at);
      if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
        visit(entry->d_name, entry->d_type, state);
      }
      at += entry->d_reclen;
    }
    /* There was room for another entry, so asking again would find none. */
    if (size + sizeof(struct dirent64) <= sizeof(entries)) {
      break;
    }
  }
  close(fd);
}
