// .const files: the values of named constants, for each architecture.
#pragma once

#include "compiler/sources.hpp"
#include "contents.hpp"

namespace sluice::prog {

// Adds the target's values. Files of one folder must agree; a later folder overrides an earlier.
void read_const_file(const Sources& sources, const DescriptionFile& file, ConstantTable& table);

}  // namespace sluice::prog
