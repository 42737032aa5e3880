#include "back_off.hpp"

#include <algorithm>

#include "sluice/ask.hpp"
#include "sluice/prog/text.hpp"

namespace sluice::fuzzer {
namespace {

constexpr size_t kCrashesRemembered = 6;
// The log of the odds that a call's presence in the crashes is no chance.
constexpr double kConvincing = 2.5;
constexpr Duration kFirstRest = std::chrono::minutes(2);
constexpr Duration kLongestRest = std::chrono::hours(1);

// The log-likelihood ratio for a call of this `frequency` to be in `hits` of `total` programs.
double evidence(double hits, double total, double frequency) {
  const double misses = total - hits;
  return hits * std::log(hits / total / frequency) +
         (misses > 0 ? misses * std::log(misses / total / (1 - frequency)) : 0);
}

}  // namespace

BackOff::BackOff(Context& context, const prog::Target& target, Ledger& ledger)
    : context_(context),
      target_(target),
      ledger_(ledger),
      resting_(context.counter("resting_calls", "Calls left out because they keep crashing",
                               SLUICE_COUNTER_GAUGE)),
      jobs_(context) {}

Task<> BackOff::follow(Executor& crashes) {
  for (CrashCursor cursor;;) {
    const Crash crash = co_await ask<Crash>(context_, crashes, SLUICE_CRASH_NEXT, cursor);
    cursor.after = crash.sequence;
    consider(crash);
  }
}

void BackOff::consider(const Crash& crash) {
  Present present;
  try {
    const prog::Program program =
        prog::parse_program(target_, crash.last_program, prog::Strictness::lenient).program;
    for (size_t call = 0; call < program.size(); ++call) {
      present.insert(program[call].syscall->id);
    }
  } catch (const UsageError&) {
    return;  // Another workload's program.
  }
  // One that was under way when a rest began says nothing about the other calls.
  const auto excused = [&](uint32_t id) { return ledger_[target_.calls()[id]].resting; };
  if (present.empty() || std::ranges::any_of(present, excused)) {
    return;
  }
  std::deque<Present>& programs = recent_[crash.title];
  programs.push_back(std::move(present));
  if (programs.size() > kCrashesRemembered) {
    programs.pop_front();
  }
  if (const prog::Syscall* syscall = culprit(programs)) {
    jobs_.spawn(rest(*syscall, crash.title));
  }
}

// The call of the latest program that is in most of them, and least likely so by chance. That
// spares the open() which the guilty call needs, as it is also in many programs that do no harm.
const prog::Syscall* BackOff::culprit(const std::deque<Present>& programs) const {
  const prog::Syscall* worst = nullptr;
  double most = kConvincing;
  for (const uint32_t id : programs.back()) {
    const prog::Syscall& syscall = target_.calls()[id];
    const auto hits = static_cast<double>(
        std::ranges::count_if(programs, [&](const Present& calls) { return calls.contains(id); }));
    const auto total = static_cast<double>(programs.size());
    const double frequency = std::min(ledger_.frequency(syscall), 0.6);
    if (hits >= 2 && hits / total >= std::max(0.5, frequency) &&
        evidence(hits, total, frequency) > most) {
      most = evidence(hits, total, frequency);
      worst = &syscall;
    }
  }
  return worst;
}

// A rest is twice the last one, unless the call has behaved for as long as that was.
Task<> BackOff::rest(const prog::Syscall& syscall, std::string title) {
  Offender& offender = offenders_[syscall.id];
  const bool relapsed = context_.now() - offender.ended < offender.rest;
  offender.rest = relapsed ? std::min(2 * offender.rest, kLongestRest) : kFirstRest;
  const auto minutes = std::chrono::duration_cast<std::chrono::minutes>(offender.rest).count();
  context_.info("{} keeps causing \"{}\": leaving it out for {} minutes (--no-back-off keeps it)",
                syscall.name, title, minutes);
  ledger_.rest(syscall, fmt::format("it keeps causing \"{}\"; resting {} minutes", title, minutes));
  ++resting_;
  co_await sleep(context_, offender.rest);
  --resting_;
  ledger_.rest(syscall, {});
  offender.ended = context_.now();
  context_.info("{} is back in use", syscall.name);
}

}  // namespace sluice::fuzzer
