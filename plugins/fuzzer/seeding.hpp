// The user's seeds, and the account of what became of each.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "intake.hpp"
#include "sluice/prog/load.hpp"

namespace sluice::fuzzer {

class Seeding {
 public:
  // Reads the seeds, which blocks.
  Seeding(const Config& config, const Knowledge& knowledge);

  // Throws for a path that holds something, but not one program.
  static void validate(const Config& config, const prog::Target& target);

  // `settled` is called when the last seed's fate is known.
  void offer_to(Intake& intake, const std::function<void()>& settled);
  bool pending() const { return pending_ > 0; }
  bool empty() const { return seeds_.empty(); }

  // A few lines that count the fates and give examples.
  std::vector<std::string> summary() const;
  // A line for each seed that was not kept.
  std::string listing() const;

 private:
  struct Entry {
    std::string origin;
    std::string packed;
    std::string reason;  // Why it was not kept.
    std::string detail;
  };

  void add(prog::LoadedProgram loaded, const Ledger& ledger);

  std::vector<Entry> seeds_;
  size_t pending_ = 0;
};

}  // namespace sluice::fuzzer
