// The way from the comparison to one kernel's runner.
#pragma once

#include "sluice/context.hpp"
#include "sluice/options.hpp"
#include "sluice/queues/queue.hpp"

namespace sluice::compare {

// No payload. Result: the CheckReport of that side's kernel.
inline constexpr const char* kReportKind = "compare.report/1";

// A queue that is constructed after a machine check, and can tell what the check found.
class Side final : public Queue {
 public:
  static constexpr const char* manifest = R"json({
    "name": "side",
    "summary": "Takes a comparison's requests for one kernel, once that has been checked",
    "source": ["exec.program/1", "exec.lease/1"],
    "executor": ["compare.report/1", "exec.program/1", "exec.lease/1"]
  })json";

  Side(Context& /*context*/, const Options& /*options*/, std::string_view report)
      : report_(Data::of_text(std::string(report))) {}

  void submit(Request request) override {
    if (request.kind() == kReportKind) {
      request.finish(Result::success(report_));
    } else {
      Queue::submit(std::move(request));
    }
  }

 private:
  Data report_;
};

}  // namespace sluice::compare
