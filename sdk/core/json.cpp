#include "sluice/json.hpp"

namespace sluice {

boost::json::value parse_json(std::string_view text) {
  boost::json::parse_options options;
  options.allow_invalid_utf8 = true;
  return boost::json::parse(text, {}, options);
}

}  // namespace sluice
