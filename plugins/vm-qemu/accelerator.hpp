// Choosing between KVM and emulation.
#pragma once

#include "plugins/vm-qemu/settings.hpp"

namespace sluice::qemu {

enum class Accelerator {
  kvm,
  tcg,
  users,  // `qemu_args` names one.
};

// Why `qemu -accel name` does not run a guest at speed, or nothing if it does.
std::string probe_accelerator(const std::string& qemu, const std::string& name,
                              const Cancellation& cancellation);

// Logs a fall back to emulation. Throws UsageError if KVM is demanded and does not work.
Accelerator choose_accelerator(const Settings& settings, const Context& context,
                               const Cancellation& cancellation);

}  // namespace sluice::qemu
