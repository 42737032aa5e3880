#pragma once

#include <string>
#include <string_view>

namespace sluice {

// The value of an environment variable, or `otherwise` if it is empty or not set.
std::string environment(const char* name, std::string_view otherwise = {});

}  // namespace sluice
