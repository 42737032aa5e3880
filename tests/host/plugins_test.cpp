// Rules that every bundled plugin keeps.
#include <gmock/gmock.h>

#include <sstream>

#include "tests/support/places.hpp"
#include "tests/support/process.hpp"

namespace sluice::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

std::vector<std::filesystem::path> bundled_plugins() {
  const std::filesystem::directory_iterator folder(build_dir() / "lib/sluice/plugins");
  return {begin(folder), end(folder)};
}

TEST(Plugins, ExportOneSymbolAndLinkNoOther) {
  const auto plugins = bundled_plugins();
  ASSERT_FALSE(plugins.empty());
  for (const auto& plugin : plugins) {
    SCOPED_TRACE(plugin);
    EXPECT_EQ(run({"nm", "-D", "--defined-only", "--format=just-symbols", plugin}).out,
              "sluice_plugin_entry\n");
    const std::string needed = run({"readelf", "--dynamic", plugin}).out;
    EXPECT_THAT(needed, HasSubstr("libc.so"));
    EXPECT_THAT(needed, Not(HasSubstr("spdlog")));
    for (const auto& other : plugins) {
      EXPECT_THAT(needed, Not(HasSubstr(other.filename().string() + "]")));
    }
  }
}

TEST(Plugins, IncludeOnlyTheSdkAndThemselves) {
  for (const auto& folder : std::filesystem::directory_iterator(source_dir() / "plugins")) {
    const std::string own = folder.path().filename();
    const Finished grep =
        run({"grep", "-rP", "#include *[\"<](\\.\\./)*(host/|plugins/(?!" + own + "/))",
             folder.path()});
    EXPECT_EQ(grep.exit_code, 1) << grep;
  }
}

TEST(Plugins, AreAllInTheOptionReference) {
  const Finished listed =
      run({"env", "-u", "SLUICE_PLUGIN_PATH", build_dir() / "bin/sluice", "plugins"});
  EXPECT_TRUE(listed.out == read_file(source_dir() / "docs/options.md", 1 << 20))
      << "run: build/bin/sluice plugins > docs/options.md";
}

TEST(Plugins, TheHostKnowsNoKind) {
  const Finished grep =
      run({"grep", "-rE", "sluice/(kinds|prog|exec|crash|check_report)", source_dir() / "host"});
  EXPECT_EQ(grep.exit_code, 1) << grep;
}

}  // namespace
}  // namespace sluice::testing
