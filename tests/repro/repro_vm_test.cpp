// repro and retest on real guests, with a planted bug.
#include <gmock/gmock.h>

#include "sluice/json.hpp"
#include "tests/module/planted.hpp"
#include "tests/support/places.hpp"
#include "tests/support/process.hpp"

namespace sluice::testing {
namespace {

constexpr std::string_view kHarmless =
    "r9 = openat$planted_firmware(0xffffffffffffff9c, &(0x7f0000000000), 0x2, 0x0)\n"
    "close(r9)\n";

TEST(RealGuests, ALogBecomesReproducersThatCrashOnlyTheBuggyModule) {
  const PlantedBug& bug = planted_bug("two-descriptors");
  const TempDir folder;
  std::string log;
  for (int id = 0; id < 200; ++id) {
    log += "executing program 0:\n" + std::string(kHarmless);
    log += id == 77 ? read_file(bug.program(), 1 << 20) : "";
  }
  const std::string work = folder / "work";

  const Finished found = run_sluice(with_planted(
      {"repro", folder.write("crash.log", log), "--workdir", work, "--runs", "1", "--json"}));
  ASSERT_EQ(found.exit_code, 1) << found;
  const auto reproducer = parse_json(found.out).at("reproducer");
  EXPECT_EQ(reproducer.at("title").as_string(), bug.title);
  EXPECT_EQ(reproducer.at("c_score").at("hits"), 1) << found;
  const std::string dir(reproducer.at("dir").as_string());
  const std::string program = read_file(dir + "/repro.prog", 1 << 20);
  EXPECT_EQ(std::ranges::count(program, '\n'), 1 + 5) << program;

  const auto retest = [&](const char* file, Planted module) {
    return run_sluice(with_planted(
        {"retest", dir + file, "--workdir", work, "--vms", "1", "--executions", "3"}, module));
  };
  const Finished buggy = retest("/repro.cprog", Planted::buggy);
  EXPECT_EQ(buggy.exit_code, 1) << buggy;
  EXPECT_THAT(buggy.out, ::testing::HasSubstr(bug.title));
  const Finished fixed = retest("/repro.prog", Planted::fixed);
  EXPECT_EQ(fixed.exit_code, 0) << fixed;
}

}  // namespace
}  // namespace sluice::testing
