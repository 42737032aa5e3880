#include "tally.hpp"

#include <fmt/core.h>

#include "sluice/lease.hpp"

namespace sluice::crush {

uint64_t Tally::crashed() const {
  uint64_t total = 0;
  for (const auto& [title, count] : crashes) {
    total += count;
  }
  return total;
}

std::string Tally::doubt() const {
  if (!crashes.empty()) {
    return {};
  }
  if (undecided > 0) {
    return fmt::format("it hangs, and the kernel may need {} s to report that; allow more time",
                       kHangReportTime.count());
  }
  if (!missing.empty()) {
    return "not all of it ran: " + missing;
  }
  if (given_up) {
    return "its runs keep being lost: " + reason;
  }
  if (runs == 0 && inconclusive > 0) {
    return "no run of it was completed: " + reason;
  }
  if (runs == 0 && stall) {
    return fmt::format("the kernel needs up to {} s to report such a crash; allow more time",
                       kHangReportTime.count());
  }
  return executions == 0 ? "it did not get to run; allow more time" : "";
}

std::string Tally::describe() const {
  std::string text = fmt::format("{}: {} of {} runs crashed, in {} executions\n", file, crashed(),
                                 runs, executions);
  for (const auto& [title, count] : crashes) {
    text += fmt::format("  {:>4} ({:>3}%)  {}\n", count, (100 * count + runs / 2) / runs, title);
  }
  if (inconclusive > 0) {
    text +=
        fmt::format("  {:>4} more were inconclusive, the last because: {}\n", inconclusive, reason);
  }
  return text;
}

}  // namespace sluice::crush
