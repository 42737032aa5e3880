#include <fcntl.h>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <unordered_map>
#include <variant>

#include "host/loop.hpp"
#include "sluice/abi/host.h"

namespace sluice::host {
namespace {

namespace asio = boost::asio;
using Stream = asio::posix::stream_descriptor;

class AsioLoop final : public Loop {
 public:
  Time now() const override { return std::chrono::steady_clock::now() - start_; }
  void post(Action action) override { asio::post(io_, std::move(action)); }

  uint64_t at(Time when, Action action) override {
    const uint64_t id = ++last_id_;
    const auto wait =
        std::make_shared<Wait>(asio::steady_timer(io_, start_ + when), std::move(action));
    waits_.emplace(id, wait);
    std::get<asio::steady_timer>(wait->object).async_wait([this, id](auto /*cancelled*/) {
      if (const auto due = waits_.extract(id)) {
        due.mapped()->action();
      }
    });
    return id;
  }

  uint64_t watch(int fd, uint32_t readiness, Action action) override {
    const uint64_t id = ++last_id_;
    // A duplicate, as the plugin owns `fd` and may watch it in both directions.
    Stream stream(io_, fcntl(fd, F_DUPFD_CLOEXEC, 0));
    waits_.emplace(id, std::make_shared<Wait>(std::move(stream), std::move(action)));
    arm(id, readiness == SLUICE_WRITABLE ? Stream::wait_write : Stream::wait_read);
    return id;
  }

  // The action is destroyed outside the map's own code, since it may own further subscriptions.
  void cancel(uint64_t id) override { const auto cancelled = waits_.extract(id); }

  void run_until(const bool& done) override {
    while (!done) {
      io_.run_one();
    }
  }

  void drain() override { io_.poll(); }

 private:
  struct Wait {
    std::variant<asio::steady_timer, Stream> object;
    Action action;
  };

  void arm(uint64_t id, Stream::wait_type type) {
    const auto found = waits_.find(id);
    if (found == waits_.end()) {
      return;
    }
    std::get<Stream>(found->second->object).async_wait(type, [this, id, type](auto /*error*/) {
      if (const auto ready = waits_.find(id); ready != waits_.end()) {
        const auto alive = ready->second;
        alive->action();
        arm(id, type);
      }
    });
  }

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  asio::io_context io_{1};
  asio::executor_work_guard<asio::io_context::executor_type> keep_running_{io_.get_executor()};
  std::unordered_map<uint64_t, std::shared_ptr<Wait>> waits_;
  uint64_t last_id_ = 0;
};

}  // namespace

std::unique_ptr<Loop> make_asio_loop() { return std::make_unique<AsioLoop>(); }

}  // namespace sluice::host
