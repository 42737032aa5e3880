// Network addresses in options.
#pragma once

#include <string>
#include <string_view>

namespace sluice {

struct Address {
  std::string host;  // Without brackets.
  int port = 0;

  std::string text() const;
};

// Reads HOST, HOST:PORT, :PORT or [IPV6]:PORT; what is left out comes from `usual`. Throws
// OptionError for `option`.
Address parse_address(std::string_view option, std::string_view text, Address usual);

}  // namespace sluice
