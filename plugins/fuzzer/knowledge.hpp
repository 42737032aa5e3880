// All that a campaign knows of the kernel. It is restored off the loop, and then used on it.
#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <memory>

#include "config.hpp"
#include "focus.hpp"
#include "ledger.hpp"
#include "novelty.hpp"
#include "rota.hpp"

namespace sluice::fuzzer {

class Knowledge {
 public:
  // Throws UsageError if the options ask for what this kernel cannot do.
  Knowledge(std::shared_ptr<const prog::Target> descriptions, const Config& config,
            CheckReport check);

  struct Learnt {
    SeedId seed;
    double gain;
  };
  // Takes in a confirmed program, new or stored.
  Learnt learn(const prog::Program& program, const corpus::Entry& entry);

  size_t coverage() const { return pcs_.size(); }
  size_t focus_coverage() const { return focus_pcs_; }

  const std::shared_ptr<const prog::Target> target;
  const CheckReport report;
  const std::string basis;  // See corpus::Campaign.
  const Focus focus;
  mutation::Mutator mutator;
  Ledger ledger;
  Novelty novelty;
  Seeds seeds;
  Rota fault_rota;

 private:
  boost::unordered_flat_set<uint64_t> pcs_;
  size_t focus_pcs_ = 0;
};

}  // namespace sluice::fuzzer
