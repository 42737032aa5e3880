#include "tests/support/port.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include <system_error>

namespace sluice::testing {

ReservedPort::ReservedPort() : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof(address);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(socket_.get(), generic, size) != 0 || getsockname(socket_.get(), generic, &size) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot reserve a loopback port");
  }
  number_ = ntohs(address.sin_port);
}

}  // namespace sluice::testing
