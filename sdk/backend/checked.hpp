#pragma once

#include <cerrno>
#include <system_error>

namespace sluice::backend {

// The result of a system call, unless it has failed.
inline int checked(int result, const char* what) {
  if (result < 0) {
    throw std::system_error(errno, std::generic_category(), what);
  }
  return result;
}

}  // namespace sluice::backend
