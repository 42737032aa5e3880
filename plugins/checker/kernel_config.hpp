// What a kernel's .config lacks, told before anything boots.
#pragma once

#include <map>
#include <string>

namespace sluice::checker {

// A line for each missing option, with what its absence costs; or nothing.
std::string missing_options(const std::map<std::string, std::string>& config);

}  // namespace sluice::checker
