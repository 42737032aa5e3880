#include <gmock/gmock.h>

#include "tests/support/process.hpp"
#include "tests/support/simulated.hpp"

namespace sluice::testing {
namespace {

TEST(WorkloadSuite, PassesEveryBundledWorkload) {
  const TempDir inputs;
  const std::string program = inputs.write("program", "getpid()\n");
  const std::string log = inputs.write("log", "executing program 0:\ngetpid()\n");
  const std::vector<std::pair<std::string, std::vector<std::string>>> workloads{
      {"fuzz", {"--http", "off"}},
      {"test", {program, "--no-compiled"}},
      {"crush", {program, "--runs", "1", "--run-time", "50ms"}},
      {"repro", {log, "--deadline", "1s"}}};
  for (auto [name, flags] : workloads) {
    SCOPED_TRACE(name);
    const TempDir folder;
    folder.write("watched.json", R"({"include": [")" + name + R"(.json"], "components": {
      "suite": {"type": "conformance/workload", "subject": "workload"},
      "defaults": {"source": "suite"}}})");
    flags.insert(flags.end(), {"--descriptions", source_dir() / "tests/checker/descriptions"});
    const Finished suite = run_sluice(on_simulator(folder, "watched.json", "", flags));
    EXPECT_THAT(suite.out, ::testing::HasSubstr("ok   it goes on or ends")) << suite;
    EXPECT_THAT(suite.out, ::testing::Not(::testing::ContainsRegex("FAIL (it|they) "))) << suite;
  }
}

// compare has no Source but its sides, so the suite watches one of these.
TEST(WorkloadSuite, PassesCompare) {
  const TempDir folder;
  for (int program = 0; program < 40; ++program) {
    folder.write("programs/" + std::to_string(program), "getpid()\n");
  }
  folder.write("watched.json", R"({"include": ["compare.json"],
    "parameters": {"kernel": {"required": false}},
    "components": {
      "vm-a": {"type": "vm-sim"}, "vm-b": {"type": "vm-sim"}, "budget-a": {"source": "suite"},
      "suite": {"type": "conformance/workload", "subject": "side-a", "requests": 40}}})");
  const Finished suite = run_sluice({"run", "watched.json", "programs", "--descriptions",
                                     source_dir() / "tests/checker/descriptions"},
                                    folder.path());
  EXPECT_THAT(suite.out, ::testing::HasSubstr("ok   it goes on or ends")) << suite;
  EXPECT_THAT(suite.out, ::testing::Not(::testing::HasSubstr("FAIL"))) << suite;
}

}  // namespace
}  // namespace sluice::testing
