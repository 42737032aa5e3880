// One run: an input, again and again on a freshly booted machine, until it crashes or time is up.
#pragma once

#include <deque>
#include <functional>

#include "input.hpp"
#include "sluice/check_report.hpp"
#include "sluice/lease.hpp"
#include "tally.hpp"

namespace sluice::crush {

struct Conditions {
  Context& context;
  const CheckReport& report;
  std::chrono::milliseconds run_time;
  std::chrono::milliseconds linger;
  std::function<bool()> enough;  // Whether runs are to end early.
};

class Run {
 public:
  Run(const Conditions& conditions, const Input& input, Tally& tally, LeasedMachine machine)
      : conditions_(conditions), input_(input), tally_(tally), machine_(std::move(machine)) {}

  // Adds its outcome to the tally. Returns whether it was conclusive.
  Task<bool> perform();

 private:
  Task<> repeat_programs();
  Task<> repeat_executable();
  Task<Result> answer_to(Future<Result> request, Duration expected);
  bool has_time(Duration deadline) const;
  ExecOptions options_for(const prog::Program& program) const;
  bool note(const Execution& execution);

  const Conditions& conditions_;
  const Input& input_;
  Tally& tally_;
  LeasedMachine machine_;
  bool ran_ = false;
  bool hung_ = false;
  std::string refusal_;
};

}  // namespace sluice::crush
