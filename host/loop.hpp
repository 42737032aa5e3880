// The one event loop. Tests put a fake clock behind this interface.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>

namespace sluice::host {

class Loop {
 public:
  using Action = std::function<void()>;
  using Time = std::chrono::nanoseconds;  // Since the loop was made.

  virtual ~Loop() = default;

  // These two may be called from any thread.
  virtual Time now() const = 0;
  virtual void post(Action action) = 0;

  virtual uint64_t at(Time when, Action action) = 0;
  virtual uint64_t watch(int fd, uint32_t readiness, Action action) = 0;
  virtual void cancel(uint64_t id) = 0;

  // Runs actions until `done` is true after one.
  virtual void run_until(const bool& done) = 0;
  // Cancels every timer and watch. Then runs what has been posted, and what that posts.
  virtual void clear() = 0;
};

std::unique_ptr<Loop> make_asio_loop();

}  // namespace sluice::host
