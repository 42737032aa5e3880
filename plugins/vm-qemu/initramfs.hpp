// The root file system of a guest that has no disk.
#pragma once

#include <string>
#include <vector>

namespace sluice::qemu {

// A cpio archive with `init` as /init and the modules in /modules, where name order is the order
// given. It follows the archive `initrd`, if one is named. Equal files give equal bytes.
std::string make_initramfs(const std::string& init, const std::vector<std::string>& modules,
                           const std::string& initrd);

}  // namespace sluice::qemu
