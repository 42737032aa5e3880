#include "sluice/queues/merge.hpp"

#include <algorithm>
#include <numeric>

namespace sluice {

Merge::Merge(std::vector<Source*> sources, std::vector<double> weights)
    : Group(std::move(sources)),
      weights_(std::move(weights)),
      due_(weights_.size()),
      turns_(weights_.size()) {
  std::iota(turns_.begin(), turns_.end(), 0);
}

Request Merge::next() {
  std::ranges::sort(turns_, {}, [this](size_t source) { return std::pair(due_[source], source); });
  for (const size_t source : turns_) {
    if (Request request = sources()[source]->next()) {
      // Time restarts from this turn; those passed over for being empty are due now, not earlier.
      const double now = due_[source];
      for (double& due : due_) {
        due = std::max(due - now, 0.0);
      }
      due_[source] = 1 / weights_[source];
      return request;
    }
  }
  return {};
}

}  // namespace sluice
