// The guest library (sdk/guest) as text.
#pragma once

#include <string>
#include <string_view>

namespace sluice::csource {

// The #includes and the definitions that `code` needs, each after those that it uses itself.
// Tables keep the rows of only those features and sandboxes that `code` names.
std::string library_for(std::string_view code);

}  // namespace sluice::csource
