#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace sluice {

// Whether a crash with this title comes to light only after minutes of waiting.
inline bool is_stall(std::string_view title) {
  constexpr std::array kSigns{"task hung",      "can't die", "lockup",     "LOCKUP",
                              "detected stall", "no output", "waiting for"};
  return std::ranges::any_of(kSigns, [&](auto sign) { return title.find(sign) != title.npos; });
}

}  // namespace sluice
