// From a config's `type`, `vm`, image and SSH keys to the component "vm".
#pragma once

#include "plugins/from-syzkaller/pipeline.hpp"

namespace sluice::syzkaller {

void convert_machines(Keys& config, Pipeline& pipeline);

}  // namespace sluice::syzkaller
