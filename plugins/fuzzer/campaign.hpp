// The stages, merged into one Source by the scheduler's weights.
#pragma once

#include "back_off.hpp"
#include "desk.hpp"
#include "explore.hpp"
#include "faults.hpp"
#include "hints.hpp"
#include "resume.hpp"
#include "sluice/queues/merge.hpp"
#include "triage.hpp"

namespace sluice::fuzzer {

// It always has work, as programs can always be generated.
class Campaign final : public Source {
 public:
  Campaign(Context& context, const Config& config, Archive& archive,
           std::shared_ptr<Resumed> resumed);

  Request next() override;
  Executor& desk() { return desk_; }
  // Saves what is left, and says where it all is.
  void close();

 private:
  void announce();
  void report_seeds();
  Task<> save_statistics();

  const std::shared_ptr<Resumed> resumed_;
  Lab lab_;
  Triage triage_{lab_};
  Intake intake_{lab_};
  Explore generate_{lab_, Stage::generate};
  Explore mutate_{lab_, Stage::mutate};
  Hints hints_{lab_};
  Faults faults_{lab_};
  Explore races_{lab_, Stage::races};
  Explore patient_{lab_, Stage::patient};
  Merge stages_;
  Desk desk_{lab_, intake_};
  BackOff back_off_;
  uint64_t requests_ = 0;
  int64_t& waiting_findings_;
  int64_t& threads_;
  Jobs jobs_;
};

}  // namespace sluice::fuzzer
