#pragma once

#include "sluice/abi/plugin.h"

namespace sluice::crashes {

const sluice_factory* crashes_factory();
const sluice_factory* report_factory();

}  // namespace sluice::crashes
