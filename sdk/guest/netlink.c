/* Netlink requests. They are all made here and small, so they always fit their buffer. */
#include <errno.h>
#include <linux/netlink.h>
#include <string.h>
#include <sys/socket.h>

#include "internal.h"

void guest_netlink_start(struct netlink_message* message, int type, int flags, const void* header,
                         size_t size) {
  memset(message, 0, sizeof(*message));
  *(struct nlmsghdr*)message->bytes =
      (struct nlmsghdr){.nlmsg_type = type, .nlmsg_flags = NLM_F_REQUEST | flags};
  memcpy(message->bytes + NLMSG_HDRLEN, header, size);
  message->length = NLMSG_SPACE(size);
}

/* Gives the attribute's place, for guest_netlink_close_nest(). */
size_t guest_netlink_add(struct netlink_message* message, int type, const void* value,
                         size_t size) {
  const size_t at = message->length;
  *(struct nlattr*)(message->bytes + at) = (struct nlattr){NLA_HDRLEN + size, type};
  memcpy(message->bytes + at + NLA_HDRLEN, value, size);
  message->length += NLA_HDRLEN + NLA_ALIGN(size);
  return at;
}

void guest_netlink_add_text(struct netlink_message* message, int type, const char* text) {
  guest_netlink_add(message, type, text, strlen(text) + 1);
}

/* Makes the attribute at `nest` hold all that were added after it. */
void guest_netlink_close_nest(struct netlink_message* message, size_t nest) {
  ((struct nlattr*)(message->bytes + nest))->nla_len = message->length - nest;
}

/* Replaces the message with the start of its answer. The kernel answers before send() returns. */
bool guest_netlink_ask(int fd, struct netlink_message* message) {
  struct nlmsghdr* header = (struct nlmsghdr*)message->bytes;
  const struct sockaddr_nl kernel = {.nl_family = AF_NETLINK};
  header->nlmsg_len = message->length;
  if (sendto(fd, header, message->length, 0, (const void*)&kernel, sizeof(kernel)) < 0) {
    return false;
  }
  const ssize_t size = recv(fd, message->bytes, sizeof(message->bytes), MSG_DONTWAIT);
  if (size < 0) {
    return false;
  }
  message->length = size;
  errno = header->nlmsg_type == NLMSG_ERROR ? -((struct nlmsgerr*)NLMSG_DATA(header))->error : 0;
  return errno == 0;
}

/* For a request that is answered only if it fails. */
bool guest_netlink_send(int fd, struct netlink_message* message) {
  return guest_netlink_ask(fd, message) || errno == EAGAIN;
}
