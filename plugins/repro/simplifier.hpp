// Simplifies the arguments of one call, a step at a time. The user runs each candidate:
//
//   Simplifier steps(program, call);
//   while (const Program* candidate = steps.next()) {
//     if (still_works(*candidate)) {
//       steps.accept();
//     }
//   }
//   program = steps.best();
#pragma once

#include "sluice/prog/program.hpp"

namespace sluice::repro {

// Large steps come before small ones, so stopping early loses little. The arguments of a
// no_minimize call are left alone.
class Simplifier {
 public:
  Simplifier(prog::Program program, size_t call);

  // best() with one more step, valid until the next use of this object; null when none is left.
  const prog::Program* next();
  // The last candidate becomes best().
  void accept();
  const prog::Program& best() const { return best_; }

 private:
  bool propose_property();
  bool propose_argument();

  prog::Program best_;
  prog::Program candidate_;
  size_t call_;
  size_t property_ = 0;
  size_t argument_ = 0;  // In the order of each_arg().
  size_t step_ = 0;      // The next one to try on that argument.
};

}  // namespace sluice::repro
