// A pipeline whose options, links and kinds are known to fit.
#pragma once

#include "host/loader.hpp"

namespace sluice::host {

// One for each target of a link.
struct Link {
  std::string name;
  std::string target;
  json::value declared;  // In the manifest.

  bool draws() const { return declared.at("role") == "source"; }
};

struct Node {
  std::string name;
  Origin origin;
  const Type* type = nullptr;
  json::object options;
  std::vector<Link> links;
};

// Each node comes after those that it links. Throws UsageError.
std::vector<Node> make_plan(const Setting& components, Loader& loader);

}  // namespace sluice::host
