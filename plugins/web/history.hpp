// The course of a few counters over a run of any length, in bounded memory.
#pragma once

#include <map>

#include "counters.hpp"
#include "sluice/context.hpp"

namespace sluice::web {

class History {
 public:
  void record(Duration now, const PipelineState& pipeline);
  // Until the next record. It doubles whenever the history fills up.
  Duration interval() const { return interval_; }
  // A list of objects, oldest first: "seconds", and each counter.
  std::string json() const;

 private:
  std::vector<std::map<std::string, double>> samples_;
  Duration interval_ = std::chrono::seconds(2);
};

}  // namespace sluice::web
