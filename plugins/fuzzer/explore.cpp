#include "explore.hpp"

namespace sluice::fuzzer {
namespace {

using mutation::Operator;

constexpr size_t kMaxSteps = 16;
constexpr uint64_t kAimedPercent = 70;
constexpr uint32_t kRaceRepeatMs = 30;

bool changes_arguments(Operator op) {
  return op == Operator::argument || op == Operator::bytes || op == Operator::squash;
}

// Mutations move calls about, so a call is found again by what it is.
std::optional<size_t> first_call_of(const prog::Program& program, const prog::Syscall* syscall) {
  for (size_t call = 0; call < program.size(); ++call) {
    if (program[call].syscall == syscall) {
      return call;
    }
  }
  return std::nullopt;
}

}  // namespace

size_t pick_call(mutation::Random& random, Calls calls) {
  for (size_t skipped = random.below(count(calls)); skipped > 0; --skipped) {
    calls &= calls - 1;
  }
  return std::countr_zero(calls);
}

Request Explore::next() {
  if (stage_ != Stage::generate && lab_.knowledge.seeds.empty()) {
    return {};
  }
  Trial trial = stage_ == Stage::generate ? generated()
                : stage_ == Stage::mutate ? mutated()
                : stage_ == Stage::races  ? racing()
                                          : patient();
  trial.stage = stage_;
  trial.origin.stage = stage_;
  const Calls resting = lab_.knowledge.ledger.resting(trial.program);
  if (resting != 0 && count(resting) < trial.program.size()) {
    trial.program = subset(trial.program, ~resting);
  } else if (resting != 0 && stage_ != Stage::generate) {
    return {};
  }
  return lab_.launch(std::move(trial));
}

Trial Explore::generated() {
  Knowledge& knowledge = lab_.knowledge;
  const prog::Syscall& first = knowledge.ledger.draw(lab_.random);
  return {.program = knowledge.mutator.generate(lab_.random, lab_.config.length, &first)};
}

// A seed's set-up teaches nothing new, so one run of it serves several experiments: changes pile
// up until the program is long, and those to the credited call each get a copy of it.
Trial Explore::mutated() {
  mutation::Random& random = lab_.random;
  Seed seed = lab_.knowledge.seeds.draw(random);
  size_t credited = pick_call(random, seed.credited);
  const prog::Syscall* subject = seed.program[credited].syscall;
  const size_t length =
      std::clamp<size_t>(seed.program.size() + 2, lab_.config.length, SLUICE_MAX_CALLS);
  Trial trial{.program = std::move(seed.program), .origin = {.seed = seed.id}};

  for (size_t step = 0; step < kMaxSteps && trial.program.size() < length; ++step) {
    const Operator op = lab_.scheduler.draw_operator(random);
    mutation::Aim aim;
    if (credited >= trial.program.size() || trial.program[credited].syscall != subject) {
      credited = first_call_of(trial.program, subject).value_or(trial.program.size());
    }
    if (credited < trial.program.size() && random.percent(kAimedPercent)) {
      aim.call = credited;
    }
    if (aim.call && changes_arguments(op) && !trial.mutations.empty()) {
      aim.call = random.between(credited + 1, trial.program.size());
      trial.program.insert(*aim.call, mutation::copy_of(trial.program[credited]));
    }
    const Seed other = op == Operator::splice ? lab_.knowledge.seeds.draw(random) : Seed{};
    aim.other = other.program.empty() ? nullptr : &other.program;
    change(trial, op, aim);
  }
  return trial;
}

Trial Explore::racing() {
  Trial trial = mutated();
  change(trial, Operator::concurrent, {});
  if (lab_.random.one_in(4)) {
    trial.options.repeat_ms = kRaceRepeatMs;
  }
  return trial;
}

// Waiting changes nothing unless a call blocks, so it takes programs in which one did.
Trial Explore::patient() {
  Trial trial;
  if (lab_.awaiting_patience.empty()) {
    trial = mutated();
  } else {
    trial.program = std::move(lab_.awaiting_patience.back());
    lab_.awaiting_patience.pop_back();
  }
  trial.options.mode = SLUICE_MODE_PATIENT;
  return trial;
}

bool Explore::change(Trial& trial, Operator op, const mutation::Aim& aim) {
  const auto mutation = lab_.knowledge.mutator.mutate(lab_.random, trial.program, op, aim);
  if (mutation) {
    trial.mutations.push_back(*mutation);
    trial.origin.operators |= only(static_cast<size_t>(op));
  }
  return mutation.has_value();
}

}  // namespace sluice::fuzzer
