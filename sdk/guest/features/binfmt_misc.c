/* Two binary formats, whose interpreter is the program's own ./file0. */
#include <errno.h>
#include <sys/mount.h>

#include "internal.h"

const char* guest_mount_binfmt_misc(void) {
  if (!guest_exists("/proc/sys/fs/binfmt_misc/register") &&
      mount("binfmt_misc", "/proc/sys/fs/binfmt_misc", "binfmt_misc", 0, NULL) != 0) {
    return guest_reason("cannot mount binfmt_misc: %m; build the kernel with CONFIG_BINFMT_MISC=y");
  }
  return NULL;
}

/* For each sandbox anew, as programs may remove them. */
const char* guest_register_formats(void) {
  static const char* const formats[] = {":syz0:M:0:\\x01::./file0:",
                                        ":syz1:M:1:\\x02::./file0:POC"};
  for (size_t i = 0; i < COUNT_OF(formats); i++) {
    if (!guest_write_text("/proc/sys/fs/binfmt_misc/register", "%s", formats[i]) &&
        errno != EEXIST) {
      return guest_reason("cannot register a format with binfmt_misc: %m");
    }
  }
  return NULL;
}
