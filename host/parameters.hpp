// Puts the values of a pipeline's parameters where "${name}" stands.
#pragma once

#include "host/config.hpp"

namespace sluice::host {

// What the command line gave for each parameter, word by word.
using Arguments = std::map<std::string, std::vector<std::string>>;

// How the user writes it: "--vms", or "FILE" if it is positional.
std::string spelling(const Section& parameter);

void drop_unused_parameters(Config& config);

void bind_parameters(Config& config, const Arguments& arguments);

}  // namespace sluice::host
