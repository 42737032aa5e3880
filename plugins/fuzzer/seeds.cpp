#include "seeds.hpp"

namespace sluice::fuzzer {
namespace {

// A new seed counts as if its promise had come from this many offspring.
constexpr double kPromiseRuns = 10;

}  // namespace

SeedId Seeds::add(const prog::Program& program, Calls credited, double promise, uint32_t micros) {
  std::string packed = prog::pack(program);
  if (const auto known = ids_.find(packed); known != ids_.end()) {
    records_[known->second].credited |= credited;
    account(known->second, {.gain = promise});
    return known->second;
  }
  if (std::has_single_bit(size())) {
    grow_lottery();
  }
  const auto id = static_cast<SeedId>(size());
  ids_.emplace(records_.emplace_back(Record{std::move(packed), credited}).packed, id);
  // Its offspring are longer than it, by calls that cost what calls usually do.
  total_micros_ += micros;
  const double cost = 1 + micros + 2 * total_micros_ / static_cast<double>(size());
  account(id, {.gain = promise, .micros = cost * kPromiseRuns, .runs = kPromiseRuns});
  return id;
}

Seed Seeds::get(SeedId id) const {
  return {id, prog::unpack(target_, records_[id].packed), records_[id].credited};
}

void Seeds::account(SeedId id, const Yield& yield) {
  Yield& total = records_[id].yield;
  total = total + yield;
  lottery_.set(id, total.weight());
}

void Seeds::grow_lottery() {
  mutation::Lottery larger(2 * size());
  for (size_t id = 0; id < size(); ++id) {
    larger.set(id, lottery_.weight(id));
  }
  lottery_ = std::move(larger);
}

}  // namespace sluice::fuzzer
