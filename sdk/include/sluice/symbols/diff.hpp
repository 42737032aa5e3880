// Unified diffs, as `git diff`, `git format-patch` and `diff -u` write them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace sluice::symbols {

// Line numbers are those after the change.
struct ChangedFile {
  std::string path;                       // Without git's "b/".
  std::map<uint32_t, std::string> added;  // With their text.
  std::vector<uint32_t> cuts;             // Lines that now follow removed ones, ascending.

  // Whether this is the file that Binaries::short_path() calls `short_path`.
  bool is(std::string_view short_path) const;
};

// Throws UsageError that starts with `name`. Each file may occur once: in a series of patches, the
// later ones move the lines of the earlier.
std::vector<ChangedFile> parse_diff(std::string_view text, std::string_view name);
std::vector<ChangedFile> read_diff(const std::filesystem::path& path);

}  // namespace sluice::symbols
