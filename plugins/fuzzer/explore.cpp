#include "explore.hpp"

namespace sluice::fuzzer {

Request Explore::next() {
  if (stage_ != Stage::generate && lab_.knowledge.seeds.pool().empty()) {
    return {};
  }
  Trial trial = next_trial();
  const Calls resting = lab_.knowledge.ledger.resting(trial.program->syscalls());
  if (resting != 0 && count(resting) < trial.program->syscalls().size()) {
    trial = {subset(trial.program->unpack(), ~resting), std::move(trial.terms)};
  } else if (resting != 0 && stage_ != Stage::generate) {
    return {};
  }
  return lab_.launch(std::move(trial));
}

// Waiting changes nothing unless a call blocks, so the patient stage takes programs in which one
// did.
Trial Explore::next_trial() {
  if (stage_ != Stage::patient || lab_.awaiting_patience.empty()) {
    return lab_.nursery.take(stage_);
  }
  Terms terms{.stage = stage_, .origin = {.stage = stage_}};
  terms.options.mode = SLUICE_MODE_PATIENT;
  Trial trial(lab_.awaiting_patience.back()->unpack(), std::move(terms));
  lab_.awaiting_patience.pop_back();
  return trial;
}

}  // namespace sluice::fuzzer
