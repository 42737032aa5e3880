// A component's options, after the host has checked them against its schema.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace boost::json {
class value;
}

namespace sluice {

// Reading an option that is absent gives zero or empty: the schema's defaults are filled in.
class Options {
 public:
  explicit Options(std::string_view json);

  bool has(std::string_view key) const;
  bool flag(std::string_view key) const;
  int64_t integer(std::string_view key) const;
  double number(std::string_view key) const;
  std::string text(std::string_view key) const;
  std::vector<std::string> texts(std::string_view key) const;
  std::vector<int64_t> integers(std::string_view key) const;
  std::vector<double> numbers(std::string_view key) const;
  // For a string of format "duration".
  std::chrono::milliseconds duration(std::string_view key) const;

  // For nested options; see json.hpp.
  const boost::json::value& json() const { return *value_; }

 private:
  template <class T>
  T get(std::string_view key) const;

  std::shared_ptr<const boost::json::value> value_;
};

// Reads "250ms", "90s", "10m", "2h", "3d" or "1h30m". Throws UsageError.
std::chrono::milliseconds parse_duration(std::string_view text);

}  // namespace sluice
