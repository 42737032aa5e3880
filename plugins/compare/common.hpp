// What two kernels have in common, and so what can be compared on them.
#pragma once

#include <array>
#include <set>
#include <string>

#include "sluice/check_report.hpp"
#include "sluice/prog/program.hpp"

namespace sluice::compare {

class Common {
 public:
  // Of A and of B. They must outlive this.
  explicit Common(const std::array<CheckReport, 2>& reports);

  uint32_t features() const { return reports_[0].exec_features & reports_[1].exec_features; }
  // Removes the calls that are enabled on neither kernel. Returns a message about one that the
  // kernels lack; nothing if the flags alone leave them out.
  std::string trim(prog::Program& program) const;
  // Why the program would fail alike on both, although one kernel has what it needs; or nothing.
  std::string hides(const prog::Program& program) const;

 private:
  const std::array<CheckReport, 2>& reports_;
  std::set<std::string_view> enabled_;  // On either.
};

}  // namespace sluice::compare
