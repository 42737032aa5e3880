// The coverage points of a running kernel, by the PCs that results carry. These calls block, for
// some seconds on a whole kernel.
#pragma once

#include <functional>

#include "sluice/check_report.hpp"
#include "sluice/symbols/binary.hpp"
#include "sluice/symbols/diff.hpp"

namespace sluice::symbols {

struct Point {
  uint64_t pc = 0;
  Binary* binary = nullptr;
  uint64_t address = 0;  // Of the PC within `binary`.

  std::vector<Frame> frames() const { return binary->frames(address - 1); }
};

// In order of PC. Binaries that the machine has not loaded are left out. Throws UsageError if
// vmlinux is not the machine's kernel, or if no binary has debug information.
std::vector<Point> coverage_points(Binaries& binaries, const MachineInfo& machine);

// Visits, for each point, the frames in its block of code that are on an added line or beside a
// removed one. A line need not have a point of its own.
using ChangeVisitor = std::function<void(const Point&, const ChangedFile&, const Frame&)>;
void each_frame_in(Binaries& binaries, std::span<const Point> points,
                   std::span<const ChangedFile> diff, const ChangeVisitor& visit);

}  // namespace sluice::symbols
