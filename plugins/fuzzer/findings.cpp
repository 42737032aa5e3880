#include "findings.hpp"

namespace sluice::fuzzer {
namespace {

constexpr size_t kMaxWaiting = 4096;

}  // namespace

Finding finding_of(const Outcome& outcome, std::vector<Lead> leads, const Origin& origin) {
  return {.program = outcome.program()->unpack(),
          .leads = std::move(leads),
          .failed = outcome.failed(),
          .blocked = outcome.flagged(SLUICE_CALL_BLOCKED) | outcome.unfinished(),
          .micros = outcome.micros(),
          .machine = outcome.machine(),
          .mode = outcome.options().mode,
          .origin = origin};
}

size_t signal_count(const std::vector<Lead>& leads) {
  size_t total = 0;
  for (const Lead& lead : leads) {
    total += lead.signal.size();
  }
  return total;
}

void Findings::push(Finding finding, double usual_micros) {
  const double worth =
      static_cast<double>(signal_count(finding.leads)) / (finding.micros + usual_micros);
  finding.claimed = true;
  std::string packed = prog::pack(std::exchange(finding.program, {}));
  waiting_.emplace(worth, Packed{std::move(finding), std::move(packed)});
  if (waiting_.size() > kMaxWaiting) {
    release(waiting_.extract(std::prev(waiting_.end())).mapped().finding, Novelty::Chance::none);
  }
}

std::optional<Finding> Findings::pop() {
  if (waiting_.empty()) {
    return std::nullopt;
  }
  Packed best = std::move(waiting_.extract(waiting_.begin()).mapped());
  best.finding.program = prog::unpack(*knowledge_.target, best.program);
  return std::move(best.finding);
}

void Findings::release(const Finding& finding, Novelty::Chance chance) {
  for (const Lead& lead : finding.leads) {
    knowledge_.novelty.release(lead.signal, chance);
  }
}

}  // namespace sluice::fuzzer
