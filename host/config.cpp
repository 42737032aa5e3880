#include "host/config.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "sluice/error.hpp"
#include "sluice/file.hpp"

namespace sluice::host {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxFileSize = 1 << 20;
constexpr size_t kMaxFiles = 64;
constexpr size_t kMaxSections = 256;

json::value parse_file(const fs::path& file) {
  // The newline ends a comment on the last line.
  const std::string text = read_text_file(file, kMaxFileSize) + "\n";
  json::parse_options options;
  options.allow_comments = true;
  options.allow_trailing_commas = true;
  json::parser parser({}, options);
  json::error_code error;
  const std::string_view read(text.data(), std::min(parser.write(text, error), text.size() - 1));
  if (error) {
    throw UsageError(fmt::format("{}:{}:{}: {}; correct the JSON there", file.string(),
                                 std::ranges::count(read, '\n') + 1, read.size() - read.rfind('\n'),
                                 error.message()));
  }
  return parser.release();
}

// A null that removes nothing may be a typo, so it stays until its name has been checked.
void set_key(Section& section, const std::string& key, Setting setting) {
  if (section.keys.erase(key) == 0 || !setting.value.is_null()) {
    section.keys.emplace(key, std::move(setting));
  }
}

std::vector<Section>::iterator find_section(std::vector<Section>& sections, const std::string& name,
                                            const Origin& origin) {
  const auto found = std::ranges::find(sections, name, &Section::name);
  if (found == sections.end()) {
    std::vector<std::string> names;
    std::ranges::transform(sections, std::back_inserter(names), &Section::name);
    reject_unknown_key(name, names, origin);
  }
  return found;
}

void merge_sections(std::vector<Section>& sections, const json::value& stated,
                    const Origin& origin) {
  for (const auto& [name, body] : stated.as_object()) {
    const Origin place = origin.below(name);
    if (body.is_null()) {
      sections.erase(find_section(sections, name, place));
      continue;
    }
    conform(body, {{"type", "object"}}, place);
    auto section = std::ranges::find(sections, std::string(name), &Section::name);
    if (section == sections.end()) {
      section = sections.insert(section, {name, place, {}});
    }
    if (sections.size() > kMaxSections) {
      place.reject(fmt::format("past the limit of {}; split the pipeline", kMaxSections));
    }
    const auto* type = body.get_object().if_contains("type");
    if (type != nullptr && section->keys.contains("type") && section->keys["type"].value != *type) {
      *section = {name, place, {}};
    }
    for (const auto& [key, value] : body.get_object()) {
      set_key(*section, key, {value, place.below(key)});
    }
  }
}

class Reader {
 public:
  explicit Reader(const fs::path& installed) : installed_(weakly_canonical(installed)) {}

  void read(const fs::path& file) {
    static const json::object kSchema = object_schema(R"({
      "description": {"type": "string"},
      "include": {"type": "array", "items": {"type": "string"}},
      "parameters": {"type": "object", "default": {}},
      "components": {"type": "object", "default": {}},
      "plugin_path": {"type": "array", "items": {"type": "string", "format": "existing-path"}},
      "duration": {"type": "string"}
    })");
    json::value parsed = parse_file(file);
    const fs::path folder = weakly_canonical(absolute(file).parent_path());
    // Nobody means a path in an installed pipeline to lead into the installation.
    const bool is_installed = !folder.lexically_relative(installed_).string().starts_with("..");
    const Origin origin{file.string() + ":", is_installed ? fs::current_path() : folder};
    const json::object stated = conform(std::move(parsed), kSchema, origin).as_object();

    open_.push_back(folder / file.filename());
    for (const std::string& name : texts_of(stated, "include")) {
      read(find_include(name, folder, origin.below("include")));
    }
    open_.pop_back();

    if (stated.contains("description")) {
      config_.description = text_of(stated, "description");
    }
    if (stated.contains("duration")) {
      config_.duration = {stated.at("duration"), origin.below("duration")};
    }
    const auto folders = texts_of(stated, "plugin_path");
    config_.plugin_path.insert(config_.plugin_path.begin(), folders.begin(), folders.end());
    merge_sections(config_.parameters, stated.at("parameters"), origin.below("parameters"));
    merge_sections(config_.components, stated.at("components"), origin.below("components"));
  }

  Config take() { return std::move(config_); }

 private:
  fs::path find_include(const std::string& name, const fs::path& folder, const Origin& origin) {
    if (++files_ > kMaxFiles) {
      origin.reject(fmt::format("past the limit of {} files; merge some", kMaxFiles));
    }
    bool cycle = false;
    for (const fs::path& base : {folder, installed_}) {
      // A user's fuzz.json may build on the installed file of that name.
      fs::path file = weakly_canonical(base / name);
      const bool open = std::ranges::count(open_, file) > 0;
      if (!open && is_regular_file(file)) {
        return file;
      }
      cycle = cycle || open;
    }
    origin.reject(cycle ? fmt::format("'{}' includes itself; break the cycle", name)
                        : fmt::format("there is no '{}' beside this file or in {}; check the name",
                                      name, installed_.string()));
  }

  fs::path installed_;
  std::vector<fs::path> open_;
  size_t files_ = 0;
  Config config_;
};

}  // namespace

json::object Section::values() const {
  json::object object;
  for (const auto& [key, setting] : keys) {
    if (!setting.value.is_null()) {
      object[key] = setting.value;
    }
  }
  return object;
}

Config read_config(const fs::path& file, const fs::path& installed) {
  Reader reader(installed);
  reader.read(file);
  Config config = reader.take();
  for (const Section& parameter : config.parameters) {
    check_schema(parameter.values(), parameter.origin);
  }
  if (config.components.empty()) {
    throw UsageError(file.string() + ": there are no components; add some, or include a pipeline");
  }
  return config;
}

json::value json_or_string(const std::string& text) {
  json::error_code error;
  json::value value = json::parse(text, error);
  return error ? json::string(text) : std::move(value);
}

void apply_assignment(Config& config, const std::string& assignment) {
  const size_t equals = assignment.find('=');
  const Origin origin{"--set " + assignment.substr(0, equals), fs::current_path()};
  std::vector<std::string> path;
  for (const auto part : std::views::split(std::string_view(assignment).substr(0, equals), '.')) {
    path.emplace_back(part.begin(), part.end());
  }
  if (equals == std::string::npos || path.size() < 2) {
    origin.reject("not an assignment; write component.key=value");
  }
  const auto component = find_section(config.components, path[0], origin);
  json::value whole = component->values()[path[1]];
  json::value* target = &whole;
  for (const std::string& key : path | std::views::drop(2)) {
    target = &(target->is_object() ? target->get_object() : target->emplace_object())[key];
  }
  *target = json_or_string(assignment.substr(equals + 1));
  set_key(*component, path[1], {whole, origin});
}

}  // namespace sluice::host
