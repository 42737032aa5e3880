#include "history.hpp"

#include "sluice/json.hpp"

namespace sluice::web {

void History::record(Duration now, const PipelineState& pipeline) {
  constexpr size_t kMaxSamples = 400;
  if (samples_.size() == kMaxSamples) {
    for (size_t i = 1; i < kMaxSamples / 2; ++i) {
      samples_[i] = samples_[2 * i];
    }
    samples_.resize(kMaxSamples / 2);
    interval_ *= 2;
  }
  auto& sample = samples_.emplace_back();
  sample = {
      {"seconds", std::chrono::duration<double>(now).count()}, {"executions", 0}, {"coverage", 0}};
  for (const ComponentState& component : pipeline.components) {
    for (const CounterState& counter : component.counters) {
      if (const auto kept = sample.find(counter.name); kept != sample.end()) {
        kept->second += static_cast<double>(counter.value);
      }
    }
  }
}

std::string History::json() const { return to_json(samples_); }

}  // namespace sluice::web
