// What a workdir's corpus reaches, by source line. Blocks.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "sluice/corpus/store.hpp"
#include "sluice/kernel/kernel.hpp"
#include "sluice/options.hpp"
#include "sluice/symbols/points.hpp"

namespace sluice::cover {

struct Tally {
  uint32_t reached = 0;
  uint32_t total = 0;

  void count(bool was_reached) { *this += {was_reached ? 1U : 0U, 1}; }
  void operator+=(Tally other) {
    reached += other.reached;
    total += other.total;
  }
};

// A call of a program in the corpus.
struct Witness {
  uint32_t calls = 0;    // In the program. The fewest make the best witness.
  uint32_t program = 0;  // Indexes Coverage::programs().
  uint32_t call = 0;

  auto operator<=>(const Witness&) const = default;
};

struct Line {
  std::string_view function;
  Tally points;
  std::optional<Witness> witness;  // Set if it is reached.
};

struct SourceFunction {
  std::string_view name;
  uint32_t line = 0;
  Tally lines;
};

struct SourceFile {
  std::filesystem::path location;  // Where it is now.
  bool edited = false;             // Since the build.
  std::map<uint32_t, Line> lines;

  Tally line_tally() const;
  std::vector<SourceFunction> functions() const;  // By line.
};

struct StoredProgram {
  int64_t id = 0;
  std::string text;
};

class Coverage {
 public:
  // From the options `workdir`, `kernel`, `modules` and `source`. Throws UsageError.
  explicit Coverage(const Options& options);

  const std::string& kernel_version() const { return campaign_.report.machine.version; }
  const std::vector<StoredProgram>& programs() const { return programs_; }
  // By Binaries::short_path().
  const std::map<std::string_view, SourceFile>& files() const { return files_; }
  // The distinct PCs of the corpus, and how many of them have no source line.
  size_t pcs() const { return witnesses_.size(); }
  size_t unplaced_pcs() const { return unplaced_; }
  size_t point_count() const { return points_.size(); }
  Tally line_tally() const;

  // For each added line that has code: who reaches it, if anyone does.
  using LineReach = std::map<uint32_t, std::optional<Witness>>;
  std::map<std::string, LineReach> changed_lines(std::span<const symbols::ChangedFile> diff);

 private:
  Coverage(const Options& options, const corpus::Reader& corpus);
  void add_program(corpus::Entry& entry);
  void add_stray_points();
  void add_point(const symbols::Point& point);
  SourceFile& file_for(std::string_view built_path, const symbols::Binary& binary);
  std::optional<Witness> witness_of(uint64_t pc) const;

  corpus::Campaign campaign_;
  Kernel kernel_;
  symbols::Binaries binaries_;
  std::vector<symbols::Point> points_;
  std::vector<StoredProgram> programs_;
  std::unordered_map<uint64_t, Witness> witnesses_;
  std::map<std::string_view, SourceFile> files_;
  size_t unplaced_ = 0;
};

}  // namespace sluice::cover
