/* The pseudo-calls: helpers that descriptions declare like system calls. Each is one row here, from
 * which the agent, C output and the machine check all take their tables. */
#pragma once

#include "sluice/kinds/exec.h"

enum {
  SLUICE_ISOLATION_NONE, /* May run in a worker that goes on to other programs. */
  SLUICE_ISOLATION_FORK  /* Starts processes, or changes the state of its own. */
};

/* ROW(name, argument count, function, isolation, system calls, file, features, root only)
 *
 * Descriptions of different ages give some calls different arguments, so a name and a count make
 * the key. A call works if the kernel has its system calls (separated by spaces), the file opens,
 * the features are on, and, where it is for root only, the sandbox is `none`. */
/* clang-format off */
#define SLUICE_PSEUDO_CALLS(ROW) \
  ROW(syz_btf_id_by_name, 1, syz_btf_id_by_name, NONE, "bpf", "/sys/kernel/btf/vmlinux", 0, 1) \
  ROW(syz_clone, 6, syz_clone, FORK, "clone exit", "", 0, 0) \
  ROW(syz_clone3, 2, syz_clone3, FORK, "clone3 exit", "", 0, 0) \
  ROW(syz_create_resource, 1, syz_create_resource, NONE, "", "", 0, 0) \
  ROW(syz_emit_ethernet, 3, syz_emit_ethernet, NONE, "", "", SLUICE_FEATURE_NET_INJECTION, 0) \
  ROW(syz_extract_tcp_res, 3, syz_extract_tcp_res, NONE, "", "", SLUICE_FEATURE_NET_INJECTION, 0) \
  ROW(syz_fuse_handle_req, 4, syz_fuse_handle_req, NONE, "", "/dev/fuse", 0, 0) \
  ROW(syz_genetlink_get_family_id, 2, syz_genetlink_get_family_id, NONE, "socket", "", 0, 0) \
  ROW(syz_init_net_socket, 3, syz_init_net_socket, NONE, "socket setns", "", 0, 1) \
  ROW(syz_io_uring_complete, 1, syz_io_uring_complete, NONE, "io_uring_setup", "", 0, 0) \
  ROW(syz_io_uring_complete, 2, syz_io_uring_complete_at, NONE, "io_uring_setup", "", 0, 0) \
  ROW(syz_io_uring_modify_offsets, 4, syz_io_uring_modify_offsets, NONE, \
      "io_uring_setup", "", 0, 0) \
  ROW(syz_io_uring_setup, 4, syz_io_uring_setup, NONE, "io_uring_setup", "", 0, 0) \
  ROW(syz_io_uring_setup, 5, syz_io_uring_setup_at, NONE, "io_uring_setup", "", 0, 0) \
  ROW(syz_io_uring_submit, 3, syz_io_uring_submit, NONE, "io_uring_setup", "", 0, 0) \
  ROW(syz_io_uring_submit, 4, syz_io_uring_submit_at, NONE, "io_uring_setup", "", 0, 0) \
  ROW(syz_memcpy_off, 5, syz_memcpy_off, NONE, "", "", 0, 0) \
  ROW(syz_mount_image, 7, syz_mount_image, NONE, "mount", "", 0, 0) \
  ROW(syz_open_dev, 3, syz_open_dev, NONE, "", "", 0, 0) \
  ROW(syz_open_procfs, 2, syz_open_procfs, NONE, "", "/proc/cmdline", 0, 0) \
  ROW(syz_open_pts, 2, syz_open_pts, NONE, "", "/dev/ptmx", 0, 0) \
  ROW(syz_pidfd_open, 2, syz_pidfd_open, NONE, "pidfd_open", "", 0, 0) \
  ROW(syz_pkey_set, 2, syz_pkey_set, FORK, "pkey_alloc", "", 0, 0) \
  ROW(syz_read_part_table, 2, syz_read_part_table, NONE, \
      "memfd_create", "/dev/loop-control", 0, 1) \
  ROW(syz_socket_connect_nvme_tcp, 0, syz_socket_connect_nvme_tcp, NONE, "socket setns", "", 0, 1)
/* clang-format on */
