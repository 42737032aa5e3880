// Something that may cause a crash: programs, and how to run them.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "sluice/csource/options.hpp"

namespace sluice::repro {

// How much time a crash is given to happen.
struct Patience {
  std::chrono::milliseconds repeat{};  // Shared among the programs. Zero: each runs once.
  std::chrono::milliseconds linger{};  // Idle time after them.

  bool operator==(const Patience&) const = default;
};

inline constexpr std::chrono::milliseconds kShortLinger(100);
inline constexpr std::chrono::milliseconds kUsualLinger(1200);
inline constexpr std::chrono::milliseconds kShortRepeat(2000);

struct Candidate {
  std::vector<prog::Program> programs;
  csource::Options options;
  Patience patience;
  bool brisk = false;  // As the fuzzer runs programs: in a shared process, and without waiting.

  size_t calls() const;
  bool concurrent() const;
  // `options`, with what the programs and the patience imply.
  csource::Options full_options() const;
  Candidate with(std::vector<prog::Program> others) const;
};

bool is_concurrent(const prog::Program& program);

// The options as a comment, and then the program; several are written as a log.
std::string to_text(const Candidate& candidate);

}  // namespace sluice::repro
