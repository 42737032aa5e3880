#include "tests/module/planted.hpp"

#include <algorithm>
#include <stdexcept>

#include "sluice/file.hpp"
#include "tests/support/places.hpp"
#include "tests/support/process.hpp"

namespace sluice::testing {
namespace {

std::filesystem::path module_dir() { return source_dir() / "tests/module"; }

}  // namespace

std::filesystem::path PlantedBug::program() const {
  return module_dir() / "programs" / (std::string(name) + ".syz");
}

const PlantedBug& planted_bug(std::string_view name) {
  return kPlantedBugs.at(std::ranges::find(kPlantedBugs, name, &PlantedBug::name) -
                         kPlantedBugs.begin());
}

std::filesystem::path planted_module(Planted variant) {
  const auto out = build_dir() / "tests/planted";
  const std::string name = variant == Planted::fixed ? "fixed" : "buggy";
  const Finished built = run({module_dir() / "build", reference_kernel(), out, name});
  if (built.exit_code != 0) {
    throw std::runtime_error("the test module does not build:\n" + built.err);
  }
  return out / name / "planted.ko";
}

std::vector<std::string> with_planted(std::vector<std::string> arguments, Planted variant) {
  arguments.insert(
      arguments.end(),
      {"--kernel", reference_kernel(), "--module", planted_module(variant), "--descriptions",
       module_dir() / "base", "--descriptions", module_dir() / "descriptions"});
  return arguments;
}

ptrdiff_t line_with(std::string_view code) {
  const std::string source = read_file(source_dir() / "tests/module/driver/inputs.c", 1 << 20);
  return 1 + std::ranges::count(source.substr(0, source.find(code)), '\n');
}

}  // namespace sluice::testing
