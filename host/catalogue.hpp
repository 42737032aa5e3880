// Listings of what is installed: commands and components.
#pragma once

#include "host/loader.hpp"

namespace sluice::host {

// "fuzz" or "prog fmt", to its pipeline.
std::map<std::string, fs::path> installed_commands(const fs::path& pipelines);

std::string overview(const fs::path& pipelines);

// The error for a word that is none of the commands.
std::string no_such_command(const std::string& word, Names commands);

// Markdown, which reads well enough in a terminal and is the manual's option reference.
std::string describe_type(const Type& type);

}  // namespace sluice::host
