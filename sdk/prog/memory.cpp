#include <algorithm>

#include "lexical.hpp"
#include "sluice/prog/edit.hpp"
#include "sluice/prog/walk.hpp"

namespace sluice::prog {
namespace {

constexpr uint64_t kGranule = 64;

uint64_t granules(uint64_t bytes) { return round_up(bytes, kGranule) / kGranule; }

}  // namespace

Memory::Memory(const Program& program) {
  for (size_t i = 0; i < program.size(); ++i) {
    note(program[i]);
  }
}

void Memory::note(uint64_t offset, uint64_t size) {
  Range range{offset / kGranule, granules(offset + size)};
  if (range.min == range.max) {
    return;
  }
  const auto first = std::ranges::lower_bound(taken_, range.min, {}, &Range::max);
  auto last = first;
  for (; last != taken_.end() && last->min <= range.max; ++last) {
    range = {std::min(range.min, last->min), std::max(range.max, last->max)};
  }
  taken_.insert(taken_.erase(first, last), range);
}

void Memory::note(const Call& call) {
  each_arg(call, [&](const Arg& arg) {
    if (arg.kind() == Kind::pointer && !arg.inner.empty()) {
      note(arg.value, arg.inner[0].size());
    }
  });
}

uint64_t Memory::allocate(uint64_t size, uint64_t alignment) {
  const uint64_t length = std::max<uint64_t>(granules(size), 1);
  const uint64_t step = std::max<uint64_t>(granules(alignment), 1);
  uint64_t start = 0;
  for (const Range& range : taken_) {
    if (start + length <= range.min) {
      break;
    }
    start = round_up(range.max, step);
  }
  if (start + length > granules(SLUICE_DATA_SIZE)) {
    taken_.clear();
    start = 0;
  }
  note(start * kGranule, length * kGranule);
  return start * kGranule;
}

void Memory::place(Arg& arg) {
  each_arg(arg, [&](Arg& each) {
    if (each.kind() == Kind::pointer && !each.inner.empty()) {
      each.value = allocate(each.inner[0].size(), each.inner[0].type->alignment);
    }
  });
}

}  // namespace sluice::prog
