#include "hints.hpp"

namespace sluice::fuzzer {
namespace {

constexpr size_t kHintsForCall = 24;
// Each of these has the image compressed again, and mounted.
constexpr size_t kHintsForImage = 3;
// Changed copies of a call that share one run of the calls before it.
constexpr size_t kHintsInProgram = 8;

}  // namespace

Hints::Hints(Lab& lab)
    : lab_(lab),
      available_(!lab.config.blind() && lab.knowledge.report.has("comparisons")),
      jobs_(lab.context) {}

bool Hints::start(Priority::Lane lane) {
  if (!available_ || lab_.knowledge.seeds.pool().empty()) {
    return false;
  }
  std::optional<Seed> awaiting = next_awaiting();
  Seed seed = awaiting ? std::move(*awaiting) : changed_seed();
  if (rests(seed)) {
    return false;
  }
  jobs_.spawn(follow_hints(std::move(lane), std::move(seed)));
  return true;
}

bool Hints::rests(const Seed& seed) const {
  return lab_.knowledge.ledger.resting(syscalls_of(seed.program)) != 0;
}

// One with a resting call keeps its turn for later.
std::optional<Seed> Hints::next_awaiting() {
  if (lab_.awaiting_hints.empty()) {
    return std::nullopt;
  }
  Seed seed = lab_.knowledge.seeds.pool().get(lab_.awaiting_hints.back());
  lab_.awaiting_hints.pop_back();
  if (rests(seed)) {
    lab_.awaiting_hints.push_front(seed.id);
    return std::nullopt;
  }
  return seed;
}

// When every seed has had its turn, one is changed a little, for other values to be compared.
Seed Hints::changed_seed() {
  Knowledge& knowledge = lab_.knowledge;
  Seed seed = knowledge.seeds.pool().draw(lab_.random);
  const mutation::Aim aim{.call = pick_call(lab_.random, seed.credited)};
  const auto changed =
      knowledge.mutator.mutate(lab_.random, seed.program, mutation::Operator::argument, aim);
  seed.credited = changed ? only(changed->call) : seed.credited;
  return seed;
}

Task<> Hints::follow_hints(Priority::Lane lane, Seed seed) {
  Terms terms{.stage = Stage::hints,
              .origin = {.stage = Stage::hints},
              .options = {.collect = SLUICE_COLLECT_COMPARISONS, .skip_calls = ~seed.credited}};
  const Future<Outcome> running = lab_.run(lane, {seed.program, std::move(terms)});
  const Outcome outcome = co_await running;
  for (size_t call = 0; call < outcome.calls().size(); ++call) {
    const bool image = mutation::has_image(seed.program[call]);
    if (!has(seed.credited, call) ||
        (image && lab_.random.fraction() >= lab_.scheduler.appetite_for_images())) {
      continue;
    }
    const size_t limit = image ? kHintsForImage : kHintsForCall;
    const std::vector<mutation::Hint> hints =
        planner_.plan(seed.program, call, comparisons_of(outcome.at(call)), limit);
    for (size_t first = 0; first < hints.size(); first += kHintsInProgram) {
      const size_t share = std::min(kHintsInProgram, hints.size() - first);
      try_hints(lane, seed, call, std::span(hints).subspan(first, share));
    }
  }
}

// The last copy takes the original's place, so that the calls after it work on its results.
void Hints::try_hints(Executor& lane, const Seed& seed, size_t call,
                      std::span<const mutation::Hint> hints) {
  const Stopwatch watch;
  prog::Program program = seed.program;
  mutation::apply(hints.back(), program);
  for (const mutation::Hint& hint : hints.first(hints.size() - 1)) {
    if (program.size() < SLUICE_MAX_CALLS) {
      prog::Program changed = seed.program;
      mutation::apply(hint, changed);
      program.insert(call++, mutation::copy_of(changed[hint.call]));
    }
  }
  Terms terms{
      .stage = Stage::hints, .origin = {.stage = Stage::hints}, .host_micros = watch.micros()};
  lane.submit(lab_.launch({std::move(program), std::move(terms)}));
}

}  // namespace sluice::fuzzer
