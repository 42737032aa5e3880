// One component of a running pipeline: the host's services to it, and others' way into it.
#pragma once

#include <optional>

#include "host/loop.hpp"
#include "host/plan.hpp"
#include "sluice/request.hpp"

namespace sluice::host {

class Pipeline;

class Component : private sluice_host {
 public:
  Component(Pipeline& pipeline, Node node);
  Component(const Component&) = delete;
  Component& operator=(const Component&) = delete;

  bool prepare();
  // Once, and after the Sources that it links, where that is not deferred.
  bool construct(std::string_view input);
  void destroy();

  const Node& node() const { return node_; }
  bool constructed() const { return constructed_; }

 private:
  static Component& of(const sluice_host* host);
  void serve_flow();
  void serve_loop();
  void serve_reporting();

  Loop::Action action(sluice_task task);
  void record_verdict(uint32_t verdict, std::string reason);
  bool failed(std::string_view step);
  int64_t& add_counter(std::string name, uint32_t flags, std::string help);

  // What those who link this component are given: it counts, defers and holds back.
  sluice_endpoints proxies();
  sluice_request* give();
  void accept(Request request);
  void connect(sluice_listener consumer);

  Pipeline& pipeline_;
  Node node_;
  std::optional<void*> self_;
  bool constructed_ = false;
  sluice_endpoints endpoints_{};

  sluice_listener consumer_{};
  bool consumer_waits_ = true;
  std::vector<Request> early_requests_;
  int64_t* given_ = nullptr;
  int64_t* in_flight_ = nullptr;
  int64_t* accepted_ = nullptr;
};

}  // namespace sluice::host
