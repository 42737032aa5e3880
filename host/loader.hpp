// Finds plugins, loads them, and reads their manifests.
#pragma once

#include <map>

#include "host/schema.hpp"
#include "sluice/abi/plugin.h"

namespace sluice::host {

// A kind of component that a plugin can make.
struct Type {
  std::string name;  // As a pipeline writes it.
  const sluice_factory* factory = nullptr;
  json::object manifest;

  const json::object& links() const { return manifest.at("links").as_object(); }
  const json::object& options() const { return manifest.at("options").as_object(); }
  bool is(std::string_view role) const { return manifest.contains(role); }
};

// A plugin is never unloaded: what it made may outlive any owner that we could name.
class Loader {
 public:
  explicit Loader(std::vector<std::filesystem::path> folders) : folders_(std::move(folders)) {}

  // These reject at `origin`.
  const Type& type(const std::string& name, const Origin& origin);
  const std::vector<Type>& plugin(const std::string& name, const Origin& origin);
  const std::vector<Type>& add(const std::string& name, const sluice_plugin* plugin,
                               const Origin& origin);

  // Name to file; the first folder that has one wins.
  std::map<std::string, std::filesystem::path> available() const;

 private:
  std::vector<std::filesystem::path> folders_;
  std::map<std::string, std::vector<Type>> plugins_;
};

}  // namespace sluice::host
