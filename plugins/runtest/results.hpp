// What became of the tests, for people, --json and CI systems.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace sluice::runtest {

struct TestResult {
  struct Failure {
    std::string lines;
    std::string variants;  // All that failed in just this way.
  };

  std::string name;
  size_t variants = 0;  // That ran.
  std::vector<Failure> failures;
  std::string skipped;  // Why it did not run, or not to its end.

  // `lines` is empty for a variant that passed.
  void add(const std::string& variant, const std::string& lines);
  // "ok", "fail" or "skip".
  std::string_view status() const;
  std::string details() const;
};

std::string result_text(const TestResult& result);
std::string totals_text(std::span<const TestResult> results);
std::string results_json(std::span<const TestResult> results);
std::string results_junit(std::span<const TestResult> results);

}  // namespace sluice::runtest
