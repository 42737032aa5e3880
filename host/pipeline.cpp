#include "host/pipeline.hpp"

#include <algorithm>
#include <ranges>
#include <set>

namespace sluice::host {

Pipeline::Pipeline(std::vector<Node> plan, std::string prefix, Loop& loop, Output& output,
                   Outcome& outcome)
    : prefix(std::move(prefix)), loop(loop), output(output), outcome(outcome) {
  for (Node& node : plan) {
    components_.emplace_back(*this, std::move(node));
  }
}

bool Pipeline::prepare() { return std::ranges::all_of(components_, &Component::prepare); }

bool Pipeline::construct() {
  // A Source comes up with its consumer, so one behind a deferred link waits for that link.
  return std::ranges::all_of(components_, [this](Component& component) {
    return component.node().type->is("source") || bring_up(component, {});
  });
}

bool Pipeline::bring_up(Component& component, std::string_view input) {
  if (component.constructed()) {
    return true;
  }
  const Node& node = component.node();
  for (const auto& [link, targets] : node.links) {
    if (!node.draws_from(link) || flag_of(node.declared(link), "deferred")) {
      continue;
    }
    for (const std::string& target : targets) {
      if (!bring_up(this->component(target), input)) {
        return false;
      }
    }
  }
  return component.construct(input);
}

void Pipeline::stop() {
  if (!stop_asked_.exchange(true)) {
    loop.post([this] { ending_ = true; });
  }
}

void Pipeline::shut_down() {
  ending_ = true;
  for (Component& component : components_) {
    component.cancel_subscriptions();
  }
  // No plugin code runs from the loop any more: draining only frees what is on its way, while
  // those who handed it out still exist.
  for (Component& component : components_ | std::views::reverse) {
    loop.drain();
    component.destroy();
  }
  loop.drain();
}

Component& Pipeline::component(const std::string& name) {
  return *std::ranges::find(components_, name,
                            [](const Component& each) { return each.node().name(); });
}

std::string Pipeline::describe() const {
  json::array described;
  for (const Component& component : components_) {
    const Node& node = component.node();
    json::array counters;
    for (const Counter& counter : outcome.counters) {
      if (counter.component == node.name()) {
        counters.push_back({{"name", counter.name},
                            {"help", counter.help},
                            {"value", counter.value},
                            {"gauge", (counter.flags & SLUICE_COUNTER_GAUGE) != 0}});
      }
    }
    json::array links;
    for (const auto& [link, targets] : node.links) {
      for (const std::string& target : targets) {
        links.push_back({{"name", link}, {"role", node.declared(link).at("role")}, {"to", target}});
      }
    }
    const auto progress = outcome.progress.find(node.name());
    described.push_back(
        {{"name", node.name()},
         {"type", node.type->name},
         {"constructed", component.constructed()},
         {"summary", text_of(node.type->manifest, "summary")},
         {"queue", texts_of(node.type->manifest, "executor") == std::vector<std::string>{"*"}},
         {"links", links},
         {"counters", counters},
         {"progress", progress != outcome.progress.end() ? progress->second : ""}});
  }
  return json::serialize(json::object{{"components", described}});
}

}  // namespace sluice::host
