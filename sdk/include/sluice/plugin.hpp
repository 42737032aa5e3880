// Turns C++ classes into a plugin.
//
//   class Echo final : public sluice::Executor {      // A Source, an Executor, both or neither.
//    public:
//     static constexpr const char* manifest = R"({"name": "echo", ...})";
//     struct Settings {                               // Optional. Made at start, to validate.
//       Settings(sluice::Context&, const sluice::Options&);
//     };
//     Echo(sluice::Context&, Settings, std::string_view input);  // `input` is optional.
//     void stop();                                    // Optional. Last words before destruction.
//   };
//   SLUICE_PLUGIN(sluice::factory<Echo>())
//
// A class without Settings is given the Options in their place.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <type_traits>

#include "sluice/abi/plugin.h"
#include "sluice/context.hpp"
#include "sluice/options.hpp"

namespace sluice {

namespace detail {

// What does not depend on the component's type.
class Instance {
 public:
  explicit Instance(const sluice_host* host) : context_(host) {}
  virtual ~Instance() = default;

  static bool prepare(std::unique_ptr<Instance> instance, sluice_text options, void** self);
  static bool construct(void* self, sluice_text input, sluice_endpoints* out);
  static void destroy(void* self);

 protected:
  Context context_;
  Source* source_ = nullptr;
  Executor* executor_ = nullptr;

 private:
  virtual void read(const Options& options) = 0;
  virtual void build(std::string_view input) = 0;
  virtual void stop() = 0;
};

template <class T>
struct SettingsOf {
  using Type = Options;
  static Type make(Context& /*context*/, const Options& options) { return options; }
};

template <class T>
  requires requires { typename T::Settings; }
struct SettingsOf<T> {
  using Type = typename T::Settings;
  static Type make(Context& context, const Options& options) { return Type(context, options); }
};

template <class T>
class InstanceOf final : public Instance {
 public:
  using Instance::Instance;

 private:
  using Settings = typename SettingsOf<T>::Type;

  void read(const Options& options) override {
    settings_.emplace(SettingsOf<T>::make(context_, options));
  }

  void build(std::string_view input) override {
    if constexpr (std::is_constructible_v<T, Context&, Settings, std::string_view>) {
      component_ = std::make_unique<T>(context_, std::move(*settings_), input);
    } else {
      component_ = std::make_unique<T>(context_, std::move(*settings_));
    }
    if constexpr (std::is_base_of_v<Source, T>) {
      source_ = component_.get();
    }
    if constexpr (std::is_base_of_v<Executor, T>) {
      executor_ = component_.get();
    }
  }

  void stop() override {
    if constexpr (requires { component_->stop(); }) {
      if (component_) {
        component_->stop();
      }
    }
  }

  std::optional<Settings> settings_;
  std::unique_ptr<T> component_;
};

}  // namespace detail

template <class T>
const sluice_factory* factory() {
  auto prepare = [](const sluice_host* host, sluice_text options, void** self) {
    return detail::Instance::prepare(std::make_unique<detail::InstanceOf<T>>(host), options, self);
  };
  static const sluice_factory table{sizeof(sluice_factory), T::manifest, prepare,
                                    &detail::Instance::construct, &detail::Instance::destroy};
  return &table;
}

}  // namespace sluice

// Defines the entry point, from a list of factories.
#define SLUICE_PLUGIN(...)                                                                         \
  const sluice_plugin* sluice_plugin_entry() {                                                     \
    static const std::array factories{__VA_ARGS__};                                                \
    static const sluice_plugin plugin{sizeof(sluice_plugin), SLUICE_ABI_VERSION, factories.size(), \
                                      factories.data()};                                           \
    return &plugin;                                                                                \
  }
