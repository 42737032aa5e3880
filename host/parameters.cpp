#include "host/parameters.hpp"

#include <fmt/core.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <cstdlib>

#include "sluice/error.hpp"

namespace sluice::host {
namespace {

// Null stands for a parameter without a value.
using Values = std::map<std::string, Setting>;

json::value from_word(const std::string& word, const json::object& schema) {
  return text_of(schema, "type") == "string" ? json::string(word) : json_or_string(word);
}

Setting value_of(const Section& parameter, const Arguments& arguments) {
  const json::object schema = parameter.values();
  Setting setting{{}, {spelling(parameter), std::filesystem::current_path()}};
  const auto given = arguments.find(parameter.name);
  if (given == arguments.end() || given->second.empty()) {
    if (schema.contains("default")) {
      setting = parameter.keys.at("default");
    } else if (flag_of(schema, "required")) {
      setting.origin.reject("required, but not given. " + text_of(schema, "help"));
    } else {
      return setting;
    }
  } else if (const auto* items = schema.if_contains("items")) {
    json::array& list = setting.value.emplace_array();
    for (const std::string& word : given->second) {
      list.push_back(from_word(word, items->as_object()));
    }
  } else {
    setting.value = from_word(given->second.back(), schema);
  }
  setting.value = conform(setting.value, schema, setting.origin);
  return setting;
}

// Looks up "name" or "name[index]".
Setting look_up(const std::string& reference, const Values& values, const Origin& origin) {
  const size_t bracket = reference.find('[');
  const std::string name = reference.substr(0, bracket);
  if (!values.contains(name)) {
    origin.reject(
        fmt::format("there is no parameter '{}'{}", name, did_you_mean(name, keys_of(values))));
  }
  Setting found = values.at(name);
  if (bracket != std::string::npos) {
    const json::array* list = found.value.if_array();
    const size_t index = std::strtoul(&reference[bracket + 1], nullptr, 10);
    found.value =
        list != nullptr && index < list->size() ? json::value((*list)[index]) : json::value();
  }
  return found;
}

void substitute_text(Setting& setting, const Values& values) {
  std::string text(setting.value.get_string());
  for (size_t at = 0; (at = text.find("${", at)) != std::string::npos;) {
    if (at > 0 && text[at - 1] == '$') {
      text.erase(at, 1);
      continue;
    }
    const size_t close = text.find('}', at);
    if (close == std::string::npos) {
      setting.origin.reject(
          "'${' is not closed; write ${name}, or $${ for the characters themselves");
    }
    const Setting found = look_up(text.substr(at + 2, close - at - 2), values, setting.origin);
    if (found.value.is_null() || close - at + 1 == setting.value.get_string().size()) {
      setting = found;
      return;
    }
    const std::string word = found.value.is_string() ? std::string(found.value.get_string())
                                                     : json::serialize(found.value);
    text.replace(at, close - at + 1, word);
    at += word.size();
  }
  setting.value = text;
}

// Leaves out the items and members that have no value.
void substitute(Setting& setting, const Values& values) {
  const auto substituted = [&](const json::value& part) {
    Setting inner{part, setting.origin};
    substitute(inner, values);
    return inner.value;
  };
  if (setting.value.is_string()) {
    substitute_text(setting, values);
  } else if (json::array* list = setting.value.if_array()) {
    for (const json::value& item : std::exchange(*list, {})) {
      json::value value = substituted(item);
      if (item.is_string() && value.is_array()) {
        list->insert(list->end(), value.get_array().begin(), value.get_array().end());
      } else if (!value.is_null()) {
        list->push_back(std::move(value));
      }
    }
  } else if (json::object* object = setting.value.if_object()) {
    for (const auto& [key, member] : std::exchange(*object, {})) {
      if (json::value value = substituted(member); !value.is_null()) {
        object->emplace(key, std::move(value));
      }
    }
  }
}

}  // namespace

std::string spelling(const Section& parameter) {
  return flag_of(parameter.values(), "positional") ? boost::to_upper_copy(parameter.name)
                                                   : "--" + parameter.name;
}

void set_aside_idle_parameters(Config& config) {
  std::string text = config.duration ? json::serialize(config.duration->value) : "";
  for (const Section& component : config.components) {
    text += json::serialize(component.values());
  }
  for (Section& parameter : std::exchange(config.parameters, {})) {
    const auto used = [&](char after) {
      return text.find("${" + parameter.name + after) != std::string::npos;
    };
    (used('}') || used('[') ? config.parameters : config.idle_parameters)
        .push_back(std::move(parameter));
  }
}

void bind_parameters(Config& config, const Arguments& arguments) {
  Values values;
  for (const Section& parameter : config.parameters) {
    values[parameter.name] = value_of(parameter, arguments);
  }
  for (Section& component : config.components) {
    for (auto& [key, setting] : component.keys) {
      substitute(setting, values);
    }
  }
  if (config.duration) {
    substitute(*config.duration, values);
    if (config.duration->value.is_null()) {
      config.duration.reset();
    }
  }
}

}  // namespace sluice::host
