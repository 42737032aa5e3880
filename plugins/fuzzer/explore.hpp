// The stages that make one program at a time, and always have another.
#pragma once

#include "lab.hpp"

namespace sluice::fuzzer {

class Explore final : public Source {
 public:
  // `stage` is generate, mutate, races or patient.
  Explore(Lab& lab, Stage stage) : lab_(lab), stage_(stage) {}

  Request next() override;

 private:
  Trial generated();
  Trial mutated();
  Trial racing();
  Trial patient();
  bool change(Trial& trial, mutation::Operator op, const mutation::Aim& aim);

  Lab& lab_;
  const Stage stage_;
};

// One of `calls`, which are not none.
size_t pick_call(mutation::Random& random, Calls calls);

}  // namespace sluice::fuzzer
