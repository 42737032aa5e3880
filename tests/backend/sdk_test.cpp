// The libraries for backends and kernels, and the parts of vm-qemu that need no guest.
#include <gmock/gmock.h>
#include <unistd.h>

#include <thread>

#include "plugins/vm-qemu/accelerator.hpp"
#include "plugins/vm-qemu/monitor.hpp"
#include "plugins/vm-qemu/snapshots.hpp"
#include "sluice/kernel/kernel.hpp"
#include "tests/backend/driving.hpp"

namespace sluice::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
namespace fs = std::filesystem;

std::string fake_bz_image() { return std::string(0x202, '\0') + "HdrS"; }

TEST(Child, OutlivesTheThreadThatStartedItAndTakesItsGroupAlong) {
  const backend::Channel output;
  std::optional<backend::Child> child;
  std::thread([&] {
    child.emplace(
        backend::Command{{"sh", "-c", "sleep 600 & echo $!; wait"}, -1, output.theirs.get()});
  }).join();
  std::string said;
  backend::Cancellation().wait({output.ours.get()}, backend::within(1min));
  backend::read_available(output.ours.get(), said, 100);
  const pid_t grandchild = std::stoi(said);

  EXPECT_EQ(child->status(), std::nullopt);
  EXPECT_NE(getsid(grandchild), getsid(0));
  child.reset();
  EXPECT_TRUE(ends_soon(grandchild));
}

TEST(Channel, IsReadWithoutWaitingAndKeepsTheEnd) {
  backend::Channel channel;
  std::string text;
  EXPECT_TRUE(backend::read_available(channel.ours.get(), text, 4));
  backend::send_all(channel.theirs.get(), "abcdef");
  channel.theirs = {};
  EXPECT_TRUE(backend::read_available(channel.ours.get(), text, 4));
  EXPECT_FALSE(backend::read_available(channel.ours.get(), text, 4));
  EXPECT_EQ(text, "cdef");
}

TEST(Monitor, TellsRepliesRefusalsAndEventsApart) {
  backend::Channel channel;
  qemu::Monitor monitor(std::move(channel.ours), {});
  const auto say = [&](const std::string& line) {
    backend::send_all(channel.theirs.get(), line + "\r\n");
  };
  say(R"({"QMP": {"capabilities": []}})");
  say(R"({"event": "VSERPORT_CHANGE", "data": {"open": true, "id": "port"}})");
  say(R"({"return": {"status": "running", "running": true}, "id": 1})");
  EXPECT_EQ(monitor.state(), "running");
  EXPECT_TRUE(monitor.port_opened());
  EXPECT_FALSE(monitor.guest_shut_down());

  say(R"({"event": "SHUTDOWN", "data": {"guest": true, "reason": "guest-reset"}})");
  say(R"({"id": 2, "error": {"class": "GenericError", "desc": "not now"}})");
  EXPECT_THAT([&] { monitor.execute("cont"); },
              ThrowsMessage<qemu::MonitorError>(HasSubstr("refuses 'cont': not now")));
  EXPECT_TRUE(monitor.guest_shut_down());

  say(R"({"return": {"status": "active"}, "id": 3})");
  EXPECT_FALSE(monitor.migrated());
  say(R"({"return": {"status": "failed", "error-desc": "disk full"}, "id": 4})");
  EXPECT_THAT([&] { monitor.migrated(); },
              ThrowsMessage<qemu::MonitorError>(HasSubstr("disk full")));
}

TEST(Child, IsGivenUpAtADeadlineOrOnCancellation) {
  const backend::Cancellation cancellation;
  EXPECT_EQ(backend::run({"sleep", "600"}, cancellation, backend::within(10ms)).status,
            std::nullopt);
  cancellation.cancel();
  EXPECT_THROW(backend::run({"sleep", "600"}, cancellation, backend::within(1h)),
               backend::Cancelled);
}

TEST(Ssh, QuotedTextStaysText) {
  const std::string text = "a b'c\"d $(echo no) `echo no` \\ \n *;";
  EXPECT_EQ(run({"sh", "-c", "printf %s " + backend::shell_quote(text)}).out, text);
}

TEST(Kernel, IsFoundFromItsFolderOrItsImage) {
  const TempDir folder;
  const fs::path image = folder.write("build/arch/x86/boot/bzImage", fake_bz_image());
  folder.write("build/vmlinux", "\177ELF");
  folder.write("build/.config",
               "\xef\xbb\xbf"
               "CONFIG_A=y \r\n# CONFIG_B is not set\r\n\r\nCONFIG_C=\"x\"");
  folder.write("linux/Kconfig", "");
  fs::create_directory_symlink("../linux", folder / "build/source");
  for (const fs::path& given : {folder / "build", image}) {
    const Kernel kernel = find_kernel(given);
    EXPECT_EQ(kernel.image, image);
    EXPECT_EQ(kernel.vmlinux, folder / "build/vmlinux");
    EXPECT_EQ(kernel.source, folder / "linux");
    const std::map<std::string, std::string> expected{{"CONFIG_A", "y"}, {"CONFIG_C", "x"}};
    EXPECT_EQ(read_kernel_config(kernel), expected);
  }
}

