// Turning a local disk into a Compute Engine image.
#pragma once

#include "plugins/vm-gce/compute.hpp"
#include "plugins/vm-gce/settings.hpp"

namespace sluice::gce {

// Throws OptionError unless it is a raw disk, or the gzipped tar of one.
void check_disk(const std::string& path);

// The image that instances boot, as `sourceImage` names it. The image of a disk is named after the
// disk's content, and made only if the project does not have it yet.
std::string provide_image(const Settings& settings, Api& api, const Compute& compute,
                          const Context& context, const Cancellation& cancellation);

}  // namespace sluice::gce
