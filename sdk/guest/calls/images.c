/* Pseudo-calls that put a compressed disk image on the sandbox's loop device. */
#include <errno.h>
#include <fcntl.h>
#include <linux/loop.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "internal.h"

guest_hook* guest_restart_coverage;

static const char* loop_path(void) {
  static char path[24];
  if (!path[0]) {
    snprintf(path, sizeof(path), "/dev/loop%u", guest_number);
  }
  return path;
}

/* Like ioctl(), on a loop device that is open only for that long. */
static int control_loop(const char* path, unsigned long command, uint64_t argument) {
  const int fd = open(path, command == LOOP_CLR_FD ? O_RDONLY : O_RDWR);
  if (fd < 0) {
    return -1;
  }
  const int result = ioctl(fd, command, argument);
  guest_close_quietly(fd);
  return result;
}

/* A device that is mounted lets go of its image when it is unmounted. */
static void detach_image(void* address, size_t size) {
  (void)address;
  (void)size;
  const int error = errno;
  control_loop(loop_path(), LOOP_CLR_FD, 0);
  errno = error;
}

static bool attach_file(int file) {
  for (int tries = 0; control_loop(loop_path(), LOOP_SET_FD, file) != 0; tries++) {
    if (tries > 0) {
      return false;
    }
    if (errno == ENOENT) {
      control_loop("/dev/loop-control", LOOP_CTL_ADD, guest_number);
    }
    detach_image(NULL, 0);
  }
  return true;
}

static bool attach_image(uint64_t image, uint64_t size) {
  const int file = memfd_create("image", 0);
  if (file < 0) {
    return false;
  }
  errno = EINVAL;
  const bool attached = guest_inflate((const uint8_t*)image, size, file) && attach_file(file);
  guest_close_quietly(file);
  if (guest_restart_coverage) {
    guest_restart_coverage();
  }
  return attached;
}

/* An image or an option may ask the kernel to panic at the first error, which is no bug. The last
 * option of a kind wins. XFS refuses a second mount of one UUID. */
static const char* safe_mount_options(const char* type, const char* options) {
  const bool panics = strstr(options, "errors=panic") != NULL;
  if (strncmp(type, "ext", 3) == 0 || strcmp(type, "f2fs") == 0) {
    return panics || !strstr(options, "errors=remount-ro") ? ",errors=continue" : "";
  }
  if (strcmp(type, "gfs2") == 0) {
    return panics || strstr(options, "debug") ? ",nodebug,errors=withdraw" : "";
  }
  if (strcmp(type, "xfs") == 0) {
    return ",nouuid";
  }
  return panics ? ",errors=remount-ro" : "";
}

/* (type, folder, flags, options, change to it, size, image): mounts, and opens the folder. With
 * no image, there is no device. */
long syz_mount_image(const uint64_t* arguments) {
  const char* type = (const char*)arguments[0];
  const char* target = (const char*)arguments[1];
  const char* given = arguments[3] ? (const char*)arguments[3] : "";
  char options[1024] = "";
  const size_t length = strnlen(given, sizeof(options) - 32);
  memcpy(options, given, length);
  snprintf(options + length, 32, "%s", safe_mount_options(type, options));
  const unsigned long flags = arguments[2] | (strcmp(type, "iso9660") == 0 ? MS_RDONLY : 0);
  const bool has_image = arguments[5] != 0;
  if (has_image && !attach_image(arguments[6], arguments[5])) {
    return -1;
  }
  mkdir(target, 0777);
  const int mounted = mount(has_image ? loop_path() : NULL, target, type, flags, options);
  if (has_image) {
    detach_image(NULL, 0);
  }
  const int fd = mounted == 0 ? open(target, O_RDONLY | O_DIRECTORY) : -1;
  return fd >= 0 && (uint8_t)arguments[4] && fchdir(fd) != 0 ? -1 : fd;
}

/* (size, image): has the kernel look for partitions, and links ./file0 and so on to them. */
long syz_read_part_table(const uint64_t* arguments) {
  if (!attach_image(arguments[1], arguments[0])) {
    return -1;
  }
  guest_on_reset(detach_image, NULL, 0);
  const struct loop_info64 scan = {.lo_flags = LO_FLAGS_PARTSCAN};
  if (control_loop(loop_path(), LOOP_SET_STATUS64, (uint64_t)&scan) != 0) {
    return -1;
  }
  char name[] = "./file0";
  for (int number = 1; number < 8; number++) {
    char partition[40];
    snprintf(partition, sizeof(partition), "%sp%d", loop_path(), number);
    if (guest_exists(partition) && symlink(partition, name) == 0) {
      name[6]++;
    }
  }
  return 0;
}