TEST(Kernel, ALoneImageGoesWithItsNamesakesOnly) {
  const TempDir folder;
  folder.write("vmlinux", "\177ELF");
  const fs::path config = folder.write("config-6.1", "");
  const Kernel kernel = find_kernel(folder.write("vmlinuz-6.1", fake_bz_image()));
  EXPECT_EQ(kernel.config, config);
  EXPECT_EQ(kernel.vmlinux, "");
}

TEST(Kernel, WhatIsNotOneIsNamed) {
  const TempDir folder;
  EXPECT_THAT([&] { find_kernel(folder.write("notes", "text")); },
              ThrowsMessage<OptionError>(HasSubstr("notes: not an x86 kernel")));
  folder.write(".config", "");
  EXPECT_THAT([&] { find_kernel(folder.path()); },
              ThrowsMessage<OptionError>(HasSubstr("configured but not built")));
}

TEST(Qemu, RefusesAKernelThatCannotRunTheAgent) {
  const TempDir folder;
  folder.write("bzImage", fake_bz_image());
  folder.write(".config", "CONFIG_BLK_DEV_INITRD=y\nCONFIG_VIRTIO_CONSOLE=m\n");
  const Finished refused = run(drive(folder, {{"type", "vm-qemu"}, {"kernel", "."}}, {""}));
  EXPECT_EQ(refused.exit_code, 2);
  EXPECT_THAT(refused.err, HasSubstr("CONFIG_VIRTIO_CONSOLE=y"));
  EXPECT_THAT(refused.err, Not(HasSubstr("INITRD")));
}

TEST(Qemu, PassesOnWhyItDoesNotStart) {
  const TempDir folder;
  folder.write("bzImage", fake_bz_image());
  const boost::json::object vm{
      {"type", "vm-qemu"}, {"kernel", "."}, {"qemu_args", {"-accel", "tcg", "-no-such-flag"}}};
  EXPECT_THAT(run(drive(folder, vm, {""})).out,
              AllOf(HasSubstr("misconfigured: "), HasSubstr("-no-such-flag: invalid option")));
}

TEST(Qemu, TheProbePassesAnAcceleratorThatWorks) {
  EXPECT_EQ(qemu::probe_accelerator("qemu-system-x86_64", "tcg", {}), "");
  EXPECT_THAT(qemu::probe_accelerator("qemu-system-x86_64", "none-such", {}),
              HasSubstr("none-such"));
}

TEST(Snapshots, AreNamedByEveryPart) {
  EXPECT_EQ(qemu::snapshot_name({"ab", "c"}), qemu::snapshot_name({"ab", "c"}));
  EXPECT_NE(qemu::snapshot_name({"ab", "c"}), qemu::snapshot_name({"a", "bc"}));
}

TEST(Snapshots, OneWithSlowTimersIsNotKeptForLong) {
  const qemu::Snapshot good(backend::memory_file("good"), {"Run /init"});
  const qemu::Snapshot slow(backend::memory_file("slow"), {"APIC timer disabled due to"});
  EXPECT_FALSE(good.worth_replacing(time(nullptr) + 3600));
  EXPECT_FALSE(slow.worth_replacing(time(nullptr)));
  EXPECT_TRUE(slow.worth_replacing(time(nullptr) + 3600));
}

TEST(Snapshots, AppearWholeAndTheLongestUnusedGoes) {
  const TempDir folder;
  const qemu::SnapshotCache cache(folder.path(), 2500);
  const auto publish = [&](const std::string& name, auto age) {
    const qemu::Snapshot snapshot(cache.draft(), {std::string(1000, 'x'), name});
    EXPECT_FALSE(cache.find(name));
    cache.publish(snapshot, name);
    fs::last_write_time(folder / name, fs::file_time_type::clock::now() - age);
  };
  publish("a.snapshot", 2h);
  publish("b.snapshot", 1h);
  EXPECT_EQ(cache.find("a.snapshot")->said().port, "a.snapshot");
  publish("c.snapshot", 0h);
  EXPECT_TRUE(cache.find("a.snapshot"));
  EXPECT_FALSE(cache.find("b.snapshot"));
}

}  // namespace
}  // namespace sluice::testing
