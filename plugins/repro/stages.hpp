// The steps from a log to a small reproducer. Each leaves its result in the Trail.
#pragma once

#include "trail.hpp"

namespace sluice::repro {

// Looks for anything that brings the crash back, the cheapest and likeliest first. `options` are
// the campaign's.
Task<> search(Trail& trail, const Evidence& evidence, csource::Options options);

// Drops the programs that are not needed, and joins the rest into one if that works.
Task<> isolate(Trail& trail);

// Drops calls, options and the detail of arguments.
Task<> minimise(Trail& trail, Rigour rigour);

// Drops the options that make each trial slow.
Task<> cheapen(Trail& trail);

}  // namespace sluice::repro
