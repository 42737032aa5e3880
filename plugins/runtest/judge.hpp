// Comparing what happened with what a test expects.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sluice/csource/suite.hpp"
#include "sluice/exec.hpp"
#include "variants.hpp"

namespace sluice::runtest {

// Each function gives a line for each difference, or nothing.
class Judge {
 public:
  explicit Judge(const Test& test) : test_(&test), output_(test.output) {}

  std::string agent_run(const Variant& variant, const Execution& execution);
  std::string compiled_runs(const Variant& variant, std::span<const csource::SuiteRun> runs);

 private:
  std::string difference(size_t call, std::string_view actual) const;
  std::string compare_output(std::string_view output);

  const Test* test_;
  std::optional<std::string> output_;  // As the test gives it, or else of the first variant.
};

}  // namespace sluice::runtest
