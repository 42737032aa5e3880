// Sluice as a third party has it: installed, moved, and extended without its source tree.
#include <gmock/gmock.h>

#include "tests/support/places.hpp"
#include "tests/support/process.hpp"

namespace sluice::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;

std::string succeed(const std::vector<std::string>& command) {
  const Finished finished = run(command);
  EXPECT_EQ(finished.exit_code, 0) << command.front() << ": " << finished;
  return finished.out;
}

TEST(Installed, TakesPluginsAndSubcommandsBuiltOutsideTheTree) {
  const TempDir folder;
  const fs::path prefix = folder / "moved";
  succeed({"cmake", "--install", build_dir(), "--prefix", folder / "prefix"});
  fs::rename(folder / "prefix", prefix);
  EXPECT_EQ(run({"grep", "-rF", source_dir(), prefix / "lib/cmake", prefix / "share"}).out, "");
  EXPECT_EQ(run({"find", prefix, "-type", "l"}).out, "");

  const fs::path examples = prefix / "share/doc/sluice/docs/examples";
  std::string plugin_path = "SLUICE_PLUGIN_PATH=";
  for (const char* example : {"throttle", "census", "vm-ssh"}) {
    succeed({"cmake", "-G", "Ninja", "-S", examples / example, "-B", folder / example,
             "-DCMAKE_PREFIX_PATH=" + prefix.string()});
    succeed({"cmake", "--build", folder / example});
    plugin_path += (folder / example).string() + ":";
  }
  fs::copy(examples / "census.json", prefix / "share/sluice/pipelines");

  const auto sluice = [&](std::vector<std::string> words) {
    words.insert(words.begin(), {"env", "-C", folder.path(), plugin_path, prefix / "bin/sluice"});
    return succeed(words);
  };
  EXPECT_THAT(sluice({"plugins", "vm-ssh"}), HasSubstr("vm.boot/1"));
  EXPECT_THAT(sluice({"conformance", "layer", "throttle", "--set", "subject.rate=10000"}),
              HasSubstr("ok   it passes on the end"));
  // Another workload and a further layer, by config alone, with the bundled descriptions.
  EXPECT_EQ(sluice({"census", "--kernel", reference_kernel(), "--vms", "1", "--enable", "getpid",
                    "--enable", "rmdir", "--set", "checker.thorough=false"}),
            "getpid: Success\nrmdir: No such file or directory\n");
}

}  // namespace
}  // namespace sluice::testing
