// Shares the guests' time among stages and operators, by what each brings in a second of it.
#pragma once

#include <array>
#include <string_view>

#include "knowledge.hpp"
#include "sluice/context.hpp"

namespace sluice::fuzzer {

class Scheduler {
 public:
  using Weights = std::array<double, kStageCount>;

  Scheduler(Context& context, Knowledge& knowledge);

  // For a run that `stage` made on behalf of `origin`: a triage is part of a finding's price.
  void charge(Stage stage, const Origin& origin, double micros);
  void reward(const Origin& origin, double gain);

  // The guest time of an average run, and what the campaign has lately paid for this much signal.
  double usual_micros() const { return total_.cost(); }
  double price_of(size_t signal) const { return gain_of(signal) / total_.rate(); }

  // How readily to change a disk image, from 0 to 1: it has to be compressed again.
  double appetite_for_images() const;

  // How many requests each stage should give, for its time to match its share.
  Weights stage_weights() const;
  const mutation::Lottery& operator_lottery() const { return operator_lottery_; }

 private:
  struct StageAccount {
    Yield own;    // Its own runs.
    Yield whole;  // With the triage that they led to.
    int64_t* runs = nullptr;
    int64_t* micros = nullptr;
    int64_t* programs = nullptr;
  };

  void account(const Origin& origin, const Yield& yield);
  void fade();
  void reweigh_operators();

  Knowledge& knowledge_;
  std::array<StageAccount, kStageCount> stages_;
  std::array<Yield, mutation::kOperators.size()> operators_;
  mutation::Lottery operator_lottery_{mutation::kOperators.size()};
  Yield total_;
  uint64_t runs_ = 0;
  uint64_t next_fade_;
};

}  // namespace sluice::fuzzer
