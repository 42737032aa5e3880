// Makes and changes programs, and learns from what becomes of them. Threads may share one that is
// const.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "random.hpp"
#include "sluice/kinds/exec.h"
#include "sluice/prog/program.hpp"

namespace sluice::mutation {

enum class Operator : uint8_t {
  argument,    // Changes one argument of a call, or a few.
  insert,      // Adds a new call that has to do with the others.
  graft,       // Adds a call from the corpus, on this program's resources.
  splice,      // Mixes in another program.
  remove,      // Takes a call out.
  duplicate,   // Makes a call again, later.
  bytes,       // Changes a buffer.
  squash,      // Changes a struct as raw bytes.
  image,       // Changes a file-system image.
  mount,       // Moves the program onto one.
  concurrent,  // Makes calls race.
};

struct OperatorInfo {
  Operator op;
  std::string_view name;
  double prior;  // Its share of mutations, while nothing better is known.
};

// In the order of the enum.
inline constexpr std::array<OperatorInfo, 11> kOperators{{
    {Operator::argument, "argument", 0.31},
    {Operator::insert, "insert", 0.25},
    {Operator::graft, "graft", 0.14},
    {Operator::splice, "splice", 0.08},
    {Operator::remove, "remove", 0.02},
    {Operator::duplicate, "duplicate", 0.04},
    {Operator::bytes, "bytes", 0.06},
    {Operator::squash, "squash", 0.03},
    {Operator::image, "image", 0.02},
    {Operator::mount, "mount", 0.02},
    {Operator::concurrent, "concurrent", 0.03},
}};

struct Settings {
  std::vector<bool> enabled;  // By Syscall::id.
  std::vector<bool> frozen;   // Calls whose arguments are never changed. May be empty.
  size_t max_calls = 30;      // No program grows past this.
};

// What a mutation should work on. Whatever is left out is chosen at random.
struct Aim {
  std::optional<size_t> call;            // The call to change, or to build on.
  const prog::Program* other = nullptr;  // For splice, which does not apply without it.
};

struct Mutation {
  static constexpr uint32_t kNoSite = ~0U;

  Operator op = Operator::argument;
  size_t call = 0;          // Where the changed or new call is now.
  uint32_t site = kNoSite;  // Which field of the descriptions was changed.
};

// The same call with no results and no properties, ready to be inserted into the same program.
prog::Call copy_of(const prog::Call& original);

bool has_image(const prog::Call& call);

// Whether the call is made from nothing. `no_generate` forbids that, but on a call that takes a
// disk image it only means that random bytes will not do.
bool is_generated(const prog::Syscall& syscall);

class Mutator {
 public:
  // The target outlives this, and has its glob values set. Throws UsageError if no enabled call can
  // be generated.
  Mutator(const prog::Target& target, Settings settings);
  Mutator(const Mutator& other);
  ~Mutator();

  // At least `calls` calls, as far as max_calls allows, built around `first` if that is given.
  prog::Program generate(Random& random, size_t calls, const prog::Syscall* first = nullptr) const;

  // Gives nothing, and leaves the program as it is, if the operator does not apply to it.
  std::optional<Mutation> mutate(Random& random, prog::Program& program, Operator op,
                                 const Aim& aim = {}) const;

  // For every execution without faults: teaches which calls succeed in making resources.
  void observe(std::span<const prog::Syscall* const> calls,
               std::span<const sluice_call_result> results);

  // For every executed mutation: teaches which arguments are worth changing.
  void credit(const Mutation& mutation, bool found_new_signal);

  // For every corpus entry, minimised for `call`: teaches which calls belong together, and keeps
  // what succeeded for grafting.
  void learn(const prog::Program& program, size_t call, bool succeeded);

  // How readily a call is added to programs: from 0, never, to 1, which all have at first.
  // `expense` is its time against the usual call's.
  void set_weight(const prog::Syscall& syscall, double weight, double expense = 1);

 private:
  std::unique_ptr<struct Knowledge> knowledge_;
};

}  // namespace sluice::mutation
