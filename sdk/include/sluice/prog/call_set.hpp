// Choosing the calls to use.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/prog/target.hpp"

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

// Takes out the calls that need a resource which the others cannot produce, and returns them. The
// reason names the resource and the calls that produce it.
std::vector<DisabledCall> disable_unreachable(const Target& target, CallSet& enabled);

}  // namespace sluice::prog
