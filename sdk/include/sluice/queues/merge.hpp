#pragma once

#include <vector>

#include "sluice/queues/order.hpp"

namespace sluice {

// Interleaves its sources by weight, and is never idle while one has work. A source earns nothing
// while it is empty, so it cannot flood the others when it comes back.
class Merge : public Group {
 public:
  // Weights are positive, one for each source.
  Merge(std::vector<Source*> sources, std::vector<double> weights);

  Request next() override;
  void set_weight(size_t source, double weight) { weights_.at(source) = weight; }

 private:
  std::vector<double> weights_;
  std::vector<double> due_;  // The virtual time of each source's next turn.
  std::vector<size_t> turns_;
};

}  // namespace sluice
