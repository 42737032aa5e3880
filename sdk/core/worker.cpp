#include "sluice/worker.hpp"

namespace sluice {

Worker::Worker(Context& context) : context_(context), thread_([this] { serve(); }) {}

Worker::~Worker() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void Worker::enqueue(std::function<void()> function) {
  {
    const std::lock_guard lock(mutex_);
    queue_.push_back(std::move(function));
  }
  changed_.notify_one();
}

void Worker::serve() {
  for (;;) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return closing_ || !queue_.empty(); });
    if (queue_.empty()) {
      return;
    }
    const auto function = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    Context::guard(context_.host(), function);
  }
}

}  // namespace sluice
