#pragma once

#include <string>

namespace sluice::crashes {

// A short ASCII title without what changes from one occurrence to the next.
std::string stable_title(std::string title);

}  // namespace sluice::crashes
