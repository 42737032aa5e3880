// Structs to and from the JSON that reports and the slower kinds carry. Slow to compile: keep it
// out of headers.
#pragma once

#include <boost/describe.hpp>
#include <boost/json.hpp>
#include <boost/mp11/algorithm.hpp>
#include <string>
#include <string_view>

#include "sluice/data.hpp"

namespace sluice {

// Strings may hold any bytes, as console text does. Throws on a syntax error.
boost::json::value parse_json(std::string_view text);

// For the text of a file that a person wrote. Throws UsageError with `file`, the line and the
// column.
boost::json::value parse_json_file(std::string text, std::string_view file,
                                   const boost::json::parse_options& options);

// Reads a value into `out`. Structs are described with BOOST_DESCRIBE_STRUCT; an unknown member
// is skipped and a missing one keeps its default, so that both sides can grow.
template <class T>
void read_json(const boost::json::value& json, T& out) {
  if constexpr (boost::describe::has_describe_members<T>::value) {
    using Members = boost::describe::describe_members<T, boost::describe::mod_public>;
    boost::mp11::mp_for_each<Members>([&](auto member) {
      if (const auto* value = json.as_object().if_contains(member.name)) {
        read_json(*value, out.*member.pointer);
      }
    });
  } else if constexpr (requires { typename T::mapped_type; }) {
    for (const auto& [key, value] : json.as_object()) {
      read_json(value, out[std::string(key)]);
    }
  } else if constexpr (requires { out.emplace_back(); }) {
    out.clear();
    for (const auto& value : json.as_array()) {
      read_json(value, out.emplace_back());
    }
  } else {
    out = boost::json::value_to<T>(json);
  }
}

template <class T>
T from_json(std::string_view text) {
  T out{};
  read_json(parse_json(text), out);
  return out;
}

template <class T>
std::string to_json(const T& value) {
  return boost::json::serialize(boost::json::value_from(value));
}

}  // namespace sluice
