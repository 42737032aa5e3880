// A running pipeline: prepares, constructs and destroys its components in order.
#pragma once

#include <atomic>
#include <deque>

#include "host/component.hpp"
#include "host/loop.hpp"
#include "host/outcome.hpp"
#include "host/requests.hpp"

namespace sluice::host {

class Pipeline {
 public:
  Pipeline(std::vector<Node> plan, std::string prefix, Loop& loop, Output& output,
           Outcome& outcome);
  ~Pipeline() { shut_down(); }

  // Each is false if a component failed, which has then judged the run.
  bool prepare();
  bool construct();
  // Returns after stop().
  void run() { loop.run_until(ending_); }
  // Any thread, any time, any number of times.
  void stop();
  void shut_down();

  // Constructs a component and what it links, where that is not deferred.
  bool bring_up(Component& component, std::string_view input);
  Component& component(const std::string& name);
  std::string describe() const;
  bool ending() const { return ending_; }

  const std::string prefix;
  Loop& loop;
  Output& output;
  Outcome& outcome;
  Requests requests{loop, ending_};

 private:
  std::deque<Component> components_;  // Each after those that it links.
  std::atomic<bool> stop_asked_ = false;
  bool ending_ = false;
};

}  // namespace sluice::host
