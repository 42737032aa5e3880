/* Pseudo-calls for packets and sockets. */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/genetlink.h>
#include <sched.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "internal.h"

/* (length, frame, fragments): the frame arrives on syz_tun, always in one piece. */
long syz_emit_ethernet(const uint64_t* arguments) {
  return write(GUEST_TUN_FD, (const void*)arguments[1], (uint32_t)arguments[0]);
}

/* Where the TCP header of an Ethernet frame starts, or 0 if it has none. */
static size_t tcp_offset(const uint8_t* frame, size_t size) {
  const unsigned type = frame[12] << 8 | frame[13];
  const uint8_t* ip = frame + 14;
  size_t offset = 0;
  if (type == 0x0800 && ip[9] == IPPROTO_TCP) {
    offset = 14 + (ip[0] & 15) * 4;
  } else if (type == 0x86dd && ip[6] == IPPROTO_TCP) {
    offset = 14 + 40;
  }
  return offset + 20 <= size ? offset : 0;
}

/* (out, add to seq, add to ack): the two numbers of the next TCP segment sent through syz_tun. */
long syz_extract_tcp_res(const uint64_t* arguments) {
  uint8_t frame[128] = {0};
  size_t offset = 0;
  while (offset == 0) {
    const ssize_t size = read(GUEST_TUN_FD, frame, sizeof(frame));
    if (size <= 0) {
      return -1;
    }
    offset = tcp_offset(frame, size);
  }
  uint32_t numbers[2];
  memcpy(numbers, frame + offset + 4, sizeof(numbers));
  numbers[0] = htonl(ntohl(numbers[0]) + (uint32_t)arguments[1]);
  numbers[1] = htonl(ntohl(numbers[1]) + (uint32_t)arguments[2]);
  memcpy((void*)arguments[0], numbers, sizeof(numbers));
  return 0;
}

static int init_net_socket(int family, int type, int protocol) {
  /* Out of the way, so that the socket gets the lowest free descriptor. */
  const int low = open("/proc/thread-self/ns/net", O_RDONLY);
  const int own = fcntl(low, F_DUPFD_CLOEXEC, GUEST_FIRST_FD + 2);
  close(low);
  int fd = -1;
  if (own >= 0 && setns(GUEST_INIT_NET_FD, CLONE_NEWNET) == 0) {
    fd = socket(family, type, protocol);
    /* An injected fault strikes once. Going on out here would expose the machine's network. */
    const int error = errno;
    for (int tries = 0; setns(own, CLONE_NEWNET) != 0; tries++) {
      if (tries > 0) {
        _exit(1);
      }
    }
    errno = error;
  }
  guest_close_quietly(own);
  return fd;
}

/* (family, type, protocol): a socket of the machine's own network namespace. */
long syz_init_net_socket(const uint64_t* arguments) {
  return init_net_socket((int)arguments[0], (int)arguments[1], (int)arguments[2]);
}

/* (): a connection to the machine's NVMe target. */
long syz_socket_connect_nvme_tcp(const uint64_t* arguments) {
  (void)arguments;
  const struct sockaddr_in target = {AF_INET, htons(4420), {htonl(INADDR_LOOPBACK)}};
  const int fd = init_net_socket(AF_INET, SOCK_STREAM, 0);
  if (fd >= 0 && connect(fd, (const void*)&target, sizeof(target)) != 0) {
    guest_close_quietly(fd);
    return -1;
  }
  return fd;
}

static long family_id_in(const struct netlink_message* answer) {
  for (size_t at = NLMSG_SPACE(GENL_HDRLEN); at + NLA_HDRLEN + 2 <= answer->length;) {
    const struct nlattr* attribute = (const struct nlattr*)(answer->bytes + at);
    if (attribute->nla_type == CTRL_ATTR_FAMILY_ID) {
      return *(const uint16_t*)(answer->bytes + at + NLA_HDRLEN);
    }
    at += attribute->nla_len < NLA_HDRLEN ? answer->length : (size_t)NLA_ALIGN(attribute->nla_len);
  }
  errno = EINVAL;
  return -1;
}

/* (name, socket or -1): the id of a generic netlink family. */
long syz_genetlink_get_family_id(const uint64_t* arguments) {
  char name[GENL_NAMSIZ] = "";
  memcpy(name, (const char*)arguments[0], strnlen((const char*)arguments[0], sizeof(name) - 1));
  const struct genlmsghdr header = {.cmd = CTRL_CMD_GETFAMILY};
  struct netlink_message message;
  guest_netlink_start(&message, GENL_ID_CTRL, 0, &header, sizeof(header));
  guest_netlink_add_text(&message, CTRL_ATTR_FAMILY_NAME, name);
  const int given = (int)arguments[1];
  const int fd = given >= 0 ? given : socket(AF_NETLINK, SOCK_RAW, NETLINK_GENERIC);
  const bool answered = fd >= 0 && guest_netlink_ask(fd, &message);
  if (fd != given) {
    guest_close_quietly(fd);
  }
  return answered ? family_id_in(&message) : -1;
}
