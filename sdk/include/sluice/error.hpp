// Errors that end a run. The message names the thing, the cause and the remedy, in that order.
#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace sluice {

// Bad flags, config or input: exit 2. Any other exception makes the run inconclusive: exit 3.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A bad option. While a component is being prepared, the host adds the file and the flag.
class OptionError : public UsageError {
 public:
  OptionError(std::string_view option, std::string_view problem)
      : UsageError(std::string(option) + ": " + std::string(problem)) {}
};

// "; did you mean 'x'?" for the candidate nearest to `word`, or nothing if none is near.
std::string did_you_mean(std::string_view word, std::span<const std::string> candidates);

}  // namespace sluice
