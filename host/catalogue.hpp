// Listings of what is installed: commands and components.
#pragma once

#include <map>

#include "host/loader.hpp"

namespace sluice::host {

// "fuzz" or "prog fmt", to its pipeline.
std::map<std::string, std::filesystem::path> installed_commands(
    const std::filesystem::path& pipelines);

std::string overview(const std::filesystem::path& pipelines);

// Markdown, which reads well enough in a terminal and is the manual's option reference.
std::string describe_type(const Type& type);

}  // namespace sluice::host
