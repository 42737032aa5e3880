// Guests that boot the user's own system, from a disk image or an initrd, and are reached by SSH.
#pragma once

#include "plugins/vm-qemu/accelerator.hpp"

namespace sluice::qemu {

std::unique_ptr<Machine> boot_system(const Settings& settings, Accelerator accelerator,
                                     const Boot& boot);

}  // namespace sluice::qemu
