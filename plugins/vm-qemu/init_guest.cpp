#include "plugins/vm-qemu/init_guest.hpp"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include <fstream>

#include "plugins/vm-qemu/emulator.hpp"
#include "plugins/vm-qemu/initramfs.hpp"

namespace sluice::qemu {
namespace {

using namespace std::chrono_literals;

// What a saved guest has learnt of its host, and would go on believing on another.
std::string host_identity(const std::string& qemu) {
  struct stat program{};
  stat(find_program(qemu).c_str(), &program);
  utsname system{};
  uname(&system);
  std::string identity = fmt::format("{} {} {} {} {}", program.st_ino, program.st_size,
                                     program.st_mtime, system.nodename, system.release);
  std::ifstream processor("/proc/cpuinfo");
  for (std::string line; std::getline(processor, line) && !line.empty();) {
    if (line.starts_with("model") || line.starts_with("flags")) {
      identity += line;
    }
  }
  return identity;
}

}  // namespace

class InitGuests::Guest final : public Machine {
 public:
  Guest(const InitGuests& family, const Boot& boot, const Snapshot* snapshot)
      : boot_(boot), deadline_(within(family.settings_.boot_timeout)) {
    Channel port;
    Arguments arguments = family.arguments_;
    append(arguments,
           {"-kernel", inherited_path(family.kernel_), "-initrd", inherited_path(family.initramfs_),
            "-chardev", fmt::format("socket,id=sluice-port,fd={}", port.theirs.get())});
    std::vector inherited{family.kernel_.get(), family.initramfs_.get(), port.theirs.get()};
    Descriptor stream;
    if (snapshot != nullptr) {
      stream = snapshot->open_stream();
      append(arguments, {"-incoming", fmt::format("fd:{}", stream.get())});
      inherited.push_back(stream.get());
      boot_log = snapshot->said().console;
      send_all(port.theirs.get(), snapshot->said().port);
    }
    emulator_.emplace(family.settings_, boot, arguments, std::move(inherited));
    console = emulator_->console();
    port_ = std::move(port.ours);
  }

  void resume() { emulator_->monitor().execute("cont"); }

  void await_init() {
    Monitor& monitor = emulator_->monitor();
    while (!monitor.port_opened()) {
      if (Clock::now() >= deadline_) {
        give_up();
      }
      const int ready = boot_.cancellation.wait({console.get(), monitor.descriptor()}, deadline_);
      if (ready == monitor.descriptor() ? !monitor.read_events() : !read_console()) {
        fail();
      }
    }
  }

  void await_restored() {
    while (emulator_->monitor().state() == "inmigrate") {
      pause_briefly();
    }
  }

  // Leaves the guest paused.
  Snapshot save(Descriptor file) {
    Monitor& monitor = emulator_->monitor();
    monitor.execute("stop");
    drain_console(0s);
    Snapshot snapshot(std::move(file), {boot_log, unread_output()});
    monitor.execute("migrate-set-parameters", R"({"max-bandwidth": 1099511627776})");
    monitor.execute("getfd", R"({"fdname": "snapshot"})", snapshot.file().get());
    monitor.execute("migrate", R"({"uri": "fd:snapshot"})");
    while (!monitor.migrated()) {
      pause_briefly();
    }
    return snapshot;
  }

  std::string copy(const std::filesystem::path& file) override {
    if (file != boot_.program.front()) {
      throw std::runtime_error(file.string() + ": a guest without a disk image holds only init");
    }
    return "/init";
  }

  Streams spawn(const std::vector<std::string>& command) override {
    if (command.front() != "/init" || !port_) {
      throw std::runtime_error(command.front() + ": a guest without a disk image runs only init");
    }
    return {{}, std::move(port_), {}};
  }

  Condition fate() override { return emulator_->fate(); }
  bool diagnose() override { return emulator_->diagnose(); }

 private:
  bool read_console() { return read_available(console.get(), boot_log, kBootLogLimit); }

  void drain_console(Clock::duration silence) {
    const Deadline latest = within(10s);
    while (Clock::now() < latest &&
           boot_.cancellation.wait({console.get()}, within(silence)) >= 0 && read_console()) {
    }
  }

  std::string unread_output() const {
    constexpr size_t kLimit = 64 << 10;
    std::string output(kLimit, '\0');
    const ssize_t count = recv(port_.get(), output.data(), kLimit, MSG_PEEK | MSG_DONTWAIT);
    if (count == kLimit) {
      throw MonitorError("init has written too much to be saved");
    }
    return output.substr(0, std::max<ssize_t>(count, 0));
  }

