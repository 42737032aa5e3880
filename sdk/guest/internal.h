/* What the files of this library share.
 *
 * C output (sdk/csource) cuts these files into their top-level definitions and keeps those that a
 * program needs. So a name means one thing in the whole library, no two functions call each other,
 * and a table row that starts with a SLUICE_FEATURE_ or SLUICE_SANDBOX_ is dropped if unwanted. */
#pragma once

#include "sluice/guest/guest.h"
#include "sluice/guest/pseudo_calls.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* A value for a file of /proc or /sys. */
struct setting {
  const char* path;
  const char* value;
};

/* basics.c */
extern unsigned guest_number;
const char* guest_reason(const char* format, ...) __attribute__((format(printf, 1, 2)));
void guest_apply(const struct setting* settings, size_t count);
bool guest_exists(const char* path);
bool guest_move_fd(int fd, int target);
void guest_close_quietly(int fd);
void guest_mask(const char* path);
void guest_list(const char* path, void (*visit)(const char*, unsigned char, void*), void* state);

/* machine.c */
void guest_raise_loopback(void);

/* memory.c */
void guest_put(uint64_t address, uint64_t value, unsigned size);

/* root.c */
const char* guest_enter_private_root(void);

/* folder.c */
const char* guest_prepare_folders(void);
void guest_add_folder_link(const char* name, const char* target);
bool guest_enter_clean_folder(void);

/* worker.c */
void guest_on_reset(void (*undo)(void* address, size_t size), void* address, size_t size);

/* features/ */
const char* guest_enter_features(uint32_t features);
bool guest_reset_features(void);
const char* guest_check_net_namespaces(void);
const char* guest_add_net_devices(void);
const char* guest_check_tun(void);
const char* guest_add_tun(void);
bool guest_drain_tun(void);
const char* guest_mount_cgroups(void);
const char* guest_join_cgroups(void);
const char* guest_mount_binfmt_misc(void);
const char* guest_register_formats(void);
const char* guest_allow_faults(void);
const char* guest_start_leak_check(void);
const char* guest_start_swap(void);

/* netlink.c */
struct netlink_message {
  size_t length;
  char bytes[512] __attribute__((aligned(8)));
};
void guest_netlink_start(struct netlink_message* message, int type, int flags, const void* header,
                         size_t size);
size_t guest_netlink_add(struct netlink_message* message, int type, const void* value, size_t size);
void guest_netlink_add_text(struct netlink_message* message, int type, const char* text);
void guest_netlink_close_nest(struct netlink_message* message, size_t nest);
bool guest_netlink_send(int fd, struct netlink_message* message);
bool guest_netlink_ask(int fd, struct netlink_message* message);

/* links.c */
enum { LINK_MAC = 1, LINK_IPV4 = 2, LINK_IPV6 = 4, LINK_IP = 6, LINK_ETHERNET = 7 };
void guest_host_address(int family, uint8_t host, uint8_t* address);
int guest_link_index(int fd, const char* name);
bool guest_raise_link(int fd, int index, uint8_t host, unsigned addresses);

/* reproducer/ */
void guest_require(const char* reason);
void guest_start_sandbox(uint32_t sandbox, uint32_t features, unsigned number, guest_hook* body);
int guest_await_sandboxes(guest_hook* meanwhile);
void guest_run_in_worker(guest_hook* body, unsigned limit_ms);
void guest_run_threaded(void (*make_call)(int), int count, unsigned patience_ms);
void guest_call_may_take(unsigned extra_ms);
void guest_call_is_async(void);
void guest_note_result(int call, long result);
void guest_run_traced(guest_hook* body, unsigned limit_ms, unsigned entry, int count);

/* calls/ */
bool guest_inflate(const uint8_t* data, size_t size, int fd);
#define GUEST_DECLARE(name, count, function, ...) guest_pseudo_function function;
SLUICE_PSEUDO_CALLS(GUEST_DECLARE)
