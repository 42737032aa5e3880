// The triage of one finding: cut the program down, confirm its signal, and keep what holds.
#pragma once

#include <string>
#include <vector>

#include "lab.hpp"

namespace sluice::fuzzer {

class Inquiry {
 public:
  Inquiry(Lab& lab, Executor& lane, Finding finding);

  // Each returns whether anything joined the corpus.
  Task<bool> minimise_and_confirm();
  // For a program that stays as it is, under `text`. `first` has all its signal and cover.
  Task<bool> confirm_whole(Outcome first, std::string text);

 private:
  using Leads = std::vector<Lead>;

  // A run of some of the program's calls.
  struct Sample {
    Calls calls;
    Outcome outcome;

    size_t position(const Lead& lead) const { return position_in(calls, lead.position); }
    Signal shown_of(const Lead& lead) const;
    bool shows(const Lead& lead) const;
  };

  Task<Leads> try_slices(Leads leads);
  Task<> dig(Leads leads);
  Task<Sample> shrink(Sample best, const Leads& leads);
  Task<> confirm(Sample sample, Leads leads, std::string text = {});
  Task<Sample> attempt(Calls calls, const Leads& leads, uint32_t mode = 0);
  void pass_on_signal();

  bool affordable(const Leads& leads, uint32_t micros) const;
  Leads still_new(Leads leads) const;
  bool is_remote(const Lead& lead) const { return lead.position == finding_.program.size(); }
  Calls calls_of(const Leads& leads) const;
  Calls first_guess(const Lead& lead) const;

  Lab& lab_;
  Executor& lane_;
  const Finding finding_;
  const Slices slices_;
  uint32_t last_machine_;
  std::vector<Sample> samples_;
  bool kept_ = false;
};

}  // namespace sluice::fuzzer
