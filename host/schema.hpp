// Checks options and parameters against their schemas (docs/writing-plugins.md).
#pragma once

#include <boost/json.hpp>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace sluice::host {

namespace json = boost::json;

// Where a value came from: how an error names it, and what its paths are relative to.
struct Origin {
  std::string place;
  std::filesystem::path folder;

  Origin below(std::string_view key) const;
  // Throws UsageError.
  [[noreturn]] void reject(std::string_view problem) const;
};

// The value with absolute paths and nested defaults. Rejects one that does not fit.
json::value conform(json::value value, const json::object& schema, const Origin& origin);

// Rejects a schema that is not itself well formed.
void check_schema(const json::value& schema, const Origin& origin);

// Schemas by name, written as JSON, as the schema of an object that holds them.
json::object object_schema(std::string_view properties);

[[noreturn]] void reject_unknown_key(std::string_view key, const std::vector<std::string>& known,
                                     const Origin& origin);

// Members that are absent read as false or empty.
bool flag_of(const json::object& object, std::string_view key);
std::string text_of(const json::object& object, std::string_view key);
std::vector<std::string> texts_of(const json::object& object, std::string_view key);

template <class Map>
std::vector<std::string> keys_of(const Map& map) {
  std::vector<std::string> keys;
  keys.reserve(map.size());
  for (const auto& [key, value] : map) {
    keys.emplace_back(key);
  }
  return keys;
}

}  // namespace sluice::host
