// Where every stage runs its programs, so that every run is paid for and learnt from.
#pragma once

#include <deque>

#include "archive.hpp"
#include "findings.hpp"
#include "nursery.hpp"
#include "outcome.hpp"
#include "sluice/task.hpp"

namespace sluice::fuzzer {

inline constexpr uint32_t kCollectAll =
    SLUICE_COLLECT_NEW_SIGNAL | SLUICE_COLLECT_ALL_SIGNAL | SLUICE_COLLECT_COVER;

class Lab {
 public:
  Lab(Context& context, const Config& config, Knowledge& knowledge, Archive& archive);

  // A request that nobody waits for. Its signal is examined.
  Request launch(Trial trial);
  // The caller has the first look at the signal, and then owes an examine().
  Future<Outcome> run(Executor& lane, Trial trial);
  // Queues what is new for triage. Returns whether anything was.
  bool examine(const Outcome& outcome, const Origin& origin);

  // Adds a confirmed program to the corpus.
  void admit(const prog::Program& program, corpus::Entry entry, const Origin& origin);

  Context& context;
  const Config& config;
  Knowledge& knowledge;
  Archive& archive;
  mutation::Random random;
  Scheduler scheduler;
  Findings findings;
  Nursery nursery;
  // The newest are last. Stages take from these what they have time for.
  std::deque<SeedId> awaiting_hints;
  std::deque<std::shared_ptr<const PackedProgram>> awaiting_patience;

 private:
  template <class F>
  Request request(Trial trial, const F& finished);
  void account(const Outcome& outcome, const Terms& terms);

  const bool blind_;
  const uint32_t mode_;
};

}  // namespace sluice::fuzzer
