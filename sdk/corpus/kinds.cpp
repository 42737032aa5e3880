#include "sluice/corpus/kinds.hpp"

#include <cstring>

namespace sluice::corpus {

std::string result_name(int32_t error) {
  if (error == 0) {
    return "success";
  }
  const char* name = strerrorname_np(error);
  return name != nullptr ? name : "errno " + std::to_string(error);
}

}  // namespace sluice::corpus
