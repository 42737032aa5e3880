// A program that is to be run, and on what terms.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "mutation/mutator.hpp"
#include "seeds.hpp"
#include "sluice/exec.hpp"

namespace sluice::fuzzer {

enum class Stage : uint8_t { triage, intake, generate, mutate, hints, faults, races, patient };
inline constexpr size_t kStageCount = 8;

// Who is charged for a run, and credited with what it leads to.
struct Origin {
  Stage stage = Stage::generate;
  SeedId seed = kNoSeed;
  uint32_t operators = 0;  // A bit for each mutation::Operator.
};

using Clock = std::chrono::steady_clock;

// Times the host's own work. That counts as a cost, like the guest's: to change a disk image takes
// as long as a thousand other changes.
class Stopwatch {
 public:
  double micros() const {
    return std::chrono::duration<double, std::micro>(Clock::now() - start_).count();
  }

 private:
  Clock::time_point start_ = Clock::now();
};

struct Terms {
  Stage stage = Stage::generate;
  Origin origin;
  ExecOptions options{.collect = SLUICE_COLLECT_NEW_SIGNAL};
  std::optional<uint32_t> avoid;  // A machine.
  bool important = false;
  std::vector<mutation::Mutation> mutations;  // What made the program,
  double host_micros = 0;                     // and how long that took.
};

// A program's tree is large and dear to free, and few runs find anything that calls for it again.
class PackedProgram {
 public:
  explicit PackedProgram(const prog::Program& program);

  const Syscalls& syscalls() const { return syscalls_; }
  prog::Program unpack() const { return prog::unpack(*target_, bytes_); }

 private:
  std::shared_ptr<const prog::Target> target_;  // A runner keeps requests past the fuzzer's end.
  Syscalls syscalls_;
  std::string bytes_;
};

struct Trial {
  // A program past a limit of the encoding loses calls until it fits.
  Trial(prog::Program source, Terms given);

  Terms terms;
  std::string code;
  std::shared_ptr<const PackedProgram> program;
};

}  // namespace sluice::fuzzer
