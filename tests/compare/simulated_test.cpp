#include <gmock/gmock.h>

#include "tests/support/places.hpp"
#include "tests/support/process.hpp"

namespace sluice::testing {
namespace {

TEST(Compare, IsInconclusiveWhenAProgramCannotBeComparedWhole) {
  const TempDir folder;
  const auto pipeline = folder.write("simulated.json", R"({
    "include": ["compare.json"],
    "parameters": {"kernel": {"required": false}},
    "components": {
      "vm-a": {"type": "vm-sim"},
      "vm-b": {"type": "vm-sim", "faults": [{"what": "refusal", "when": ["unwelcome"]}]},
      "compare": {"settle": "1ms"}
    }
  })");
  const auto compare = [&] {
    return run_sluice({"run", pipeline, folder / "programs", "--disable", "lseek", "--descriptions",
                       source_dir() / "tests/fuzzer/descriptions"},
                      folder.path());
  };
  folder.write("programs/both", "getpid()\n");
  const Finished alike = compare();
  EXPECT_EQ(alike.exit_code, 0) << alike;

  folder.write("programs/one", "mkdir(&AUTO='./unwelcome\\x00', 0x0)\n");
  const Finished unlike = compare();
  EXPECT_EQ(unlike.exit_code, 3) << unlike;
  EXPECT_THAT(unlike.err, ::testing::HasSubstr("it runs on A only"));

  for (const char* partial : {"getpid()\nlseek()\n", "unknown()\n"}) {
    folder.write("programs/one", partial);
    EXPECT_EQ(compare().exit_code, 3) << partial;
  }
}

}  // namespace
}  // namespace sluice::testing
