// The stage that tries, in a call's arguments, the values that the kernel compared them with.
#pragma once

#include "job_source.hpp"
#include "lab.hpp"
#include "mutation/hints.hpp"

namespace sluice::fuzzer {

class Hints final : public JobSource {
 public:
  explicit Hints(Lab& lab);

 private:
  bool start(Priority::Lane lane) override;
  bool rests(const Seed& seed) const;
  std::optional<Seed> next_awaiting();
  Seed changed_seed();
  Task<> follow_hints(Priority::Lane lane, Seed seed);
  void try_hints(Executor& lane, const Seed& seed, size_t call,
                 std::span<const mutation::Hint> hints);

  Lab& lab_;
  const bool available_;
  mutation::HintPlanner planner_;
  Jobs jobs_;
};

}  // namespace sluice::fuzzer
