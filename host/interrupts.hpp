// Signals that ask a run to stop.
#pragma once

#include "host/outcome.hpp"

namespace sluice::host {

// A descriptor that turns readable at a request to stop. The third such request exits at once.
int catch_interrupts(const Outcome& outcome);

}  // namespace sluice::host
