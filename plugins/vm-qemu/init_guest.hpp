// Guests without a system: the caller's program is init, and talks through a virtio-serial port.
#pragma once

#include <mutex>
#include <thread>

#include "plugins/vm-qemu/arguments.hpp"
#include "plugins/vm-qemu/snapshots.hpp"

namespace sluice::qemu {

// Makes the guests of one program. The first boots, and is saved once init has opened the port;
// the rest are restored from that. Files are read once, so all guests of a run are the same even
// if the kernel is rebuilt meanwhile.
class InitGuests {
 public:
  InitGuests(const Settings& settings, Accelerator accelerator, const Arguments& program,
             const Context& context);

  std::unique_ptr<Machine> start(const Boot& boot);

 private:
  class Guest;

  std::unique_ptr<Guest> boot_afresh(const Boot& boot) const;
  std::unique_ptr<Guest> boot_and_save(const Boot& boot);
  void discard(const std::shared_ptr<const Snapshot>& snapshot, const Boot& boot);

  const Settings& settings_;
  const Context& context_;
  Descriptor kernel_;
  Descriptor initramfs_;
  Arguments arguments_;
  std::string name_;
  SnapshotCache cache_ = SnapshotCache::standard();

  std::mutex turn_;  // Guards what follows. It is held throughout the boot that is to be saved.
  bool use_snapshots_;
  std::shared_ptr<const Snapshot> snapshot_;
  std::jthread publisher_;
};

}  // namespace sluice::qemu
