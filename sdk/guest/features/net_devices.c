/* The network devices that descriptions name. Those whose driver the kernel lacks are left out. */
#include <linux/if_link.h>
#include <linux/rtnetlink.h>
#include <linux/veth.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "internal.h"

/* An attribute of a driver's own: the first `size` bytes of `value`, or the index of `device`. */
struct link_option {
  int type;
  size_t size;
  uint8_t value[16];
  const char* device;
};

struct net_device {
  const char* name;
  uint8_t host;
  unsigned addresses;
  const char* driver; /* NULL: the kernel makes it, or it is the peer of an earlier one. */
  const char* peer;
  const char* parent;
  const char* master;
  struct link_option options[2];
};

/* clang-format off */
static const struct net_device net_devices[] = {
    {"lo", 10, LINK_ETHERNET},
    {"sit0", 11, LINK_IP},
    {"bridge0", 12, LINK_ETHERNET, "bridge"},
    {"vcan0", 13, LINK_IPV4, "vcan"},
    {"tunl0", 14, LINK_IP},
    {"gre0", 15, LINK_IP},
    {"gretap0", 16, LINK_ETHERNET},
    {"ip_vti0", 17, LINK_IP},
    {"ip6_vti0", 18, LINK_IP},
    {"ip6tnl0", 19, LINK_IP},
    {"ip6gre0", 20, LINK_IP},
    {"ip6gretap0", 21, LINK_ETHERNET, "ip6gretap"},
    {"erspan0", 22, LINK_ETHERNET},
    {"bond0", 23, LINK_ETHERNET, "bond"},
    {"veth0", 24, LINK_ETHERNET, "veth", "veth1"},
    {"veth1", 25, LINK_ETHERNET},
    {"team0", 26, LINK_ETHERNET, "team"},
    {"veth0_to_bridge", 27, LINK_ETHERNET, "veth", "bridge_slave_0"},
    {"veth1_to_bridge", 28, LINK_ETHERNET, "veth", "bridge_slave_1"},
    {"bridge_slave_0", .master = "bridge0"},
    {"bridge_slave_1", .master = "bridge0"},
    {"veth0_to_bond", 29, LINK_ETHERNET, "veth", "bond_slave_0"},
    {"veth1_to_bond", 30, LINK_ETHERNET, "veth", "bond_slave_1"},
    {"bond_slave_0", .master = "bond0"},
    {"bond_slave_1", .master = "bond0"},
    {"veth0_to_team", 31, LINK_ETHERNET, "veth", "team_slave_0"},
    {"veth1_to_team", 32, LINK_ETHERNET, "veth", "team_slave_1"},
    {"team_slave_0", .master = "team0"},
    {"team_slave_1", .master = "team0"},
    {"veth0_to_hsr", 33, LINK_ETHERNET, "veth", "hsr_slave_0"},
    {"veth1_to_hsr", 34, LINK_ETHERNET, "veth", "hsr_slave_1"},
    {"hsr_slave_0", .master = "hsr0"},
    {"hsr_slave_1", .master = "hsr0"},
    {"hsr0", 35, LINK_IP, "hsr",
     .options = {{IFLA_HSR_SLAVE1, .device = "hsr_slave_0"},
                 {IFLA_HSR_SLAVE2, .device = "hsr_slave_1"}}},
    {"dummy0", 36, LINK_ETHERNET, "dummy"},
    {"nlmon0", 38, LINK_IP, "nlmon"},
    {"vxcan0", 39, LINK_IPV4, "vxcan", "vxcan1"},
    {"vxcan1", 40, LINK_IPV4},
    {"caif0", 41, LINK_ETHERNET, "caif"},
    {"batadv0", 42, LINK_ETHERNET, "batadv"},
    {"xfrm0", 44, LINK_ETHERNET, "xfrm", .options = {{IFLA_XFRM_IF_ID, 4, {1}}}},
    {"veth0_virt_wifi", 45, LINK_ETHERNET, "veth", "veth1_virt_wifi"},
    {"veth1_virt_wifi", 46, LINK_ETHERNET},
    {"virt_wifi0", 47, LINK_ETHERNET, "virt_wifi", .parent = "veth1_virt_wifi"},
    {"veth0_vlan", 48, LINK_ETHERNET, "veth", "veth1_vlan"},
    {"veth1_vlan", 49, LINK_ETHERNET},
    {"vlan0", 50, LINK_ETHERNET, "vlan", .parent = "veth0_vlan",
     .options = {{IFLA_VLAN_ID, 2, {0}}, {IFLA_VLAN_PROTOCOL, 2, {0x81, 0x00}}}},
    {"vlan1", 51, LINK_ETHERNET, "vlan", .parent = "veth0_vlan",
     .options = {{IFLA_VLAN_ID, 2, {1}}, {IFLA_VLAN_PROTOCOL, 2, {0x88, 0xa8}}}},
    {"macvlan0", 52, LINK_ETHERNET, "macvlan", .parent = "veth1_vlan",
     .options = {{IFLA_MACVLAN_MODE, 4, {MACVLAN_MODE_BRIDGE}}}},
    {"macvlan1", 53, LINK_ETHERNET, "macvlan", .parent = "veth1_vlan",
     .options = {{IFLA_MACVLAN_MODE, 4, {MACVLAN_MODE_BRIDGE}}}},
    {"ipvlan0", 54, LINK_IP, "ipvlan", .parent = "veth0_vlan",
     .options = {{IFLA_IPVLAN_MODE, 2, {IPVLAN_MODE_L2}}}},
    {"ipvlan1", 55, LINK_IP, "ipvlan", .parent = "veth0_vlan",
     .options = {{IFLA_IPVLAN_MODE, 2, {IPVLAN_MODE_L3S}},
                 {IFLA_IPVLAN_FLAGS, 2, {IPVLAN_F_VEPA}}}},
    {"veth0_macvtap", 56, LINK_ETHERNET, "veth", "veth1_macvtap"},
    {"veth1_macvtap", 57, LINK_ETHERNET},
    {"macvtap0", 58, LINK_ETHERNET, "macvtap", .parent = "veth0_macvtap"},
    {"macsec0", 59, LINK_ETHERNET, "macsec", .parent = "veth1_macvtap"},
    {"veth0_to_batadv", 60, LINK_ETHERNET, "veth", "batadv_slave_0"},
    {"veth1_to_batadv", 61, LINK_ETHERNET, "veth", "batadv_slave_1"},
    {"batadv_slave_0", 62, LINK_ETHERNET, .master = "batadv0"},
    {"batadv_slave_1", 63, LINK_ETHERNET, .master = "batadv0"},
    {"geneve0", 64, LINK_ETHERNET, "geneve",
     .options = {{IFLA_GENEVE_ID, 4, {0}}, {IFLA_GENEVE_REMOTE, 4, {172, 20, 20, 24}}}},
    {"geneve1", 65, LINK_ETHERNET, "geneve",
     .options = {{IFLA_GENEVE_ID, 4, {1}}, {IFLA_GENEVE_REMOTE6, 16, {0xfc, [15] = 1}}}},
    {"wg0", 66, LINK_IP, "wireguard"},
    {"wg1", 67, LINK_IP, "wireguard"},
    {"wg2", 68, LINK_IP, "wireguard"},
};
/* clang-format on */

