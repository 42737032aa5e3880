#pragma once

#include <string>
#include <string_view>

namespace sluice::crashes {

// `text` with '?' for each byte that is not printable ASCII, a tab or a newline.
std::string printable(std::string_view text);

// A short ASCII title without what changes from one occurrence to the next.
std::string stable_title(std::string title);

}  // namespace sluice::crashes
