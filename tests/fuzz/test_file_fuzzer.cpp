// A test's comments, a reproducer's options, and the output of a compiled suite.
#include "plugins/runtest/test_file.hpp"
#include "sluice/csource/suite.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const auto target =
      sluice::prog::compile_target({{"calls.txt", "syz_create_resource(value intptr)\n"}});
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  sluice::csource::read_suite_output(text, 4);
  try {
    sluice::csource::read_options(text, "input");
    sluice::runtest::parse_test(*target, text, "input");
  } catch (const sluice::UsageError&) {
    return 0;
  }
  return 0;
}
