// Installed pipelines on simulated machines (tests/simulator).
#pragma once

#include <string>
#include <vector>

#include "tests/support/places.hpp"

namespace sluice::testing {

// The arguments that run `pipeline`, such as "fuzz.json", with vm-sim for a backend and no kernel.
// `vm_options` are further members of that component. The workdir is `folder` / "work".
std::vector<std::string> on_simulator(const TempDir& folder, const std::string& pipeline,
                                      const std::string& vm_options,
                                      const std::vector<std::string>& flags);

}  // namespace sluice::testing
