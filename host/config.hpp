// A pipeline as its files state it, with includes merged (docs/pipelines.md).
#pragma once

#include <map>
#include <optional>

#include "host/schema.hpp"

namespace sluice::host {

struct Setting {
  json::value value;
  Origin origin;
};

// A component or a parameter. Each key remembers the file that set it. A null value is unset.
struct Section {
  std::string name;
  Origin origin;
  std::map<std::string, Setting> keys;

  json::object values() const;
};

struct Config {
  std::string description;
  std::vector<Section> parameters;
  std::vector<Section> idle_parameters;  // Nothing uses them; see set_aside_idle_parameters().
  std::vector<Section> components;
  std::vector<std::filesystem::path> plugin_path;
  std::optional<Setting> duration;
};

// `installed` is the folder of installed pipelines. Throws UsageError.
Config read_config(const std::filesystem::path& file, const std::filesystem::path& installed);

// Applies "component.key=value".
void apply_assignment(Config& config, const std::string& assignment);

// JSON if it parses, else a string.
json::value json_or_string(const std::string& text);

}  // namespace sluice::host