static void add_device_index(int fd, struct netlink_message* message, int type, const char* name) {
  const int index = guest_link_index(fd, name);
  guest_netlink_add(message, type, &index, sizeof(index));
}

static void add_driver_options(int fd, struct netlink_message* message,
                               const struct net_device* device) {
  const size_t data = guest_netlink_add(message, IFLA_INFO_DATA, "", 0);
  if (device->peer) {
    const struct ifinfomsg header = {0};
    const size_t peer = guest_netlink_add(message, VETH_INFO_PEER, &header, sizeof(header));
    guest_netlink_add_text(message, IFLA_IFNAME, device->peer);
    guest_netlink_close_nest(message, peer);
  }
  for (size_t i = 0; i < COUNT_OF(device->options); i++) {
    const struct link_option* option = &device->options[i];
    if (option->device) {
      add_device_index(fd, message, option->type, option->device);
    } else if (option->size > 0) {
      guest_netlink_add(message, option->type, option->value, option->size);
    }
  }
  guest_netlink_close_nest(message, data);
}

static void create_net_device(int fd, const struct net_device* device) {
  const struct ifinfomsg header = {0};
  struct netlink_message message;
  guest_netlink_start(&message, RTM_NEWLINK, NLM_F_CREATE | NLM_F_EXCL, &header, sizeof(header));
  guest_netlink_add_text(&message, IFLA_IFNAME, device->name);
  if (device->parent) {
    add_device_index(fd, &message, IFLA_LINK, device->parent);
  }
  const size_t info = guest_netlink_add(&message, IFLA_LINKINFO, "", 0);
  guest_netlink_add_text(&message, IFLA_INFO_KIND, device->driver);
  if (device->peer || device->options[0].type) {
    add_driver_options(fd, &message, device);
  }
  guest_netlink_close_nest(&message, info);
  guest_netlink_send(fd, &message);
}

/* Whether the master exists. */
static bool enslave(int fd, int index, const char* master_name) {
  const int master = guest_link_index(fd, master_name);
  if (master != 0) {
    const struct ifinfomsg header = {.ifi_index = index};
    struct netlink_message message;
    guest_netlink_start(&message, RTM_SETLINK, 0, &header, sizeof(header));
    guest_netlink_add(&message, IFLA_MASTER, &master, sizeof(master));
    guest_netlink_send(fd, &message);
  }
  return master != 0;
}

const char* guest_add_net_devices(void) {
  const int fd = socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);
  if (fd < 0) {
    return guest_reason("cannot open a netlink socket: %m; build the kernel with CONFIG_NET=y");
  }
  const struct net_device* const end = net_devices + COUNT_OF(net_devices);
  for (const struct net_device* device = net_devices; device < end; device++) {
    if (device->driver) {
      create_net_device(fd, device);
    }
  }
  for (const struct net_device* device = net_devices; device < end; device++) {
    const int index = guest_link_index(fd, device->name);
    /* Starting a device is the dear part, so a port with nothing to belong to stays down. */
    if (index != 0 && (!device->master || enslave(fd, index, device->master) || device->host)) {
      guest_raise_link(fd, index, device->host, device->addresses);
    }
  }
  close(fd);
  return NULL;
}
