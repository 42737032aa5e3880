// Names for the kernel's crypto API, which composes them from templates: "cbc(aes)".
#pragma once

#include "random.hpp"
#include "sluice/prog/program.hpp"

namespace sluice::mutation {

// Fills in the names of a new struct, if it is one of those that name an algorithm.
void name_algorithm(Random& random, prog::Arg& structure);

}  // namespace sluice::mutation
