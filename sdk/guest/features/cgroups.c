/* Three hierarchies under /syzcgroup, with a group in each for every sandbox. Programs reach
 * theirs through the links ./cgroup, ./cgroup.cpu and ./cgroup.net. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "internal.h"

struct hierarchy {
  const char* path;
  const char* link_name;
  const char* controllers[5]; /* Of version 1; none for version 2. */
};

static const struct hierarchy hierarchies[] = {
    {"/syzcgroup/unified", "cgroup"},
    {"/syzcgroup/cpu", "cgroup.cpu", {"cpuset", "cpuacct", "hugetlb", "memory"}},
    {"/syzcgroup/net", "cgroup.net", {"net_prio", "devices", "blkio", "freezer"}},
};

static bool write_in_group(const char* group, const char* file, const char* text) {
  char path[128];
  snprintf(path, sizeof(path), "%s/%s", group, file);
  return guest_write_text(path, "%s", text);
}

/* `known` is the text of /proc/cgroups. It may list a controller that version 1 cannot have, so
 * after a refusal the last one is left out. */
static void mount_version_1(const struct hierarchy* hierarchy, const char* known) {
  char options[64] = "";
  for (const char* const* name = hierarchy->controllers; *name; name++) {
    char line[24];
    snprintf(line, sizeof(line), "\n%s\t", *name);
    if (strstr(known, line)) {
      snprintf(options + strlen(options), sizeof(options) - strlen(options), ",%s", *name);
    }
  }
  mkdir(hierarchy->path, 0777);
  for (; options[0]; *strrchr(options, ',') = '\0') {
    if (mount("cgroup", hierarchy->path, "cgroup", 0, options + 1) == 0 || errno == EBUSY) {
      write_in_group(hierarchy->path, "cgroup.clone_children", "1");
      return;
    }
  }
  rmdir(hierarchy->path);
}

const char* guest_mount_cgroups(void) {
  const char* const unified = hierarchies[0].path;
  if (guest_exists("/syzcgroup/unified/cgroup.procs")) {
    return NULL;
  }
  mkdir("/syzcgroup", 0755);
  mkdir(unified, 0777);
  if (mount("cgroup2", unified, "cgroup2", 0, NULL) != 0) {
    return guest_reason("cannot mount cgroup2 at %s: %m; build the kernel with CONFIG_CGROUPS=y",
                        unified);
  }
  char known[1024] = "";
  const int fd = open("/proc/cgroups", O_RDONLY);
  if (read(fd, known, sizeof(known) - 1) > 0) {
    mount_version_1(&hierarchies[1], known);
    mount_version_1(&hierarchies[2], known);
  }
  close(fd);
  write_in_group(unified, "cgroup.subtree_control", "+pids");
  write_in_group(unified, "cgroup.subtree_control", "+cpu");
  write_in_group(unified, "cgroup.subtree_control", "+io");
  return NULL;
}

/* `state` is the path of the group above. */
static void remove_group(const char* name, unsigned char type, void* state) {
  char path[256];
  if (type == DT_DIR &&
      snprintf(path, sizeof(path), "%s/%s", (char*)state, name) < (int)sizeof(path)) {
    guest_list(path, remove_group, path);
    rmdir(path);
  }
}

/* The files with which a program would stop, end or starve the sandbox that it runs in. Groups
 * that programs make below theirs have the real ones. */
static void protect_group(const char* group) {
  static const struct setting files[] = {
      {"cgroup.freeze", "0"},
      {"cgroup.kill", NULL},
      {"pids.max", "128"},
      {"cpu.max", NULL},
      {"freezer.state", "THAWED"},
      {"devices.deny", NULL},
      {"memory.limit_in_bytes", "300M"},
  };
  for (size_t i = 0; i < COUNT_OF(files); i++) {
    char path[128];
    snprintf(path, sizeof(path), "%s/%s", group, files[i].path);
    if (!files[i].value || guest_write_text(path, "%s", files[i].value)) {
      guest_mask(path);
    }
  }
}

const char* guest_join_cgroups(void) {
  char name[16];
  snprintf(name, sizeof(name), "syz%u", guest_number);
  for (size_t i = 0; i < COUNT_OF(hierarchies); i++) {
    char group[40];
    snprintf(group, sizeof(group), "%s/%s", hierarchies[i].path, name);
    remove_group(name, DT_DIR, (void*)hierarchies[i].path);
    if (mkdir(group, 0777) != 0 && errno != EEXIST) {
      if (i == 0) {
        return guest_reason("cannot make the cgroup %s: %m", group);
      }
      continue;
    }
    chmod(group, 0777);
    protect_group(group);
    write_in_group(group, "cgroup.procs", "0");
    guest_add_folder_link(hierarchies[i].link_name, group);
  }
  return NULL;
}
