// The stage that tries programs from outside: seeds, imports, offers, and an older kernel's corpus.
#pragma once

#include <deque>
#include <functional>
#include <string>

#include "job_source.hpp"
#include "lab.hpp"
#include "sluice/corpus/kinds.hpp"

namespace sluice::fuzzer {

struct Candidate {
  std::string packed;       // The program.
  std::string stored_text;  // If the store has it: then it stays as it is, and the try is noted.
  std::function<void(const corpus::Fate&)> settle;  // May be empty.
};

class Intake final : public JobSource {
 public:
  explicit Intake(Lab& lab);

  void offer(Candidate candidate);

 private:
  bool start(Priority::Lane lane) override;
  Task<> take_in(Priority::Lane lane, Candidate candidate);
  Task<std::string> try_out(Executor& lane, const Candidate& candidate);

  Lab& lab_;
  std::deque<Candidate> waiting_;
  int64_t& unsettled_;
  Jobs jobs_;
};

}  // namespace sluice::fuzzer
