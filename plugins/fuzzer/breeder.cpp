#include "breeder.hpp"

#include <utility>

#include "sluice/prog/walk.hpp"

namespace sluice::fuzzer {
namespace {

using mutation::Operator;

constexpr size_t kMaxSteps = 16;
constexpr uint64_t kAimedPercent = 70;
constexpr uint32_t kRaceRepeatMs = 30;
constexpr uint64_t kMaxRacesInProgram = 3;

bool changes_arguments(Operator op) {
  return op == Operator::argument || op == Operator::bytes || op == Operator::squash;
}

bool is_bulky(const prog::Call& call) {
  constexpr size_t kBulkyBytes = 16 << 10;
  size_t bytes = 0;
  prog::each_arg(call, [&](const prog::Arg& arg) { bytes += sizeof(uint64_t) + arg.data.size(); });
  return bytes > kBulkyBytes;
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

Trial Breeder::breed(Stage stage) {
  const Stopwatch watch;
  terms_ = {.stage = stage, .origin = {.stage = stage}};
  if (stage == Stage::generate) {
    const prog::Syscall* first = stock_.calls[stock_.call_lottery.draw(random_)];
    program_ = stock_.mutator.generate(random_, stock_.length, first);
  } else if (stage == Stage::races) {
    make_calls_race();
  } else {
    mutate_a_seed();
  }
  terms_.options.mode = stage == Stage::patient ? SLUICE_MODE_PATIENT : 0;
  terms_.host_micros = watch.micros();
  return {std::exchange(program_, {}), std::move(terms_)};
}

// A seed's set-up teaches nothing new, so one run of it serves several experiments: changes pile
// up until the program is long, and those to the credited call each get a copy of it.
void Breeder::mutate_a_seed() {
  Seed seed = stock_.seeds.draw(random_);
  size_t credited = pick_call(random_, seed.credited);
  const prog::Syscall* subject = seed.program[credited].syscall;
  const size_t length =
      std::clamp<size_t>(seed.program.size() + 2, stock_.length, SLUICE_MAX_CALLS);
  program_ = std::move(seed.program);
  terms_.origin.seed = seed.id;
  terms_.mutations.reserve(kMaxSteps / 2);

  for (size_t step = 0; step < kMaxSteps && (terms_.mutations.empty() || program_.size() < length);
       ++step) {
    const Operator op = mutation::kOperators[stock_.operator_lottery.draw(random_)].op;
    mutation::Aim aim;
    if (credited >= program_.size() || program_[credited].syscall != subject) {
      credited = first_call_of(program_, subject).value_or(program_.size());
    }
    if (credited < program_.size() && random_.percent(kAimedPercent)) {
      aim.call = credited;
    }
    if (aim.call && changes_arguments(op) && !terms_.mutations.empty() &&
        !is_bulky(program_[credited])) {
      aim.call = random_.between(credited + 1, program_.size());
      program_.insert(*aim.call, mutation::copy_of(program_[credited]));
    }
    const Seed other = op == Operator::splice ? stock_.seeds.draw(random_) : Seed{};
    aim.other = other.program.empty() ? nullptr : &other.program;
    change(op, aim);
  }
}

// Coverage does not lead to races, and a call whose code is all reached may still have one. So half
// of the programs are built around any call, each as often as the next.
void Breeder::make_calls_race() {
  mutation::Aim aim;
  if (random_.one_in(2)) {
    mutate_a_seed();
  } else {
    const prog::Syscall* subject = random_.pick(stock_.calls);
    program_ = stock_.mutator.generate(random_, (stock_.length + 3) / 4, subject);
    aim.call = first_call_of(program_, subject);
  }
  for (uint64_t left = random_.between(1, kMaxRacesInProgram); left > 0; --left) {
    change(Operator::concurrent, aim);
  }
  if (random_.one_in(4)) {
    terms_.options.repeat_ms = kRaceRepeatMs;
    // Only the last run reports, and by then nothing is new to the guest.
    terms_.options.collect |= SLUICE_COLLECT_ALL_SIGNAL;
  }
}

void Breeder::change(Operator op, const mutation::Aim& aim) {
  if (const auto mutation = stock_.mutator.mutate(random_, program_, op, aim)) {
    terms_.mutations.push_back(*mutation);
    terms_.origin.operators |= only(static_cast<size_t>(op));
  }
}

}  // namespace sluice::fuzzer
