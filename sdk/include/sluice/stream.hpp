// Pipes and sockets that are used on the loop, where nothing may block.
#pragma once

#include <string>

namespace sluice {

void make_nonblocking(int fd);

// Appends up to 64 KiB from a descriptor that is non-blocking or readable. False at its end.
bool read_some(int fd, std::string& text);

}  // namespace sluice
