#pragma once

#include <algorithm>
#include <string_view>

namespace sluice::csource {

// Removes the first line from `text`, which is not empty, and returns it with its newline.
inline std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
  text.remove_prefix(line.size());
  return line;
}

}  // namespace sluice::csource
