// Choosing the calls to use.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/prog/program.hpp"

namespace sluice::prog {

using CallSet = std::vector<bool>;  // By Syscall::id.

// A pattern is an exact name, a base name (all its $ variants), or a prefix and '*'.
bool matches(std::string_view pattern, std::string_view call_name);

struct DisabledCall {
  const Syscall* call = nullptr;
  std::string reason;
  const Resource* missing = nullptr;  // From disable_unreachable().
};

struct CallSelection {
  CallSet enabled;
  std::vector<DisabledCall> disabled;  // All the others.
};

// What --enable and --disable leave. No `enable` means all. Calls marked `disabled` are never
// chosen; `automatic` and `snapshot` ones only by their exact name. Throws UsageError for a pattern
// that matches nothing.
CallSelection select_calls(const Target& target, std::span<const std::string> enable,
                           std::span<const std::string> disable);

// Whether select_calls() gave this reason. It then says nothing about the kernel.
bool is_unselected(std::string_view reason);

// Takes out the calls that need a resource which the others cannot produce, and returns them. The
// reason names the resource and the calls that produce it.
std::vector<DisabledCall> disable_unreachable(const Target& target, CallSet& enabled);

// For the first call of the program that a machine check disabled, a message with the remedy; or
// nothing. `reasons` are the check's, by name.
std::string first_disabled(const Program& program,
                           const std::map<std::string, std::string>& reasons);

}  // namespace sluice::prog
