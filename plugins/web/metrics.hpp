#pragma once

#include "counters.hpp"

namespace sluice::web {

// Every counter, in Prometheus's text format 0.0.4.
std::string to_prometheus(const PipelineState& pipeline);

}  // namespace sluice::web
