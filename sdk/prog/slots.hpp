// Numbers the results that a program uses, from 0 and in order of definition: r0, r1, ...
#pragma once

#include <vector>

#include "sluice/prog/program.hpp"

namespace sluice::prog {

class Slots {
 public:
  static constexpr uint32_t kNone = ~0U;

  explicit Slots(const Program& program);

  uint32_t count() const { return count_; }
  // For a definition in call number `call`; kNone if nothing uses it.
  uint32_t defined(ResultId id, size_t call) const {
    return id < results_.size() && results_[id].call == call ? results_[id].slot : kNone;
  }
  // For a use in that call; kNone if no earlier call defines it.
  uint32_t used(ResultId id, size_t call) const {
    return id < results_.size() && results_[id].call < call ? results_[id].slot : kNone;
  }

 private:
  struct Entry {
    uint32_t call = kNone;
    uint32_t slot = kNone;
  };

  std::vector<Entry> results_;  // By ResultId.
  uint32_t count_ = 0;
};

// What a resource argument holds when no slot gives it a value.
inline uint64_t literal_of(const Arg& resource) {
  return resource.uses == 0 ? resource.value : resource.type->resource->values[0];
}

}  // namespace sluice::prog
