// Adds file:line and inlined calls to the frames of a report.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/context.hpp"
#include "sluice/options.hpp"

namespace sluice::crashes {

class SourceLines {
 public:
  // From the options `kernel` and `modules`, which may be absent.
  explicit SourceLines(const Options& options);

  // Blocks. The files are opened for each report, so that none stays mapped while it is rebuilt.
  // If they cannot be read, warns and gives the report as it is.
  std::string annotate(const Context& context, std::string_view report) const;

 private:
  std::filesystem::path vmlinux_;
  std::vector<std::string> modules_;
};

}  // namespace sluice::crashes
