#pragma once

#include <gmock/gmock.h>

#include "sluice/check_report.hpp"
#include "sluice/json.hpp"
#include "tests/support/places.hpp"
#include "tests/support/process.hpp"

namespace sluice::testing {

inline std::string probe_descriptions() { return source_dir() / "tests/checker/descriptions"; }

// The summary shares these keys with the report.
inline CheckReport report_in(const Finished& check) { return from_json<CheckReport>(check.out); }

}  // namespace sluice::testing
