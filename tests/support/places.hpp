// Where tests find things and leave things.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <string_view>

namespace sluice::testing {

std::filesystem::path source_dir();
std::filesystem::path build_dir();
// The folder of outside material beside the checkout. See SLUICE_NEEDS_SHARED.
std::filesystem::path shared_dir();
// The build folder of the reference kernel. Builds it, if it is not in the cache.
std::filesystem::path reference_kernel();

// A new folder, removed with all in it.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(std::string_view name) const { return path_ / name; }
  // Writes a file, and the folders above it. Returns its path.
  std::filesystem::path write(std::string_view name, std::string_view content) const;

 private:
  std::filesystem::path path_;
};

}  // namespace sluice::testing

#define SLUICE_NEEDS_SHARED()                                                 \
  if (!std::filesystem::exists(sluice::testing::shared_dir())) {              \
    GTEST_SKIP() << "NOT RUN: there is no " << sluice::testing::shared_dir(); \
  }
