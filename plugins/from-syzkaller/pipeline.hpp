// The pipeline that a conversion builds: changes to the installed fuzz.json.
#pragma once

#include <boost/json/value_from.hpp>

#include "plugins/from-syzkaller/keys.hpp"

namespace sluice::syzkaller {

class Pipeline {
 public:
  // These two do nothing with an empty optional. A parameter's value becomes its default, so that
  // the flag still works.
  template <class T>
  void parameter(std::string_view name, const T& value) {
    set(parameters_, name, "default", value);
  }
  template <class T>
  void option(std::string_view component, std::string_view name, const T& value) {
    set(components_, component, name, value);
  }
  // The option takes the value of the parameter.
  void bind(std::string_view component, std::string_view name, const std::string& parameter);
  void make_optional(std::string_view parameter) { set(parameters_, parameter, "required", false); }

  void drop(const std::string& key, std::string_view why);
  // Drops the keys that nothing has taken.
  void drop_rest(const Keys& keys);

  // "key: why" for each.
  const std::vector<std::string>& dropped() const { return dropped_; }
  std::string text() const;

 private:
  template <class T>
  static void set(json::object& in, std::string_view section, std::string_view key,
                  const T& value) {
    if constexpr (requires { value.has_value(); }) {
      if (value) {
        set(in, section, key, *value);
      }
    } else {
      member(in, section, key) = json::value_from(value);
    }
  }
  static json::value& member(json::object& in, std::string_view section, std::string_view key);

  json::object parameters_;
  json::object components_;
  json::object bindings_;
  std::vector<std::string> dropped_;
};

}  // namespace sluice::syzkaller
