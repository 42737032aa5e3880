#pragma once

#include <cstring>
#include <string>

namespace sluice {

// How a call ended: "success", "ENOENT", or "errno 524" for a number without a name.
inline std::string error_name(int error) {
  const char* name = error == 0 ? "success" : strerrorname_np(error);
  return name != nullptr ? name : "errno " + std::to_string(error);
}

}  // namespace sluice
