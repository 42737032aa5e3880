#include "sluice/stream.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace sluice {

void make_nonblocking(int fd) { fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK); }

bool read_some(int fd, std::string& text) {
  std::array<char, 64 << 10> block;
  const ssize_t count = read(fd, block.data(), block.size());
  if (count <= 0) {
    return count < 0 && (errno == EAGAIN || errno == EINTR);
  }
  text.append(block.data(), count);
  return true;
}

}  // namespace sluice
