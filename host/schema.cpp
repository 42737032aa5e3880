#include "host/schema.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sluice/error.hpp"
#include "sluice/options.hpp"

namespace sluice::host {
namespace {

bool has_type(const json::value& value, std::string_view type) {
  if (value.is_number()) {
    return type == "number" || (type == "integer" && value.is_int64());
  }
  return value.is_bool() ? type == "boolean" : type == json::to_string(value.kind());
}

bool lists(const json::object& schema, std::string_view key, const json::value& value) {
  const json::value* list = schema.if_contains(key);
  return list != nullptr && std::ranges::count(list->as_array(), value) > 0;
}

void check_range(double amount, const json::object& schema, std::string_view unit,
                 const Origin& origin) {
  if (const auto* low = schema.if_contains("minimum"); low && amount < low->to_number<double>()) {
    origin.reject(
        fmt::format("{}{} is too few; give at least {}", amount, unit, low->to_number<double>()));
  }
  if (const auto* high = schema.if_contains("maximum");
      high && amount > high->to_number<double>()) {
    origin.reject(
        fmt::format("{}{} is too many; give at most {}", amount, unit, high->to_number<double>()));
  }
}

json::value conform_string(const std::string& text, const std::string& format,
                           const Origin& origin) {
  if (format == "duration") {
    try {
      parse_duration(text);
    } catch (const UsageError& error) {
      origin.reject(error.what());
    }
  } else if (format.ends_with("path")) {
    if (text.empty()) {
      origin.reject("the path is empty; name a file or folder");
    }
    const std::filesystem::path given = origin.folder / text;
    std::error_code error;
    if (format == "existing-path" && !exists(given, error)) {
      origin.reject(fmt::format("{}: {}; check the path", given.string(),
                                error ? error.message() : "no such file or folder"));
    }
    // A link to a file stays as it was given: its name may matter, or it may lead to a pipe.
    const auto resolved = weakly_canonical(given, error);
    const bool keep = error || (is_symlink(given) && !is_directory(given));
    return json::string(keep ? given.native() : resolved.native());
  }
  return json::string(text);
}

void conform_members(json::object& object, const json::object& properties, const Origin& origin) {
  for (auto& [key, member] : object) {
    if (!properties.contains(key)) {
      reject_unknown_key(key, keys_of(properties), origin.below(key));
    }
    member = conform(std::move(member), properties.at(key).as_object(), origin.below(key));
  }
  for (const auto& [key, schema] : properties) {
    if (const auto* fallback = schema.as_object().if_contains("default")) {
      object.emplace(key, *fallback);
    }
    if (flag_of(schema.as_object(), "required") && !object.contains(key)) {
      origin.reject(fmt::format("'{}' is missing; add it", std::string_view(key)));
    }
  }
}

}  // namespace

Origin Origin::below(std::string_view key) const {
  return {fmt::format("{}{}{}", place, place.ends_with(':') ? " " : ".", key), folder};
}

void Origin::reject(std::string_view problem) const {
  throw UsageError(fmt::format("{}{} {}", place, place.ends_with(':') ? "" : ":", problem));
}

json::value conform(json::value value, const json::object& schema, const Origin& origin) {
  const std::string type = text_of(schema, "type");
  if (!type.empty() && !has_type(value, type)) {
    origin.reject(fmt::format("{:.60} has the wrong type; give {} {}", json::serialize(value),
                              type.find_first_of("aio") == 0 ? "an" : "a", type));
  }
  if (schema.contains("enum") && !lists(schema, "enum", value)) {
    origin.reject(fmt::format("{:.60} is not a choice; use one of {}", json::serialize(value),
                              json::serialize(schema.at("enum"))));
  }
  if (value.is_number()) {
    check_range(value.to_number<double>(), schema, "", origin);
  } else if (value.is_string() && !lists(schema, "words", value)) {
    return conform_string(std::string(value.get_string()), text_of(schema, "format"), origin);
  } else if (value.is_array() && schema.contains("items")) {
    check_range(static_cast<double>(value.get_array().size()), schema, " given", origin);
    size_t index = 0;
    for (json::value& item : value.get_array()) {
      const bool flag = origin.place.find(':') == std::string::npos;
      const Origin place{flag ? origin.place : fmt::format("{}[{}]", origin.place, index++),
                         origin.folder};
      item = conform(std::move(item), schema.at("items").as_object(), place);
    }
  } else if (value.is_object() && schema.contains("properties")) {
    conform_members(value.get_object(), schema.at("properties").as_object(), origin);
  }
  return value;
}

void check_schema(const json::value& schema, const Origin& origin) {
  static const json::object kSchemaOfSchemas = object_schema(R"({
    "type": {"type": "string", "required": true,
             "enum": ["string", "integer", "number", "boolean", "array", "object"]},
    "help": {"type": "string"}, "default": {}, "required": {"type": "boolean"},
    "enum": {"type": "array"}, "minimum": {"type": "number"}, "maximum": {"type": "number"},
    "format": {"enum": ["path", "existing-path", "duration"]}, "words": {"type": "array"},
    "items": {"type": "object"}, "properties": {"type": "object"}, "positional": {"type": "boolean"}
  })");
  conform(schema, kSchemaOfSchemas, origin);
  if (const auto* items = schema.as_object().if_contains("items")) {
    check_schema(*items, origin.below("items"));
  }
  if (const auto* properties = schema.as_object().if_contains("properties")) {
    for (const auto& [key, property] : properties->as_object()) {
      check_schema(property, origin.below(key));
    }
  }
}

json::object object_schema(std::string_view properties) {
  return {{"type", "object"}, {"properties", json::parse(properties)}};
}

void reject_unknown_key(std::string_view key, const std::vector<std::string>& known,
                        const Origin& origin) {
  const std::string hint = did_you_mean(key, known);
  origin.reject("unknown key" +
                (hint.empty() ? fmt::format("; use one of: {}", fmt::join(known, ", ")) : hint));
}

bool flag_of(const json::object& object, std::string_view key) {
  const json::value* found = object.if_contains(key);
  return found != nullptr && *found == true;
}

std::string text_of(const json::object& object, std::string_view key) {
  const json::value* found = object.if_contains(key);
  return found != nullptr && found->is_string() ? std::string(found->get_string()) : "";
}

std::vector<std::string> texts_of(const json::object& object, std::string_view key) {
  const json::value* found = object.if_contains(key);
  return found != nullptr ? json::value_to<std::vector<std::string>>(*found)
                          : std::vector<std::string>();
}

}  // namespace sluice::host
