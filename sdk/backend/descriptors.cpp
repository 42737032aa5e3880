#include "sluice/backend/descriptors.hpp"

#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "checked.hpp"
#include "sluice/stream.hpp"

namespace sluice::backend {

Channel::Channel() {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "cannot make a socket");
  ours = Descriptor(ends[0]);
  theirs = Descriptor(ends[1]);
}

Descriptor memory_file(const char* name, std::string_view content) {
  Descriptor file(checked(memfd_create(name, MFD_CLOEXEC), "cannot make a file in memory"));
  write_all(file.get(), content, name);
  lseek(file.get(), 0, SEEK_SET);
  return file;
}

std::string inherited_path(const Descriptor& descriptor) {
  return "/proc/self/fd/" + std::to_string(descriptor.get());
}

bool read_available(int socket, std::string& text, size_t limit) {
  pollfd readable{socket, POLLIN, 0};
  const bool open = poll(&readable, 1, 0) <= 0 || read_some(socket, text);
  text.erase(0, text.size() - std::min(text.size(), limit));
  return open;
}

bool send_all(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL));
    if (count < 0) {
      return false;
    }
    bytes.remove_prefix(count);
  }
  return true;
}

}  // namespace sluice::backend
