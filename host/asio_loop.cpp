#include <fcntl.h>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <unordered_map>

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
    const auto timer = std::make_shared<asio::steady_timer>(io_, start_ + when);
    waits_[++last_id_] = {timer, std::move(action)};
    timer->async_wait([this, id = last_id_](auto /*cancelled*/) {
      if (const auto due = waits_.extract(id)) {
        due.mapped().action();
      }
    });
    return last_id_;
  }

  uint64_t watch(int fd, uint32_t readiness, Action action) override {
    // A duplicate, as the plugin owns `fd` and may watch it in both directions.
    const auto stream = std::make_shared<Stream>(io_, fcntl(fd, F_DUPFD_CLOEXEC, 0));
    waits_[++last_id_] = {stream, std::move(action)};
    arm(last_id_, *stream, readiness == SLUICE_WRITABLE ? Stream::wait_write : Stream::wait_read);
    return last_id_;
  }

  // Actions are destroyed outside the map's own code, since they may own further subscriptions.
  void cancel(uint64_t id) override { const auto cancelled = waits_.extract(id); }

  void clear() override {
    std::exchange(waits_, {}).clear();
    io_.poll();
  }

  void run_until(const bool& done) override {
    while (!done) {
      io_.run_one();
    }
  }

 private:
  struct Wait {
    std::shared_ptr<void> timer_or_stream;
    Action action;
  };

  void arm(uint64_t id, Stream& stream, Stream::wait_type type) {
    stream.async_wait(type, [this, id, &stream, type](auto /*error*/) {
      if (waits_.contains(id)) {
        const Action copy = waits_[id].action;  // It may cancel itself.
        copy();
      }
      if (waits_.contains(id)) {
        arm(id, stream, type);
      }
    });
  }

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  asio::io_context io_{1};
  asio::executor_work_guard<asio::io_context::executor_type> keep_running_{io_.get_executor()};
  std::unordered_map<uint64_t, Wait> waits_;
  uint64_t last_id_ = 0;
};

}  // namespace

std::unique_ptr<Loop> make_asio_loop() { return std::make_unique<AsioLoop>(); }

}  // namespace sluice::host
