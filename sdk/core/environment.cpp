#include "sluice/environment.hpp"

#include <cstdlib>

namespace sluice {

std::string environment(const char* name, std::string_view otherwise) {
  const char* value = std::getenv(name);
  return std::string(value != nullptr && *value != '\0' ? value : otherwise);
}

}  // namespace sluice
