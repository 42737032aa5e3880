#include "simplifier.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "sluice/prog/edit.hpp"
#include "sluice/prog/walk.hpp"

namespace sluice::repro {
namespace {

// An argument's steps are numbered from 0, and each of them makes it simpler or is skipped.
enum class StepResult : uint8_t { simpler, skipped, none_left };

constexpr std::array<void (*)(prog::CallProperties&), 3> kPropertySteps{
    [](prog::CallProperties& properties) { properties.fail_nth = 0; },
    [](prog::CallProperties& properties) { properties.rerun = 0; },
    [](prog::CallProperties& properties) { properties.async = false; },
};

StepResult simpler_if(bool changed) { return changed ? StepResult::simpler : StepResult::skipped; }

prog::Arg* nth_argument(prog::Call& call, size_t wanted) {
  prog::Arg* found = nullptr;
  size_t number = 0;
  each_arg(call, [&](prog::Arg& arg) { found = number++ == wanted ? &arg : found; });
  return found;
}

// All that may go, the second half, the first half, and then single elements.
StepResult shorten_array(prog::Arg& array, size_t step) {
  constexpr size_t kRuns = 3;
  constexpr size_t kMaxSingleSteps = 32;
  auto& elements = array.inner;
  const size_t spare = elements.size() - (array.type->range ? array.type->range->min : 0);
  const size_t singles = std::min(elements.size(), kMaxSingleSteps);
  if (spare == 0 || step >= kRuns + singles) {
    return StepResult::none_left;
  }
  if (step >= kRuns) {
    elements.erase(elements.begin() + (step - kRuns));
    return StepResult::simpler;
  }
  const size_t count = step == 0 ? spare : spare / 2;
  if (count < 2) {
    return StepResult::skipped;
  }
  const auto first = step == 2 ? elements.begin() : elements.end() - count;
  elements.erase(first, first + count);
  return StepResult::simpler;
}

// All that may go, then a half, a quarter and so on from the end; at last, zeros for what is left.
StepResult shorten_buffer(prog::Arg& buffer, size_t step) {
  const prog::Type& type = *buffer.type;
  const bool output = buffer.dir == prog::Dir::out;
  if (!output && type.content != prog::Content::blob && type.content != prog::Content::text) {
    return StepResult::none_left;
  }
  const uint64_t size = buffer.size();
  const uint64_t spare = type.varlen ? size - (type.range ? type.range->min : 0) : 0;
  const size_t cuts = std::min<size_t>(std::bit_width(spare), 5);
  if (step < cuts && output) {
    buffer.value -= spare >> step;
  } else if (step < cuts) {
    buffer.data.resize(size - (spare >> step));
  } else if (step == cuts && buffer.data.find_first_not_of('\0') != std::string::npos) {
    std::ranges::fill(buffer.data, '\0');
  } else {
    return StepResult::none_left;
  }
  return StepResult::simpler;
}

// The default value; then, for flags, each described flag in turn.
StepResult reset_scalar(prog::Arg& arg, size_t step) {
  const prog::Type& type = *arg.type;
  if (arg.dir == prog::Dir::out || type.kind == prog::Kind::length ||
      type.kind == prog::Kind::process) {
    return StepResult::none_left;
  }
  if (step == 0) {
    prog::Arg plain = default_arg(type, arg.dir);
    plain.defines = arg.defines;
    return simpler_if(std::exchange(arg, plain) != plain);
  }
  if (!type.bitmask || std::popcount(arg.value) < 2 || step > type.values.size()) {
    return StepResult::none_left;
  }
  const uint64_t before = std::exchange(arg.value, arg.value & ~type.values[step - 1]);
  return simpler_if(arg.value != before && arg.value != 0);
}

StepResult take_step(prog::Arg& arg, size_t step) {
  if (arg.kind() == prog::Kind::array) {
    return shorten_array(arg, step);
  }
  if (arg.kind() == prog::Kind::buffer) {
    return shorten_buffer(arg, step);
  }
  if (arg.type->is_scalar()) {
    return reset_scalar(arg, step);
  }
  if (arg.kind() != prog::Kind::pointer || arg.special || step > 0) {
    return StepResult::none_left;
  }
  arg = {.type = arg.type, .dir = arg.dir, .special = true};
  return StepResult::simpler;
}

// Steps only remove and reset, but repairing a call could undo one, or add to it.
std::pair<uint64_t, uint64_t> complexity(const prog::Call& call) {
  uint64_t bulk = 0;
  uint64_t detail = 0;
  each_arg(call, [&](const prog::Arg& arg) {
    bulk += 1 + (arg.kind() == prog::Kind::buffer ? arg.size() : 0);
    detail += arg.data.size() - std::ranges::count(arg.data, '\0') + (arg.uses != 0 ? 1 : 0);
    if (arg.type->is_scalar() && arg.kind() != prog::Kind::length && !is_default(arg)) {
      detail += 1 + std::popcount(arg.value);
    }
  });
  return {bulk, detail};
}

}  // namespace

Simplifier::Simplifier(prog::Program program, size_t call)
    : best_(std::move(program)), call_(call) {}

const prog::Program* Simplifier::next() {
  return propose_property() || propose_argument() ? &candidate_ : nullptr;
}

void Simplifier::accept() {
  best_ = candidate_;
  // The same step may work again on what is left.
  step_ -= step_ > 0 ? 1 : 0;
}

bool Simplifier::propose_property() {
  while (property_ < kPropertySteps.size()) {
    candidate_ = best_;
    prog::CallProperties& properties = candidate_.edit(call_).properties;
    kPropertySteps[property_++](properties);
    if (properties != best_[call_].properties) {
      return true;
    }
  }
  return false;
}

bool Simplifier::propose_argument() {
  if (best_[call_].syscall->attributes.no_minimize) {
    return false;
  }
  // Finding an argument takes a walk, so a table of many thousands would take minutes.
  constexpr size_t kMaxArguments = 2000;
  candidate_ = best_;
  while (prog::Arg* arg = argument_ < kMaxArguments
                              ? nth_argument(candidate_.edit(call_), argument_)
                              : nullptr) {
    const bool resizes = !arg->type->is_scalar();
    const StepResult result = take_step(*arg, step_++);
    if (result == StepResult::none_left) {
      ++argument_;
      step_ = 0;
      continue;
    }
    // A false length may be the point of the call, so lengths stay unless sizes change.
    prog::Call& call = candidate_.edit(call_);
    if (patch_conditions(call) || resizes) {
      assign_lengths(call);
    }
    sanitize(call);
    if (result == StepResult::simpler && complexity(call) < complexity(best_[call_])) {
      candidate_.define_results(call);
      return true;
    }
    candidate_ = best_;
  }
  return false;
}

}  // namespace sluice::repro
