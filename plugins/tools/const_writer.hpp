#pragma once

#include <string>
#include <string_view>

#include "header_probe.hpp"

namespace sluice::tools {

// The text of a .const file with these values for amd64. What the file held for other
// architectures, `before`, is kept.
std::string const_file_text(std::string_view before, const ConstantValues& values);

}  // namespace sluice::tools
