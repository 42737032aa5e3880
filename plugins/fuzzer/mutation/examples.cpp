#include "examples.hpp"

#include "mutator.hpp"

namespace sluice::mutation {
namespace {

constexpr size_t kExamplesPerCall = 12;
constexpr size_t kMaxExampleCalls = 7;
constexpr size_t kMaxExampleBytes = 4 << 10;
constexpr size_t kMaxSeededExampleBytes = 256 << 10;

}  // namespace

void Examples::keep(prog::Program program, size_t call) {
  if (call >= kMaxExampleCalls) {
    return;
  }
  program.truncate(call + 1);
  const prog::Syscall* syscall = program[call].syscall;
  const bool seeded = syscall->attributes.no_generate || has_image(program[call]);
  std::string packed = prog::pack(program);
  if (packed.size() > (seeded ? kMaxSeededExampleBytes : kMaxExampleBytes)) {
    return;
  }
  Shelf& shelf = by_call_[syscall->id];
  if (shelf.offered++ == 0) {
    stocked_.push_back(syscall);
    if (seeded) {
      seeded_.push_back(syscall);
    }
  }
  if (shelf.packed.size() < kExamplesPerCall) {
    shelf.packed.push_back(std::move(packed));
    return;
  }
  // The first ones stay: they are the plainest, as later ones needed more to find anything new.
  constexpr size_t kKept = kExamplesPerCall / 3;
  shelf.packed[kKept + shelf.offered % (kExamplesPerCall - kKept)] = std::move(packed);
}

std::optional<prog::Program> Examples::of(Random& random, const prog::Syscall& syscall) const {
  const auto& packed = by_call_[syscall.id].packed;
  if (packed.empty()) {
    return std::nullopt;
  }
  return prog::unpack(target_, random.pick(packed));
}

const prog::Syscall* Examples::any_call(Random& random) const {
  return stocked_.empty() ? nullptr : random.pick(stocked_);
}

const prog::Syscall* Examples::any_seeded_call(Random& random) const {
  return seeded_.empty() ? nullptr : random.pick(seeded_);
}

}  // namespace sluice::mutation
