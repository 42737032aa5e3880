// From a syzkaller manager config to the pipeline that does the same.
#pragma once

#include "plugins/from-syzkaller/pipeline.hpp"

namespace sluice::syzkaller {

// Throws UsageError for a config that has no counterpart at all.
Pipeline convert(Keys config);

}  // namespace sluice::syzkaller
