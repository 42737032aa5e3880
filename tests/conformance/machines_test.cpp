#include <gmock/gmock.h>

#include "tests/support/places.hpp"
#include "tests/support/process.hpp"

namespace sluice::testing {
namespace {

TEST(BackendSuite, PassesQemu) {
  const Finished suite = run_sluice({"conformance", "backend", "vm-qemu", "--set",
                                     "subject.kernel=" + reference_kernel().string()});
  EXPECT_EQ(suite.exit_code, 0) << suite;
  EXPECT_THAT(suite.out, ::testing::HasSubstr("ok   slot 0 again: releasing it ends its console"));
}

}  // namespace
}  // namespace sluice::testing
