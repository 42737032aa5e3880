// The SDK's small readers and writers of text.
#include <gmock/gmock.h>

#include "sluice/exec.hpp"
#include "sluice/json.hpp"
#include "sluice/printable.hpp"
#include "sluice/schemas.hpp"
#include "sluice/task_names.hpp"

namespace sluice::testing {
namespace {

TEST(Printable, KeepsOnlyUtf8ThatDrivesNoTerminal) {
  EXPECT_EQ(printable("a\tb\n\u00e9\U0001F600"), "a\tb\n\u00e9\U0001F600");
  EXPECT_EQ(printable("\x1b[2J\r\x7f|\xc2\x9b|\xed\xa0\x80|\xc0\xaf|\xe2\x82"),
            "?[2J??|??|???|??|??");
  EXPECT_EQ(printable_line("one\ntwo\r\n"), "one two");
  EXPECT_EQ(printable_line(std::string(5000, 'x')).size(), 1000);
}

TEST(TaskNames, GiveTheIdsOfPrograms) {
  EXPECT_THAT(
      programs_named_in("task sluice.12:345 blocked\nComm: syz.3.77 sluice.x syz.4 syz-executor.1"),
      ::testing::ElementsAre(12, 77));
}

TEST(Schemas, ListWhatTheTablesHold) {
  const auto names_in = [](std::span<const NamedValue> table) {
    std::vector<std::string> names;
    for (const NamedValue& row : table) {
      names.emplace_back(row.name);
    }
    return names;
  };
  EXPECT_EQ(from_json<std::vector<std::string>>("[" SLUICE_SANDBOX_NAMES "]"),
            names_in(kSandboxes));
  EXPECT_EQ(from_json<std::vector<std::string>>("[" SLUICE_FEATURE_NAMES "]"), names_in(kFeatures));
}

}  // namespace
}  // namespace sluice::testing
