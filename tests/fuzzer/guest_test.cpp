// A campaign on the reference kernel, with the bundled descriptions.
#include <gmock/gmock.h>

#include "sluice/json.hpp"
#include "tests/support/places.hpp"
#include "tests/support/process.hpp"

namespace sluice::testing {
namespace {

TEST(GuestCampaign, GainsCoverageAlsoInItsFocusAndResumes) {
  const TempDir folder;
  const auto fuzz = [&](const std::string& executions) {
    return run_sluice({"fuzz", "--kernel", reference_kernel(), "--vms", "1", "--seed", "1",
                       "--json", "--no-reproduce", "--focus", "fs", "--executions", executions},
                      folder.path());
  };
  const Finished first = fuzz("600");
  ASSERT_EQ(first.exit_code, 0) << first;
  const int64_t coverage = parse_json(first.out).at("coverage").as_int64();
  EXPECT_GT(coverage, 4000);
  EXPECT_THAT(first.err,
              ::testing::ContainsRegex("reached [1-9][0-9]{2,} of the [0-9]+ PCs in focus"));

  const Finished second = fuzz("1");
  EXPECT_THAT(second.err, ::testing::HasSubstr("that cover " + std::to_string(coverage) + " PCs"));
}

}  // namespace
}  // namespace sluice::testing
