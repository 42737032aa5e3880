#include "tests/support/places.hpp"

#include <cstdlib>
#include <stdexcept>

#include "sluice/file.hpp"
#include "tests/support/process.hpp"

namespace sluice::testing {

std::filesystem::path source_dir() { return SLUICE_SOURCE_DIR; }
std::filesystem::path build_dir() { return SLUICE_BUILD_DIR; }
std::filesystem::path shared_dir() { return source_dir().parent_path() / "shared"; }

std::filesystem::path reference_kernel() {
  const Finished script = run({source_dir() / "scripts/reference-kernel"});
  if (script.exit_code != 0) {
    throw std::runtime_error("scripts/reference-kernel failed:\n" + script.err);
  }
  return script.out.substr(0, script.out.find('\n'));
}

TempDir::TempDir() {
  std::string name = std::filesystem::temp_directory_path() / "sluice-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw std::runtime_error("cannot make " + name);
  }
  path_ = name;
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path TempDir::write(std::string_view name, std::string_view content) const {
  auto file = path_ / name;
  std::filesystem::create_directories(file.parent_path());
  write_file(file, content);
  return file;
}

}  // namespace sluice::testing
