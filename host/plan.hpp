// A pipeline whose options, links and kinds are known to fit.
#pragma once

#include "host/config.hpp"
#include "host/loader.hpp"

namespace sluice::host {

struct Node {
  Section section;
  const Type* type = nullptr;
  json::object options;
  std::map<std::string, std::vector<std::string>> links;  // Every link that the type declares.

  const std::string& name() const { return section.name; }
  const json::object& declared(const std::string& link) const {
    return type->links().at(link).as_object();
  }
  bool draws_from(const std::string& link) const {
    return text_of(declared(link), "role") == "source";
  }
};

// Each node comes after those that it links. Throws UsageError.
std::vector<Node> make_plan(const Config& config, Loader& loader);

}  // namespace sluice::host
