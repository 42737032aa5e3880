// Programs as standalone C. It is made from the encoded program and from the text of the agent's
// own guest library, so it makes the same calls with the same bytes.
#pragma once

#include <string>
#include <string_view>

#include "sluice/csource/options.hpp"

namespace sluice::csource {

// The C exits 0 when it has run, and 2, with the reason, if it could not set up what it needs.
// Throws UsageError for a pseudo-call that Sluice does not have.
std::string to_c(const prog::Program& program, const Options& options);

// The bytes of a static executable, for exec.binary/1: never run it on the host. This blocks while
// the host's gcc runs. Throws UsageError if there is no gcc, or with what gcc said of the source.
std::string compile(std::string_view source);

}  // namespace sluice::csource
