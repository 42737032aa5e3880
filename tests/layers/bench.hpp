// A pipeline of the real host and the real layers.so on a fake clock. The test plays its ends:
// components of type "bench/tap", which give what the test puts in, and one named "drain".
#pragma once

#include <gmock/gmock.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sluice/exec.hpp"
#include "sluice/queues/queue.hpp"

namespace sluice::testing {

class Tap final : public Queue {
 public:
  using Queue::end;
  std::string input;  // What it was constructed from.
};

class Bench {
 public:
  // The members of "components". The drain's links are "source" and, if wanted, "executors".
  explicit Bench(const std::string& components);
  ~Bench();

  // Null until it is constructed.
  Tap* tap(const std::string& name);
  Context& context();

  // A request whose statuses are added to `finished[label]` when it ends.
  Request make(const std::string& label, const std::string& body, ExecOptions options = {},
               const char* kind = SLUICE_EXEC_PROGRAM);
  void give(const std::string& tap_name, const std::string& label) {
    tap(tap_name)->submit(make(label, label));
  }
  Request take() { return context().source("source").next(); }
  // Takes all that there is, finishes it with success, and gives the bodies in order.
  std::string take_all();

  // Runs what is ready, without moving the clock; or everything, until nothing is left.
  void settle();
  void run();
  void shut_down();
  size_t requests_alive() const;
  uint32_t verdict() const;

  std::map<std::string, std::vector<Status>> finished;
  std::function<void()> on_wake;
  int wakes = 0;
  std::optional<std::string> report;  // Once the drain's source has ended.

  struct Parts;

 private:
  std::unique_ptr<Parts> parts_;
};

std::string body_of(const Request& request);
// A result of an exec request that ran on `machine`.
Result ended_on(uint32_t machine, Status status);

}  // namespace sluice::testing
