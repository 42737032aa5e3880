#pragma once

#include "sluice/context.hpp"
#include "sluice/options.hpp"

namespace sluice::corpus {

class Explain {
 public:
  static constexpr const char* manifest = R"({
    "name": "explain",
    "summary": "Tells why a call is, or is not, being fuzzed",
    "options": {
      "call": {"type": "string", "required": true,
               "help": "A name, a base name, or a prefix with *"},
      "workdir": {"type": "string", "format": "path", "required": true,
                  "help": "Of a stopped or running campaign"}
    }
  })";

  Explain(Context& context, const Options& options);
};

}  // namespace sluice::corpus
