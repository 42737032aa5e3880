#include "hints.hpp"

#include "explore.hpp"

namespace sluice::fuzzer {
namespace {

constexpr size_t kHintsForCall = 24;
// Changed copies of a call that share one run of the calls before it.
constexpr size_t kHintsInProgram = 8;

}  // namespace

Hints::Hints(Lab& lab)
    : lab_(lab),
      available_(!lab.config.blind() && lab.knowledge.report.has("comparisons")),
      jobs_(lab.context) {}

// When every seed has had its turn, one is changed a little, for other values to be compared.
bool Hints::start(Priority::Lane lane) {
  Knowledge& knowledge = lab_.knowledge;
  if (!available_ || knowledge.seeds.empty()) {
    return false;
  }
  Seed seed;
  if (lab_.awaiting_hints.empty()) {
    seed = knowledge.seeds.draw(lab_.random);
    const mutation::Aim aim{.call = pick_call(lab_.random, seed.credited)};
    const auto changed =
        knowledge.mutator.mutate(lab_.random, seed.program, mutation::Operator::argument, aim);
    seed.credited = changed ? only(changed->call) : seed.credited;
  } else {
    seed = knowledge.seeds.get(lab_.awaiting_hints.back());
    lab_.awaiting_hints.pop_back();
  }
  if (knowledge.ledger.resting(seed.program) != 0) {
    return false;
  }
  jobs_.spawn(follow_hints(std::move(lane), std::move(seed)));
  return true;
}

Task<> Hints::follow_hints(Priority::Lane lane, Seed seed) {
  Trial trial{.program = seed.program,
              .stage = Stage::hints,
              .origin = {.stage = Stage::hints},
              .options = {.collect = SLUICE_COLLECT_COMPARISONS, .skip_calls = ~seed.credited}};
  const Future<Outcome> running = lab_.run(lane, std::move(trial));
  const Outcome outcome = co_await running;
  for (size_t call = 0; call < outcome.calls().size(); ++call) {
    if (!has(seed.credited, call)) {
      continue;
    }
    const std::vector<mutation::Hint> hints =
        planner_.plan(seed.program, call, comparisons_of(outcome.at(call)), kHintsForCall);
    for (size_t first = 0; first < hints.size(); first += kHintsInProgram) {
      const size_t share = std::min(kHintsInProgram, hints.size() - first);
      try_hints(lane, seed, call, std::span(hints).subspan(first, share));
    }
  }
}

// The last copy takes the original's place, so that the calls after it work on its results.
void Hints::try_hints(Executor& lane, const Seed& seed, size_t call,
                      std::span<const mutation::Hint> hints) {
  Trial trial{.program = seed.program, .stage = Stage::hints, .origin = {.stage = Stage::hints}};
  mutation::apply(hints.back(), trial.program);
  for (const mutation::Hint& hint : hints.first(hints.size() - 1)) {
    if (trial.program.size() < SLUICE_MAX_CALLS) {
      prog::Program changed = seed.program;
      mutation::apply(hint, changed);
      trial.program.insert(call++, mutation::copy_of(changed[hint.call]));
    }
  }
  lane.submit(lab_.launch(std::move(trial)));
}

}  // namespace sluice::fuzzer
