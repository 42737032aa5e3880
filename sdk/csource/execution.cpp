// Between a reproducer and the runner: the conditions to ask for, and what a run has said.
#include <algorithm>
#include <cmath>

#include "sluice/csource/options.hpp"

namespace sluice::csource {

Options options_from(const CheckReport& report) {
  const double slowdown = std::clamp<double>(report.machine.slowdown, 1, kMaxSlowdown);
  return {.sandbox = value_named(kSandboxes, report.sandbox.empty() ? "none" : report.sandbox),
          .features = report.exec_features,
          .threaded = true,
          .slowdown = static_cast<uint32_t>(std::lround(slowdown))};
}

std::string_view set_up_failure(const Execution& execution) {
  constexpr size_t kLongest = 400;
  const size_t at = execution.output().rfind("set-up failed: ");
  if (execution.raw().exit_status != 2 || at == std::string_view::npos) {
    return {};
  }
  const std::string_view line = execution.output().substr(at, kLongest);
  return {line.begin(),
          std::ranges::find_if(line, [](char byte) { return byte < ' ' || byte > '~'; })};
}

ExecOptions to_exec_options(const Options& options) {
  return {
      .sandbox = std::max<uint32_t>(options.sandbox, SLUICE_SANDBOX_NONE),
      .features = options.features,
      .mode = SLUICE_MODE_CLEAN | static_cast<uint32_t>(options.threaded ? SLUICE_MODE_PATIENT
                                                                         : SLUICE_MODE_UNTHREADED),
  };
}

}  // namespace sluice::csource
