// Finds plugins, loads them, and reads their manifests.
#pragma once

#include "host/schema.hpp"
#include "sluice/abi/plugin.h"

namespace sluice::host {

// A kind of component that a plugin can make.
struct Type {
  std::string name;  // As a pipeline writes it.
  const sluice_factory* factory = nullptr;
  json::value manifest;

  const json::object& links() const { return manifest.at("links").as_object(); }
  const json::object& options() const { return manifest.at("options").as_object(); }
  bool is(std::string_view role) const { return manifest.as_object().contains(role); }
  Names kinds(std::string_view role) const { return member<Names>(manifest, role); }
  bool is_queue() const { return kinds("executor") == Names{"*"}; }
};

// A plugin is never unloaded: what it made may outlive any owner that we could name.
class Loader {
 public:
  // Of plugins with one name, that in the first folder wins.
  explicit Loader(const Names& folders);

  // These reject at `origin`.
  const Type& type(const std::string& name, const Origin& origin);
  const std::vector<Type>& plugin(const std::string& name, const Origin& origin);
  void add(const std::string& name, const sluice_plugin* plugin, const Origin& origin);

  Names available() const { return keys_of(files_); }

 private:
  std::map<std::string, fs::path> files_;
  std::map<std::string, std::vector<Type>> plugins_;
};

}  // namespace sluice::host
