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
  Trial next_trial();

  Lab& lab_;
  const Stage stage_;
};

}  // namespace sluice::fuzzer
