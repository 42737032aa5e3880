// Regular expressions over console text, which is bytes and not UTF-8.
#pragma once

#include <re2/re2.h>

#include <string>
#include <string_view>

namespace sluice::crashes {

// An empty pattern matches nothing.
class Pattern {
 public:
  explicit Pattern(std::string_view source)
      : expression_(source.empty() ? "[^\\x00-\\xff]" : source, options()) {}

  const RE2& expression() const { return expression_; }
  bool occurs_in(std::string_view text) const { return RE2::PartialMatch(text, expression_); }
  bool begins(std::string_view text) const { return match(text, nullptr, 0); }
  // The first group, if the pattern has one and `text` begins with a match.
  std::string_view capture(std::string_view text) const {
    re2::StringPiece groups[2];
    if (!match(text, groups, 2) || groups[1].empty()) {
      return {};
    }
    return {groups[1].data(), groups[1].size()};
  }

  static RE2::Options options() {
    RE2::Options options(RE2::Latin1);
    options.set_log_errors(false);
    return options;
  }

 private:
  bool match(std::string_view text, re2::StringPiece* groups, int count) const {
    return expression_.Match(text, 0, text.size(), RE2::ANCHOR_START, groups, count);
  }

  RE2 expression_;
};

// A pattern that matches what any of `sources` does.
template <class Range>
std::string any_of(const Range& sources) {
  std::string joined;
  for (const auto& source : sources) {
    joined.append(joined.empty() ? "(?:" : "|(?:").append(source).append(")");
  }
  return joined;
}

}  // namespace sluice::crashes
