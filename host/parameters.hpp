// Puts the values of a pipeline's parameters where "${name}" stands.
#pragma once

#include "host/config.hpp"

namespace sluice::host {

// What the command line gave for each parameter, word by word.
using Arguments = std::map<std::string, std::vector<std::string>>;

// How the user writes it: "--vms", or "FILE" if it is positional.
std::string spelling(const Section& parameter);

// The flag of a parameter that nothing uses is still accepted, but neither listed nor required.
void set_aside_idle_parameters(Config& config);

void bind_parameters(Config& config, const Arguments& arguments);

}  // namespace sluice::host
