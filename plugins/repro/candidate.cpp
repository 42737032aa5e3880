#include "candidate.hpp"

#include <algorithm>

#include "sluice/prog/text.hpp"

namespace sluice::repro {
namespace {

template <class Test>
bool any_call(const prog::Program& program, Test test) {
  for (size_t call = 0; call < program.size(); ++call) {
    if (test(program[call].properties)) {
      return true;
    }
  }
  return false;
}

bool injects_faults(const prog::Program& program) {
  return any_call(program, [](const prog::CallProperties& call) { return call.fail_nth > 0; });
}

}  // namespace

bool is_concurrent(const prog::Program& program) {
  return any_call(program, [](const prog::CallProperties& call) { return call.async; });
}

size_t Candidate::calls() const {
  size_t total = 0;
  for (const prog::Program& program : programs) {
    total += program.size();
  }
  return total;
}

bool Candidate::concurrent() const { return std::ranges::any_of(programs, is_concurrent); }

csource::Options Candidate::full_options() const {
  csource::Options full = options;
  full.repeat = patience.repeat.count() > 0;
  full.threaded = full.threaded || concurrent();
  if (std::ranges::any_of(programs, injects_faults)) {
    full.features |= SLUICE_FEATURE_FAULT_INJECTION;
  }
  return full;
}

Candidate Candidate::with(std::vector<prog::Program> others) const {
  return {std::move(others), options, patience, brisk};
}

std::string to_text(const Candidate& candidate) {
  std::string text = csource::to_comment(candidate.full_options());
  for (const prog::Program& program : candidate.programs) {
    text += candidate.programs.size() > 1 ? "\nexecuting program 0:\n" : "";
    text += prog::to_text(program);
  }
  return text;
}

}  // namespace sluice::repro
