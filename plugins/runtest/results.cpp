#include "results.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <boost/json/array.hpp>
#include <boost/json/object.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

namespace sluice::runtest {
namespace {

size_t count_with(std::span<const TestResult> results, std::string_view status) {
  return std::ranges::count(results, status, &TestResult::status);
}

// Names come from the user and reasons from the guest. Control characters, and bytes that do not
// have the shape of UTF-8, become '?'.
std::string legible(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const auto first = static_cast<uint8_t>(text[0]);
    const size_t size = std::max(1, std::countl_one(first));
    const auto continues = [](uint8_t byte) { return std::countl_one(byte) == 1; };
    const bool good = first < 0x80 ? first >= ' ' || first == '\n'
                                   : first >= 0xc2 && first <= 0xf4 && size <= text.size() &&
                                         std::ranges::all_of(text.substr(1, size - 1), continues);
    out += good ? text.substr(0, size) : "?";
    text.remove_prefix(good ? size : 1);
  }
  return out;
}

std::string xml_text(std::string_view text) {
  std::string out;
  for (const char c : legible(text)) {
    const bool special = std::string_view("<>&\"").find(c) != std::string_view::npos;
    out += special ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return out;
}

}  // namespace

void TestResult::add(const std::string& variant, const std::string& lines) {
  ++variants;
  if (const auto same = std::ranges::find(failures, lines, &Failure::lines);
      same != failures.end()) {
    same->variants += ", " + variant;
  } else if (!lines.empty()) {
    failures.push_back({lines, variant});
  }
}

std::string_view TestResult::status() const {
  return !failures.empty() ? "fail" : !skipped.empty() ? "skip" : "ok";
}

std::string TestResult::details() const {
  std::string out;
  for (const Failure& failure : failures) {
    out += fmt::format("{}    in {}\n", failure.lines, failure.variants);
  }
  return failures.empty() ? skipped : out;
}

std::string result_text(const TestResult& result) {
  if (result.status() == "ok") {
    return legible(fmt::format("ok    {} ({} variants)\n", result.name, result.variants));
  }
  return legible(result.status() == "skip"
                     ? fmt::format("skip  {}: {}\n", result.name, result.details())
                     : fmt::format("FAIL  {}\n{}", result.name, result.details()));
}

std::string totals_text(std::span<const TestResult> results) {
  return fmt::format("{} passed, {} failed, {} skipped\n", count_with(results, "ok"),
                     count_with(results, "fail"), count_with(results, "skip"));
}

std::string results_json(std::span<const TestResult> results) {
  boost::json::array list;
  for (const TestResult& result : results) {
    boost::json::object entry{{"name", legible(result.name)}, {"status", result.status()}};
    if (result.status() != "ok") {
      entry["reason"] = legible(result.details());
    }
    list.push_back(std::move(entry));
  }
  return boost::json::serialize(list);
}

std::string results_junit(std::span<const TestResult> results) {
  std::string out = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
      "<testsuite name=\"sluice\" tests=\"{}\" failures=\"{}\" errors=\"0\" skipped=\"{}\">\n",
      results.size(), count_with(results, "fail"), count_with(results, "skip"));
  for (const TestResult& result : results) {
    const std::string details = xml_text(result.details());
    out += fmt::format(R"(  <testcase classname="sluice" name="{}">)", xml_text(result.name));
    if (result.status() != "ok") {
      out += fmt::format(R"(<{0} message="{1}">{2}</{0}>)",
                         result.status() == "fail" ? "failure" : "skipped",
                         details.substr(0, details.find('\n')), details);
    }
    out += "</testcase>\n";
  }
  return out + "</testsuite>\n";
}

}  // namespace sluice::runtest
