/* The sandboxes. All have the same namespaces, root and limits, and differ in who a program is. */
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "internal.h"

/* Without CAP_SYS_PTRACE a program cannot stop the processes above it, and without CAP_SYS_NICE it
 * cannot starve the kernel's threads. CAP_SYS_BOOT would let it end the sandbox or the machine. */
static const char* drop_capabilities(void) {
  static const int dropped[] = {CAP_SYS_PTRACE, CAP_SYS_NICE, CAP_SYS_BOOT};
  struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
  struct __user_cap_data_struct sets[2];
  if (syscall(SYS_capget, &header, sets) != 0) {
    return guest_reason("capget: %m; build the kernel with CONFIG_MULTIUSER=y");
  }
  for (size_t i = 0; i < COUNT_OF(dropped); i++) {
    prctl(PR_CAPBSET_DROP, dropped[i], 0, 0, 0);
    sets[0].effective &= ~CAP_TO_MASK(dropped[i]);
    sets[0].permitted &= ~CAP_TO_MASK(dropped[i]);
    sets[0].inheritable &= ~CAP_TO_MASK(dropped[i]);
  }
  return syscall(SYS_capset, &header, sets) == 0 ? NULL : guest_reason("capset: %m");
}

static const char* become_nobody(void) {
  const long nobody = 65534;
  if (syscall(SYS_setgroups, 0, NULL) != 0 || syscall(SYS_setresgid, nobody, nobody, nobody) != 0 ||
      syscall(SYS_setresuid, nobody, nobody, nobody) != 0) {
    return guest_reason("cannot become user 65534: %m; build the kernel with CONFIG_MULTIUSER=y");
  }
  return NULL;
}

static const char* keep_init_net(void) {
  guest_move_fd(open("/proc/self/ns/net", O_RDONLY), GUEST_INIT_NET_FD);
  return NULL;
}

static const char* map_root_user(void) {
  guest_write_text("/proc/self/setgroups", "deny");
  if (!guest_write_text("/proc/self/uid_map", "0 0 1") ||
      !guest_write_text("/proc/self/gid_map", "0 0 1")) {
    return guest_reason("cannot map root into the user namespace: %m");
  }
  return NULL;
}

struct sandbox_kind {
  uint32_t id;
  unsigned long clone_flags;
  const char* (*first)(void);
  const char* (*last)(void);
};

static const struct sandbox_kind sandbox_kinds[] = {
    {SLUICE_SANDBOX_NONE, 0, keep_init_net, drop_capabilities},
    {SLUICE_SANDBOX_SETUID, 0, NULL, become_nobody},
    {SLUICE_SANDBOX_NAMESPACE, CLONE_NEWUSER, map_root_user, drop_capabilities},
};

static const struct sandbox_kind* find_sandbox(uint32_t id) {
  size_t i = COUNT_OF(sandbox_kinds) - 1;
  while (i > 0 && sandbox_kinds[i].id != id) {
    i--;
  }
  return &sandbox_kinds[i];
}

pid_t guest_fork_sandbox(uint32_t sandbox, const char** reason) {
  const unsigned long flags = find_sandbox(sandbox)->clone_flags | CLONE_NEWPID | CLONE_NEWNS;
  long pid = syscall(SYS_clone, flags | SIGCHLD, 0, 0, 0, 0);
  if (pid < 0 && errno == EINVAL && !(flags & CLONE_NEWUSER)) {
    pid = syscall(SYS_clone, CLONE_NEWNS | SIGCHLD, 0, 0, 0, 0);
  }
  if (pid < 0) {
    *reason = guest_reason("cannot start the sandbox: %m%s",
                           flags & CLONE_NEWUSER
                               ? "; build the kernel with CONFIG_USER_NS=y and CONFIG_PID_NS=y"
                               : "");
  }
  return (pid_t)pid;
}

static void enter_ipc_namespace(void) {
  /* By default, System V objects can take all memory. */
  static const struct setting quotas[] = {
      {"/proc/sys/kernel/shmmax", "16777216"}, {"/proc/sys/kernel/shmall", "65536"},
      {"/proc/sys/kernel/shmmni", "1024"},     {"/proc/sys/kernel/msgmni", "1024"},
      {"/proc/sys/kernel/msgmnb", "1024"},     {"/proc/sys/kernel/sem", "1024 1048576 500 1024"},
  };
  if (unshare(CLONE_NEWIPC) == 0) {
    guest_apply(quotas, COUNT_OF(quotas));
  }
}

static void enter_net_namespace(void) {
  /* Addresses work at once, and idle devices send nothing. */
  static const struct setting quiet[] = {
      {"/proc/sys/net/ipv6/conf/default/accept_dad", "0"},
      {"/proc/sys/net/ipv6/conf/default/router_solicitations", "0"},
  };
  if (unshare(CLONE_NEWNET) != 0) {
    return;
  }
  guest_apply(quiet, COUNT_OF(quiet));
  guest_raise_loopback();
  /* A user namespace takes only the groups that it maps. */
  if (!guest_write_text("/proc/sys/net/ipv4/ping_group_range", "0 65535")) {
    guest_write_text("/proc/sys/net/ipv4/ping_group_range", "0 0");
  }
}

static rlim_t mapped_bytes(void) {
  char pages[32] = "";
  const int fd = open("/proc/self/statm", O_RDONLY);
  const bool known = read(fd, pages, sizeof(pages) - 1) > 0;
  close(fd);
  return known ? strtoull(pages, NULL, 10) * getpagesize() : 0;
}

static void set_limits(void) {
  const rlim_t limits[][2] = {
      {RLIMIT_AS, mapped_bytes() + (200 << 20)},
      {RLIMIT_MEMLOCK, 32 << 20},
      {RLIMIT_FSIZE, 136 << 20},
      {RLIMIT_STACK, 1 << 20},
      {RLIMIT_CORE, 64 << 10},
      {RLIMIT_NOFILE, GUEST_FD_LIMIT},
  };
  for (size_t i = 0; i < COUNT_OF(limits); i++) {
    const struct rlimit limit = {limits[i][1], limits[i][1]};
    setrlimit((int)limits[i][0], &limit);
  }
}

const char* guest_enter_sandbox(uint32_t sandbox, uint32_t features, unsigned number) {
  const struct sandbox_kind* kind = find_sandbox(sandbox);
  guest_number = number;
  prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
  setsid();
  const char* reason = kind->first ? kind->first() : NULL;
  reason = reason ? reason : guest_enter_private_root();
  reason = reason ? reason : guest_prepare_folders();
  if (reason) {
    return reason;
  }
  /* One at a time, as a kernel may lack any of them. */
  unshare(CLONE_NEWUTS);
  unshare(CLONE_NEWCGROUP);
  enter_ipc_namespace();
  enter_net_namespace();
  reason = guest_enter_features(features);
  if (reason) {
    return reason;
  }
  set_limits();
  reason = kind->last();
  /* Else programs, being the same user, could trace this process and open its descriptors. */
  prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
  /* A change of user clears it. */
  prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
  return reason;
}
