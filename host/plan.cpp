#include "host/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "sluice/error.hpp"

namespace sluice::host {
namespace {

std::vector<std::string> read_link(const Section& section, const std::string& name,
                                   const json::object& link) {
  const auto stated = section.keys.find(name);
  if (stated == section.keys.end() || stated->second.value.is_null() ||
      stated->second.value == json::array()) {
    if (!flag_of(link, "optional")) {
      section.origin.reject(fmt::format("the link '{}' is missing; name a component for it. {}",
                                        name, text_of(link, "help")));
    }
    return {};
  }
  const auto& [value, origin] = stated->second;
  const json::object one{{"type", "string"}};
  if (flag_of(link, "many") && !value.is_string()) {
    return json::value_to<std::vector<std::string>>(
        conform(value, {{"type", "array"}, {"items", one}}, origin));
  }
  return {std::string(conform(value, one, origin).as_string())};
}

Node read_node(const Section& section, Loader& loader) {
  if (!section.keys.contains("type")) {
    section.origin.reject("'type' is missing; `sluice plugins` lists the types");
  }
  const Setting& type = section.keys.at("type");
  Node node{section};
  node.type = &loader.type(
      std::string(conform(type.value, {{"type", "string"}}, type.origin).as_string()), type.origin);
  const json::object& schemas = node.type->options();
  for (const auto& [key, setting] : section.keys) {
    if (schemas.contains(key) && !setting.value.is_null()) {
      node.options[key] = conform(setting.value, schemas.at(key).as_object(), setting.origin);
    } else if (key != "type" && !schemas.contains(key) && !node.type->links().contains(key)) {
      auto known = keys_of(schemas);
      std::ranges::copy(keys_of(node.type->links()), std::back_inserter(known));
      reject_unknown_key(key, known, setting.origin);
    }
  }
  for (const auto& [key, schema] : schemas) {
    if (const auto* fallback = schema.as_object().if_contains("default")) {
      node.options.emplace(key, *fallback);
    }
    const json::value* value = node.options.if_contains(key);
    if (flag_of(schema.as_object(), "required") && (value == nullptr || *value == json::array())) {
      section.origin.reject(fmt::format("'{}' is missing; add it. {}", std::string_view(key),
                                        text_of(schema.as_object(), "help")));
    }
  }
  for (const auto& [name, link] : node.type->links()) {
    node.links[name] = read_link(section, name, link.as_object());
  }
  return node;
}

class Graph {
 public:
  Graph(const Config& config, Loader& loader) {
    for (const Section& section : config.components) {
      nodes_.emplace(section.name, read_node(section, loader));
    }
    for (const Section& section : config.components) {
      visit(nodes_.at(section.name));
    }
    for (const Node& node : ordered_) {
      if (node.type->is("source") && !consumers_.contains(node.name())) {
        node.section.origin.reject(
            "nothing takes this Source's requests; link it, or remove it with null");
      }
      check_kinds(node);
    }
  }

  std::vector<Node> take() { return std::move(ordered_); }

 private:
  static const Origin& origin_of(const Node& node, const std::string& link) {
    return node.section.keys.at(link).origin;
  }

  void visit(const Node& node) {
    if (std::ranges::count(ordered_, node.name(), &Node::name) > 0) {
      return;
    }
    trail_.push_back(node.name());
    for (const auto& [link, targets] : node.links) {
      for (const std::string& target : targets) {
        check_link(node, link, target);
        visit(nodes_.at(target));
      }
    }
    trail_.pop_back();
    ordered_.push_back(node);
  }

  void check_link(const Node& node, const std::string& link, const std::string& target) {
    const Origin& origin = origin_of(node, link);
    if (!nodes_.contains(target)) {
      const std::string hint = did_you_mean(target, keys_of(nodes_));
      origin.reject(
          fmt::format("there is no component '{}'{}", target, hint.empty() ? "; add it" : hint));
    }
    if (const auto seen = std::ranges::find(trail_, target); seen != trail_.end()) {
      origin.reject(fmt::format("the links form a cycle, {} -> {}; remove one",
                                fmt::join(seen, trail_.end(), " -> "), target));
    }
    const std::string role = text_of(node.declared(link), "role");
    if (!nodes_.at(target).type->is(role)) {
      origin.reject(fmt::format("'{}' is no {}; link a component that is one", target, role));
    }
    if (role == "executor") {
      std::ranges::copy(texts_of(node.declared(link), "kinds"),
                        std::back_inserter(submitted_[target]));
    } else if (const auto [first, added] = consumers_.emplace(target, node.name()); !added) {
      origin.reject(
          fmt::format("'{}' already feeds '{}', and a Source has one consumer; add another", target,
                      first->second));
    }
  }

  // What may come out of a Source.
  std::vector<std::string> kinds_from(const Node& node) {
    auto kinds = texts_of(node.type->manifest, "source");
    if (texts_of(node.type->manifest, "executor") == std::vector<std::string>{"*"}) {
      std::ranges::copy(submitted_[node.name()], std::back_inserter(kinds));
    }
    for (const auto& [link, targets] : node.links) {
      if (node.draws_from(link) && !node.declared(link).contains("kinds")) {
        for (const std::string& target : targets) {
          std::ranges::copy(kinds_from(nodes_.at(target)), std::back_inserter(kinds));
        }
      }
    }
    return kinds;
  }

  void check_kinds(const Node& node) {
    for (const auto& [link, targets] : node.links) {
      const auto declared = texts_of(node.declared(link), "kinds");
      const bool draws = node.draws_from(link);
      for (const std::string& target : declared.empty() ? std::vector<std::string>() : targets) {
        const Node& other = nodes_.at(target);
        const auto served = draws ? declared : texts_of(other.type->manifest, "executor");
        for (const std::string& kind : draws ? kinds_from(other) : declared) {
          if (std::ranges::count(served, kind) + std::ranges::count(served, "*") == 0) {
            origin_of(node, link)
                .reject(fmt::format(
                    "'{}' would get {} requests, and serves only {}; link another component",
                    draws ? node.name() : target, kind, fmt::join(served, ", ")));
          }
        }
      }
    }
  }

  std::map<std::string, Node> nodes_;
  std::vector<Node> ordered_;
  std::vector<std::string> trail_;
  std::map<std::string, std::string> consumers_;
  std::map<std::string, std::vector<std::string>> submitted_;
};

}  // namespace

std::vector<Node> make_plan(const Config& config, Loader& loader) {
  return Graph(config, loader).take();
}

}  // namespace sluice::host
