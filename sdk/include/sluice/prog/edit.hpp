// Making and repairing arguments. After changing a call: finish_call().
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sluice/prog/program.hpp"

namespace sluice::prog {

// What program text leaves out: constants, zeros, first options, shortest arrays, NULL for an
// optional pointer, and offset 0 for any other.
Arg default_arg(const Type& type, Dir dir);
bool is_default(const Arg& arg);

// The direction of `field` within something of direction `outer`.
inline Dir dir_of(const Field& field, Dir outer) { return field.dir.value_or(outer); }

// Which parts of the data area are taken.
class Memory {
 public:
  Memory() = default;
  explicit Memory(const Program& program);

  void note(uint64_t offset, uint64_t size);
  void note(const Call& call);
  // The lowest free offset. When the area is full, it starts to be reused.
  uint64_t allocate(uint64_t size, uint64_t alignment = 1);
  // Gives new places to a pointer, and to each pointer below it.
  void place(Arg& arg);

 private:
  std::vector<Range> taken_;  // In granules: ascending, apart, and without their `max`.
};

// A call that is ready to run, with default arguments that do not overlap.
Call default_call(const Syscall& syscall, Memory& memory);
Program default_program(const Target& target, const Syscall& syscall);

// Sets each length to what it measures.
void assign_lengths(Call& call);

// Gives each union whose condition no longer holds the default value of an option that is allowed.
// Returns whether any changed. Pointers in those values are placed in `memory`, if there is one.
bool patch_conditions(Call& call, Memory* memory = nullptr);

// Changes arguments that would wreck the guest's agent, or the machine, without a kernel bug.
// Parsing leniently and finish_call() do this.
void sanitize(Call& call);

// patch_conditions(), assign_lengths() and sanitize().
void finish_call(Call& call, Memory* memory = nullptr);

// Turns what a pointer points to into raw bytes and resources (ANY), which mutate freely.
bool is_squashed(const Target& target, const Arg& pointer);
bool can_squash(const Arg& pointer);
void squash(const Target& target, Arg& pointer);

// Whether a file name leads out of the program's folder. Programs must not hold one.
bool escapes_sandbox(std::string_view filename);

// The first way in which a program does not fit its descriptions, or nothing. For tests.
std::string find_flaw(const Program& program);

// The data of Content::compressed buffers. Decompressing throws UsageError for bad data, and past
// kMaxImageSize.
inline constexpr size_t kMaxImageSize = 256 << 20;
std::string compress_image(std::string_view image);
std::string decompress_image(std::string_view data);

}  // namespace sluice::prog
