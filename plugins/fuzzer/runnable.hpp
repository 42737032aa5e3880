// Fits a program from outside to this campaign.
#pragma once

#include <string>

#include "ledger.hpp"

namespace sluice::fuzzer {

// Takes out what this campaign cannot run. Returns why, if that leaves nothing.
std::string make_runnable(prog::Program& program, const Ledger& ledger);

}  // namespace sluice::fuzzer