  void pause_briefly() const {
    if (Clock::now() >= deadline_) {
      throw MonitorError("QEMU takes too long over a snapshot");
    }
    boot_.cancellation.sleep(5ms);
  }

  [[noreturn]] void fail() {
    drain_console(1s);
    const Condition condition = fate();
    throw condition.fate == Fate::guest_stopped
        ? BootError(condition.fate, "the guest stopped while booting", boot_log)
        : BootError(Fate::infrastructure, condition.detail, boot_log);
  }

  [[noreturn]] void give_up() {
    if (fate().fate != Fate::running) {
      fail();
    }
    diagnose();
    drain_console(2s);
    throw BootError(Fate::guest_stopped,
                    "the guest did not boot in time; read its log, or raise 'boot_timeout'",
                    boot_log);
  }

  Boot boot_;
  Deadline deadline_;
  std::optional<Emulator> emulator_;
  Descriptor port_;
};

InitGuests::InitGuests(const Settings& settings, Accelerator accelerator, const Arguments& program,
                       const Context& context)
    : settings_(settings),
      context_(context),
      arguments_(hardware_arguments(settings, accelerator)),
      // Further arguments may name files, which can change; KASLR is to differ between boots.
      use_snapshots_(settings.snapshots && settings.qemu_args.empty() && !settings.kaslr) {
  if (program.empty()) {
    throw UsageError("a guest without a disk image needs a program to run as init; name one");
  }
  constexpr size_t kKernelLimit = size_t{4} << 30;
  const std::string kernel = read_file(settings.kernel, kKernelLimit);
  const std::string initramfs = make_initramfs(program.front(), settings.modules, settings.initrd);
  kernel_ = memory_file("kernel", kernel);
  initramfs_ = memory_file("initramfs", initramfs);
  append(arguments_, {"-device", "virtio-serial-pci,max_ports=2", "-device",
                      "virtserialport,id=port,chardev=sluice-port,name=sluice", "-append",
                      kernel_command_line(settings, accelerator) +
                          init_parameters({program.begin() + 1, program.end()})});
  if (use_snapshots_) {
    const std::string host = host_identity(settings.qemu);
    std::vector<std::string_view> parts{kernel, initramfs, host};
    parts.insert(parts.end(), arguments_.begin(), arguments_.end());
    name_ = snapshot_name(parts);
    if (auto found = cache_.find(name_); found && !found->worth_replacing(time(nullptr))) {
      snapshot_ = std::make_shared<Snapshot>(std::move(*found));
    }
  }
}

std::unique_ptr<Machine> InitGuests::start(const Boot& boot) {
  for (;;) {
    std::unique_lock turn = boot.cancellation.lock(turn_);
    if (use_snapshots_ && !snapshot_) {
      return boot_and_save(boot);
    }
    const std::shared_ptr<const Snapshot> snapshot = snapshot_;
    turn.unlock();
    if (!snapshot) {
      return boot_afresh(boot);
    }
    try {
      auto guest = std::make_unique<Guest>(*this, boot, snapshot.get());
      guest->await_restored();
      guest->resume();
      return guest;
    } catch (const Cancelled&) {
      throw;
    } catch (const std::runtime_error& error) {
      context_.debug("cannot restore the snapshot: {}", error.what());
      discard(snapshot, boot);
    }
  }
}

std::unique_ptr<InitGuests::Guest> InitGuests::boot_afresh(const Boot& boot) const {
  auto guest = std::make_unique<Guest>(*this, boot, nullptr);
  guest->resume();
  guest->await_init();
  return guest;
}

std::unique_ptr<InitGuests::Guest> InitGuests::boot_and_save(const Boot& boot) {
  auto guest = boot_afresh(boot);
  try {
    snapshot_ = std::make_shared<Snapshot>(guest->save(cache_.draft()));
    publisher_ = std::jthread([this, snapshot = snapshot_] { cache_.publish(*snapshot, name_); });
  } catch (const Cancelled&) {
    throw;
  } catch (const std::runtime_error& error) {
    if (guest->fate().fate == Fate::guest_stopped) {
      return guest;  // Its console tells the caller why.
    }
    context_.warn("cannot save the booted guest ({}); each boot will start afresh", error.what());
    use_snapshots_ = false;
  }
  guest->resume();
  return guest;
}

void InitGuests::discard(const std::shared_ptr<const Snapshot>& snapshot, const Boot& boot) {
  const std::unique_lock turn = boot.cancellation.lock(turn_);
  if (snapshot_ == snapshot) {
    publisher_ = {};
    cache_.remove(name_);
    snapshot_.reset();
  }
}

}  // namespace sluice::qemu
