// Gives each system call its turn, however seldom or often the corpus has it.
#pragma once

#include <deque>
#include <vector>

#include "seeds.hpp"

namespace sluice::fuzzer {

class Rota {
 public:
  // A call for whose sake a seed is kept.
  struct Place {
    SeedId seed;
    uint32_t position;
  };

  explicit Rota(const prog::Target& target) : by_call_(target.calls().size()) {}

  void add(const prog::Syscall& syscall, Place place, bool succeeded);
  bool empty() const { return queue_.empty(); }
  // Calls that have had no turn come first. Most turns go to places where the call succeeded, as
  // one that is refused has done little.
  Place next();

 private:
  struct Places {
    std::vector<Place> succeeded;
    std::vector<Place> failed;
    size_t turns = 0;
  };

  std::vector<Places> by_call_;
  std::deque<uint32_t> queue_;
};

}  // namespace sluice::fuzzer
