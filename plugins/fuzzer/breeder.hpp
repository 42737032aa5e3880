// Makes new programs, from nothing or from the corpus. It only reads, so threads can share a stock.
#pragma once

#include "trial.hpp"

namespace sluice::fuzzer {

// What programs are made from.
struct Stock {
  const mutation::Mutator& mutator;
  const SeedPool& seeds;
  const Syscalls& calls;                  // The enabled ones,
  const mutation::Lottery& call_lottery;  // and how much each is worth building a program around.
  const mutation::Lottery& operator_lottery;
  size_t length;  // Calls that a program aims at.
};

class Breeder {
 public:
  Breeder(const Stock& stock, mutation::Random& random) : stock_(stock), random_(random) {}

  // `stage` is generate, mutate, races or patient. All but the first need a seed.
  Trial breed(Stage stage);

 private:
  void mutate_a_seed();
  void make_calls_race();
  void change(mutation::Operator op, const mutation::Aim& aim);

  const Stock& stock_;
  mutation::Random& random_;
  prog::Program program_;
  Terms terms_;
};

}  // namespace sluice::fuzzer
