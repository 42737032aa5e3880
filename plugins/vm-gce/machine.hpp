// One boot of an instance.
#pragma once

#include "plugins/vm-gce/serial.hpp"

namespace sluice::gce {

// Destroying it leaves the instance, which the slot's next boot resets or deletes.
class GceMachine final : public SshMachine {
 public:
  // Waits for the guest, whose console output starts at `console_offset`. Throws BootError.
  GceMachine(const Settings& settings, Fleet& fleet, const OwnInstance& instance,
             int64_t console_offset, const Cancellation& cancellation);

  Condition fate() override;
  bool diagnose() override;

 private:
  Condition ask_service() const;

  Compute compute_;
  OwnInstance instance_;
  Deadline expiry_;
  SerialFollower serial_;
};

}  // namespace sluice::gce
