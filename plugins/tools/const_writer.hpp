#pragma once

#include <string>
#include <string_view>

#include "header_probe.hpp"

namespace sluice::tools {

// The text of a .const file with these values for amd64. What the file held for other
// architectures, `before`, is kept; so is a value that may come from a header that was not found.
std::string const_file_text(std::string_view before, const Extraction& extraction);

}  // namespace sluice::tools
