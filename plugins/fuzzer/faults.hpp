// The stage that makes each allocation and copy within a call fail in turn.
#pragma once

#include "job_source.hpp"
#include "lab.hpp"

namespace sluice::fuzzer {

class Faults final : public JobSource {
 public:
  explicit Faults(Lab& lab);

 private:
  bool start(Priority::Lane lane) override;
  Task<> fail_in_turn(Priority::Lane lane, prog::Program program, size_t call);

  Lab& lab_;
  const bool available_;
  Jobs jobs_;
};

}  // namespace sluice::fuzzer
