#include "host/loader.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <boost/dll/shared_library.hpp>

#include "sluice/error.hpp"

namespace sluice::host {
namespace {

const sluice_plugin* enter(const std::filesystem::path& file, const Origin& origin) {
  namespace mode = boost::dll::load_mode;
  constexpr const char* kEntry = "sluice_plugin_entry";
  try {
    const boost::dll::shared_library library(
        absolute(file).string(),
        mode::rtld_now | mode::rtld_local | static_cast<mode::type>(RTLD_NODELETE));
    if (!library.has(kEntry)) {
      origin.reject(fmt::format("it does not export {}; build it with sluice_add_plugin", kEntry));
    }
    return library.get<const sluice_plugin*()>(kEntry)();
  } catch (const boost::system::system_error& error) {
    origin.reject(fmt::format("{}; rebuild it, or install what it needs", error.what()));
  }
}

json::object read_manifest(const sluice_factory& factory, const Origin& origin) {
  static const json::object kManifest = object_schema(R"({
    "name": {"type": "string", "required": true}, "summary": {"type": "string"},
    "source": {"type": "array", "items": {"type": "string"}},
    "executor": {"type": "array", "items": {"type": "string"}},
    "links": {"type": "object", "default": {}}, "options": {"type": "object", "default": {}}
  })");
  static const json::object kLink = object_schema(R"({
    "role": {"enum": ["source", "executor"], "required": true}, "help": {"type": "string"},
    "kinds": {"type": "array", "items": {"type": "string"}}, "many": {"type": "boolean"},
    "optional": {"type": "boolean"}, "deferred": {"type": "boolean"}
  })");
  json::error_code error;
  const json::value parsed = json::parse(factory.manifest, error);
  if (error) {
    origin.reject(error.message() + "; correct the plugin's JSON");
  }
  json::object manifest = conform(parsed, kManifest, origin).as_object();
  for (const auto& [name, link] : manifest.at("links").as_object()) {
    conform(link, kLink, origin.below("links").below(name));
  }
  for (const auto& [name, option] : manifest.at("options").as_object()) {
    check_schema(option, origin.below("options").below(name));
  }
  return manifest;
}

}  // namespace

std::map<std::string, std::filesystem::path> Loader::available() const {
  std::map<std::string, std::filesystem::path> files;
  for (const auto& folder : folders_) {
    std::error_code absent;
    for (const auto& entry : std::filesystem::directory_iterator(folder, absent)) {
      if (entry.path().extension() == ".so") {
        files.emplace(entry.path().stem(), entry.path());
      }
    }
  }
  return files;
}

const std::vector<Type>& Loader::add(const std::string& name, const sluice_plugin* plugin,
                                     const Origin& origin) {
  const uint32_t version = plugin != nullptr ? plugin->abi_version : 0;
  if (version != SLUICE_ABI_VERSION) {
    origin.reject(fmt::format(
        "built for ABI version {}, and this Sluice has version {}; rebuild it with this SDK",
        version, SLUICE_ABI_VERSION));
  }
  std::vector<Type> types;
  for (const sluice_factory* factory : std::span(plugin->factories, plugin->factory_count)) {
    if (factory->size < sizeof(sluice_factory)) {
      origin.reject("a factory's `size` is too small; set it to sizeof(sluice_factory)");
    }
    json::object manifest = read_manifest(*factory, origin.below("manifest"));
    const std::string own_name = text_of(manifest, "name");
    types.push_back({own_name == name ? name : fmt::format("{}/{}", name, own_name), factory,
                     std::move(manifest)});
  }
  return plugins_[name] = std::move(types);
}

const std::vector<Type>& Loader::plugin(const std::string& name, const Origin& origin) {
  if (const auto loaded = plugins_.find(name); loaded != plugins_.end()) {
    return loaded->second;
  }
  const auto files = available();
  if (!files.contains(name)) {
    const std::string hint = did_you_mean(name, keys_of(files));
    origin.reject(
        fmt::format("there is no plugin {}.so{}", name,
                    hint.empty() ? "; add its folder to plugin_path or SLUICE_PLUGIN_PATH" : hint));
  }
  const Origin file{fmt::format("{}: {}:", origin.place, files.at(name).string()), {}};
  return add(name, enter(files.at(name), file), file);
}

const Type& Loader::type(const std::string& name, const Origin& origin) {
  std::vector<std::string> names;
  for (const Type& type : plugin(name.substr(0, name.find('/')), origin)) {
    if (type.name == name) {
      return type;
    }
    names.push_back(type.name);
  }
  origin.reject(
      fmt::format("there is no component '{}'; its plugin has {}", name, fmt::join(names, ", ")));
}

}  // namespace sluice::host
