// Waiting that ends as soon as a machine is no longer wanted.
#pragma once

#include <chrono>
#include <initializer_list>
#include <memory>
#include <mutex>
#include <stdexcept>

#include "sluice/file.hpp"

namespace sluice::backend {

using Clock = std::chrono::steady_clock;
using Deadline = Clock::time_point;

inline Deadline within(Clock::duration limit) { return Clock::now() + limit; }

class Cancelled : public std::runtime_error {
 public:
  Cancelled() : std::runtime_error("cancelled") {}
};

// Copies share their state, and any thread may use them. Once it is cancelled, every wait throws
// Cancelled; clean-up that must still wait makes a Cancellation of its own.
class Cancellation {
 public:
  Cancellation();

  void cancel() const;
  bool cancelled() const;

  // The first of `descriptors` that is readable or has ended, or -1 at the deadline.
  int wait(std::initializer_list<int> descriptors, Deadline deadline) const;
  void sleep(Clock::duration delay) const { wait({}, within(delay)); }
  // For a mutex that may be held for long.
  [[nodiscard]] std::unique_lock<std::mutex> lock(std::mutex& mutex) const;

 private:
  std::shared_ptr<Descriptor> event_;
};

}  // namespace sluice::backend
