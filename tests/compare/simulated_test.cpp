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
  const auto compare = [&](std::vector<std::string> arguments = {"programs"}) {
    arguments.insert(arguments.begin(),
                     {"run", pipeline, "--disable", "getuid", "--descriptions",
                      source_dir() / "tests/fuzzer/descriptions", "--descriptions", "more"});
    return run_sluice(arguments, folder.path());
  };
  folder.write("more/ids.txt", "resource uid[int32]\ngetuid() uid\nsetuid(id uid)\n");
  folder.write("more/ids.txt.const", "arches = amd64\n__NR_getuid = 102\n__NR_setuid = 105\n");
  folder.write("programs/both", "getpid()\n");
  const Finished alike = compare();
  EXPECT_EQ(alike.exit_code, 0) << alike;

  folder.write("programs/one", "mkdir(&AUTO='./unwelcome\\x00', 0x0)\n");
  const Finished unlike = compare();
  EXPECT_EQ(unlike.exit_code, 3) << unlike;
  EXPECT_THAT(unlike.err, ::testing::HasSubstr("it runs on A only"));

  const std::pair<const char*, int> named[] = {{"getpid()\nsetuid(0x0)\n", 3},
                                               {"unknown()\n", 3},
                                               {"getpid()\ngetuid()\n", 0},
                                               {"getuid()\n", 0}};
  for (const auto& [program, exit_code] : named) {
    folder.write("programs/one", program);
    EXPECT_EQ(compare({"programs/both", "programs/one"}).exit_code, exit_code) << program;
    EXPECT_EQ(compare().exit_code, 0) << program;
  }
}

}  // namespace
}  // namespace sluice::testing
