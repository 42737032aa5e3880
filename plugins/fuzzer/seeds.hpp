// The corpus in memory, and the choice of the program to build on.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>
#include <string>

#include "mutation/lottery.hpp"
#include "slices.hpp"
#include "yield.hpp"

namespace sluice::fuzzer {

using SeedId = uint32_t;
inline constexpr SeedId kNoSeed = ~SeedId{0};

struct Seed {
  SeedId id = kNoSeed;
  prog::Program program;
  Calls credited = 0;  // The calls for whose sake it is kept. Never none.
};

class Seeds {
 public:
  explicit Seeds(const prog::Target& target) : target_(target) {}

  // `promise` is the gain to expect of it until it has shown otherwise. A program that is there
  // already keeps its id.
  SeedId add(const prog::Program& program, Calls credited, double promise, uint32_t micros);
  size_t size() const { return records_.size(); }
  bool empty() const { return records_.empty(); }

  Seed get(SeedId id) const;
  Seed draw(mutation::Random& random) const { return get(lottery_.draw(random)); }
  // Adds to what its offspring have cost and brought.
  void account(SeedId id, const Yield& yield);

 private:
  struct Record {
    std::string packed;
    Calls credited = 0;
    Yield yield;
  };

  void grow_lottery();

  const prog::Target& target_;
  std::deque<Record> records_;
  boost::unordered_flat_map<std::string_view, SeedId> ids_;  // By packed program.
  mutation::Lottery lottery_{1};
  double total_micros_ = 0;
};

}  // namespace sluice::fuzzer
