// A cursor in one line of program text. Each step skips the blanks after what it takes.
#pragma once

#include <string>
#include <string_view>

#include "sluice/prog/text.hpp"

namespace sluice::prog {

class Line {
 public:
  Line(std::string_view text, std::string_view file, size_t number, Strictness strictness);

  std::string_view rest() const { return rest_; }
  char peek() const { return rest_.empty() ? '\n' : rest_[0]; }
  bool accept(std::string_view token);
  void expect(std::string_view token);
  // May be empty.
  std::string_view word();
  uint64_t number();
  std::string literal();
  // Passes over one value of any form, up to the comma or bracket that ends it.
  void skip_value();

  // Calls `item()` for each of the values between commas, up to and with `close`.
  template <class F>
  void each_item(std::string_view close, F item) {
    while (!accept(close)) {
      item();
      if (!accept(",") && !rest_.starts_with(close)) {
        unexpected("',' or '" + std::string(close) + "'");
      }
    }
  }

  bool strict() const { return strictness_ == Strictness::strict; }
  // `at` is a part of the line.
  [[noreturn]] void fail(std::string_view at, std::string_view problem) const;
  [[noreturn]] void unexpected(std::string_view wanted) const;

 private:
  std::string_view take(size_t length);

  const char* start_;
  std::string_view rest_;
  std::string_view file_;
  size_t number_;
  Strictness strictness_;
};

}  // namespace sluice::prog
