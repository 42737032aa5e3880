#include "faults.hpp"

#include "explore.hpp"

namespace sluice::fuzzer {
namespace {

constexpr uint32_t kMaxFaults = 100;
// After this many faults in a row that reach nothing new, it takes ever longer strides.
constexpr uint32_t kDullFaults = 8;

}  // namespace

Faults::Faults(Lab& lab)
    : lab_(lab),
      available_((lab.knowledge.report.exec_features & SLUICE_FEATURE_FAULT_INJECTION) != 0),
      jobs_(lab.context) {}

bool Faults::start(Priority::Lane lane) {
  Knowledge& knowledge = lab_.knowledge;
  if (!available_ || knowledge.seeds.empty()) {
    return false;
  }
  // Half of the turns go by merit, which reaches resumed seeds, and all calls of a program.
  Seed seed;
  if (lab_.awaiting_faults.empty() || lab_.random.one_in(2)) {
    seed = knowledge.seeds.draw(lab_.random);
    seed.credited = before(seed.program.size());
  } else {
    seed = knowledge.seeds.get(lab_.awaiting_faults.back());
    lab_.awaiting_faults.pop_back();
  }
  if (knowledge.ledger.resting(seed.program) != 0) {
    return false;
  }
  const size_t call = pick_call(lab_.random, seed.credited);
  jobs_.spawn(fail_in_turn(std::move(lane), std::move(seed.program), call));
  return true;
}

Task<> Faults::fail_in_turn(Priority::Lane lane, prog::Program program, size_t call) {
  const Origin origin{.stage = Stage::faults};
  uint32_t dull = 0;
  for (uint32_t nth = 1; nth <= kMaxFaults;
       nth += 1 + (dull < kDullFaults ? 0 : lab_.random.below(nth))) {
    program.edit(call).properties.fail_nth = nth;
    Trial trial{.program = program, .stage = Stage::faults, .origin = origin};
    const Future<Outcome> running = lab_.run(lane, std::move(trial));
    const Outcome outcome = co_await running;
    dull = lab_.examine(outcome, origin) ? 0 : dull + 1;
    if (!has(outcome.flagged(SLUICE_CALL_FAULT_INJECTED), call)) {
      break;
    }
  }
}

}  // namespace sluice::fuzzer
