/* The folder that programs run in. One serves program after program: it is emptied if it was used,
 * and replaced only if it was itself changed. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "internal.h"

struct folder_link {
  const char* name;
  char target[40];
};

struct folder_state {
  unsigned generation;
  char path[24];
  struct stat clean;
  size_t link_count;
  struct folder_link links[4];
};

/* In shared memory, so that a new worker knows what the last one left. */
static struct folder_state* folder;

struct tree_walk {
  char path[2048];
  unsigned depth;
  size_t links_kept;
};

/* Every folder gets this symbolic link. */
void guest_add_folder_link(const char* name, const char* target) {
  struct folder_link* added = &folder->links[folder->link_count++];
  added->name = name;
  snprintf(added->target, sizeof(added->target), "%s", target);
}

const char* guest_prepare_folders(void) {
  folder = mmap(NULL, sizeof(*folder), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (folder == MAP_FAILED || mkdir("/tmp", 0) != 0 || chmod("/tmp", 0777) != 0) {
    return guest_reason("cannot make /tmp in the sandbox: %m");
  }
  if (guest_exists("/dev/binderfs")) {
    guest_add_folder_link("binderfs", "/dev/binderfs");
  }
  return NULL;
}

/* Undoes what may keep a file from being removed or a folder from being emptied. */
static void loosen(const char* path, unsigned char type) {
  /* MNT_FORCE aborts a FUSE connection, but only the machine's root may ask for it. */
  while (umount2(path, MNT_DETACH | UMOUNT_NOFOLLOW | MNT_FORCE) == 0 ||
         (errno == EPERM && umount2(path, MNT_DETACH | UMOUNT_NOFOLLOW) == 0)) {
  }
  if (type == DT_DIR || type == DT_REG) {
    const int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    long no_flags = 0;
    ioctl(fd, FS_IOC_SETFLAGS, &no_flags);
    close(fd);
    chmod(path, 0777);
  }
}

static bool is_folder_link(const char* name) {
  for (size_t i = 0; i < folder->link_count; i++) {
    if (strcmp(name, folder->links[i].name) == 0) {
      return true;
    }
  }
  return false;
}

/* Never looks inside a mount: rmdir says ENOTEMPTY only of a folder that is not a mount point. */
static void remove_entry(const char* name, unsigned char type, void* state) {
  struct tree_walk* walk = state;
  const size_t end = strlen(walk->path);
  if (walk->depth == 1 && type == DT_LNK && is_folder_link(name)) {
    walk->links_kept++;
    return;
  }
  if (walk->depth > 16 || end + strlen(name) + 2 > sizeof(walk->path)) {
    return;
  }
  snprintf(walk->path + end, sizeof(walk->path) - end, "%s%s", end ? "/" : "", name);
  const int flags = type == DT_DIR ? AT_REMOVEDIR : 0;
  for (int round = 0; round < 4 && unlinkat(AT_FDCWD, walk->path, flags) != 0; round++) {
    const bool full = errno == ENOTEMPTY;
    if (!full || round > 0) {
      loosen(walk->path, type);
    }
    if (full) {
      walk->depth++;
      guest_list(walk->path, remove_entry, walk);
      walk->depth--;
    }
  }
  walk->path[end] = '\0';
}

/* With times long past, any change to the entries shows, however coarse the clock. */
static bool mark_clean(void) {
  static const struct timespec long_ago[2] = {{0, UTIME_OMIT}, {1, 0}};
  return utimensat(AT_FDCWD, ".", long_ago, 0) == 0 && stat(".", &folder->clean) == 0;
}

static bool replace_folder(void) {
  if (chdir("/") != 0) {
    return false;
  }
  if (folder->generation > 0) {
    struct tree_walk walk = {.depth = 2};
    remove_entry(folder->path, DT_DIR, &walk);
  }
  snprintf(folder->path, sizeof(folder->path), "/tmp/%u", ++folder->generation);
  if (mkdir(folder->path, 0777) != 0 || chdir(folder->path) != 0) {
    return false;
  }
  for (size_t i = 0; i < folder->link_count; i++) {
    if (symlink(folder->links[i].target, folder->links[i].name) != 0) {
      return false;
    }
  }
  return mark_clean();
}

/* Whether that left it as it was made. The size of a tmpfs folder counts its entries. */
static bool empty_folder(void) {
  const off_t size = folder->clean.st_size;
  struct tree_walk walk = {.path = ".", .depth = 1};
  guest_list(".", remove_entry, &walk);
  return walk.links_kept == folder->link_count && listxattr(".", NULL, 0) <= 0 && mark_clean() &&
         folder->clean.st_size == size;
}

static bool in_own_folder(struct stat* now) {
  return fstatat(AT_FDCWD, "", now, AT_EMPTY_PATH) == 0 && now->st_ino == folder->clean.st_ino &&
         now->st_dev == folder->clean.st_dev;
}

/* A mount on the folder itself goes unnoticed for as long as the worker stands beneath it. */
bool guest_enter_clean_folder(void) {
  const struct stat* clean = &folder->clean;
  struct stat now;
  const bool there = in_own_folder(&now) || (chdir(folder->path) == 0 && in_own_folder(&now));
  if (!there || now.st_mode != clean->st_mode || now.st_uid != clean->st_uid ||
      now.st_gid != clean->st_gid) {
    return replace_folder();
  }
  const bool untouched = now.st_mtim.tv_sec == clean->st_mtim.tv_sec &&
                         memcmp(&now.st_ctim, &clean->st_ctim, sizeof(now.st_ctim)) == 0;
  return untouched || empty_folder() || replace_folder();
}
