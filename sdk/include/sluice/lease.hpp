// Borrowing a freshly booted machine from the runner: the workload's side of exec.lease/1.
#pragma once

#include <optional>

#include "sluice/crash.hpp"
#include "sluice/exec.hpp"
#include "sluice/task.hpp"

namespace sluice {

// Longer than a kernel needs to report a task that hangs, with the timeouts that backends set.
inline constexpr std::chrono::seconds kHangReportTime(170);

// Dropping it gives the machine back.
class LeasedMachine {
 public:
  LeasedMachine(Context& context, const Data& lease)
      : context_(&context), machine_(lease.as<sluice_executor>(), lease) {}

  // Requests start in order. No layer sees them, so they must name their sandbox.
  Future<Result> submit(Request request) {
    return sluice::submit(*context_, machine_, std::move(request));
  }
  // Idles for `time` once all before it has finished. CRASHED if the machine has died by then.
  Future<Result> wait(std::chrono::milliseconds time);

 private:
  Context* context_;
  ForeignExecutor machine_;
};

// `queue` leads to the runner. Throws if the lease is refused.
Task<LeasedMachine> lease_machine(Context& context, Executor& queue,
                                  std::string expected_title = {});

// Runs one request on a machine of its own, and then watches that for `linger`. If the machine
// dies meanwhile, that is the result.
Task<Execution> run_alone(Context& context, Executor& queue, Request request,
                          std::chrono::milliseconds linger, std::string expected_title = {});

// How the machine ended under this request, if it did. It may be no bug: see Crash::bug.
std::optional<Crash> crash_of(const Execution& execution);
// The same, only if it is a bug.
std::optional<Crash> bug_of(const Execution& execution);

}  // namespace sluice
