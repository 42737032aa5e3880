/* Packet injection: a TAP device, host 0xaa, whose other end plays host 0xbb. */
#include <errno.h>
#include <fcntl.h>
#include <linux/if_tun.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "internal.h"

const char* guest_check_tun(void) {
  const int fd = open("/dev/net/tun", O_RDWR);
  if (fd < 0) {
    return guest_reason("cannot open /dev/net/tun: %m; build the kernel with CONFIG_TUN=y");
  }
  close(fd);
  return guest_check_net_namespaces();
}

/* Nobody answers ARP or neighbour discovery for the other end. */
static void add_remote_neighbour(int fd, int index, int family) {
  const struct ndmsg header = {
      .ndm_family = family, .ndm_ifindex = index, .ndm_state = NUD_PERMANENT};
  struct netlink_message message;
  guest_netlink_start(&message, RTM_NEWNEIGH, NLM_F_CREATE, &header, sizeof(header));
  uint8_t address[16];
  guest_host_address(family, 0xbb, address);
  guest_netlink_add(&message, NDA_DST, address, family == AF_INET ? 4 : 16);
  guest_host_address(AF_PACKET, 0xbb, address);
  guest_netlink_add(&message, NDA_LLADDR, address, 6);
  guest_netlink_send(fd, &message);
}

const char* guest_add_tun(void) {
  struct ifreq request = {.ifr_name = "syz_tun", .ifr_flags = IFF_TAP | IFF_NO_PI};
  if (!guest_move_fd(open("/dev/net/tun", O_RDWR | O_NONBLOCK), GUEST_TUN_FD) ||
      ioctl(GUEST_TUN_FD, TUNSETIFF, &request) != 0) {
    return guest_reason("cannot make the TAP device syz_tun: %m");
  }
  const int fd = socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);
  const int index = guest_link_index(fd, request.ifr_name);
  const bool raised = guest_raise_link(fd, index, 0xaa, LINK_ETHERNET);
  const char* reason = raised ? NULL : guest_reason("cannot start the device syz_tun: %m");
  add_remote_neighbour(fd, index, AF_INET);
  add_remote_neighbour(fd, index, AF_INET6);
  close(fd);
  return reason;
}

/* Drops what the kernel has sent. False if a program has closed or deleted the device. */
bool guest_drain_tun(void) {
  char start[64];
  for (int packets = 0; packets < 1000; packets++) {
    if (read(GUEST_TUN_FD, start, sizeof(start)) < 0) {
      return errno == EAGAIN;
    }
  }
  return true;
}
