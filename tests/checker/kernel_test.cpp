// The machine check on the reference kernel.
#include <algorithm>
#include <iterator>
#include <set>
#include <sstream>

#include "tests/checker/summary.hpp"

namespace sluice::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

Finished check(const std::string& descriptions, std::vector<std::string> flags = {}) {
  const TempDir work;
  flags.insert(flags.begin(), {"check", "--json", "--kernel", reference_kernel(), "--vms", "1",
                               "--descriptions", descriptions, "--workdir", work.path()});
  return run_sluice(flags);
}

TEST(Check, GivesEachCallItsTrueState) {
  const Finished sluice = check(probe_descriptions());
  ASSERT_EQ(sluice.exit_code, 0) << sluice;
  const CheckReport report = report_in(sluice);
  EXPECT_THAT(report.enabled_calls,
              ElementsAre("close", "getpid", "mount$tmpfs", "openat$either", "openat$found",
                          "openat$null", "socket$udp", "syz_open_dev$loop"));
  const std::map<std::string, std::string> reasons{
      {"bpf", "no system call bpf"},
      {"ioctl$missing", "needs the resource fd_missing"},
      {"ioctl$unnumbered", "NO_SUCH_COMMAND"},
      {"mount$xfs", "/proc/filesystems does not list xfs"},
      {"openat$missing", "/dev/missing does not exist"},
      {"openat$smack", "smack is not active"},
      {"socket$ax25", "Address family not supported"},
      {"socket$sctp", "Protocol not supported"},
      {"syz_btf_id_by_name", "no system call bpf"},
      {"syz_emit_vhci", "Bluetooth"},
      {"syz_open_dev$video", "/dev/video0 does not exist"},
  };
  for (const auto& [call, reason] : reasons) {
    EXPECT_THAT(report.disabled_calls, Contains(Pair(call, HasSubstr(reason))));
  }
  for (const char* feature : {"coverage", "comparisons", "fault_injection", "net_injection",
                              "sandbox_setuid", "sandbox_namespace"}) {
    EXPECT_THAT(report.features, Contains(Pair(feature, "enabled")));
  }
  EXPECT_THAT(report.features, Contains(Pair("swap", HasSubstr("CONFIG_SWAP"))));
}

TEST(Check, GoesByTheSandboxAndSaysWhyThereIsNoCoverage) {
  const Finished sluice =
      check(probe_descriptions(), {"--sandbox", "setuid", "--set", "vm.cmdline=debugfs=off",
                                   "--set", "checker.thorough=false"});
  ASSERT_EQ(sluice.exit_code, 0) << sluice;
  const CheckReport report = report_in(sluice);
  EXPECT_THAT(report.disabled_calls, Contains(Pair("mount$tmpfs", HasSubstr("--sandbox none"))));
  EXPECT_THAT(report.features, Contains(Pair("coverage", HasSubstr("debugfs"))));
  EXPECT_THAT(report.features, Contains(Pair("net_devices", "enabled")));
}

TEST(Check, EnablesWhatSyzkallerDoes) {
  SLUICE_NEEDS_SHARED();
  const Finished sluice =
      check(shared_dir() / "syzkaller/descriptions-2025-01", {"--set", "checker.thorough=false"});
  ASSERT_EQ(sluice.exit_code, 0) << sluice;
  std::istringstream listed(read_file(shared_dir() / "reference/peer-enabled-calls.txt", 1 << 20));
  const std::set<std::string> theirs{std::istream_iterator<std::string>(listed), {}};
  std::vector<std::string> differences;
  std::ranges::set_symmetric_difference(report_in(sluice).enabled_calls, theirs,
                                        std::back_inserter(differences));
  // syzkaller tries only the first of the paths that openat$sysctl lists.
  EXPECT_THAT(differences, ElementsAre("openat$sysctl", "write$sysctl"));
  EXPECT_LE(parse_json(sluice.out).at("executions").as_int64(), 1000);
}

}  // namespace
}  // namespace sluice::testing
