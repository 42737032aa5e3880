// The command line: the flags that every command has, and a pipeline's parameters as flags.
#pragma once

#include "host/config.hpp"
#include "host/terminal.hpp"

namespace sluice::host {

struct CommandLine {
  bool json = false;
  bool verbose = false;
  bool help = false;
  Names assignments;
  Names words;          // All else.
  std::string problem;  // With the flags above.
};

CommandLine read_command_line(int argc, char** argv);

std::string flags_help(const std::string& command, const Config& config);

// The value of each parameter, for substitute(). Throws UsageError.
Setting read_flags(const std::string& command, const Config& config, Names words,
                   Terminal& terminal);

}  // namespace sluice::host
