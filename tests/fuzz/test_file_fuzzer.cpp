// A test's comments, a reproducer's options and C, and the output of a compiled suite.
#include "plugins/runtest/test_file.hpp"
#include "sluice/csource/csource.hpp"
#include "sluice/csource/suite.hpp"
#include "targets.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace sluice;
  static const auto target = load_own_target("tests/guest/descriptions");
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  csource::read_suite_output(text, 4);
  try {
    runtest::Test test = runtest::parse_test(*target, text, "input");
    if (const auto options = csource::read_options(text, "input", &test.program)) {
      csource::to_c(test.program, *options);
    }
  } catch (const UsageError&) {
    return 0;
  }
  return 0;
}
