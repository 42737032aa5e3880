// The factory of each layer, from the file of its name.
#pragma once

#include <vector>

#include "sluice/plugin.hpp"

namespace sluice::layers {

const sluice_factory* budget();
const sluice_factory* dedup();
const sluice_factory* defaults();
const sluice_factory* merge();
const sluice_factory* order();
const sluice_factory* priority();
const sluice_factory* queue();
const sluice_factory* retry();
const sluice_factory* sequence();

// All that the link "sources" leads to.
std::vector<Source*> linked_sources(Context& context);

}  // namespace sluice::layers
