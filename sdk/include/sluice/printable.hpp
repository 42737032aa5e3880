// Text from a guest, made safe for a terminal, JSON and XML.
#pragma once

#include <string>
#include <string_view>

namespace sluice {

// With '?' for each byte that is not UTF-8, and for each control character but tab and newline.
std::string printable(std::string_view text);

// The same for a message: on one line, and of at most 1000 bytes.
std::string printable_line(std::string_view text);

}  // namespace sluice
