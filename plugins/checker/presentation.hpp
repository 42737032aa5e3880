// A check's report for people.
#pragma once

#include <string>

#include "sluice/check_report.hpp"

namespace sluice::checker {

// The machine, every feature, and the disabled calls grouped by reason.
std::string present(const CheckReport& report);

}  // namespace sluice::checker
