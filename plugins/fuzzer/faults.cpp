#include "faults.hpp"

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
  if (!available_ || knowledge.fault_rota.empty()) {
    return false;
  }
  const Rota::Place chosen = knowledge.fault_rota.next();
  prog::Program program = knowledge.seeds.pool().get(chosen.seed).program;
  if (knowledge.ledger.resting(syscalls_of(program)) != 0) {
    return false;
  }
  jobs_.spawn(fail_in_turn(std::move(lane), std::move(program), chosen.position));
  return true;
}

Task<> Faults::fail_in_turn(Priority::Lane lane, prog::Program program, size_t call) {
  const Origin origin{.stage = Stage::faults};
  uint32_t dull = 0;
  for (uint32_t nth = 1; nth <= kMaxFaults;
       nth += 1 + (dull < kDullFaults ? 0 : lab_.random.below(nth))) {
    program.edit(call).properties.fail_nth = nth;
    Trial trial(program, {.stage = Stage::faults, .origin = origin});
    const Future<Outcome> running = lab_.run(lane, std::move(trial));
    const Outcome outcome = co_await running;
    dull = lab_.examine(outcome, origin) ? 0 : dull + 1;
    if (!has(outcome.flagged(SLUICE_CALL_FAULT_INJECTED), call)) {
      break;
    }
  }
}

}  // namespace sluice::fuzzer
