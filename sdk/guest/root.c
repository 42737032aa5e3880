/* A sandbox's root: a small tmpfs that holds /dev, /proc and /sys, and none of the machine's files.
 */
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "internal.h"

/* The console and the agent's channel. */
static void mask_if_reserved(const char* name, unsigned char type, void* state) {
  static const char* const prefixes[] = {"console", "kmsg", "ttyS0", "hvc", "vport"};
  (void)type;
  (void)state;
  for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
    if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0) {
      char path[300];
      snprintf(path, sizeof(path), "/dev/%s", name);
      guest_mask(path);
    }
  }
}

static bool bind_into_root(const char* path, const char* name) {
  return mkdir(name, 0755) == 0 && mount(path, name, NULL, MS_BIND | MS_REC, NULL) == 0;
}

/* The root is a folder of the tmpfs and not its top, so that a program can neither remount it nor
 * pivot away from it. The tmpfs covers the old root, so that leaving the chroot leads nowhere. */
const char* guest_enter_private_root(void) {
  if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0 ||
      mount("sandbox", "/tmp", "tmpfs", 0, "size=25%,nr_inodes=16k") != 0) {
    return guest_reason(
        "cannot mount the sandbox's root: %m; build the kernel with CONFIG_TMPFS=y");
  }
  if (mkdir("/tmp/root", 0755) != 0 || chdir("/tmp/root") != 0 || !bind_into_root("/dev", "dev") ||
      !bind_into_root("/sys", "sys") || mkdir("proc", 0755) != 0 ||
      mount("proc", "proc", "proc", 0, NULL) != 0) {
    return guest_reason("cannot mount /dev, /sys and /proc in the sandbox: %m");
  }
  if (guest_exists("/syzcgroup")) {
    bind_into_root("/syzcgroup", "syzcgroup");
  }
  if (guest_exists("/sys/fs/selinux/enforce")) {
    bind_into_root("/sys/fs/selinux", "selinux");
  }
  if (guest_exists("/proc/sys/fs/binfmt_misc/register")) {
    mount("/proc/sys/fs/binfmt_misc", "proc/sys/fs/binfmt_misc", NULL, MS_BIND, NULL);
  }
  if (mount("/tmp", "/", NULL, MS_MOVE, NULL) != 0 || chroot(".") != 0) {
    return guest_reason("cannot enter the sandbox's root: %m");
  }
  guest_list("/dev", mask_if_reserved, NULL);
  guest_mask("/proc/sys/kernel/printk");
  return NULL;
}
