// Making exec requests and reading their results. The contract is in kinds/exec.h.
#pragma once

#include <array>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "sluice/context.hpp"
#include "sluice/kinds/exec.h"

namespace sluice {

using ExecOptions = sluice_exec_options;

struct NamedValue {
  std::string_view name;
  uint32_t value;
};

// The names that options, reports and reproducers use.
inline constexpr std::array<NamedValue, 3> kSandboxes{{
    {"none", SLUICE_SANDBOX_NONE},
    {"setuid", SLUICE_SANDBOX_SETUID},
    {"namespace", SLUICE_SANDBOX_NAMESPACE},
}};
inline constexpr std::array<NamedValue, 8> kFeatures{{
    {"net_devices", SLUICE_FEATURE_NET_DEVICES},
    {"net_injection", SLUICE_FEATURE_NET_INJECTION},
    {"cgroups", SLUICE_FEATURE_CGROUPS},
    {"binfmt_misc", SLUICE_FEATURE_BINFMT_MISC},
    {"fault_injection", SLUICE_FEATURE_FAULT_INJECTION},
    {"remote_coverage", SLUICE_FEATURE_REMOTE_COVERAGE},
    {"leak_check", SLUICE_FEATURE_LEAK_CHECK},
    {"swap", SLUICE_FEATURE_SWAP},
}};

// Throws UsageError for a name that is not in the table.
uint32_t value_named(std::span<const NamedValue> table, std::string_view name);
std::string_view name_of(std::span<const NamedValue> table, uint32_t value);

// `describe` gives a program's text, and is called only if a crash log needs it. It must own what
// it uses: the runner keeps it for some seconds after the request has finished.
Request exec_request(Context& context, const char* kind, std::string body,
                     const ExecOptions& options = {}, std::function<std::string()> describe = {});

Request lease_request(Context& context, std::string expected_title = {});

// Whether the payload is a sluice_exec.
bool is_exec(const Request& request);

// Asks that the request run elsewhere. When the list is full, the oldest entry goes.
void avoid_machine(Request& request, uint32_t machine);

// The program's text, or nothing.
std::string describe(const sluice_exec& exec);

// A view of an exec result that keeps it alive. One that never reached a guest reads as empty.
class Execution {
 public:
  explicit Execution(Result result) : result_(std::move(result)) {}

  const Result& result() const { return result_; }
  Status status() const { return result_.status; }
  bool ok() const { return result_.ok(); }
  const sluice_exec_result& raw() const;
  std::span<const sluice_call_result> calls() const { return {raw().calls, raw().call_count}; }
  std::string_view output() const { return view(raw().output); }

 private:
  Result result_;
};

inline std::span<const uint32_t> signal_of(const sluice_call_result& call) {
  return {call.signal, call.signal_count};
}
inline std::span<const uint64_t> cover_of(const sluice_call_result& call) {
  return {call.cover, call.cover_count};
}
inline std::span<const sluice_comparison> comparisons_of(const sluice_call_result& call) {
  return {call.comparisons, call.comparison_count};
}

}  // namespace sluice
