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
      "suite": {"type": "conformance/workload", "subject": "workload"}, "defaults": {"source": "suite"}}})");
    flags.insert(flags.end(), {"--descriptions", source_dir() / "tests/checker/descriptions"});
    const Finished suite = run_sluice(on_simulator(folder, "watched.json", "", flags));
    EXPECT_THAT(suite.out, ::testing::HasSubstr("ok   it goes on or ends")) << suite;
    EXPECT_THAT(suite.out, ::testing::Not(::testing::ContainsRegex("FAIL (it|they) "))) << suite;
  }
}

}  // namespace
}  // namespace sluice::testing
