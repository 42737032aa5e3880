// The stage that works off the findings.
#pragma once

#include "inquiry.hpp"
#include "job_source.hpp"

namespace sluice::fuzzer {

class Triage final : public JobSource {
 public:
  explicit Triage(Lab& lab) : lab_(lab), jobs_(lab.context) {}

 private:
  bool start(Priority::Lane lane) override {
    std::optional<Finding> finding = lab_.findings.pop();
    if (finding) {
      jobs_.spawn(inquire(std::move(lane), std::move(*finding)));
    }
    return finding.has_value();
  }

  Task<> inquire(Priority::Lane lane, Finding finding) {
    // It may be the crash itself that it was on its way to.
    if (lab_.knowledge.ledger.resting(syscalls_of(finding.program)) != 0) {
      lab_.findings.release(finding, Novelty::Chance::none);
      co_return;
    }
    Inquiry inquiry(lab_, lane, std::move(finding));
    co_await inquiry.minimise_and_confirm();
  }

  Lab& lab_;
  Jobs jobs_;
};

}  // namespace sluice::fuzzer
