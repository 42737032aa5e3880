/* Addresses for network devices. Descriptions know a device by one byte, its host number N:
 * it has the addresses aa:aa:aa:aa:aa:N, 172.20.20.N/24 and fe80::N/120. */
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "internal.h"

/* `address` has room for 16 bytes. AF_PACKET stands for Ethernet. */
void guest_host_address(int family, uint8_t host, uint8_t* address) {
  const uint8_t ethernet[16] = {0xaa, 0xaa, 0xaa, 0xaa, 0xaa, host};
  const uint8_t ipv4[16] = {172, 20, 20, host};
  const uint8_t ipv6[16] = {0xfe, 0x80, [15] = host};
  memcpy(address, family == AF_INET ? ipv4 : family == AF_INET6 ? ipv6 : ethernet, 16);
}

/* 0 if there is no such device. */
int guest_link_index(int fd, const char* name) {
  struct ifreq request = {0};
  snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", name);
  return ioctl(fd, SIOCGIFINDEX, &request) == 0 ? request.ifr_ifindex : 0;
}

static void add_link_address(int fd, int index, int family, uint8_t host) {
  const struct ifaddrmsg header = {
      .ifa_family = family, .ifa_prefixlen = family == AF_INET ? 24 : 120, .ifa_index = index};
  uint8_t address[16];
  guest_host_address(family, host, address);
  struct netlink_message message;
  guest_netlink_start(&message, RTM_NEWADDR, NLM_F_CREATE, &header, sizeof(header));
  guest_netlink_add(&message, IFA_LOCAL, address, family == AF_INET ? 4 : 16);
  guest_netlink_send(fd, &message);
}

/* Gives a device these LINK_ addresses, as far as the kernel has their protocols, and starts it. */
bool guest_raise_link(int fd, int index, uint8_t host, unsigned addresses) {
  if (addresses & LINK_IPV4) {
    add_link_address(fd, index, AF_INET, host);
  }
  if (addresses & LINK_IPV6) {
    add_link_address(fd, index, AF_INET6, host);
  }
  const struct ifinfomsg header = {.ifi_index = index, .ifi_flags = IFF_UP, .ifi_change = IFF_UP};
  struct netlink_message message;
  guest_netlink_start(&message, RTM_SETLINK, 0, &header, sizeof(header));
  if (addresses & LINK_MAC) {
    uint8_t address[16];
    guest_host_address(AF_PACKET, host, address);
    guest_netlink_add(&message, IFLA_ADDRESS, address, 6);
  }
  return guest_netlink_send(fd, &message);
}

const char* guest_check_net_namespaces(void) {
  return guest_exists("/proc/self/ns/net")
             ? NULL
             : "the kernel has no network namespaces; build it with CONFIG_NET=y and "
               "CONFIG_NET_NS=y";
}
