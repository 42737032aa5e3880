#include "findings.hpp"

namespace sluice::fuzzer {
namespace {

constexpr size_t kMaxWaiting = 4096;

}  // namespace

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
  std::string packed = prog::pack(std::exchange(finding.program, {}));
  waiting_.emplace(worth, Packed{std::move(finding), std::move(packed)});
  if (waiting_.size() > kMaxWaiting) {
    release(waiting_.extract(std::prev(waiting_.end())).mapped().finding);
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

void Findings::release(const Finding& finding) {
  for (const Lead& lead : finding.leads) {
    knowledge_.novelty.release(lead.signal);
  }
}

}  // namespace sluice::fuzzer
