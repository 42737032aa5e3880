#include <gmock/gmock.h>

#include "tests/support/places.hpp"
#include "tests/support/process.hpp"

namespace sluice::testing {
namespace {

using ::testing::HasSubstr;

constexpr std::string_view kDriver = R"(include <uapi/linux/fcntl.h>
include <driver.h>
include <nowhere.h>
define TWICE	2 * DRIVER_ENUM
modes = O_RDWR, TWICE, UNHEARD_OF

ioctl$DRIVER_GET(fd fd, cmd const[DRIVER_GET], mode flags[modes], at const[AT_FDCWD])
ioctl$DRIVER_GONE(fd fd, cmd const[DRIVER_GONE])
)";

TEST(Tools, ExtractsConstantsFromAKernelsHeaders) {
  const TempDir folder;
  folder.write("base/base.txt", "resource fd[int32]\n");
  folder.write("mine/driver.txt", kDriver);
  folder.write("mine/driver.h",
               "#include <linux/ioctl.h>\nenum { DRIVER_ENUM = 21 };\n"
               "#define DRIVER_GET _IOR('d', 1, long)\n");
  const auto constants =
      folder.write("mine/driver.txt.const", "arches = amd64, arm64\nO_RDWR = amd64:arm64:9\n");
  const auto extract = [&] {
    return run_sluice({"descriptions", "extract", "mine", "--descriptions", "base", "--kernel",
                       reference_kernel()},
                      folder.path());
  };
  const Finished run = extract();
  ASSERT_EQ(run.exit_code, 0) << run;
  EXPECT_THAT(run.out, HasSubstr("there is no header <nowhere.h>"));
  EXPECT_THAT(run.out, HasSubstr("lack DRIVER_GONE, UNHEARD_OF"));
  EXPECT_THAT(run.out, HasSubstr("DRIVER_GONE is missing, which costs ioctl$DRIVER_GONE\n"));
  EXPECT_THAT(read_file(constants, 1 << 20), HasSubstr("arches = amd64, arm64\n"
                                                       "AT_FDCWD = amd64:18446744073709551516\n"
                                                       "DRIVER_GET = amd64:2148033537\n"
                                                       "DRIVER_GONE = amd64:???\n"
                                                       "O_RDWR = arm64:9, amd64:2\n"
                                                       "TWICE = amd64:42\n"
                                                       "UNHEARD_OF = amd64:???\n"
                                                       "__NR_ioctl = amd64:16\n"));
  EXPECT_FALSE(std::filesystem::exists(folder / "base/base.txt.const"));

  std::filesystem::remove(folder / "mine/driver.h");
  EXPECT_THAT(extract().out, HasSubstr("there is no header <driver.h>"));
  EXPECT_THAT(read_file(constants, 1 << 20), HasSubstr("DRIVER_GET = amd64:2148033537\n"));
}

TEST(Tools, ChecksDescriptions) {
  const TempDir folder;
  folder.write("a.txt", "syz_a(x int8)\nsyz_b()\n");
  const Finished good = run_sluice({"descriptions", "check", folder.path(), "--json"});
  EXPECT_EQ(good.exit_code, 0) << good;
  EXPECT_THAT(good.out, HasSubstr("\"variants\":2"));

  folder.write("b.txt", "\nsyz_c(x int8[)\n");
  const Finished bad = run_sluice({"descriptions", "check", folder.path()});
  EXPECT_EQ(bad.exit_code, 2) << bad;
  EXPECT_THAT(bad.err, HasSubstr("b.txt:2:14: expected a type or a value"));
}

TEST(Tools, FormatsAProgram) {
  const TempDir folder;
  const auto descriptions = folder.write("a.txt", "syz_a(x int8, y int8)\n");
  const auto program = folder.write("program", "\xef\xbb\xbf syz_a( 10 )  # why\r\n");
  const Finished run = run_sluice({"prog", "fmt", program, "--descriptions", descriptions});
  EXPECT_EQ(run.out, "syz_a(0xa, 0x0)\n") << run;
  EXPECT_EQ(
      run_sluice({"prog", "fmt", program, "--descriptions", descriptions, "--strict"}).exit_code,
      2);
}

}  // namespace
}  // namespace sluice::testing
