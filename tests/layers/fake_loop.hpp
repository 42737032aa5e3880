// A loop whose clock jumps to the next timer.
#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "host/loop.hpp"

namespace sluice::testing {

class FakeLoop final : public host::Loop {
 public:
  Time now() const override {
    const std::lock_guard lock(mutex_);
    return now_;
  }

  void post(Action action) override {
    const std::lock_guard lock(mutex_);
    posted_.push_back(std::move(action));
  }

  uint64_t at(Time when, Action action) override {
    timers_.emplace(std::pair(when, ++last_id_), std::move(action));
    return last_id_;
  }

  uint64_t watch(int /*fd*/, uint32_t /*readiness*/, Action /*action*/) override {
    throw std::logic_error("the fake loop has no descriptors");
  }

  void cancel(uint64_t id) override {
    std::erase_if(timers_, [id](const auto& timer) { return timer.first.second == id; });
  }

  // Also returns when nothing is left to happen.
  void run_until(const bool& done) override {
    while (!done && (run_posted() || run_timer())) {
    }
  }

  void clear() override {
    std::exchange(timers_, {}).clear();
    drain();
  }

  void drain() {
    while (run_posted()) {
    }
  }

 private:
  bool run_posted() {
    std::unique_lock lock(mutex_);
    if (posted_.empty()) {
      return false;
    }
    const Action action = std::move(posted_.front());
    posted_.pop_front();
    lock.unlock();
    action();
    return true;
  }

  bool run_timer() {
    if (timers_.empty()) {
      return false;
    }
    const auto timer = timers_.extract(timers_.begin());
    {
      const std::lock_guard lock(mutex_);
      now_ = std::max(now_, timer.key().first);
    }
    timer.mapped()();
    return true;
  }

  mutable std::mutex mutex_;
  Time now_{};
  std::deque<Action> posted_;
  std::map<std::pair<Time, uint64_t>, Action> timers_;
  uint64_t last_id_ = 0;
};

}  // namespace sluice::testing
