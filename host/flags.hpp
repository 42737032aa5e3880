// A pipeline's parameters as command-line flags.
#pragma once

#include <optional>

#include "host/parameters.hpp"

namespace sluice::host {

std::string flags_help(const std::string& command, const Config& config);

// Throws UsageError.
Arguments parse_flags(const std::string& command, const Config& config,
                      std::vector<std::string> words);

}  // namespace sluice::host
