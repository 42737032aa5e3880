// Sockets and files through which to talk to a Child.
#pragma once

#include <string>
#include <string_view>

#include "sluice/file.hpp"

namespace sluice::backend {

// A connected pair of stream sockets.
struct Channel {
  Channel();

  Descriptor ours;
  Descriptor theirs;
};

// A file that exists only in memory, so that nothing is left of it however Sluice ends.
Descriptor memory_file(const char* name, std::string_view content = {});

// The name by which a Child opens a descriptor that it has inherited.
std::string inherited_path(const Descriptor& descriptor);

// Appends what can be read from a socket without waiting, and keeps the last `limit` bytes of
// `text`. False once the stream has ended.
bool read_available(int socket, std::string& text, size_t limit);

// Writes to a socket. False if the other side has gone.
bool send_all(int socket, std::string_view bytes);

}  // namespace sluice::backend
